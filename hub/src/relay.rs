//! Forwards sealed datagrams between two proven addresses.

use crate::RelayConfig;
use crate::limiters::BURST_SECONDS;
use fragwire::discovery::ListingId;
use fragwire::discovery::internals::{Nonce, RelayHeader, RelayKind, network_of};
use fragwire::internals::session::{COOKIE_BYTES, Cookies};
use fragwire::{MAX_DATAGRAM_BYTES, Outbox, RateLimiter, Rng, Route, Time};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

struct End {
    route: Route,
    token: Nonce,
    heard: Time,
    limiter: RateLimiter,
}

struct Session {
    /// The player's address and the server: asking again for this pair gives the same session.
    pair: (SocketAddr, ListingId),
    /// The player's end, then the server's.
    ends: [End; 2],
}

pub(crate) struct Relay {
    config: RelayConfig,
    sessions: BTreeMap<u32, Session>,
    limiter: RateLimiter,
    next_sweep: Time,
    cookies: Cookies,
    rng: Rng,
}

impl Relay {
    pub(crate) fn new(config: RelayConfig, mut rng: Rng) -> Self {
        let (sessions, limiter, next_sweep) = Default::default();
        Self { config, sessions, limiter, next_sweep, cookies: Cookies::new(&mut rng), rng }
    }

    pub(crate) fn len(&self) -> usize {
        self.sessions.len()
    }

    /// The channel, and the player's and the server's token, unless a limit forbids the session.
    pub(crate) fn open(
        &mut self,
        now: Time,
        pair: (SocketAddr, ListingId),
        routes: [Route; 2],
    ) -> Option<(u32, [Nonce; 2])> {
        let known = self.sessions.iter().find(|(_, session)| session.pair == pair);
        let channel = match known {
            Some((&channel, _)) => channel,
            None if self.is_full_for(pair.0) => return None,
            None => std::iter::repeat_with(|| self.rng.next_u64() as u32)
                .find(|channel| !self.sessions.contains_key(channel))?,
        };
        let end = |route| End {
            route,
            token: self.rng.bytes(),
            heard: now,
            limiter: RateLimiter::default(),
        };
        let session =
            self.sessions.entry(channel).or_insert(Session { pair, ends: routes.map(end) });
        for (end, route) in session.ends.iter_mut().zip(routes) {
            (end.route, end.heard) = (route, now);
        }
        Some((channel, session.ends.each_ref().map(|end| end.token)))
    }

    fn is_full_for(&self, player: SocketAddr) -> bool {
        let is_neighbour = |s: &&Session| network_of(s.pair.0.ip()) == network_of(player.ip());
        self.len() >= self.config.max_sessions
            || self.sessions.values().filter(is_neighbour).count()
                >= self.config.sessions_per_address
    }

    /// Gives the bytes that were forwarded, or why the datagram was dropped.
    pub(crate) fn forward(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Result<usize, &'static str> {
        debug_assert!(datagram.len() <= MAX_DATAGRAM_BYTES);
        let (header, body) = RelayHeader::split(datagram).ok_or("malformed")?;
        let [player, server] = &mut self.sessions.get_mut(&header.channel).ok_or("no_relay")?.ends;
        let (sender, receiver) =
            if header.token == player.token { (player, server) } else { (server, player) };
        if header.token != sender.token {
            return Err("no_relay");
        }
        if header.kind == RelayKind::Proof
            && self.cookies.verify(now, from.peer, &header.token, body)
        {
            sender.route = from;
            return Ok(0);
        }
        if header.kind != RelayKind::Data {
            return Err("malformed");
        }
        if from.peer != sender.route.peer {
            // The sender's NAT may have given it a new port, which it must prove like the first.
            if body.len() >= COOKIE_BYTES {
                let cookie = self.cookies.issue(now, from.peer, &header.token);
                RelayHeader { kind: RelayKind::Challenge, ..header }.send(from, &cookie, out);
            }
            return Err("unproven");
        }
        sender.heard = now;
        let admit = |limiter: &mut RateLimiter, rate: u64| {
            limiter.admit_amount(now, datagram.len(), rate as f64, rate as f64 * BURST_SECONDS)
        };
        if !admit(&mut sender.limiter, self.config.session_bytes_per_second)
            || !admit(&mut self.limiter, self.config.total_bytes_per_second)
        {
            return Err("relay_rate");
        }
        RelayHeader { token: receiver.token, ..header }.send(receiver.route, body, out);
        Ok(datagram.len())
    }

    pub(crate) fn update(&mut self, now: Time) {
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_INTERVAL;
            let is_heard = |end: &End| now.since(end.heard) < self.config.idle;
            self.sessions.retain(|_, session| session.ends.iter().all(is_heard));
        }
    }

    pub(crate) fn next_wake(&self) -> Option<Time> {
        (!self.sessions.is_empty()).then_some(self.next_sweep)
    }
}
