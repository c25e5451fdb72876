//! 256 clients among 10,000 entities, and among ten times as many that stand still.

use crate::field::{CLIENTS, Crowd, Extra};
use crate::median;
use criterion::{BenchmarkId, Criterion, SamplingMode};
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// Long enough to join and to be sent all that is in sight.
const WARM_UP_TICKS: usize = 160;

fn timed(work: &mut dyn FnMut()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("world");
    // A sample holds several ticks of the server and all its clients.
    group.sampling_mode(SamplingMode::Flat).measurement_time(Duration::from_secs(4));
    let mut first = None;
    for (name, extra, is_parallel) in [
        ("10,000", Extra::None, false),
        ("100,000, the rest unseen", Extra::Unseen, false),
        ("100,000, the rest in sight", Extra::InSight, false),
        ("10,000, encoded on all cores", Extra::None, true),
    ] {
        let (mut crowd, mut times) = (None, Vec::new());
        group.bench_function(BenchmarkId::new("entities", name), |bencher| {
            let crowd = crowd.get_or_insert_with(|| {
                let mut crowd = Crowd::new(extra);
                if is_parallel {
                    crowd.server.encode_with(|jobs| jobs.par_iter_mut().for_each(|job| job.run()));
                }
                crowd.join(CLIENTS);
                (0..WARM_UP_TICKS).for_each(|_| _ = crowd.tick(timed));
                crowd
            });
            bencher
                .iter_custom(|ticks| (0..ticks).map(|_| *times.push_mut(crowd.tick(timed))).sum());
        });
        let Some(crowd) = crowd else { continue };
        let seen: usize = crowd.clients.iter().map(|(_, client)| client.entities().count()).sum();
        let tick = median(times);
        println!(
            "{name}: each client sees {} and costs {:.1?} a tick, {:.2} times the first",
            seen / CLIENTS,
            tick / CLIENTS as u32,
            tick.div_duration_f64(*first.get_or_insert(tick)),
        );
    }
}
