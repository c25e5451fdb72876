//! Bytes and time for a snapshot, beside simpler coders that are given the same states.
//!
//! The matches are played by the demo's bots in the simulator. If `FRAGWIRE_TRACES` names a folder
//! of traces, those are measured too. A summary, a profile and plots go to `target/tmp/snapshots/`.

#[path = "snapshots/bytes.rs"]
mod bytes;
#[path = "snapshots/coders.rs"]
mod coders;
#[path = "snapshots/matches.rs"]
mod matches;
#[path = "snapshots/plot.rs"]
mod plot;
#[path = "snapshots/recording.rs"]
mod recording;
#[path = "snapshots/summary.rs"]
mod summary;

use bytes::Bytes;
use coders::{Coder, Pass};
use criterion::measurement::Measurement;
use criterion::{Criterion, SamplingMode};
use matches::Subject;
use std::time::Duration;

/// The summary takes each snapshot's best time in at least this many.
const LEAST_PASSES: usize = 10;

fn main() {
    let subjects = Subject::all();
    measure_bytes(&subjects);
    measure_time(&subjects);
    summary::publish(&subjects);
}

fn criterion<M: Measurement>(measurement: M, duration: Duration) -> Criterion<M> {
    let criterion = Criterion::default().with_measurement(measurement).sample_size(10);
    let criterion = criterion.nresamples(2000).warm_up_time(duration / 4);
    criterion.measurement_time(duration).configure_from_args()
}

/// An iteration is one snapshot. Sizes repeat exactly, so each match is coded once.
fn measure_bytes(subjects: &[Subject]) {
    let mut criterion = criterion(Bytes, Duration::from_millis(40));
    for subject in subjects {
        let mut group = criterion.benchmark_group(format!("bytes/{}", subject.name));
        for coder in Coder::ALL {
            group.bench_function(coder.name(), |bencher| {
                let mut sizes = subject.sizes(coder).iter().cycle();
                bencher.iter_custom(|count| sizes.by_ref().take(count as usize).sum());
            });
        }
    }
}

/// An iteration is one snapshot. They come from whole matches, each coded from a cold start.
fn measure_time(subjects: &[Subject]) {
    let mut criterion = criterion(criterion::measurement::WallTime, Duration::from_millis(600));
    for subject in subjects.iter().filter(|subject| subject.is_timed) {
        let mut group = criterion.benchmark_group(format!("time/{}", subject.name));
        group.sampling_mode(SamplingMode::Flat);
        for pass in Pass::ALL {
            let (mut times, mut passes) = (Vec::new(), 0);
            group.bench_function(pass.name(), |bencher| {
                let mut top_up = |times: &mut Vec<Duration>, count: usize| {
                    while times.len() < count {
                        times.extend(subject.time(pass));
                        passes += 1;
                    }
                };
                // Or criterion would take a whole match for the cost of its first iteration.
                top_up(&mut times, 1);
                bencher.iter_custom(|count| {
                    top_up(&mut times, count as usize);
                    times.drain(..count as usize).sum()
                });
            });
            if passes > 0 {
                (passes..LEAST_PASSES).for_each(|_| _ = subject.time(pass));
            }
        }
    }
}
