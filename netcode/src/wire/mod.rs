//! Bit and varint readers and writers, and the range coder.
