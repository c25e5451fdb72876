//! Routes one socket's datagrams, by kind, to a server or client and its discovery.
