//! Predicted spawns and short-lived events.

use crate::scenario::*;

fn count(seat: &Seat, is_kind: fn(&Thing) -> bool) -> usize {
    seat.client.entities().filter(|(_, thing)| is_kind(thing)).count()
}

fn is_rocket(thing: &Thing) -> bool {
    matches!(thing, Thing::Rocket { .. })
}

fn verdicts(seat: &Seat) -> Vec<bool> {
    seat.pick(|event| match event {
        ClientEvent::SpawnConfirmed { .. } => Some(true),
        ClientEvent::SpawnRejected { .. } => Some(false),
        _ => None,
    })
}

#[test]
fn a_rocket_and_its_shards_show_at_once_and_are_matched_with_the_servers() {
    let mut game =
        Scenario::new(1).joined(Link::round_trip_ms(150)).joined(Link::round_trip_ms(50));
    game.seats[0].controls.launch = true;
    assert!(game.run_until(|game| count(&game.seats[0], is_rocket) == 1) <= millis(20));

    let (mut height, mut most_shards) = (0.0, [0, 0]);
    game.watch(2 * SECOND, |game| {
        assert!(count(&game.seats[0], is_rocket) <= 1);
        for (_, rocket) in game.seats[0].client.entities().filter(|(_, thing)| is_rocket(thing)) {
            assert!(rocket.position().y >= height);
            height = rocket.position().y;
        }
        for (seat, most) in game.seats.iter().zip(&mut most_shards) {
            *most = count(seat, |thing| matches!(thing, Thing::Shard { .. })).max(*most);
        }
    });
    assert_eq!(most_shards, [2, 2]);
    assert_eq!(verdicts(&game.seats[0]), [true; 3]);
    assert_eq!(game.seats[0].client.stats().corrections, 0);
    assert_eq!(game.seats[0].client.entities().count(), 2);
}

#[test]
fn a_rocket_that_the_server_never_makes_is_rejected_and_goes_away() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(150));
    game.body(0).ammo = 0;
    game.seats[0].controls.launch = true;
    game.run_until(|game| count(&game.seats[0], is_rocket) == 1);
    game.run_for(millis(300));
    assert_eq!(count(&game.seats[0], is_rocket), 0);
    assert_eq!(verdicts(&game.seats[0]), [false]);
}

#[test]
fn an_effect_fires_once_however_often_its_tick_is_resimulated() {
    let mut game = Scenario::new(3).joined(Link::round_trip_ms(150)).joined(bad_link());
    let body = game.body_id(0);
    game.rule = Box::new(move |step| step.get_mut(body).unwrap().body_mut().position.x += 0.01);
    for _ in 0..20 {
        game.seats[0].controls.fire = true;
        game.run_for(millis(100));
    }
    game.run_for(SECOND);

    assert!(game.seats[0].client.stats().corrections > 100);
    let by = game.seats[0].player();
    let shots: Vec<_> = (1..=20).map(|number| Noise::Shot { by, number }).collect();
    assert_eq!(game.seats[0].noises(), shots);
    assert_eq!(game.seats[1].noises(), shots);
}

#[test]
fn an_event_comes_once_when_the_drawn_world_reaches_its_tick() {
    let mut game = Scenario::new(4).joined(bad_link().duplicates(0.2));
    game.rule = Box::new(|step| {
        let tick = step.tick();
        step.emit(Noise::Bell { tick });
    });
    let (mut heard, mut late) = (Vec::new(), 0);
    game.watch(5 * SECOND, |game| {
        for noise in game.seats[0].noises() {
            let Noise::Bell { tick } = noise else { unreachable!() };
            let lateness = game.seats[0].client.render_tick() - tick.0 as f64;
            assert!(lateness >= 0.0);
            late += usize::from(lateness > 1.0);
            heard.push(tick);
        }
        game.seats[0].events.clear();
    });
    assert!(heard.len() > 300 && heard.windows(2).all(|pair| pair[1] == pair[0] + 1));
    assert!(late * 20 < heard.len(), "{late} were late");
}

/// Steps the client's next new tick with `rule` in place of the game's own.
fn step_once(game: &mut Scenario, rule: impl FnOnce(&mut Step<'_, Yard>, PlayerId)) {
    game.seats[0].plays = false;
    game.run_for(millis(20));
    let seat = &mut game.seats[0];
    let player = seat.player();
    rule(&mut seat.client.next_tick().unwrap(), player);
    seat.plays = true;
}

#[test]
fn a_predicted_spawn_that_is_given_away_at_once_leaves_no_ghost() {
    let mut game = Scenario::new(5).joined(Link::round_trip_ms(100));
    step_once(&mut game, |step, player| {
        let gift = step.spawn_predicted(player, Thing::at(1.0, 1.0));
        step.set_owner(gift, None);
    });
    game.run_for(SECOND);
    assert_eq!(game.seats[0].client.world().unwrap().iter().count(), 1);
    assert_eq!(verdicts(&game.seats[0]), [false]);
}

#[test]
fn an_effect_of_the_last_tick_comes_before_the_disconnect() {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(100));
    step_once(&mut game, |step, by| step.emit_predicted(by, Noise::Shot { by, number: 1 }));
    game.seats[0].client.disconnect();
    game.run_for(SECOND);
    assert!(matches!(
        game.seats[0].events[..],
        [.., ClientEvent::Event { .. }, ClientEvent::Disconnected { .. }]
    ));
}
