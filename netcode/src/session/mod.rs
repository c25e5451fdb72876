//! Keys, the handshake, the envelope and the channels inside it.

mod cookie;
mod keys;
mod mac;
mod noise;
mod throttle;

pub use cookie::{COOKIE_BYTES, COOKIE_PERIOD, Cookies};
pub use keys::SecretKey;
pub use mac::MacKey;
pub use noise::noise_builder;
pub use throttle::Throttle;

/// What the crate root offers from this folder.
pub(crate) mod exports {
    pub use super::SecretKey;
}
