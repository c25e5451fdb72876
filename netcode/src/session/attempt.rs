//! The client's half of the handshake, on one route.

use super::handshake::{
    Agreement, Handshake, NO_COOKIE, Offer, Opening, RequestId, Side, remote_key, request_id,
    start_noise,
};
use super::{
    COOKIE_BYTES, Compatibility, DisconnectReason, PROTOCOL_VERSION, RejectionCause, SecretKey,
};
use crate::base::{MAX_DATAGRAM_BYTES, Outbox, PublicKey, Rng, Route, Time};
use snow::HandshakeState;
use std::time::Duration;

const RESEND_INTERVAL: Duration = Duration::from_millis(200);

/// Who the client is, and whom it is willing to join.
pub(super) struct Terms {
    pub key: SecretKey,
    pub ours: Compatibility,
    pub expected: Option<PublicKey>,
    pub hello: Vec<u8>,
}

pub(super) enum Progress {
    Waiting,
    Failed(DisconnectReason),
    Agreed { agreement: Agreement, round_trip: Duration },
}

pub(super) struct Attempt {
    pub id: RequestId,
    noise: HandshakeState,
    opening: Opening,
    cookie: [u8; COOKIE_BYTES],
    /// Noise's last message, once the server has proven its key.
    finish: Option<Vec<u8>>,
    sends: u8,
    /// When the first request with a cookie left.
    asked: Time,
    pub send_at: Time,
}

impl Attempt {
    pub fn new(terms: &Terms, rng: &mut Rng) -> Self {
        let mut noise = start_noise(Side::Client, &terms.key, rng);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        noise.write_message(&terms.ours.digest(), &mut buffer).expect("the opening fits");
        let opening = std::array::from_fn(|index| buffer[index]);
        Self {
            id: request_id(PROTOCOL_VERSION, &opening),
            noise,
            opening,
            cookie: NO_COOKIE,
            finish: None,
            sends: 0,
            asked: Time::ZERO,
            send_at: Time::ZERO,
        }
    }

    pub fn send_if_due(&mut self, now: Time, route: Route, out: &mut Outbox) {
        if now < self.send_at {
            return;
        }
        self.send_at = now + RESEND_INTERVAL;
        self.sends = self.sends.wrapping_add(1);
        if let Some(noise) = &self.finish {
            Handshake::Finish { id: self.id, attempt: self.sends, noise }.send(route, out);
        } else {
            let rest = &[&self.cookie[..], &[self.sends]].concat();
            Handshake::Request { protocol: PROTOCOL_VERSION, opening: self.opening, rest }
                .send(route, out);
        }
    }

    /// Handles a packet that echoes this attempt's id.
    pub fn receive(
        &mut self,
        now: Time,
        packet: &Handshake<'_>,
        terms: &Terms,
    ) -> Result<Progress, RejectionCause> {
        match *packet {
            _ if self.finish.is_some() => Err(RejectionCause::Replayed),
            Handshake::WrongProtocol { protocol, .. } if protocol != PROTOCOL_VERSION => {
                let client = PROTOCOL_VERSION;
                Ok(Progress::Failed(DisconnectReason::WrongProtocol { server: protocol, client }))
            }
            Handshake::Cookie { cookie, .. } if cookie == self.cookie => {
                Err(RejectionCause::Replayed)
            }
            Handshake::Cookie { cookie, .. } => {
                // Only the first is answered at once, so a stream of cookies sets no pace.
                if std::mem::replace(&mut self.cookie, cookie) == NO_COOKIE {
                    (self.asked, self.send_at) = (now, now);
                }
                Ok(Progress::Waiting)
            }
            Handshake::Reply { noise, .. } => self.take_reply(now, noise, terms),
            _ => Err(RejectionCause::Damaged),
        }
    }

    fn take_reply(
        &mut self,
        now: Time,
        reply: &[u8],
        terms: &Terms,
    ) -> Result<Progress, RejectionCause> {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        let length =
            self.noise.read_message(reply, &mut buffer).or(Err(RejectionCause::NotAuthentic))?;
        let offered = remote_key(&self.noise).ok_or(RejectionCause::NotAuthentic)?;
        if let Some(expected) = terms.expected.filter(|&expected| expected != offered) {
            return Ok(Progress::Failed(DisconnectReason::WrongServerKey { expected, offered }));
        }
        let Ok(offer) = postcard::from_bytes::<Offer>(&buffer[..length]) else {
            return Ok(Progress::Failed(DisconnectReason::Malformed));
        };
        if offer.digest != terms.ours.digest() {
            return Ok(Progress::Failed(difference(offer.shown.shown(), terms.ours.shown())));
        }
        let length = self
            .noise
            .write_message(&terms.hello, &mut buffer)
            .or(Err(RejectionCause::Malformed))?;
        let agreement = Agreement::new(&mut self.noise).ok_or(RejectionCause::Malformed)?;
        (self.finish, self.sends, self.send_at) = (Some(buffer[..length].to_vec()), 0, now);
        Ok(Progress::Agreed { agreement, round_trip: now.since(self.asked) })
    }
}

fn difference(server: Compatibility, client: Compatibility) -> DisconnectReason {
    if server.game != client.game {
        DisconnectReason::WrongGame { server: server.game, client: client.game }
    } else if server.version == client.version && server.schema_hash != client.schema_hash {
        DisconnectReason::WrongSchema
    } else {
        DisconnectReason::WrongVersion { server: server.version, client: client.version }
    }
}
