//! Who is sent which entities and fields.

use crate::scenario::*;

#[test]
fn a_field_reaches_only_its_owner_its_group_or_nobody() {
    let link = Link::round_trip_ms(50).loss(0.1);
    let mut game = Scenario::new(1).joined(link).joined(link).joined(link);
    let players = [0, 1, 2].map(|seat| game.seats[seat].player());
    let id = game.body_id(0);
    *game.body(0) = Body { ammo: 5, plan: 6, suspicion: 7, ..Body::default() };
    for (groups, expected) in [
        ([1, 1, 2], [(5, 6, 0), (0, 6, 0), (0, 0, 0)]),
        ([2, 1, 2], [(5, 6, 0), (0, 0, 0), (0, 6, 0)]),
    ] {
        for (player, group) in players.into_iter().zip(groups) {
            game.server.world_mut().set_player_group(player, Some(group));
        }
        game.run_for(SECOND);
        let seen = [0, 1, 2].map(|seat| game.seats[seat].client.entity(id).unwrap().body().clone());
        assert_eq!(seen.map(|body| (body.ammo, body.plan, body.suspicion)), expected);
    }
    assert_eq!(game.seats[1].client.owner(id), Some(players[0]));
    assert_eq!(game.seats[0].client.stats().corrections, 1);
}

#[test]
fn an_entity_with_a_group_of_its_own_tells_that_group_and_not_its_owners() {
    let link = Link::round_trip_ms(50).loss(0.1);
    let mut game = Scenario::new(5).joined(link).joined(link).joined(link);
    let players = [0, 1, 2].map(|seat| game.seats[seat].player());
    for (player, group) in players.into_iter().zip([1, 1, 2]) {
        game.server.world_mut().set_player_group(player, Some(group));
    }
    let flag = game.spawn(Thing::Crate(Body { plan: 6, ..Body::default() }));
    for (owner, group, expected) in [
        (None, None, [0, 0, 0]),
        (None, Some(1), [6, 6, 0]),
        (Some(players[0]), Some(2), [6, 0, 6]),
        (Some(players[0]), None, [6, 6, 0]),
    ] {
        game.server.world_mut().set_owner(flag, owner);
        game.server.world_mut().set_group(flag, group);
        game.run_for(SECOND);
        let seen = [0, 1, 2].map(|seat| game.seats[seat].client.entity(flag).unwrap().body().plan);
        assert_eq!(seen, expected, "owner {owner:?}, group {group:?}");
    }
}

#[test]
fn globals_reach_everyone() {
    let mut game = Scenario::new(2).joined(bad_link());
    game.server.world_mut().globals_mut().score = 42;
    game.run_for(millis(300));
    assert_eq!(game.seats[0].client.globals(), Some(&Round { score: 42 }));
}

#[test]
fn what_a_client_looks_through_is_apart_from_what_it_controls() {
    let mut game = Scenario::new(3);
    let [home, camera, far] = [1.0, 500.0, 505.0].map(|x| game.spawn(Thing::at(x, 0.0)));
    game.server.set_interest(Nearby::new(20.0, |thing: &Thing| Some(thing.position().extend(0.0))));
    game.join(Link::round_trip_ms(50), ClientConfig::default());
    assert_eq!([home, far].map(|id| game.seats[0].sees(id)), [true, false]);

    game.server.look_through(game.connection(0), Some(camera));
    game.seats[0].circle();
    game.run_for(SECOND);
    assert_eq!([home, far, game.body_id(0)].map(|id| game.seats[0].sees(id)), [false, true, true]);
    assert_eq!(game.seats[0].client.eye(), Some(camera));
    assert_eq!(game.seats[0].client.stats().corrections, 0);
}

#[test]
fn a_higher_priority_is_updated_more_often() {
    struct Favour(EntityId);
    impl Interest<Yard> for Favour {
        fn priority(
            &mut self,
            _: &World<Yard>,
            _: &Viewer<'_>,
            id: EntityId,
            _: &Thing,
        ) -> Option<f32> {
            Some(if id == self.0 { 4.0 } else { 1.0 })
        }
    }
    let mut game = Scenario::new(4);
    let crowd = game.crowd(400);
    game.server.set_interest(Favour(crowd[0]));
    game.join(Link::round_trip_ms(50), client_config(|config| config.rates = Rates::MODEM));
    game.run_for(5 * SECOND);
    let mut states = [BTreeSet::new(), BTreeSet::new()];
    game.watch(20 * SECOND, |game| {
        for (id, states) in crowd.iter().zip(&mut states) {
            states.insert(
                game.seats[0].client.world().unwrap().get(*id).unwrap().position().x.to_bits(),
            );
        }
    });
    assert!(
        states[0].len() > 2 * states[1].len() && states[1].len() > 10,
        "{:?}",
        states.map(|s| s.len())
    );
}
