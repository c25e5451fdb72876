//! A view in an input packet, as a change from the one before it.

use super::View;
use super::sight::PARTS;
use crate::wire::BitDirection;

/// Three flags, two ages, two snapshots and two guesses, each at its longest.
pub(super) const MAX_VIEW_BITS: usize = 3 + (8 + 27) + 45 + 2 * 27 + 2 * (1 + 29 + 3 * 27);
const PART_BITS: u32 = PARTS.ilog2();

/// Frames fall anywhere in a tick, so an age's part is sent whole. The two clocks keep their
/// distance, so the predicted entities' age follows from the other's.
pub(super) fn code_view(
    bits: &mut impl BitDirection,
    mut view: View,
    before: Option<View>,
) -> View {
    if let Some(before) = before
        && !bits.bit(view != before)
    {
        return before;
    }
    view.age = code_age(bits, view.age, before.map_or(0, |before| before.age / PARTS));
    view.own = match before {
        Some(before) => {
            let expected = before.own.wrapping_add(view.age).wrapping_sub(before.age);
            code_change(bits, view.own, expected)
        }
        None => code_age(bits, view.own, 1),
    };
    let (from, to) = View::neighbours(view.age);
    (view.from, view.to) = match bits.bit((view.from, view.to) != (from, to)) {
        true => (code_change(bits, view.from, from), code_change(bits, view.to, to)),
        false => (from, to),
    };
    for [parts, ticks @ ..] in &mut view.guesses {
        if !bits.bit(*parts > 0) {
            break;
        }
        *parts = bits.unsigned((*parts).into()) as u32;
        let mut newer = view.from;
        for age in ticks.iter_mut().rev() {
            *age = code_change(bits, *age, newer);
            newer = *age;
        }
    }
    View::from_words(view.to_words())
}

fn code_age(bits: &mut impl BitDirection, age: u32, expected_ticks: u32) -> u32 {
    let part = bits.bits(age.into(), PART_BITS) as u32;
    part | code_change(bits, age / PARTS, expected_ticks) << PART_BITS
}

fn code_change(bits: &mut impl BitDirection, value: u32, expected: u32) -> u32 {
    expected.wrapping_add(bits.signed((value.wrapping_sub(expected) as i32).into()) as u32)
}
