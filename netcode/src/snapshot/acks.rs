//! Which snapshots a client has decoded, and which of their datagrams.

use crate::base::Tick;

/// The most datagrams in a snapshot. A set of them is a byte, with a bit for each.
pub const MAX_DATAGRAMS: usize = u8::BITS as usize;
/// The set of all of a snapshot's datagrams, however many it has.
pub(crate) const WHOLE: u8 = u8::MAX;

/// A snapshot of which only some datagrams came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Incomplete {
    /// How many ticks it is before the newest.
    pub age: u8,
    /// The datagrams that came. With none, this is an empty place in the list.
    pub datagrams: u8,
}

/// Which snapshots a client has decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Acks {
    /// The newest.
    pub newest: Tick,
    /// Bit `i` says that the snapshot of tick `newest - 1 - i` was decoded.
    pub earlier: u32,
    /// Those of them that lacked a datagram, newest first.
    pub incomplete: [Incomplete; 8],
}

impl Acks {
    /// Acks of snapshots that came whole.
    pub fn new(newest: Tick, earlier: u32) -> Self {
        Self { newest, earlier, ..Self::default() }
    }

    /// The set of a snapshot's datagrams that were decoded.
    #[inline]
    pub(crate) fn received(&self, tick: Tick) -> u8 {
        let age = match self.newest.0.checked_sub(tick.0) {
            Some(age @ 0..=32) if age == 0 || self.earlier >> (age - 1) & 1 == 1 => age as u8,
            _ => return 0,
        };
        let mut listed = self.incomplete.iter().take_while(|it| it.datagrams != 0);
        listed.find(|it| it.age == age).map_or(WHOLE, |it| it.datagrams)
    }

    /// Adds a newer snapshot. One that the list has no place for is no longer acknowledged.
    pub(super) fn and(earlier: Option<Self>, newest: Tick, datagrams: u8) -> Self {
        let mut acks = Self::new(newest, 0);
        let len = usize::from(datagrams != WHOLE);
        acks.incomplete[..len].fill(Incomplete { age: 0, datagrams });
        let Some(old) = earlier else { return acks };
        let step = newest.since(old.newest).min(33) as u8;
        acks.earlier = ((u64::from(old.earlier) << 1 | 1) << (step - 1)) as u32;
        let older = old.incomplete.iter().filter(|it| it.datagrams != 0 && it.age + step <= 32);
        for (at, it) in (len..).zip(older) {
            match acks.incomplete.get_mut(at) {
                Some(place) => *place = Incomplete { age: it.age + step, ..*it },
                None => acks.earlier &= !(1 << (it.age + step - 1)),
            }
        }
        acks
    }

    /// The newest of these acks that name only whole snapshots.
    pub(crate) fn only_whole(self) -> Option<Self> {
        let ticks = (0..=self.newest.0.min(32)).rev().map(|age| self.newest - age);
        let whole = ticks.filter(|&tick| self.received(tick) == WHOLE);
        whole.fold(None, |acks, tick| Some(Self::and(acks, tick, WHOLE)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_incomplete_snapshot_is_never_acknowledged_as_whole() {
        let datagrams = |tick: u64| if tick.is_multiple_of(3) { WHOLE } else { tick as u8 };
        let all = (1..=50).fold(None, |acks, at| Some(Acks::and(acks, Tick(at), datagrams(at))));
        let (acks, whole) = (all.unwrap(), all.unwrap().only_whole().unwrap());
        for tick in 18..=50 {
            let expected = if tick > 38 || datagrams(tick) == WHOLE { datagrams(tick) } else { 0 };
            assert_eq!(acks.received(Tick(tick)), expected, "{tick}");
            assert_eq!(whole.received(Tick(tick)), if tick % 3 == 0 { WHOLE } else { 0 });
        }
    }
}
