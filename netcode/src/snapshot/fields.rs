//! Codes one entity's fields against what is remembered of it.

use super::costs::Account;
use super::model::{Channel, Context};
use crate::schema::{Audience, Kind, KindId};
use crate::wire::Direction;

pub(super) const CONTEXTS_PER_FIELD: u32 = 128;

#[derive(Debug)]
pub(super) struct FieldPlan {
    pub field: u16,
    pub bits: u32,
    contexts: Context,
}

impl FieldPlan {
    pub fn for_kind(kind: &Kind, _rate_hz: u32, mut reserve: impl FnMut() -> Context) -> Vec<Self> {
        (kind.fields.iter().zip(0..))
            .filter(|(field, _)| field.audience != Audience::Server)
            .map(|(f, field)| Self { field, bits: f.encoding.bits(), contexts: reserve() })
            .collect()
    }
}

/// An entity's last two learned states.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub last: &'a [u32],
    before: &'a [u32],
}

impl<'a> Memory<'a> {
    pub fn len_for(fields: usize) -> usize {
        2 * fields
    }

    pub fn new(words: &'a [u32]) -> Self {
        let (last, before) = words.split_at(words.len() / 2);
        Self { last, before }
    }
}

pub(super) fn remember_first(memory: &mut [u32], words: &[u32]) {
    remember(memory, words);
    remember(memory, words);
}

pub(super) fn remember(memory: &mut [u32], words: &[u32]) -> bool {
    let (last, before) = memory.split_at_mut(words.len());
    before.copy_from_slice(last);
    last.copy_from_slice(words);
    before != last
}

/// What a state is coded against.
pub(super) struct Reference<'a> {
    pub memory: Option<Memory<'a>>,
    pub elapsed: u32,
    pub interval: u32,
}

pub(super) fn code<D: Direction>(
    channel: &mut Channel<D>,
    kind: KindId,
    plans: &[FieldPlan],
    reference: &Reference,
    words: &mut [u32],
) {
    let mut run = 0;
    for plan in plans {
        let (at, spare) = (usize::from(plan.field), 32 - plan.bits);
        let wrap = |difference: u32| (difference << spare) as i32 >> spare;
        let (last, before) = reference.memory.map_or((0, 0), |m| (m.last[at], m.before[at]));
        let state = if reference.interval == 0 { 2 } else { u32::from(last != before) };
        let changed = channel.decide(plan.contexts + state * 4 + (run & 3), words[at] != last);
        run = run << 1 | u32::from(changed);
        if changed {
            let step = i64::from(wrap(last.wrapping_sub(before))) * i64::from(reference.elapsed);
            let ahead = last.wrapping_add((step / i64::from(reference.interval.max(1))) as u32);
            let guess = if channel.expects(plan.contexts + 15) { ahead } else { last };
            let miss = wrap(words[at].wrapping_sub(guess));
            let code = ((miss << 1) ^ (miss >> 31)) as u32;
            let code = channel.number(plan.contexts + 16 + state * 33, code);
            let word = guess.wrapping_add(code >> 1 ^ (code & 1).wrapping_neg());
            words[at] = word & u32::MAX >> spare;
            if ahead != last {
                let error = |guess| wrap(word.wrapping_sub(guess)).unsigned_abs();
                channel.observe(plan.contexts + 15, error(ahead) < error(last));
            }
        } else {
            words[at] = last;
        }
        channel.charge(Account::Field { kind, field: plan.field, changed });
    }
}
