//! Signed permission to join.
