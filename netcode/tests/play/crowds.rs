//! More news than one datagram holds, and servers with enough clients to share records.

use crate::scenario::*;
use std::cell::RefCell;
use std::rc::Rc;

#[test]
fn a_thousand_movers_are_all_in_every_snapshot() {
    let mut game = Scenario::new(1);
    game.truth = Some(BTreeMap::new());
    game.crowd(1000);
    game.join(Link::round_trip_ms(40), ClientConfig::default());
    game.run_for(2 * SECOND);
    let before = game.server_stats(0);
    game.watch(2 * SECOND, |game| game.assert_matches_truth(0));
    let after = game.server_stats(0);
    assert_eq!(
        (after.snapshots - before.snapshots, after.snapshots_deferring),
        (128, before.snapshots_deferring)
    );
    assert!(after.snapshot_bytes - before.snapshot_bytes > 128 * 2000);
}

#[test]
fn further_datagrams_stay_within_the_rate_and_cost_no_snapshots() {
    let mut game = Scenario::new(2);
    game.crowd(2000);
    let config = client_config(|config| config.rates.bytes_per_second = Some(130_000));
    game.join(Link::round_trip_ms(40), config);
    game.run_for(2 * SECOND);
    let count = |game: &Scenario| {
        (
            game.net.traffic(game.seats[0].socket).received_ip_bytes,
            game.seats[0].client.stats().snapshots,
        )
    };
    let before = count(&game);
    game.run_for(4 * SECOND);
    let (bytes, snapshots) = ((count(&game).0 - before.0) / 4, (count(&game).1 - before.1) / 4);
    assert!((115_000..=130_000).contains(&bytes) && snapshots >= 60, "{bytes}, {snapshots}");
}

#[test]
fn a_shot_meets_what_was_drawn_although_datagrams_of_its_snapshots_were_lost() {
    let mut game = Scenario::new(3);
    let crowd = game.crowd(1000);
    let (target, errors) = (crowd[700], Rc::new(RefCell::new(Vec::new())));
    let (mut wander, kept) = (std::mem::replace(&mut game.rule, Box::new(|_| {})), errors.clone());
    game.rule = Box::new(move |step| {
        wander(step);
        for (player, controls) in step.inputs().filter(|(_, controls)| controls.fire) {
            let seen = step.rewind(player).get(target).unwrap();
            kept.borrow_mut().push(seen.position().y - controls.aim);
        }
    });
    game.join(Link::round_trip_ms(80).loss(0.05), ClientConfig::default());
    game.run_for(2 * SECOND);
    game.seats[0].frame = millis(7);
    game.seats[0].driver = Some(Box::new(move |client| Controls {
        aim: client.entity(target).unwrap().position().y,
        fire: true,
        ..Controls::default()
    }));
    game.run_for(8 * SECOND);
    let (shots, exact) =
        (errors.borrow().len(), errors.borrow().iter().filter(|it| **it == 0.0).count());
    assert!(shots > 450 && exact * 100 >= shots * 99, "{exact} of {shots}");
    assert!(game.seats[0].client.stats().corrections <= game.server_stats(0).inputs_missed);
}

#[test]
fn clients_that_share_records_hold_the_truth_through_joins_and_a_new_world() {
    let config = server_config(|config| config.share_records_from = 3);
    let mut game = Scenario::with(Network::new(4), config);
    for round in 0..2 {
        game.truth = Some(BTreeMap::new());
        game.crowd(20);
        for round_trip_ms in [20, 90, 150, 300] {
            game.join(
                Link::round_trip_ms(round_trip_ms).jitter_ms(10).loss(0.05),
                ClientConfig::default(),
            );
        }
        game.run_for(SECOND);
        game.watch(6 * SECOND, |game| {
            (0..4 * (round + 1)).for_each(|seat| game.assert_matches_truth(seat))
        });
        game.server.reset("next");
    }
    assert!((0..8).all(|seat| game.server_stats(seat).snapshots_shared > 200));
}
