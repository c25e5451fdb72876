//! Direct links between clients.
