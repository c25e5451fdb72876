//! What the server allocates for each client, and in a steady tick.

use crate::field::{Crowd, Extra};
use allocation_counter::{AllocationInfo, measure};
use criterion::Criterion;

const CLIENTS: usize = 32;
/// Buffers grow until they have met their largest case.
const SETTLING_TICKS: usize = 20 * 64;
const STEADY_TICKS: usize = 10 * 64;

fn run(crowd: &mut Crowd, ticks: usize) -> Vec<AllocationInfo> {
    (0..ticks).map(|_| crowd.tick(|work| measure(work))).collect()
}

pub fn bench(criterion: &mut Criterion) {
    let mut crowd = None;
    criterion.bench_function("memory/steady tick", |bencher| {
        let crowd = crowd.get_or_insert_with(|| {
            let mut crowd = Crowd::new(Extra::None);
            // The shared history fills before anyone joins, so that no client is charged for it.
            run(&mut crowd, 3 * 64);
            crowd.join(CLIENTS);
            let held: i64 = run(&mut crowd, SETTLING_TICKS).iter().map(|tick| tick.bytes_current).sum();
            let steady = run(&mut crowd, STEADY_TICKS);
            println!(
                "\n{} KB for each client, of which {} are its session; {} allocations in {STEADY_TICKS} steady ticks \
                 of {CLIENTS} clients, and {} of those ticks have none",
                held / CLIENTS as i64 / 1000,
                crate::envelope::session_bytes() / 1000,
                steady.iter().map(|tick| tick.count_total).sum::<u64>(),
                steady.iter().filter(|tick| tick.count_total == 0).count(),
            );
            crowd
        });
        bencher.iter(|| crowd.tick(|work| work()));
    });
}
