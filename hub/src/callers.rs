//! The open channels, each tied to the address that was proven for it.

use fragwire::discovery::internals::Channel;
use fragwire::{Rng, Route, Time};
use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

/// How long a channel that holds no listing outlives its last request.
const IDLE: Duration = Duration::from_secs(30);
/// Channels that hold no listing. The idlest makes room, and its caller simply opens another.
const MAX_VISITORS: usize = 20_000;

pub(crate) struct Caller {
    pub(crate) channel: Channel,
    pub(crate) address: SocketAddr,
    /// When the address was proven.
    pub(crate) proven: Time,
    /// Which of the hub's addresses the caller talks to.
    pub(crate) hub_ip: Option<IpAddr>,
    /// The counter of the newest request to change a listing, so that a late one undoes nothing.
    pub(crate) last_change: u64,
    /// `None` while the channel holds a listing, whose lease decides instead.
    expires: Option<Time>,
}

impl Caller {
    pub(crate) fn route(&self) -> Route {
        Route::new(self.address, self.hub_ip)
    }
}

#[derive(Default)]
pub(crate) struct Callers {
    by_number: HashMap<u32, Box<Caller>>,
    visitors: BTreeSet<(Time, u32)>,
}

impl Callers {
    pub(crate) fn len(&self) -> usize {
        self.by_number.len()
    }

    pub(crate) fn unused_number(&self, rng: &mut Rng) -> u32 {
        loop {
            let number = rng.next_u64() as u32;
            if !self.by_number.contains_key(&number) {
                return number;
            }
        }
    }

    pub(crate) fn insert(
        &mut self,
        now: Time,
        number: u32,
        channel: Channel,
        address: SocketAddr,
        hub_ip: Option<IpAddr>,
    ) {
        let caller =
            Caller { channel, address, proven: now, hub_ip, last_change: 0, expires: None };
        self.by_number.insert(number, Box::new(caller));
        self.release(now, number);
    }

    pub(crate) fn get_mut(&mut self, number: u32) -> Option<&mut Caller> {
        self.by_number.get_mut(&number).map(|caller| &mut **caller)
    }

    /// Keeps a channel for as long as it holds a listing.
    pub(crate) fn hold(&mut self, number: u32) {
        if let Some(expires) = self.get_mut(number).and_then(|caller| caller.expires.take()) {
            self.visitors.remove(&(expires, number));
        }
    }

    /// Lets a channel lapse once it has been idle from `now` on.
    pub(crate) fn release(&mut self, now: Time, number: u32) {
        self.hold(number);
        let Some(caller) = self.get_mut(number) else { return };
        caller.expires = Some(now + IDLE);
        self.visitors.insert((now + IDLE, number));
        if self.visitors.len() > MAX_VISITORS
            && let Some(&(_, idlest)) = self.visitors.first()
        {
            self.remove(idlest);
        }
    }

    pub(crate) fn touch(&mut self, now: Time, number: u32) {
        if self.get_mut(number).is_some_and(|caller| caller.expires.is_some()) {
            self.release(now, number);
        }
    }

    pub(crate) fn remove(&mut self, number: u32) {
        self.hold(number);
        self.by_number.remove(&number);
    }

    pub(crate) fn expire(&mut self, now: Time) {
        while let Some(&(_, number)) = self.visitors.first().filter(|(at, _)| *at <= now) {
            self.remove(number);
        }
    }

    pub(crate) fn next_expiry(&self) -> Option<Time> {
        self.visitors.first().map(|&(at, _)| at)
    }
}
