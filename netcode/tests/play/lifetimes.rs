//! Entities that come, go, change kind or are tied to others.

use crate::scenario::*;

/// Replays the feed, and checks that it never removes or changes what it has not spawned.
fn mirror(changes: &[Change]) -> BTreeSet<EntityId> {
    let mut held = BTreeSet::new();
    for change in changes {
        let is_sound = match *change {
            Change::Spawned(id) => held.insert(id),
            Change::Changed(id) => held.contains(&id),
            Change::LeftView(id) | Change::Destroyed(id) => held.remove(&id),
            _ => false,
        };
        assert!(is_sound, "{change:?}");
    }
    held
}

#[test]
fn short_lived_projectiles_leave_no_ghost_under_loss() {
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(100).loss(0.3));
    game.seats[0].follows_changes = true;
    let mut rng = game.net.rng();
    game.rule = Box::new(move |step| {
        let fades = step.tick() + 1 + rng.below(3);
        step.spawn(Thing::Shard { body: Body::default(), fades });
    });
    game.run_for(10 * SECOND);
    game.rule = Box::new(|_| {});
    game.run_for(SECOND);

    assert_eq!(mirror(&game.seats[0].changes), [game.body_id(0)].into());
    assert!(
        game.seats[0].changes.iter().filter(|c| matches!(c, Change::Destroyed(_))).count() > 400
    );
}

#[test]
fn an_index_that_is_reused_in_a_lost_snapshot_inherits_nothing() {
    let mut game = Scenario::new(2);
    let old =
        game.spawn(Thing::Crate(Body { shots: 9, position: Vec2::splat(50.0), ..Body::default() }));
    game.join(Link::round_trip_ms(100), ClientConfig::default());
    game.seats[0].follows_changes = true;
    game.run_for(millis(10));
    game.seats[0].changes.clear();

    game.net.set_downlink(game.seats[0].socket, Link::down());
    game.server.world_mut().despawn(old);
    let new = game.spawn(Thing::Vehicle(Body::default()));
    assert_eq!(new.index(), old.index());
    game.seats[0].client.notify(Some(old), Say::Number(1)).unwrap();
    game.run_for(millis(40));
    game.set_link(0, Link::round_trip_ms(100));
    game.watch(SECOND, |game| {
        let client = &game.seats[0].client;
        assert!(client.entity(old).is_none_or(|thing| thing.position() == Vec2::splat(50.0)));
        assert!(client.entity(new).is_none_or(|thing| thing == Thing::Vehicle(Body::default())));
    });

    assert_eq!(game.seats[0].changes, [Change::Destroyed(old), Change::Spawned(new)]);
    assert_eq!(game.messages(), []);
}

struct Flicker {
    id: EntityId,
    secret_from: ConnectionId,
    rng: Rng,
    is_shown: bool,
    flips_at: Tick,
    settles_at: Tick,
    ends_shown: bool,
}

impl Interest<Yard> for Flicker {
    fn prepare(&mut self, world: &World<Yard>, _: &[EntityId]) {
        if world.tick() >= self.settles_at {
            self.is_shown = self.ends_shown;
        } else if world.tick() >= self.flips_at {
            (self.is_shown, self.flips_at) = (!self.is_shown, world.tick() + 1 + self.rng.below(5));
        }
    }

    fn priority(
        &mut self,
        _: &World<Yard>,
        viewer: &Viewer<'_>,
        id: EntityId,
        _: &Thing,
    ) -> Option<f32> {
        (id != self.id || (self.is_shown && viewer.connection != self.secret_from)).then_some(1.0)
    }
}

