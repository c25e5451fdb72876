//! One large transfer at a time in each direction, in numbered chunks with their own
//! acknowledgements. Both sides learn a transfer's number from a message.

mod receiver;
mod sender;

pub(super) use receiver::BulkReceiver;
pub(super) use sender::{BulkSender, Path};

/// Chunks that may be sent beyond the oldest that is missing.
const WINDOW_CHUNKS: usize = 1024;
const MAX_CHUNK_BYTES: usize = 1130;
/// The transfer's number and the chunk's.
const CHUNK_HEADER_BYTES: usize = 2 + 4;
