//! Typed messages and requests, and what server and client tell each other beside snapshots.

mod codec;
mod control;
mod names;
mod rates;
mod roster;
mod types;

pub(crate) use codec::{
    decode, decode_control, decode_with_ids, encode, encode_control, take_value,
};
pub(crate) use control::{
    CALLS_LANE, FORWARDING_LANE, Hello, MAX_LOST_ACKS, ToClient, ToServer, Welcome,
};
pub use names::MAX_NAME_BYTES;
#[cfg(all(feature = "runtime", not(target_arch = "wasm32")))]
pub(crate) use names::name_as_typed;
pub(crate) use names::{Looks, distinct_name, player_name};
pub use rates::Rates;
pub(crate) use roster::MAX_LOCAL_PLAYERS;
pub use roster::{PlayerInfo, Roster};
pub use types::{
    Answer, CallError, Caller, Delivery, MAX_CALL_BYTES, Outcome, Recipients, Request, RequestId,
};
