//! The server's half of the handshake.

use super::handshake::{
    Agreement, Handshake, NO_COOKIE, Offer, Opening, RequestId, Side, request_id, start_noise,
};
use super::{
    AddressLimiter, COOKIE_BYTES, COOKIE_PERIOD, Compatibility, Cookies, HandshakeLimits,
    MAX_HELLO_BYTES, PROTOCOL_VERSION, RejectionCause, SecretKey,
};
use crate::base::{MAX_DATAGRAM_BYTES, Outbox, PeerAddr, Rng, Route, Time};
use snow::HandshakeState;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// The oldest handshake makes way for a new one. At the default limits that takes two seconds.
const MAX_HANDSHAKES: usize = 2048;
/// A handshake is remembered for as long as its cookie holds, so that a replay costs nothing.
const HANDSHAKE_LIFE: Duration = COOKIE_PERIOD.saturating_mul(2);
/// Each false finish costs a key exchange, so a handshake is given only a few.
const MAX_FALSE_FINISHES: u8 = 8;

/// A client that has proven its address and its key, and its hello.
pub(super) type Entrant = (Agreement, Vec<u8>);

#[derive(Default)]
struct Exchange {
    /// `None` once it is finished, or if it never can be.
    noise: Option<Box<HandshakeState>>,
    reply: Vec<u8>,
    replied: Time,
    /// The attempt numbers of the last request and the last finish.
    request: u8,
    finish: Option<u8>,
    false_finishes: u8,
}

pub(super) struct ServerHandshakes {
    key: SecretKey,
    digest: [u8; 16],
    offer: Vec<u8>,
    cookies: Cookies,
    limiter: AddressLimiter,
    exchanges: BTreeMap<(PeerAddr, RequestId), Exchange>,
    oldest_first: VecDeque<(Time, (PeerAddr, RequestId))>,
    rng: Rng,
}

impl ServerHandshakes {
    pub fn new(
        key: SecretKey,
        ours: &Compatibility,
        limits: &HandshakeLimits,
        mut rng: Rng,
    ) -> Self {
        let offer = Offer { digest: ours.digest(), shown: ours.shown() };
        let interval = Duration::from_secs(1) / limits.per_second_per_address.max(1);
        Self {
            key,
            digest: offer.digest,
            offer: postcard::to_stdvec(&offer).unwrap_or_default(),
            cookies: Cookies::new(&mut rng),
            limiter: AddressLimiter::new(limits.burst_per_address.max(1), interval, &mut rng)
                .with_total(limits.per_second),
            exchanges: BTreeMap::new(),
            oldest_first: VecDeque::new(),
            rng,
        }
    }

    pub fn key(&self) -> &SecretKey {
        &self.key
    }

    pub fn held(&self) -> usize {
        self.exchanges.len()
    }

    pub fn expire(&mut self, now: Time) {
        while let Some((_, name)) = self.oldest_first.pop_front_if(|(until, _)| now >= *until) {
            self.exchanges.remove(&name);
        }
    }

    pub fn receive(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Result<Option<Entrant>, RejectionCause> {
        self.expire(now);
        match Handshake::parse(datagram) {
            Some(Handshake::Request { protocol: PROTOCOL_VERSION, opening, rest }) => {
                self.take_request(now, from, &opening, rest, out).map(|()| None)
            }
            Some(Handshake::Request { protocol, opening, .. }) => {
                let id = request_id(protocol, &opening);
                Handshake::WrongProtocol { id, protocol: PROTOCOL_VERSION }.send(from, out);
                Err(RejectionCause::Incompatible)
            }
            Some(Handshake::Finish { id, attempt, noise }) => {
                self.take_finish(now, from, id, attempt, noise)
            }
            _ => Err(RejectionCause::Damaged),
        }
    }

    fn take_request(
        &mut self,
        now: Time,
        from: Route,
        opening: &Opening,
        rest: &[u8],
        out: &mut Outbox,
    ) -> Result<(), RejectionCause> {
        let Some((cookie, &[attempt])) = rest.split_first_chunk::<COOKIE_BYTES>() else {
            return Err(RejectionCause::Damaged);
        };
        let id = request_id(PROTOCOL_VERSION, opening);
        if *cookie == NO_COOKIE || !self.cookies.verify(now, from.peer, &id, cookie) {
            Handshake::Cookie { id, cookie: self.cookies.issue(now, from.peer, &id) }
                .send(from, out);
            return if *cookie == NO_COOKIE { Ok(()) } else { Err(RejectionCause::BadCookie) };
        }
        if let Some(exchange) = self.exchanges.get_mut(&(from.peer, id)) {
            if std::mem::replace(&mut exchange.request, attempt) == attempt {
                return Err(RejectionCause::Replayed);
            }
            if exchange.finish.is_none() {
                Handshake::Reply { id, noise: &exchange.reply }.send(from, out);
            }
            return Ok(());
        }
        if !self.limiter.admit(now, from.peer) {
            return Err(RejectionCause::RateLimited);
        }
        let (noise, reply) = self.answer(opening).or(Err(RejectionCause::NotAuthentic))?;
        Handshake::Reply { id, noise: &reply }.send(from, out);
        // The reply tells an incompatible client what differs, under the server's key.
        let compatible = opening.ends_with(&self.digest);
        let noise = compatible.then(|| Box::new(noise));
        let exchange =
            Exchange { noise, reply, replied: now, request: attempt, ..Default::default() };
        self.remember(now, (from.peer, id), exchange);
        if compatible { Ok(()) } else { Err(RejectionCause::Incompatible) }
    }

    fn answer(&mut self, opening: &Opening) -> Result<(HandshakeState, Vec<u8>), snow::Error> {
        let mut noise = start_noise(Side::Server, &self.key, &mut self.rng);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        noise.read_message(opening, &mut buffer)?;
        let length = noise.write_message(&self.offer, &mut buffer)?;
        Ok((noise, buffer[..length].to_vec()))
    }

    fn remember(&mut self, now: Time, name: (PeerAddr, RequestId), exchange: Exchange) {
        if self.exchanges.len() >= MAX_HANDSHAKES
            && let Some((_, oldest)) = self.oldest_first.pop_front()
        {
            self.exchanges.remove(&oldest);
        }
        self.exchanges.insert(name, exchange);
        self.oldest_first.push_back((now + HANDSHAKE_LIFE, name));
    }

    fn take_finish(
        &mut self,
        now: Time,
        from: Route,
        id: RequestId,
        attempt: u8,
        message: &[u8],
    ) -> Result<Option<Entrant>, RejectionCause> {
        let exchange =
            self.exchanges.get_mut(&(from.peer, id)).ok_or(RejectionCause::UnknownSession)?;
        let Some(noise) = &mut exchange.noise else {
            let is_resend = exchange.finish.is_some_and(|last| attempt > last);
            exchange.finish = exchange.finish.map(|last| last.max(attempt));
            return if is_resend { Ok(None) } else { Err(RejectionCause::Replayed) };
        };
        let mut hello = vec![0; MAX_DATAGRAM_BYTES];
        let Ok(length @ ..=MAX_HELLO_BYTES) = noise.read_message(message, &mut hello) else {
            exchange.false_finishes += 1;
            exchange.noise.take_if(|_| exchange.false_finishes >= MAX_FALSE_FINISHES);
            return Err(RejectionCause::NotAuthentic);
        };
        hello.truncate(length);
        let agreement = Agreement::new(noise, from, now.since(exchange.replied))
            .ok_or(RejectionCause::NotAuthentic)?;
        (exchange.noise, exchange.finish) = (None, Some(attempt));
        Ok(Some((agreement, hello)))
    }
}
