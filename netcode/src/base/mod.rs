//! What every other part shares: ids, time, addresses, packet kinds and the [`Node`] trait.

mod address;
mod bridge;
mod ids;
mod key;
mod node;
mod packet;
mod random;
mod rate_limiter;
mod retry_timer;
mod text;
mod time;

pub use address::{DEFAULT_BASE_PORT, HUB_PORT, PeerAddr, Route, SLOTS};
pub use bridge::Bridge;
pub use ids::{ConnectionId, EntityId, PlayerId};
pub use key::{ParseKeyError, PublicKey};
pub use node::{Node, Outbox};
pub use packet::{
    IP_UDP_HEADER_BYTES, MAX_DATAGRAM_BYTES, MAX_RELAYABLE_BYTES, PacketKind, RELAY_HEADER_BYTES,
    expand_counter,
};
pub use random::Rng;
pub use rate_limiter::RateLimiter;
pub use retry_timer::RetryTimer;
pub use text::{printable, printable_lines};
pub use time::{Tick, Time};
