//! What is drawn from frame to frame, while an entity's source, parent or link changes.

use crate::scenario::*;

/// Where the first client draws an entity in each of its frames.
fn trace(game: &mut Scenario, id: EntityId, span: Duration, trace: &mut Vec<Vec2>) {
    for _ in 0..span.div_duration_f32(game.seats[0].frame).round() as u32 {
        game.run_for(game.seats[0].frame);
        trace.push(game.seats[0].client.entity(id).expect("it has vanished").position());
    }
}

fn moves(trace: &[Vec2]) -> impl Iterator<Item = Vec2> {
    trace.windows(2).map(|pair| pair[1] - pair[0])
}

fn longest_move(trace: &[Vec2]) -> f32 {
    moves(trace).map(Vec2::length).fold(0.0, f32::max)
}

#[test]
fn an_entity_glides_into_a_players_control_and_out_of_it() {
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(100));
    let (player, body, id) = (game.seats[0].player(), game.body_id(0), game.spawn(rocket()));
    game.run_for(SECOND);
    let mut drawn = Vec::new();
    for set in [&[body, id][..], &[body]] {
        game.server.world_mut().control(player, set).unwrap();
        trace(&mut game, id, SECOND, &mut drawn);
    }
    // A frame is 0.08 m of flight, and the gap of 2.7 m closes by a twentieth in each.
    assert!(longest_move(&drawn) < 0.25, "{}", longest_move(&drawn));
    let truth = game.thing(id).position;
    assert!((1.0..2.0).contains(&(truth.y - drawn.last().unwrap().y)));
}

#[test]
fn a_flag_glides_onto_a_predicted_carrier_and_outlasts_it() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(100));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    let flag = game.spawn(Thing::at(8.0, 1.0));
    game.run_for(SECOND);
    let (carrier, at, mut drawn) = (game.body_id(0), game.body(0).position, Vec::new());
    game.thing(flag).position -= at;
    game.server.world_mut().attach(flag, Some(carrier)).unwrap();
    trace(&mut game, flag, SECOND, &mut drawn);
    let offset = *drawn.last().unwrap() - game.seats[0].own_body().position;
    assert!(offset.abs_diff_eq(game.thing(flag).position, 1e-3));

    let at = game.body(0).position;
    game.thing(flag).position += at;
    game.server.world_mut().attach(flag, None).unwrap();
    game.server.world_mut().despawn(carrier);
    trace(&mut game, flag, SECOND, &mut drawn);
    assert!(longest_move(&drawn) < 0.12, "{}", longest_move(&drawn));
    assert_eq!(*drawn.last().unwrap(), game.thing(flag).position);
}

#[test]
fn a_predicted_rider_is_teleported_with_its_predicted_mount() {
    let mut game = Scenario::new(3).joined(Link::round_trip_ms(100));
    let (player, rider, mount) =
        (game.seats[0].player(), game.body_id(0), game.spawn(Thing::at(0.0, 0.0)));
    game.server.world_mut().control(player, &[rider, mount]).unwrap();
    game.server.world_mut().attach(rider, Some(mount)).unwrap();
    game.run_for(SECOND);
    game.thing(mount).position.x = 50.0;
    game.server.world_mut().teleport(mount);
    let mut drawn = Vec::new();
    trace(&mut game, rider, SECOND, &mut drawn);
    drawn.dedup();
    assert_eq!(drawn, [Vec2::ZERO, Vec2::X * 50.0]);
}

#[test]
fn a_spike_makes_neither_the_own_body_nor_another_leap_and_leaves_no_lag() {
    for (peak, drains_in) in [(120u64, 1), (200, 2), (300, 1), (500, 2), (900, 1)] {
        let mut game = Scenario::new(4).joined(Link::round_trip_ms(40));
        let (body, other) = (game.body_id(0), game.spawn(rocket()));
        game.seats[0].controls = Controls::walking(1.0, 0.0);
        game.run_for(3 * SECOND);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for elapsed in (0..drains_in * peak + 3000).step_by(4) {
            game.set_link(
                0,
                Link::round_trip_ms(40 + 2 * peak.saturating_sub(elapsed / drains_in)),
            );
            trace(&mut game, body, millis(4), &mut own);
            others.push(game.seats[0].client.entity(other).unwrap().position());
        }
        assert!(moves(&own).all(|by| (0.0..0.1).contains(&by.x)), "{peak} ms");
        let closing = 20.0 * peak as f32 / 1000.0 * 0.054;
        assert!(moves(&others).all(|by| (0.0..0.16 + closing).contains(&by.y)), "{peak} ms");
        let stats = game.seats[0].client.stats();
        let buffers = (stats.input_lead, stats.view_delay);
        assert!(buffers.0 + buffers.1 < millis(60), "{peak} ms: {buffers:?}");
    }
}

#[test]
fn an_entity_that_is_seldom_sent_starts_and_moves_evenly() {
    let mut game = Scenario::new(5);
    let id = game.spawn(Thing::Vehicle(Body::default()));
    game.crowd(400);
    game.join(Link::round_trip_ms(100), client_config(|config| config.rates = Rates::MODEM));
    game.seats[0].frame = millis(16);
    game.run_for(3 * SECOND);
    *game.server.world_mut().get_mut(id).unwrap() = rocket();
    game.run_until(|game| game.seats[0].client.entity(id).unwrap().position().y > 0.0);
    let mut drawn = Vec::new();
    trace(&mut game, id, 4 * SECOND, &mut drawn);

    let stats = game.server_stats(0);
    assert!(stats.snapshots_deferring * 10 > stats.snapshots * 9);
    assert!(moves(&drawn).all(|by| (0.0..0.64).contains(&by.y)));
    assert!(moves(&drawn).filter(|by| by.y == 0.0).count() * 50 < drawn.len());
}

