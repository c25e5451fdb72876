//! Keys, the handshake, the envelope and the channels inside it. Everything here is bytes: it
//! knows nothing of games or snapshots.
//!
//! A [`Dialer`] and a [`Listener`] shake hands, and each then holds a [`Session`].
//! docs/protocol.md gives the wire format.

mod address_limiter;
mod bulk;
mod client_handshake;
mod config;
mod congestion;
mod cookie;
mod dialer;
mod envelope;
mod frame;
mod handshake;
mod idle_timeout;
mod keys;
mod lanes;
mod link;
mod listener;
mod mac;
mod noise;
mod pacer;
mod race;
mod reason;
mod reliable;
mod rtt_estimator;
mod server_handshake;
mod stats;
pub mod tamper;
#[cfg(test)]
pub(crate) mod tests;

pub use address_limiter::AddressLimiter;
pub use config::{
    Compatibility, HandshakeLimits, ListenerConfig, MAX_HELLO_BYTES, MAX_MESSAGE_BYTES,
    MAX_UNRELIABLE_BYTES, MIN_PAYLOAD_BYTES, PROTOCOL_VERSION, SessionConfig,
};
pub use cookie::{COOKIE_BYTES, COOKIE_PERIOD, Cookies};
pub use dialer::{Dialer, DialerEvent};
pub use envelope::ENVELOPE_BYTES;
pub use keys::SecretKey;
pub use lanes::Lane;
pub use link::{Payload, Session};
pub use listener::{Listener, ListenerEvent};
pub use mac::MacKey;
pub use noise::noise_builder;
pub use race::RouteOutcome;
pub use reason::{DisconnectReason, MAX_REASON_BYTES, SendError};
pub use stats::{RejectionCause, Rejections, SessionStats, TrafficStats};

const _: () = {
    const fn can_be_shared<T: Send + Sync + 'static>() {}
    can_be_shared::<Listener>();
    can_be_shared::<Dialer>();
};
