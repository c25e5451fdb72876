//! Files that a client fetches from its server.
