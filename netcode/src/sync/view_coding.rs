//! A view in an input packet, as a change from the one before it.

use super::View;
use super::sight::PARTS;
use crate::wire::{BitReader, BitWriter, Truncated};

/// Three flags, two ages, two snapshots and two guesses, each at its longest.
pub(super) const MAX_VIEW_BITS: usize = 3 + (8 + 27) + 45 + 2 * 27 + 2 * (1 + 29 + 3 * 27);
const PART_BITS: u32 = PARTS.ilog2();

/// Frames fall anywhere in a tick, so an age's part is sent whole. The two clocks keep their
/// distance, so the predicted entities' age follows from the other's.
pub(super) fn write_view(bits: &mut BitWriter<'_>, view: View, before: Option<View>) {
    if let Some(before) = before {
        bits.bit(view != before);
        if view == before {
            return;
        }
    }
    let change = |bits: &mut BitWriter<'_>, value: u32, expected: u32| {
        bits.signed(value.wrapping_sub(expected) as i32 as i64);
    };
    bits.bits((view.age % PARTS).into(), PART_BITS);
    change(bits, view.age / PARTS, before.map_or(0, |before| before.age / PARTS));
    match before {
        Some(before) => change(bits, view.own, expected_own(view.age, before)),
        None => {
            bits.bits((view.own % PARTS).into(), PART_BITS);
            change(bits, view.own / PARTS, 1);
        }
    }
    let (from, to) = View::neighbours(view.age);
    bits.bit((view.from, view.to) != (from, to));
    if (view.from, view.to) != (from, to) {
        change(bits, view.from, from);
        change(bits, view.to, to);
    }
    for [parts, ticks @ ..] in view.guesses {
        bits.bit(parts > 0);
        if parts == 0 {
            break;
        }
        bits.unsigned(parts.into());
        let mut newer = view.from;
        for age in ticks.into_iter().rev() {
            change(bits, age, std::mem::replace(&mut newer, age));
        }
    }
}

pub(super) fn read_view(bits: &mut BitReader<'_>, before: Option<View>) -> Result<View, Truncated> {
    if let Some(before) = before
        && !bits.bit()?
    {
        return Ok(before);
    }
    let changed =
        |bits: &mut BitReader<'_>, expected: u32| Ok(expected.wrapping_add(bits.signed()? as u32));
    let age = |bits: &mut BitReader<'_>, ticks| {
        Ok(bits.bits(PART_BITS)? as u32 | changed(bits, ticks)? << PART_BITS)
    };
    let mut view =
        View { age: age(bits, before.map_or(0, |it| it.age / PARTS))?, ..View::default() };
    view.own = match before {
        Some(before) => changed(bits, expected_own(view.age, before))?,
        None => age(bits, 1)?,
    };
    (view.from, view.to) = View::neighbours(view.age);
    if bits.bit()? {
        (view.from, view.to) = (changed(bits, view.from)?, changed(bits, view.to)?);
    }
    for [parts, ticks @ ..] in &mut view.guesses {
        if !bits.bit()? {
            break;
        }
        *parts = bits.unsigned()? as u32;
        let mut newer = view.from;
        for age in ticks.iter_mut().rev() {
            newer = changed(bits, newer)?;
            *age = newer;
        }
    }
    Ok(View::from_words(view.to_words()))
}

fn expected_own(age: u32, before: View) -> u32 {
    before.own.wrapping_add(age).wrapping_sub(before.age)
}
