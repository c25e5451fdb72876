use crate::HubConfig;
use fragwire::Rng;
use fragwire::internals::session::Throttle;
use std::time::Duration;

/// Wrong codes that one address may try at once, and the wait for each further one.
const GUESS_BURST: u32 = 10;
const GUESS_INTERVAL: Duration = Duration::from_secs(6);

/// What each address may do.
pub(crate) struct Throttles {
    pub(crate) handshakes: Throttle,
    pub(crate) requests: Throttle,
    pub(crate) pages: Throttle,
    pub(crate) guesses: Throttle,
    /// Registering a code tells whether it is taken, so that is a guess too.
    pub(crate) new_codes: Throttle,
}

impl Throttles {
    pub(crate) fn new(config: &HubConfig, rng: &mut Rng) -> Self {
        let rate = config.requests_per_second.max(1);
        let (burst, interval) = (rate.saturating_mul(4), Duration::from_secs(1) / rate);
        Self {
            handshakes: Throttle::new(rate.max(config.listings_per_address), interval * 10, rng),
            requests: Throttle::new(burst, interval, rng),
            pages: Throttle::new(burst, interval, rng),
            guesses: Throttle::new(GUESS_BURST, GUESS_INTERVAL, rng),
            new_codes: Throttle::new(config.listings_per_address, GUESS_INTERVAL, rng),
        }
    }
}
