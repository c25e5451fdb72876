//! A seeded network and clock that runs any node in virtual time.
