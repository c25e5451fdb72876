//! What an administrator and the server say to each other.

use super::Answer;
use super::proof::Confirmation;
use crate::session::Lane;
use serde::{Deserialize, Serialize};

pub(super) const LANE: Lane = Lane::library(2);

#[derive(Serialize, Deserialize)]
pub(super) enum ToServer {
    /// The client's SPAKE2 message. It counts as a wrong guess until it is confirmed.
    Start(Vec<u8>),
    Confirm(Confirmation),
    Run {
        number: u32,
        line: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToClient {
    /// The server's SPAKE2 message.
    Challenge(Vec<u8>),
    /// The server's own proof, given only to a client that has proven the password.
    Confirmed(Confirmation),
    WrongPassword,
    TooManyGuesses,
    NoPassword,
    NotAllowed {
        number: u32,
    },
    Answer {
        number: u32,
        answer: Answer,
    },
}
