//! Lag compensation, held against what the shooter was shown.

use crate::scenario::*;
use std::cell::RefCell;
use std::rc::Rc;

/// How far each shot's aim, the drawn position of a strafing target, was from the rewound target.
fn aim_errors(link: Link, max_rewind: Duration, rates: Rates) -> Vec<f32> {
    let config = server_config(|config| config.max_rewind = max_rewind);
    let mut game = Scenario::with(Network::new(1), config);
    let target = game.spawn(Thing::at(0.0, 10.0));
    let (errors, mut rng, mut velocity) =
        (Rc::new(RefCell::new(Vec::new())), game.net.rng(), SPEED);
    let kept = errors.clone();
    game.rule = Box::new(move |step| {
        velocity = if rng.below(12) == 0 { -velocity } else { velocity };
        step.get_mut(target).unwrap().body_mut().position.x += velocity * step.dt();
        for (player, controls) in step.inputs().filter(|(_, controls)| controls.fire) {
            let (_, seen) = step.rewind(player).iter().next().unwrap();
            kept.borrow_mut().push((seen.position().x - controls.aim).abs());
        }
    });
    game.join(link, client_config(|config| config.rates = rates));
    game.seats[0].frame = millis(7);
    game.seats[0].driver = Some(Box::new(move |client| {
        let aim = client.entity(target).unwrap().position().x;
        Controls { aim, fire: true, ..Controls::default() }
    }));
    game.run_for(30 * SECOND);
    errors.take()
}

fn share_within(errors: &[f32], distance: f32) -> f32 {
    assert!(errors.len() > 1800);
    errors.iter().filter(|error| **error <= distance).count() as f32 / errors.len() as f32
}

#[test]
fn the_server_rebuilds_bit_for_bit_what_the_shooter_was_shown() {
    for rates in [Rates::UNLIMITED, Rates::MOBILE] {
        let exact = share_within(&aim_errors(bad_link(), millis(500), rates), 0.0);
        assert!(exact >= 0.99, "{exact} at {rates:?}");
    }
}

#[test]
fn without_rewinding_the_same_shots_miss() {
    assert!(share_within(&aim_errors(bad_link(), Duration::ZERO, Rates::UNLIMITED), 0.3) < 0.3);
}

#[test]
fn a_rewind_stops_at_the_limit() {
    let config = server_config(|config| config.max_rewind = millis(200));
    let game = Scenario::with(Network::new(2), config).joined(Link::round_trip_ms(400));
    assert!((millis(199)..=millis(200)).contains(&game.server_stats(0).rewind));
}

type Picture = BTreeMap<EntityId, Thing>;

/// Clicks in every seventh frame, and gives each click's picture beside what the server rewound.
fn clicks(
    game: &mut Scenario,
    span: Duration,
    mut between: impl FnMut(&mut Scenario),
) -> Vec<[Picture; 2]> {
    let (drawn, shots) = (Rc::new(RefCell::new(Vec::new())), Rc::new(RefCell::new(Vec::new())));
    let (pictures, kept) = (drawn.clone(), shots.clone());
    let mut frames = 0;
    game.seats[0].driver = Some(Box::new(move |client| {
        frames += 1;
        let (mut drawn, fire) = (drawn.borrow_mut(), frames % 7 == 0);
        drawn.push(client.entities().filter(|_| fire).collect::<Picture>());
        Controls { aim: drawn.len() as f32, fire, ..Controls::walking(1.0, 0.0) }
    }));
    let mut rule = std::mem::replace(&mut game.rule, Box::new(|_| {}));
    game.rule = Box::new(move |step| {
        rule(step);
        for (player, controls) in step.inputs().filter(|(_, controls)| controls.fire) {
            let shown = step.rewind(player);
            let rewound = step.iter().filter_map(|(id, _)| Some((id, shown.get(id)?))).collect();
            kept.borrow_mut().push([pictures.borrow()[controls.aim as usize - 1].clone(), rewound]);
        }
    });
    game.watch(span, &mut between);
    assert!(shots.borrow().len() > 20);
    shots.take()
}

#[track_caller]
fn assert_exact(clicks: Vec<[Picture; 2]>) {
    let places = |picture: Picture| {
        picture.into_iter().map(|(id, it)| (id, it.position())).collect::<Vec<_>>()
    };
    for [drawn, rewound] in clicks.into_iter().map(|click| click.map(places)) {
        assert_eq!(drawn, rewound);
    }
}

#[test]
fn a_click_between_ticks_is_rewound_to_its_frame_with_every_body_on_a_split_screen() {
    for frame in [2, 4, 7, 16, 33] {
        let mut game = Scenario::new(3);
        game.spawn(rocket());
        game.join(
            Link::round_trip_ms(100),
            client_config(|config| config.names.push("second".into())),
        );
        game.seats[0].frame = millis(frame);
        game.run_for(3 * SECOND);
        assert_exact(clicks(&mut game, 3 * SECOND, |_| {}));
    }
}

#[test]
fn deferred_targets_are_rewound_to_where_they_were_drawn() {
    let mut game = Scenario::new(4);
    game.crowd(300);
    game.join(Link::round_trip_ms(100), client_config(|config| config.rates = Rates::MODEM));
    game.seats[0].frame = millis(16);
    game.run_for(3 * SECOND);
    assert_exact(clicks(&mut game, 8 * SECOND, |_| {}));
    assert!(game.server_stats(0).snapshots_deferring > 150);
}

/// Shows each entity for a quarter of a second at a time, and the vehicles never.
struct Blinds;

impl Interest<Yard> for Blinds {
    fn priority(
        &mut self,
        world: &World<Yard>,
        _: &Viewer,
        id: EntityId,
        it: &Thing,
    ) -> Option<f32> {
        let is_open = (world.tick().0 + 5 * u64::from(id.index())) % 32 < 16;
        (is_open && !matches!(it, Thing::Vehicle(_))).then_some(1.0)
    }
}

#[test]
fn a_rewind_holds_what_was_in_view_and_nothing_else() {
    let mut game = Scenario::new(5);
    game.crowd(6);
    game.spawn(Thing::Vehicle(Body::default()));
    game.server.set_interest(Blinds);
    game.join(Link::round_trip_ms(100), ClientConfig::default());
    game.net.set_downlink(game.seats[0].socket, Link::round_trip_ms(100).loss(0.1));
    game.run_for(3 * SECOND);
    assert_exact(clicks(&mut game, 5 * SECOND, |_| {}));
}

#[test]
fn a_target_that_changes_parents_is_rewound_to_where_it_was_drawn() {
    let mut game = Scenario::new(6);
    let (ship, flag) = (game.spawn(rocket()), game.spawn(Thing::at(1.0, 2.0)));
    game.join(Link::round_trip_ms(100), ClientConfig::default());
    let mut elapsed = 0;
    assert_exact(clicks(&mut game, 5 * SECOND, |game| {
        elapsed += 1;
        if elapsed % 170 == 0 {
            let (is_aboard, at) =
                (game.server.world().parent(flag).is_some(), game.thing(ship).position);
            game.thing(flag).position += if is_aboard { at } else { -at };
            game.server.world_mut().attach(flag, Some(ship).filter(|_| !is_aboard)).unwrap();
        }
    }));
}
