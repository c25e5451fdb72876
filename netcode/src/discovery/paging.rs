//! Fetches a hub's list by ranges of ids, many ranges at once.
//!
//! A page says how far it reached, and the rest of its range is asked for next. So the hub keeps no
//! cursor, and a server that is listed throughout arrives exactly once, whatever comes and goes.

use super::link::{HUB_TIMEOUT, HubLink, LinkEvent};
use super::messages::{Reply, Request};
use super::{Filter, HubAddress, HubError, Listing};
use crate::base::{Outbox, RetryTimer, Rng, Route, Time};
use std::collections::BTreeMap;
use std::time::Duration;

/// Pages in flight: no more than a socket's default receive buffer holds.
const WINDOW: usize = 80;
/// A range is split in at most this many, so that the flow grows over a few round trips.
const MAX_SPLIT: usize = 8;
/// These two bound the memory and the time that a hub can make a client spend.
const MAX_LISTINGS: usize = 250_000;
const MAX_DURATION: Duration = Duration::from_secs(180);
/// The wait for a page beyond the round trip.
const SLACK: Duration = Duration::from_millis(30);

#[derive(Default)]
struct Range {
    last: u64,
    /// The latest request for it, and when that was sent.
    asked: Option<(u64, Time)>,
    retry: RetryTimer,
}

pub(super) struct Paging {
    link: HubLink,
    filter: Filter,
    /// What is still missing, by first id.
    ranges: BTreeMap<u64, Range>,
    listings: Vec<Listing>,
    round_trip: Option<Duration>,
    has_lost: bool,
    started: Option<Time>,
    progressed: Time,
    failure: Option<HubError>,
}

/// Random loss is met at full speed. Only a page that is lost again and again backs off.
fn wait_after(tries: u32, round_trip: Option<Duration>) -> Duration {
    let wait = round_trip.map_or(Duration::from_millis(300), |time| time * 5 / 4 + SLACK);
    wait * tries.saturating_sub(2).clamp(1, 8)
}

impl Paging {
    pub(super) fn new(hub: HubAddress, filter: Filter, rng: &mut Rng) -> Self {
        Self {
            link: HubLink::anonymous(hub, rng),
            filter: filter.bounded(),
            ranges: BTreeMap::from([(0, Range { last: u64::MAX, ..Range::default() })]),
            listings: Vec::new(),
            round_trip: None,
            has_lost: false,
            started: None,
            progressed: Time::ZERO,
            failure: None,
        }
    }

    pub(super) fn receive(&mut self, now: Time, from: Route, datagram: &[u8]) {
        match self.link.receive(now, from, datagram) {
            Some(LinkEvent::Opened) => {
                self.ranges.values_mut().for_each(|r| (r.asked, r.retry.due) = (None, now))
            }
            Some(LinkEvent::Reply(answers, Reply::Page { first, next, listings })) => {
                let Some(range) = self.ranges.remove(&first) else { return };
                self.progressed = now;
                if let Some((request, sent)) = range.asked {
                    self.measure(now.since(sent), answers >= request);
                }
                let hub = self.link.address().map(|hub| hub.ip());
                self.listings
                    .extend(listings.into_iter().filter_map(|l| Some(l.seen_through(hub?))));
                match next {
                    Some(next) if first < next && next <= range.last => {
                        self.split(next - first, next, range.last);
                    }
                    Some(_) => self.failure = Some(HubError::Misunderstood),
                    None => {}
                }
            }
            Some(LinkEvent::Reply(_, Reply::Refused { reason })) => {
                self.failure = Some(reason.into());
            }
            _ => {}
        }
    }

    /// An answer to an earlier try shows only that the wait was too short.
    fn measure(&mut self, since_latest_try: Duration, answers_latest_try: bool) {
        self.round_trip = match (self.round_trip, answers_latest_try) {
            (None, true) => Some(since_latest_try),
            (None, false) => Some(Duration::from_millis(300) + since_latest_try),
            (Some(old), true) => Some((old * 7 + since_latest_try) / 8),
            (Some(old), false) => Some((old * 9 / 8).min(HUB_TIMEOUT / 2)),
        };
        for Range { asked, retry, .. } in self.ranges.values_mut() {
            let wait = wait_after(retry.tries, self.round_trip);
            retry.due = asked.map_or(retry.due, |(_, sent)| sent + wait);
        }
    }

    /// Ids are spread evenly, so the span of one page tells how many pages the rest will take.
    fn split(&mut self, page_span: u64, first: u64, last: u64) {
        let free = WINDOW.saturating_sub(self.ranges.len()).clamp(1, MAX_SPLIT);
        let pieces = ((last - first) / page_span / 2).clamp(1, free as u64);
        let span = (last - first) / pieces;
        for piece in 0..pieces {
            let start = first + piece * span;
            let end = if piece + 1 == pieces { last } else { start + span - 1 };
            self.ranges.insert(start, Range { last: end, ..Range::default() });
        }
    }

    /// Sends what is due, and gives the result once there is one.
    pub(super) fn update(
        &mut self,
        now: Time,
        out: &mut Outbox,
    ) -> Option<Result<Vec<Listing>, HubError>> {
        let started = *self.started.get_or_insert(now);
        self.progressed = self.progressed.max(started);
        if let Some(failure) = self.failure.take() {
            return Some(Err(failure));
        } else if self.ranges.is_empty() {
            self.listings.sort_by_cached_key(Listing::id);
            return Some(Ok(std::mem::take(&mut self.listings)));
        } else if self.listings.len() > MAX_LISTINGS || now.since(started) > MAX_DURATION {
            return Some(Err(HubError::ListTooLong));
        } else if now.since(self.progressed) >= HUB_TIMEOUT {
            return Some(Err(self.link.trouble()));
        }
        self.link.update(now, out);
        // At the start and the end each loss holds up everything, and the window has room to spare.
        let has_room = self.ranges.len() <= WINDOW / 4;
        for (&first, range) in &mut self.ranges {
            let wait = wait_after(range.retry.tries + 1, self.round_trip);
            if self.link.is_open() && range.retry.fire(now, wait) {
                let request =
                    Request::List { filter: self.filter.clone(), first, last: range.last };
                range.asked = self.link.send(&request, out).map(|request| (request, now));
                self.has_lost |= range.retry.tries > 1;
                if self.has_lost && has_room {
                    self.link.send(&request, out);
                }
            }
        }
        None
    }

    pub(super) fn next_wake(&self) -> Time {
        let due = self.ranges.values().map(|range| range.retry.due).min();
        self.link.next_wake(due.unwrap_or(Time::ZERO)).min(self.progressed + HUB_TIMEOUT)
    }
}
