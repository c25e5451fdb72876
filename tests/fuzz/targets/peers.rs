//! Direct links between the clients of one server.

use super::fair::Fair;
use super::script::Script;
use super::table::{Sender, Table, key, meddle, route};
use fragwire::internals::session::tamper::Part;
use fragwire::services::peers::{Introducer, Mesh, PeerEvent, PeerPath};
use fragwire::*;
use sha2::{Digest, Sha256};
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(70);
const FRAMES: usize = 24;
const CLIENTS: usize = 3;

/// Stands in for the client beside a mesh, since the table carries the client's own datagrams.
struct Absent;

impl Node for Absent {
    fn receive(&mut self, _: Time, _: Route, _: &[u8], _: &mut Outbox) {}

    fn update(&mut self, _: Time, _: &mut Outbox) {}

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

/// A link's handshake packet has the checksum of the session's packet that it stands for.
fn mend_checksum(datagram: &mut [u8]) {
    if let Some(([kind @ 0xC0..=0xC4, rest @ ..], sum)) = datagram.split_last_chunk_mut::<4>() {
        let hash = Sha256::new().chain_update([*kind - 0x80]).chain_update(rest).finalize();
        sum.copy_from_slice(&hash[..4]);
    }
}

/// Punches, handshakes and packets between peers, also from the wrong peer's address; or the
/// introductions that they act on. A message always comes from the peer that is named.
pub fn peers(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let liar = script.pick(&[None, None, Some(Sender::Server), Some(Sender::Client)]);
    let mut config = ServerConfig::default();
    config.tick_rate = 4;
    let mut table = Table::<Fair>::new(config, vec![ClientConfig::default(); CLIENTS]);
    let mut introducer = Introducer::new(Rng::seeded(9));
    let mut meshes: [_; CLIENTS] = std::array::from_fn(|n| {
        Mesh::new(&[([192, 168, 1, n as u8], 9).into()], Rng::seeded(10 + n as u64))
    });
    let mut outboxes: [Outbox; CLIENTS] = Default::default();
    let (keys, mut heard) = ([1, 2, 3].map(|number| key(number).public()), 0);
    for frame in 0..FRAMES {
        table.exchange(FRAME, &mut |sender, part, bytes| {
            if Some(sender) == liar && part != Part::Payload {
                meddle(script, part, bytes);
            }
        });
        introducer.update(&mut table.server);
        for (index, (mesh, client)) in meshes.iter_mut().zip(&mut table.clients).enumerate() {
            let _ = frame % 4 == 1 && mesh.send_to_all(&keys[index].0).is_ok();
            mesh.update(client);
            mesh.beside(&mut Absent).update(table.now, &mut outboxes[index]);
            let _ = mesh.beside(&mut Absent).next_wake();
            while let Some(event) = mesh.poll_event() {
                if let PeerEvent::Message { from, bytes, .. } = event {
                    assert!(liar.is_some() || bytes == from.0, "a message was forged");
                    heard += 1;
                }
            }
        }
        for sender in 0..CLIENTS {
            for (to, sent) in std::mem::take(&mut outboxes[sender]).iter() {
                let Some(to) = (0..CLIENTS).find(|index| route(index + 1) == to) else { continue };
                let mut deliver = |from, datagram: &[u8]| {
                    let out = &mut outboxes[to];
                    meshes[to].beside(&mut Absent).receive(table.now, route(from), datagram, out);
                };
                let (mut copy, mut arrives) = (sent.to_vec(), true);
                while liar.is_none() && script.meddle(&mut copy) {
                    mend_checksum(&mut copy);
                    deliver(script.pick(&[sender + 1, sender + 1, 1, 2, 3, 9]), &copy);
                    (copy, arrives) = (sent.to_vec(), script.below(4) > 0);
                }
                if arrives {
                    deliver(sender + 1, sent);
                }
            }
        }
    }
    let paths = meshes.iter().flat_map(Mesh::peers).map(|peer| peer.path);
    heard > 0 && paths.eq([PeerPath::Direct; CLIENTS * (CLIENTS - 1)])
}
