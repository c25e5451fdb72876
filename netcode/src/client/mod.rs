//! The client: its session, ticks and events.
