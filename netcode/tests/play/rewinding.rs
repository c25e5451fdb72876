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
