//! The server: sessions, ticks and events.
