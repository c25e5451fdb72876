//! Where the bits go.
