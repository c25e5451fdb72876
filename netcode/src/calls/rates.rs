//! How often a client sends and is sent to.

use serde::{Deserialize, Serialize};

/// How much one connection may carry. `None` is no limit. For what the server sends, the lower
/// of its own and the client's counts; what a client sends is held to the client's alone.
///
/// ```
/// let mut rates = fragwire::Rates::BROADBAND;
/// rates.snapshots_per_second = Some(32);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rates {
    /// Each way, for everything, IP and UDP headers included. At least [`MIN_BYTES`](Self::MIN_BYTES).
    pub bytes_per_second: Option<u32>,
    /// Rounded down to a whole number of ticks between snapshots.
    pub snapshots_per_second: Option<u32>,
    /// Input packets; each carries all the ticks since the last. Only the client's setting counts.
    pub inputs_per_second: Option<u32>,
}

impl Rates {
    /// A lower rate is taken as this one.
    pub const MIN_BYTES: u32 = 1000;

    /// A snapshot and an input packet every tick.
    pub const UNLIMITED: Self =
        Self { bytes_per_second: None, snapshots_per_second: None, inputs_per_second: None };
    /// 512 kbit/s.
    pub const BROADBAND: Self = Self::limited(64_000, 64, 64);
    /// 128 kbit/s.
    pub const MOBILE: Self = Self::limited(16_000, 32, 32);
    /// 32 kbit/s, which a 56k modem carries both ways.
    pub const MODEM: Self = Self::limited(4_000, 20, 20);

    const fn limited(bytes: u32, snapshots: u32, inputs: u32) -> Self {
        Self {
            bytes_per_second: Some(bytes),
            snapshots_per_second: Some(snapshots),
            inputs_per_second: Some(inputs),
        }
    }

    pub(crate) fn capped_by(self, cap: Self) -> Self {
        let lower = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).min();
        Self {
            bytes_per_second: lower(self.bytes_per_second, cap.bytes_per_second),
            snapshots_per_second: lower(self.snapshots_per_second, cap.snapshots_per_second),
            ..self
        }
    }

    pub(crate) fn bytes(self) -> Option<u32> {
        self.bytes_per_second.map(|bytes| bytes.max(Self::MIN_BYTES))
    }

    pub(crate) fn ticks_between_snapshots(self, tick_rate: u32) -> u32 {
        ticks_between(self.snapshots_per_second, tick_rate)
    }

    pub(crate) fn ticks_between_inputs(self, tick_rate: u32) -> u32 {
        /// Acks reach back this many ticks, and more between packets would leave holes in them.
        const MOST: u32 = 16;
        ticks_between(self.inputs_per_second, tick_rate).min(MOST)
    }
}

fn ticks_between(per_second: Option<u32>, tick_rate: u32) -> u32 {
    per_second.map_or(1, |rate| tick_rate.div_ceil(rate.max(1)))
}
