//! Finding and reaching servers: the hub's protocol, the LAN, queries, punching and the relay.
