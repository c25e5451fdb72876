//! The circular history and the snapshot coder.
