//! What the server allocates for each client, and in a steady tick.

use crate::field::{Crowd, Extra};
use allocation_counter::{AllocationInfo, measure};
use criterion::{Criterion, SamplingMode};
use fragwire::ServerConfig;

const CLIENTS: usize = 32;
/// Buffers grow until they have met their largest case.
const SETTLING_TICKS: usize = 20 * 64;
const STEADY_TICKS: usize = 10 * 64;

fn run(crowd: &mut Crowd, ticks: usize) -> Vec<AllocationInfo> {
    (0..ticks).map(|_| crowd.tick(|work| measure(work))).collect()
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("memory");
    group.sampling_mode(SamplingMode::Flat);
    for (channel, is_compact) in [("laminar", false), ("the compact channel", true)] {
        let mut crowd = None;
        group.bench_function(format!("steady tick with {channel}"), |bencher| {
            let crowd = crowd.get_or_insert_with(|| settled(channel, is_compact));
            bencher.iter(|| crowd.tick(|work| work()));
        });
    }
}

fn settled(channel: &str, is_compact: bool) -> Crowd {
    let mut config = ServerConfig::default();
    config.session.compact_channel = is_compact;
    let mut crowd = Crowd::with(Extra::None, config);
    // The shared history fills before anyone joins, so that no client is charged for it.
    run(&mut crowd, 3 * 64);
    crowd.join(CLIENTS);
    let held: i64 = run(&mut crowd, SETTLING_TICKS).iter().map(|tick| tick.bytes_current).sum();
    let steady = run(&mut crowd, STEADY_TICKS);
    println!(
        "\n{} KB for each client with {channel}; {} allocations in {STEADY_TICKS} steady ticks of {CLIENTS} clients",
        held / CLIENTS as i64 / 1000,
        steady.iter().map(|tick| tick.count_total).sum::<u64>(),
    );
    crowd
}
