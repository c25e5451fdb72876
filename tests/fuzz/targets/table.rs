//! A server and its clients in memory, where the first client's packets can be forged both ways.

use super::script::Script;
use fragwire::internals::session::Session;
use fragwire::internals::session::tamper::Part;
use fragwire::*;
use std::net::SocketAddr;
use std::time::Duration;

/// The first client's, since it is the first to dial.
pub const SUSPECT: ConnectionId = ConnectionId(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Client,
    Server,
}

pub struct Table<G: Game> {
    pub now: Time,
    pub server: Server<G>,
    pub clients: Vec<Client<G>>,
    to_server: Vec<Outbox>,
}

/// The server's is port 0, and the clients' follow.
pub fn route(port: usize) -> Route {
    SocketAddr::from(([10, 0, 0, 1], port as u16)).into()
}

pub fn key(number: usize) -> SecretKey {
    SecretKey::from_bytes([8 * number as u8; 32])
}

impl<G: Game> Table<G> {
    pub fn new(config: ServerConfig, clients: Vec<ClientConfig>) -> Self {
        let dial = |(config, number): (ClientConfig, usize)| {
            let mut client = Client::new(config, key(number), Rng::seeded(number as u64)).unwrap();
            client.connect(route(0));
            client
        };
        Self {
            now: Time::ZERO,
            server: Server::new(config, key(0), Rng::seeded(0)).unwrap(),
            to_server: clients.iter().map(|_| Outbox::default()).collect(),
            clients: clients.into_iter().zip(1..).map(dial).collect(),
        }
    }

    /// Lets `span` pass, and carries datagrams to the server and back.
    pub fn exchange(&mut self, span: Duration, change: &mut dyn FnMut(Sender, Part, &mut Vec<u8>)) {
        self.now += span;
        let mut forge = |sender, session: Option<&mut Session>, sent: &[u8]| {
            let forged = session.and_then(|s| s.forge(sent, &mut |p, b| change(sender, p, b)));
            forged.unwrap_or_else(|| sent.to_vec())
        };
        let mut to_clients = Outbox::default();
        for (index, client) in self.clients.iter_mut().enumerate() {
            let mut out = std::mem::take(&mut self.to_server[index]);
            client.update(self.now, &mut out);
            for (_, sent) in out.iter() {
                let session = client.dialer_mut().session_mut().filter(|_| index == 0);
                let datagram = forge(Sender::Client, session, sent);
                self.server.receive(self.now, route(index + 1), &datagram, &mut to_clients);
            }
            let _ = client.next_wake();
        }
        self.server.update(self.now, &mut to_clients);
        for (to, sent) in to_clients.iter() {
            let index = (0..self.clients.len()).find(|index| route(index + 1) == to).unwrap();
            let session = self.server.sessions_mut().session_mut(SUSPECT).filter(|_| index == 0);
            let datagram = forge(Sender::Server, session, sent);
            self.clients[index].receive(self.now, route(0), &datagram, &mut self.to_server[index]);
        }
        let _ = self.server.next_wake();
    }
}

/// Damages a payload, a bulk frame or single messages, and keeps the framing around them whole.
pub fn meddle(script: &mut Script, part: Part, bytes: &mut Vec<u8>) {
    const LAMINAR_HEADER_BYTES: usize = 16;

    match part {
        Part::Frames => {}
        Part::Reliable if bytes.len() <= LAMINAR_HEADER_BYTES => {}
        Part::Reliable => {
            let stream = bytes.split_off(LAMINAR_HEADER_BYTES);
            let mut rest = &stream[..];
            while let Some((&header, body)) = rest.split_first_chunk()
                && let Some((message, after)) =
                    body.split_at_checked((u32::from_le_bytes(header) >> 8) as usize)
            {
                let mut message = message.to_vec();
                script.meddle(&mut message);
                bytes.extend(((message.len() as u32) << 8 | u32::from(header[0])).to_le_bytes());
                bytes.extend(message);
                rest = after;
            }
            bytes.extend(rest);
        }
        _ => drop(script.meddle(bytes)),
    }
}
