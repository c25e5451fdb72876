//! `Game::needs_correction`, beside the fields that it does not look at.

use crate::pair::Pair;
use crate::scenario::*;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Skater {
    position: Vec2,
    speed: f32,
    #[net(range = 0.0..100.0, step = 0.5)]
    shield: f32,
    lives: u8,
}

struct Rink;

impl Game for Rink {
    const NAME: &'static str = "rink";
    type Entity = Skater;
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();

    fn needs_correction(predicted: &Skater, actual: &Skater) -> bool {
        predicted.position.distance(actual.position) > 0.02
    }
}

fn skater() -> Skater {
    Skater { shield: 100.0, lives: 3, ..Skater::default() }
}

#[test]
fn a_change_to_any_other_field_is_taken_over() {
    type Change = fn(&mut Skater);
    let changes: [(Change, u64); 3] =
        [(|it| it.lives = 2, 1), (|it| it.shield = 10.0, 1), (|it| it.shield = 99.5, 0)];
    for (change, corrections) in changes {
        let mut pair = Pair::<Rink>::new(skater(), |_| {});
        change(pair.body());
        pair.run(250, &());
        assert_eq!(
            (pair.drawn(), pair.client.stats().corrections),
            (pair.body().clone(), corrections)
        );
    }
}

#[test]
fn an_error_within_the_tolerance_costs_no_resimulation() {
    let mut pair = Pair::<Rink>::new(skater(), |_| {});
    let before = pair.client.stats().replayed_ticks;
    pair.body().position.x = 0.01;
    pair.run(250, &());
    assert_eq!((pair.client.stats().replayed_ticks, pair.drawn()), (before, skater()));
}

#[test]
fn constant_drift_in_another_field_costs_few_resimulations_and_no_correction() {
    let mut pair = Pair::<Rink>::new(skater(), |step| {
        for id in step.simulated().filter(|_| step.is_server()).collect::<Vec<_>>() {
            step.get_mut(id).unwrap().speed += 0.0001;
        }
    });
    let before = pair.client.stats();
    pair.run(1000, &());
    let after = pair.client.stats();
    assert_eq!(after.corrections, 0);
    assert!(after.replayed_ticks - before.replayed_ticks <= 16 * 10, "{after:?}");
    assert!((pair.drawn().speed - pair.body().speed).abs() < 0.004);
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Climber {
    millimetres: i32,
    stance: u8,
}

struct Wall;

impl Game for Wall {
    const NAME: &'static str = "wall";
    type Entity = Climber;
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();

    fn needs_correction(predicted: &Climber, actual: &Climber) -> bool {
        (predicted.millimetres - actual.millimetres).abs() > [2, 5][usize::from(actual.stance)]
    }
}

#[test]
fn a_tolerance_that_subtracts_integers_or_indexes_by_one_is_asked_nothing_absurd() {
    let mut pair = Pair::<Wall>::new(Climber { millimetres: 1000, stance: 0 }, |_| {});
    pair.body().millimetres += 1;
    pair.run(250, &());
    assert_eq!((pair.drawn().millimetres, pair.client.stats().corrections), (1000, 0));
    pair.body().stance = 1;
    pair.run(250, &());
    assert_eq!((pair.drawn(), pair.client.stats().corrections), (pair.body().clone(), 1));
}