/// Where a crate is drawn when the snapshots of the 150 ms after its moves are lost.
fn drawn_through_a_gap(start: f32, moves: &[f32]) -> Vec<f32> {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(100));
    let id = game.spawn(Thing::at(start, 0.0));
    game.run_for(SECOND);
    for by in moves {
        let tick = game.server.world().tick();
        game.thing(id).position.x += by;
        game.run_until(|game| game.server.world().tick() > tick);
    }
    let link = Link::round_trip_ms(100).outage(game.net.now() + millis(2), millis(150));
    game.net.set_downlink(game.seats[0].socket, link);
    let mut drawn = Vec::new();
    trace(&mut game, id, SECOND, &mut drawn);
    drawn.into_iter().map(|at| at.x).collect()
}

#[test]
fn steady_motion_is_carried_on_but_not_a_dash_nor_past_the_range() {
    let furthest =
        |start, moves: &[f32]| drawn_through_a_gap(start, moves).into_iter().fold(0.0, f32::max);
    assert_eq!(furthest(0.0, &[0.125; 16]), 2.5);
    assert_eq!(furthest(0.0, &[2.0]), 2.0);
    assert!(furthest(0.0, &[1.0, 1.0]) <= 3.0);
    assert_eq!(furthest(3998.0, &[0.125; 15]), 4000.0);
}

#[test]
fn a_wrong_guess_is_taken_back_gently() {
    let drawn = drawn_through_a_gap(0.0, &[0.125; 16]);
    assert!(drawn.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.04));
    assert_eq!(drawn.last(), Some(&2.0));
}

/// A carrier that sets off at 8 m/s, and a flag that it picks up after `pickup` ticks.
fn flag_run(pickup: u32) -> (Scenario, [EntityId; 2]) {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(100));
    let [carrier, flag] = [0.0, 5.0].map(|x| game.spawn(Thing::at(x, 0.0)));
    game.run_for(SECOND);
    game.seats[0].frame = millis(2);
    let mut ticks = 0;
    game.rule = Box::new(move |step| {
        ticks += 1;
        step.get_mut(carrier).unwrap().body_mut().position.x += 0.125;
        if ticks == pickup {
            let at = step.get(carrier).unwrap().position();
            step.get_mut(flag).unwrap().body_mut().position -= at;
            step.attach(flag, Some(carrier)).unwrap();
        }
    });
    (game, [carrier, flag])
}

#[test]
fn a_flag_glides_onto_a_carrier_whose_motion_is_being_guessed() {
    for pickup in 20..34 {
        let (mut game, [_, flag]) = flag_run(pickup);
        let link = Link::round_trip_ms(100).outage(game.net.now() + millis(250), millis(90));
        game.net.set_downlink(game.seats[0].socket, link);
        let mut drawn = Vec::new();
        trace(&mut game, flag, SECOND, &mut drawn);
        // A frame's motion while time catches up, and its share of half a metre's guess.
        assert!(longest_move(&drawn) < 0.04, "{} in tick {pickup}", longest_move(&drawn));
    }
}

#[test]
fn a_flag_moves_no_faster_than_its_carrier_when_a_frame_steps_over_the_pickup() {
    for pickup in 24..34 {
        let (mut game, ids) = flag_run(pickup);
        game.run_for(millis(300));
        game.seats[0].frame = millis(900);
        game.run_for(millis(10));
        game.seats[0].frame = millis(4);
        game.run_for(millis(900));
        let drawn = |game: &Scenario| ids.map(|id| game.seats[0].client.entity(id).unwrap());
        let mut before = drawn(&game);
        for _ in 0..100 {
            game.run_for(millis(4));
            let now = drawn(&game);
            let [carrier, flag] = [0, 1].map(|at| now[at].position().x - before[at].position().x);
            assert!(flag < carrier + 0.1, "{flag} beside {carrier} in tick {pickup}");
            before = now;
        }
        assert!(before[1].position().x > 8.0);
    }
}

#[derive(Replicate, Clone, Default)]
struct Mounting {
    offset: f32,
    #[net(skip)]
    in_world: f32,
}

struct Turret;

impl Game for Turret {
    const NAME: &'static str = "turret";
    type Entity = Option<Mounting>;
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();

    fn place(child: &mut Option<Mounting>, parent: &Option<Mounting>) {
        if let Some((child, parent)) = child.as_mut().zip(parent.as_ref()) {
            child.in_world = parent.offset + child.offset;
        }
    }
}

#[test]
fn a_skipped_field_that_the_parent_sets_outlasts_a_gap() {
    let mut pair = crate::pair::Pair::<Turret>::new(Some(Mounting::default()), |_| {});
    let (gun, world) = (pair.client.eye().unwrap(), pair.server.world_mut());
    let base = world.spawn(Some(Mounting { offset: 100.0, in_world: 0.0 }));
    world.attach(gun, Some(base)).unwrap();
    pair.run(250, &());
    pair.body().as_mut().unwrap().offset = 1.0;
    for _ in 0..250 {
        pair.frame(&());
        assert!((100.0..=101.0).contains(&pair.drawn().unwrap().in_world));
    }
    assert_eq!(pair.drawn().unwrap().offset, 1.0);
}
