//! Recording, verifying and playing matches.
