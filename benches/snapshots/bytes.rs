//! Lets criterion count bytes in place of time.

use criterion::Throughput;
use criterion::measurement::{Measurement, ValueFormatter};

/// A bench reports its own count, through `iter_custom`.
pub struct Bytes;

impl Measurement for Bytes {
    type Intermediate = ();
    type Value = usize;

    fn start(&self) {}

    fn end(&self, (): ()) -> usize {
        unreachable!("only `iter_custom` can count bytes")
    }

    fn add(&self, a: &usize, b: &usize) -> usize {
        a + b
    }

    fn zero(&self) -> usize {
        0
    }

    fn to_f64(&self, bytes: &usize) -> f64 {
        *bytes as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for Bytes {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str {
        "B"
    }

    fn scale_throughputs(&self, _: f64, _: &Throughput, _: &mut [f64]) -> &'static str {
        "B"
    }

    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str {
        "B"
    }
}
