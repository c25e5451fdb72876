//! Commands for those who run a server, and a remote console.
