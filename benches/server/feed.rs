//! A client's change feed, among few and among many entities that stand still.

use crate::field::{Crowd, Extra};
use crate::median;
use criterion::{BenchmarkId, Criterion, SamplingMode};
use std::hint::black_box;
use std::time::{Duration, Instant};

const WARM_UP_TICKS: usize = 320;

fn frame(crowd: &mut Crowd) -> Duration {
    crowd.tick(|work| work());
    let start = Instant::now();
    black_box(crowd.clients[0].1.changes().count());
    start.elapsed()
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("changes");
    group.sampling_mode(SamplingMode::Flat);
    let mut first = None;
    for (name, extra) in [("200 in sight", Extra::None), ("2,000 in sight", Extra::InSight)] {
        let (mut crowd, mut times) = (None, Vec::new());
        group.bench_function(BenchmarkId::from_parameter(name), |bencher| {
            let crowd = crowd.get_or_insert_with(|| {
                let mut crowd = Crowd::new(extra);
                crowd.join(1);
                (0..WARM_UP_TICKS).for_each(|_| _ = frame(&mut crowd));
                crowd
            });
            // The player walks in a circle, so the view stays as full however long this runs.
            bencher.iter_custom(|frames| (0..frames).map(|_| *times.push_mut(frame(crowd))).sum());
        });
        let (time, Some(crowd)) = (median(times), crowd) else { continue };
        let (seen, ratio) = (
            crowd.clients[0].1.entities().count(),
            time.div_duration_f64(*first.get_or_insert(time)),
        );
        println!("changes among {seen} entities: {time:.1?} a frame, {ratio:.2} times the first");
    }
}