#[test]
fn flickering_relevance_ends_right_and_tells_others_nothing() {
    for (seed, ends_shown) in [(1, true), (2, false), (3, true), (4, false)] {
        let link = Link::round_trip_ms(120).loss(0.25);
        let mut game = Scenario::new(seed).joined(link).joined(link);
        let id = game.crowd(1)[0];
        let (secret_from, rng) = (game.connection(1), game.net.rng());
        let settles_at = game.server.world().tick() + 320;
        let flips_at = Tick(0);
        game.server.set_interest(Flicker {
            id,
            secret_from,
            rng,
            is_shown: false,
            flips_at,
            settles_at,
            ends_shown,
        });
        game.seats[0].follows_changes = true;
        game.watch(6 * SECOND, |game| {
            assert!(game.seats[1].client.world().unwrap().get(id).is_none())
        });

        assert_eq!(game.seats[0].sees(id), ends_shown);
        assert_eq!(mirror(&game.seats[0].changes).contains(&id), ends_shown);
        assert!(game.seats[0].changes.contains(&Change::LeftView(id)));
        assert!(!game.seats[0].changes.contains(&Change::Destroyed(id)));
    }
}

#[test]
fn a_weapon_and_a_vehicle_are_predicted_from_the_named_tick_and_seen_whole() {
    let link = Link::round_trip_ms(100).loss(0.2);
    let mut game = Scenario::new(3).joined(link);
    game.crowd(150);
    game.join(link, client_config(|config| config.rates = Rates::MODEM));
    game.seats[0].circle();
    let (player, runner) = (game.seats[0].player(), game.body_id(0));

    let mut set = vec![runner];
    for kind in [Thing::Crate, Thing::Vehicle] {
        let parts = [(); 4].map(|()| game.spawn(kind(Body::default())));
        let (before, named) = (set.clone(), game.server.world().tick() + 1);
        set.splice(..0, parts);
        game.server.world_mut().bundle(&parts).unwrap();
        game.server.world_mut().control(player, &set).unwrap();
        game.watch(3 * SECOND, |game| {
            let client = &game.seats[0].client;
            let expected = if client.snapshot_tick() >= named { &set } else { &before };
            assert_eq!(client.world().unwrap().controlled(player), expected);
            for seat in &game.seats {
                assert!([0, 4].contains(&parts.iter().filter(|id| seat.sees(**id)).count()));
            }
        });
        assert!(game.seats[1].sees(parts[0]));
        assert!(game.seats[0].restores.iter().any(|tick| (named..named + 6).contains(tick)));
    }
}

#[test]
fn a_child_is_drawn_relative_to_its_parent_and_a_reference_to_nothing_is_unresolved() {
    let mut game = Scenario::new(4);
    let (ship, far) = (game.spawn(Thing::at(100.0, 0.0)), game.spawn(Thing::at(900.0, 0.0)));
    let flag = game.spawn(Thing::at(1.0, 2.0));
    game.server.world_mut().attach(flag, Some(ship)).unwrap();
    assert_eq!(game.server.world_mut().attach(ship, Some(flag)), Err(LinkError::TooDeep));
    game.thing(flag).holds = Some(far);
    game.server.set_interest(Nearby::new(10.0, |thing: &Thing| Some(thing.position().extend(0.0))));
    game.rule = Box::new(move |step| step.get_mut(ship).unwrap().body_mut().position.y += 0.125);
    game.join(bad_link(), ClientConfig::default());

    game.watch(SECOND, |game| {
        let client = &game.seats[0].client;
        let (flag, ship) = (client.entity(flag).unwrap(), client.entity(ship).unwrap());
        assert!((flag.position() - ship.position()).abs_diff_eq(Vec2::new(1.0, 2.0), 1e-4));
        assert_eq!(flag.body().holds, Some(far));
        assert_eq!(client.entity(far), None);
    });
}

#[test]
fn an_entity_that_becomes_another_kind_keeps_its_id() {
    let mut game = Scenario::new(5).joined(bad_link());
    let id = game.spawn(Thing::at(5.0, 5.0));
    game.run_for(SECOND);
    *game.server.world_mut().get_mut(id).unwrap() = Thing::Vehicle(Body::default());
    game.watch(SECOND, |game| {
        let drawn = game.seats[0].client.entity(id).unwrap();
        assert!(drawn == Thing::at(5.0, 5.0) || drawn == Thing::Vehicle(Body::default()));
    });
    assert_eq!(game.seats[0].client.entity(id), Some(Thing::Vehicle(Body::default())));
}
