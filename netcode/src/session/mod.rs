//! Keys, the handshake, the envelope and the channels inside it.

/// What the crate root offers from this folder.
pub(crate) mod exports {}
