//! All sockets, clocks, files and threads.
