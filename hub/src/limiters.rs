//! How often each address may do each thing.

use crate::HubConfig;
use fragwire::Rng;
use fragwire::internals::session::AddressLimiter;
use std::time::Duration;

/// Wrong codes that one address may try at once, and the wait for each further one.
const GUESS_BURST: u32 = 10;
const GUESS_INTERVAL: Duration = Duration::from_secs(6);

/// The share of a second's handshakes or relayed bytes that may come at once.
pub(crate) const BURST_SECONDS: f64 = 0.25;

pub(crate) struct Limiters {
    pub(crate) handshakes: AddressLimiter,
    pub(crate) requests: AddressLimiter,
    pub(crate) pages: AddressLimiter,
    pub(crate) guesses: AddressLimiter,
    /// Registering a code tells whether it is taken, so that is a guess too.
    pub(crate) new_codes: AddressLimiter,
}

impl Limiters {
    pub(crate) fn new(config: &HubConfig, rng: &mut Rng) -> Self {
        let rate = config.requests_per_second.max(1);
        let (burst, interval) = (rate.saturating_mul(4), Duration::from_secs(1) / rate);
        Self {
            handshakes: AddressLimiter::new(
                rate.max(config.listings_per_address),
                interval * 10,
                rng,
            ),
            requests: AddressLimiter::new(burst, interval, rng),
            pages: AddressLimiter::new(burst, interval, rng),
            guesses: AddressLimiter::new(GUESS_BURST, GUESS_INTERVAL, rng),
            new_codes: AddressLimiter::new(config.listings_per_address, GUESS_INTERVAL, rng),
        }
    }
}
