//! Servers and clients on real sockets.
