//! The messages of the download lane.

use super::ContentHash;
use crate::base::printable_lines;
use crate::session::Lane;
use serde::{Deserialize, Serialize};

pub(super) const LANE: Lane = Lane::library(1);

// Together these keep a catalogue within one reliable message.
pub(super) const MAX_FILES: usize = 512;
pub(super) const MAX_NAME_BYTES: usize = 80;
const MAX_MESSAGE_OF_THE_DAY_BYTES: usize = 4096;

/// A file that a server offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileInfo {
    /// The game's name for it. It is the server's text: never make a path of it.
    pub name: String,
    /// What to fetch.
    pub hash: ContentHash,
    /// Its size.
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToServer {
    /// Asks for the catalogue, now and whenever it changes.
    Subscribe,
    /// Replaces any earlier wish.
    Want { transfer: u16, hash: ContentHash, first_block: u32 },
    /// Abandons the transfer.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToClient {
    /// The message of the day, and every file that is offered.
    Catalogue { message: String, files: Vec<FileInfo> },
    /// The file's whole size. The client checks it before it takes any of the transfer.
    Sending { transfer: u16, bytes: u64 },
    /// No file has the hash that was wanted.
    NotOffered { transfer: u16 },
}

/// Keeps the line breaks, and nothing else that steers a terminal.
pub(super) fn message_of_the_day(text: &str) -> String {
    printable_lines(&text[..text.floor_char_boundary(MAX_MESSAGE_OF_THE_DAY_BYTES)])
}
