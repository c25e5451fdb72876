//! Direct links between the clients of one server, for side traffic such as voice.
//!
//! The server's [`Introducer`] tells each client's [`Mesh`] the keys and addresses of the others.
//! Each pair punches through its routers and opens an authenticated session; until that works, or if
//! it never does, messages go through the server. Snapshots always come from the server.
//!
//! Links reveal players' addresses to each other, so nothing happens unless the server runs an
//! introducer, and only clients that run a mesh take part. `examples/peers.rs` is a whole program.
//!
//! ```
//! # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
//! # use race::*;
//! use fragwire::services::peers::{Mesh, PeerEvent, SendError};
//!
//! fn frame(socket: &mut io::Socket, client: &mut Client<Race>, mesh: &mut Mesh, voice: &[u8]) {
//!     mesh.send_to_all(voice).ok();
//!     mesh.update(client);
//!     socket.exchange(&mut mesh.beside(client)).ok();
//!     while let Some(event) = mesh.poll_event() {
//!         if let PeerEvent::Message { from, bytes, .. } = event {
//!             println!("{} bytes of voice from {from}", bytes.len());
//!         }
//!     }
//! }
//!
//! let mut socket = io::Socket::bind("127.0.0.1:0".parse()?)?;
//! let mut mesh = Mesh::new(&io::local_addresses(socket.local_addr()), io::os_rng());
//! # let mut client = new_client();
//! frame(&mut socket, &mut client, &mut mesh, b"hello");
//! assert_eq!(mesh.send(PublicKey([7; 32]), b"a stranger?"), Err(SendError::NotConnected));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod demultiplexer;
mod introducer;
mod links;
mod mesh;
mod messages;
#[cfg(test)]
pub(super) mod tests;

pub use crate::session::SendError;
pub use introducer::Introducer;
pub use mesh::{Mesh, PeerEvent, PeerInfo, PeerPath};
pub use messages::MAX_PEER_MESSAGE_BYTES;
