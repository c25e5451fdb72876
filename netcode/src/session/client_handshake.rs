//! The client's half of the handshake, on one route.

use super::handshake::{
    Agreement, Handshake, NO_COOKIE, Offer, Opening, RequestId, Side, remote_key, request_id,
    start_noise,
};
use super::{
    COOKIE_BYTES, Compatibility, DisconnectReason, PROTOCOL_VERSION, RejectionCause, SecretKey,
};
use crate::base::{MAX_DATAGRAM_BYTES, Outbox, PublicKey, RetryTimer, Rng, Route, Time};
use snow::HandshakeState;
use std::time::Duration;

const RESEND_INTERVAL: Duration = Duration::from_millis(200);

/// Who the client is, and whom it is willing to join.
pub(super) struct HandshakeParameters {
    pub key: SecretKey,
    pub ours: Compatibility,
    pub expected: Option<PublicKey>,
    pub hello: Vec<u8>,
}

pub(super) enum Progress {
    Waiting,
    Failed(DisconnectReason),
    Agreed(Agreement),
}

pub(super) struct ClientHandshake {
    pub id: RequestId,
    route: Route,
    noise: HandshakeState,
    opening: Opening,
    cookie: [u8; COOKIE_BYTES],
    /// Noise's last message, once the server has proven its key.
    finish: Option<Vec<u8>>,
    /// When the first request with a cookie left.
    asked: Time,
    pub resend: RetryTimer,
}

impl ClientHandshake {
    pub fn new(route: Route, parameters: &HandshakeParameters, rng: &mut Rng) -> Self {
        let mut noise = start_noise(Side::Client, &parameters.key, rng);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        noise.write_message(&parameters.ours.digest(), &mut buffer).expect("the opening fits");
        let opening = std::array::from_fn(|index| buffer[index]);
        Self {
            id: request_id(PROTOCOL_VERSION, &opening),
            route,
            noise,
            opening,
            cookie: NO_COOKIE,
            finish: None,
            asked: Time::ZERO,
            resend: RetryTimer::default(),
        }
    }

    pub fn send_if_due(&mut self, now: Time, out: &mut Outbox) {
        if !self.resend.fire(now, RESEND_INTERVAL) {
            return;
        }
        let attempt = self.resend.tries as u8;
        if let Some(noise) = &self.finish {
            Handshake::Finish { id: self.id, attempt, noise }.send(self.route, out);
        } else {
            let rest = &[&self.cookie[..], &[attempt]].concat();
            Handshake::Request { protocol: PROTOCOL_VERSION, opening: self.opening, rest }
                .send(self.route, out);
        }
    }

    /// Handles a packet that echoes this attempt's id.
    pub fn receive(
        &mut self,
        now: Time,
        packet: &Handshake<'_>,
        parameters: &HandshakeParameters,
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
                    (self.asked, self.resend.due) = (now, now);
                }
                Ok(Progress::Waiting)
            }
            Handshake::Reply { noise, .. } => self.take_reply(now, noise, parameters),
            _ => Err(RejectionCause::Damaged),
        }
    }

    fn take_reply(
        &mut self,
        now: Time,
        reply: &[u8],
        parameters: &HandshakeParameters,
    ) -> Result<Progress, RejectionCause> {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        let length =
            self.noise.read_message(reply, &mut buffer).or(Err(RejectionCause::NotAuthentic))?;
        let offered = remote_key(&self.noise).ok_or(RejectionCause::NotAuthentic)?;
        if let Some(expected) = parameters.expected.filter(|&expected| expected != offered) {
            return Ok(Progress::Failed(DisconnectReason::WrongServerKey { expected, offered }));
        }
        let Ok(offer) = postcard::from_bytes::<Offer>(&buffer[..length]) else {
            return Ok(Progress::Failed(DisconnectReason::Malformed));
        };
        if offer.digest != parameters.ours.digest() {
            return Ok(Progress::Failed(difference(offer.shown.shown(), parameters.ours.shown())));
        }
        let written = self.noise.write_message(&parameters.hello, &mut buffer);
        let length = written.or(Err(RejectionCause::Malformed))?;
        let agreement = Agreement::new(&mut self.noise, self.route, now.since(self.asked))
            .ok_or(RejectionCause::Malformed)?;
        (self.finish, self.resend) = (Some(buffer[..length].to_vec()), RetryTimer::default());
        Ok(Progress::Agreed(agreement))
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
