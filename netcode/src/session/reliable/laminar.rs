//! The channel over laminar. No other module names that crate.

use super::frames::MAX_FRAME_DATA;
use crate::session::frame::Malformed;
use laminar::{Config, Connection, ConnectionMessenger, Packet, SocketEvent, VirtualConnection};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::Instant;

/// laminar remembers even empty frames until they are acknowledged. No honest peer leaves so many.
const MAX_REMEMBERED: u16 = 8192;
const NOWHERE: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

pub(super) struct Laminar {
    connection: VirtualConnection,
    messenger: Messenger,
    /// laminar wants an `Instant`, but nothing that is used here depends on its value.
    made: Instant,
    emitted: u8,
}

impl Default for Laminar {
    fn default() -> Self {
        let config = Config {
            fragment_size: MAX_FRAME_DATA as u16,
            fragment_reassembly_buffer_size: 1,
            ..Config::default()
        };
        let made = Instant::now();
        let connection = VirtualConnection::new(NOWHERE, &config, made);
        Self { connection, messenger: Messenger { config, frame: Vec::new() }, made, emitted: 0 }
    }
}

impl Laminar {
    pub fn frame(&mut self, data: Vec<u8>) -> Vec<u8> {
        self.emitted = self.emitted.wrapping_add(1);
        if self.emitted == 0 {
            // The stream resends, so laminar's own copies of lost frames can go.
            self.connection.gather_dropped_packets();
        }
        let packet = match data.is_empty() {
            true => Packet::reliable_unordered(NOWHERE, data),
            false => Packet::reliable_ordered(NOWHERE, data, Some(0)),
        };
        self.connection.process_event(&mut self.messenger, packet, self.made);
        std::mem::take(&mut self.messenger.frame)
    }

    pub fn receive(&mut self, frame: &[u8], mut take: impl FnMut(&[u8])) -> Result<(), Malformed> {
        let packets = self.connection.process_incoming(frame, self.made).or(Err(Malformed))?;
        let pieces = packets.into_iter().filter(|(packet, _)| !packet.payload().is_empty());
        pieces.for_each(|(packet, _)| take(packet.payload()));
        if self.connection.packets_in_flight() > MAX_REMEMBERED { Err(Malformed) } else { Ok(()) }
    }
}

struct Messenger {
    config: Config,
    frame: Vec<u8>,
}

impl ConnectionMessenger<SocketEvent> for Messenger {
    fn config(&self) -> &Config {
        &self.config
    }

    fn send_event(&mut self, _: &SocketAddr, _: SocketEvent) {}

    fn send_packet(&mut self, _: &SocketAddr, frame: &[u8]) {
        self.frame = frame.to_vec();
    }
}
