//! Resimulating after a correction, and a rewound shot.

use crate::field::{Controls, Crowd, Extra, Field, Thing};
use criterion::Criterion;
use fragwire::Tick;
use fragwire::internals::sync::{Origin, PlayerInput, Simulation};
use std::hint::black_box;

const TARGETS: usize = 32;

pub fn bench(criterion: &mut Criterion) {
    let mut crowd = Crowd::new(Extra::None);
    crowd.join(1);
    (0..128).for_each(|_| crowd.tick(|work| work()));
    let player = crowd.clients[0].1.players()[0];

    criterion.bench_function("prediction/resimulation at 100 ms", |bencher| {
        bencher.iter_custom(|corrections| {
            let before = crowd.stepping;
            for _ in 0..corrections {
                crowd
                    .server
                    .world_mut()
                    .body_mut(player)
                    .into_iter()
                    .for_each(|body| body.position.x -= 0.02);
                crowd.tick(|work| work());
            }
            crowd.stepping - before
        });
    });

    let view = crowd.server.simulation().last_inputs()[0].view;
    let inputs = [PlayerInput::new(player, Controls::default(), view)];
    let mut world = Simulation::<Field>::new(Origin::new(64, Tick(0))).expect("a valid schema");
    let targets = [(); TARGETS].map(|()| world.world_mut().spawn(Thing::default()));
    for _ in 0..64 {
        let mut step = world.step(&inputs);
        targets
            .iter()
            .for_each(|id| step.get_mut(*id).into_iter().for_each(|t| t.position.x += 0.1));
    }
    let step = world.step(&inputs);
    criterion.bench_function("prediction/rewind 32 targets", |bencher| {
        bencher.iter(|| {
            black_box(&step).rewind(player).iter().map(|(_, t)| t.position.x).sum::<f32>()
        });
    });
}
