//! A server's answers to LAN probes and to queries, its own and Valve's.

use super::fields::Value;
use super::messages::{
    Details, QUERY_VERSION_REFUSAL, QueryPacket, Room, VERSION, has_other_version,
};
use super::{PlayerStatus, QueriedPlayer, valve};
use crate::base::{Outbox, PublicKey, Rng, Route, Time};
use crate::session::{AddressLimiter, Cookies};
use std::time::Duration;

/// Full answers to one address: a burst, then one for each interval.
const ANSWER_BURST: u32 = 128;
const ANSWER_INTERVAL: Duration = Duration::from_millis(20);
/// Full answers to everyone together, so that queries never take over a tick.
const ANSWERS_PER_SECOND: u32 = 1000;

pub(super) struct Responder {
    key: PublicKey,
    cookies: Cookies,
    limiter: AddressLimiter,
    rng: Rng,
}

/// Answers an address that is not proven, unless the answer is the larger.
pub(super) fn answer_unproven(to: Route, request: &[u8], answer: &[u8], out: &mut Outbox) {
    if answer.len() <= request.len() {
        out.push(to, answer);
    }
}

impl Responder {
    pub(super) fn new(key: PublicKey, mut rng: Rng) -> Self {
        let cookies = Cookies::new(&mut rng);
        let limiter = AddressLimiter::new(ANSWER_BURST, ANSWER_INTERVAL, &mut rng);
        Self { key, cookies, limiter: limiter.with_total(ANSWERS_PER_SECOND), rng }
    }

    /// Whether the datagram was understood.
    pub(super) fn query(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        details: &Details,
        players: impl FnOnce() -> Vec<QueriedPlayer>,
        out: &mut Outbox,
    ) -> bool {
        match QueryPacket::take(datagram) {
            Some(QueryPacket::Probe { .. }) if details.code.is_some() => {}
            Some(QueryPacket::Probe { nonce }) => {
                // The address that was asked may be a broadcast one, which nothing can leave from.
                let here = QueryPacket::ServerHere { nonce }.encoded();
                answer_unproven(from.peer.into(), datagram, &here, out);
            }
            Some(QueryPacket::Ask { nonce, cookie, first_player }) => {
                if !cookie.is_some_and(|c| self.cookies.verify(now, from.peer, b"query", &c)) {
                    let cookie = self.cookies.issue(now, from.peer, b"query");
                    let challenge = QueryPacket::Challenge { nonce, cookie }.encoded();
                    answer_unproven(from, datagram, &challenge, out);
                } else if self.limiter.admit(now, from.peer) {
                    let status = |players, more| {
                        let (key, slot, info) = (self.key, details.slot, details.info.clone());
                        QueryPacket::Status { nonce, key, slot, info, first_player, players, more }
                            .encoded()
                    };
                    let mut room = Room::after(status(vec![PlayerStatus::default()], true).len());
                    let rest = players().into_iter().skip(first_player.into());
                    let mut rest = rest.map(|player| player.status.bounded()).peekable();
                    let page = std::iter::from_fn(|| rest.next_if(|p| room.admit(p))).collect();
                    out.push(from, &status(page, rest.peek().is_some()));
                }
            }
            None if has_other_version(datagram) => {
                out.push(from, &[QUERY_VERSION_REFUSAL, VERSION])
            }
            _ => return false,
        }
        true
    }

    /// Whether the datagram was understood.
    pub(super) fn valve_query(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        server: &valve::Server<'_>,
        players: impl FnOnce() -> Vec<QueriedPlayer>,
        out: &mut Outbox,
    ) -> bool {
        let Some((question, offered)) = valve::question(datagram) else { return false };
        // Valve's challenge has four bytes, so it is the front of a cookie, of this period or the last.
        let challenge = |at| valve::challenge(self.cookies.issue(at, from.peer, b"valve"));
        let valid = [now, now - crate::session::COOKIE_PERIOD].map(challenge);
        if !offered.is_some_and(|offered| valid.contains(&offered)) {
            answer_unproven(from, datagram, &valve::challenge_answer(valid[0]), out);
        } else if self.limiter.admit(now, from.peer) {
            let answer = valve::answer(question, server, players);
            valve::send(from, &answer, self.rng.next_u64() as u32, out);
        }
        true
    }
}
