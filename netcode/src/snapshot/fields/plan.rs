//! How each field of a kind is predicted and coded, worked out from its encoding and its hint.

use super::sets::{SET_BITS, bit_of, members};
use super::{NUMBER_FIELD_CONTEXTS, SYMBOL_FIELD_CONTEXTS};
use crate::schema::{Audience, Encoding, Field, Hint, Kind};
use crate::snapshot::model::Context;
use std::f64::consts::TAU;

/// Integers up to this wide are often names for things, with no order among them.
const MAX_SYMBOL_BITS: u32 = 10;
/// The sample time is coded first, and fields that follow a rate last.
const PASSES: usize = 3;
/// Other floats count as zero in forecasts, so that nothing overflows or becomes subnormal.
const PREDICTED_FLOATS: std::ops::Range<f32> = 1e-9..1e15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Which value comes next matters, and not how far away it is.
    Symbol,
    /// A count, or perhaps a set of flags.
    Integer,
    /// A quantised measure or angle.
    Measure,
    Timestamp,
    Float,
}

/// The values that a float usually takes.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub step: f32,
    pub steps_per_unit: f32,
    /// The steps in a full turn, or 0 if the values do not wrap.
    pub steps_per_turn: u32,
}

impl Grid {
    pub const WHOLE: Self = Self { step: 1.0, steps_per_unit: 1.0, steps_per_turn: 0 };

    /// The nearest multiple of the step.
    #[inline]
    pub fn nearest(self, value: f32) -> i32 {
        super::numbers::round(value * self.steps_per_unit)
    }

    #[inline]
    pub fn word(self, multiple: i32) -> u32 {
        (multiple as f32 * self.step).to_bits()
    }

    #[inline]
    pub fn holds(self, word: u32) -> bool {
        self.word(self.nearest(f32::from_bits(word))) == word
    }
}

#[derive(Clone, Debug)]
pub struct FieldPlan {
    pub style: Style,
    pub bits: u32,
    is_signed: bool,
    pub contexts: Context,
    /// The field that it follows, and its own change for each unit of that field and of the clock.
    pub rate: Option<(u16, f32)>,
    pub grid: Option<Grid>,
}

impl FieldPlan {
    /// The shorter way from one word to another, as the word's width wraps.
    #[inline]
    pub fn distance(&self, from: u32, to: u32) -> i32 {
        (to.wrapping_sub(from) << (32 - self.bits)) as i32 >> (32 - self.bits)
    }

    #[inline]
    pub fn wrap(&self, word: u32) -> u32 {
        word & u32::MAX >> (32 - self.bits)
    }

    /// The word as a finite number: a float's value, or a count of steps.
    #[inline]
    pub fn value(&self, word: u32) -> f32 {
        match self.style {
            Style::Float if PREDICTED_FLOATS.contains(&f32::from_bits(word).abs()) => {
                f32::from_bits(word)
            }
            Style::Float => 0.0,
            _ if self.is_signed => self.distance(0, word) as f32,
            _ => word as f32,
        }
    }

    /// How far the value moves between two words, the short way round.
    #[inline]
    pub fn change(&self, from: u32, to: u32) -> f32 {
        if self.style != Style::Float {
            return self.distance(from, to) as f32;
        }
        let change = self.value(to) - self.value(from);
        match self.grid.map(|grid| grid.step * grid.steps_per_turn as f32) {
            Some(turn) if change.abs() * 2.0 > turn => change - turn.copysign(change),
            _ => change,
        }
    }
}

#[derive(Debug)]
pub struct KindPlan {
    pub fields: Vec<FieldPlan>,
    /// The fields that some client is sent.
    pub sent: Vec<u32>,
    /// The same fields in the order of coding: the place of a word in a set, and a mask for it.
    pub order: Vec<(usize, u32)>,
    pub sample_time: Option<usize>,
}

impl KindPlan {
    pub fn new(kind: &Kind, clock_rate_hz: u32, mut reserve: impl FnMut(u32) -> Context) -> Self {
        let is_sent = |field: &Field| field.audience != Audience::Server;
        let fields: Vec<_> = (kind.fields.iter())
            .map(|field| {
                let style = style_of(field);
                let contexts = match style {
                    _ if !is_sent(field) => 0,
                    Style::Symbol | Style::Integer => reserve(SYMBOL_FIELD_CONTEXTS),
                    _ => reserve(NUMBER_FIELD_CONTEXTS),
                };
                FieldPlan {
                    style,
                    bits: field.encoding.bits(),
                    is_signed: !matches!(field.encoding, Encoding::Int { signed: false, .. }),
                    contexts,
                    rate: rate_of(kind, field, clock_rate_hz),
                    grid: grid_of(field),
                }
            })
            .collect();
        let sample_time = (kind.fields.iter().zip(&fields)).position(|(field, plan)| {
            field.hint == Hint::SampleTime && plan.style == Style::Timestamp && is_sent(field)
        });

        let set_len = fields.len().div_ceil(SET_BITS);
        let (mut sent, mut passes) = (vec![0; set_len], vec![0; PASSES * set_len]);
        for (at, _) in kind.fields.iter().enumerate().filter(|(_, field)| is_sent(field)) {
            let pass = if sample_time == Some(at) {
                0
            } else {
                1 + usize::from(fields[at].rate.is_some())
            };
            sent[at / SET_BITS] |= bit_of(at);
            passes[pass * set_len + at / SET_BITS] |= bit_of(at);
        }
        let order = (0..set_len).cycle().zip(passes).filter(|&(_, mask)| mask != 0).collect();
        Self { fields, sent, order, sample_time }
    }

    pub fn sent_fields(&self) -> impl Iterator<Item = usize> {
        self.sent.iter().enumerate().flat_map(|(set, &mask)| members(set, mask))
    }
}

fn style_of(field: &Field) -> Style {
    match (field.encoding, field.hint) {
        (Encoding::Float, _) => Style::Float,
        (Encoding::Int { .. }, Hint::Timestamp | Hint::SampleTime) => Style::Timestamp,
        (Encoding::Quantised { .. } | Encoding::Angle { .. }, _) | (_, Hint::Follows { .. }) => {
            Style::Measure
        }
        (encoding, _) if encoding.bits() <= MAX_SYMBOL_BITS => Style::Symbol,
        _ => Style::Integer,
    }
}

fn rate_of(kind: &Kind, field: &Field, clock_rate_hz: u32) -> Option<(u16, f32)> {
    let Hint::Follows { rate } = field.hint else { return None };
    let unit = |field: &Field| match field.encoding {
        Encoding::Quantised { step, .. } => step,
        Encoding::Angle { bits } => TAU / f64::from(1u32 << bits),
        _ => 1.0,
    };
    let gain = unit(kind.fields.get(usize::from(rate))?) / unit(field) / f64::from(clock_rate_hz);
    (gain < 1e9).then_some((rate, gain as f32))
}

fn grid_of(field: &Field) -> Option<Grid> {
    let Hint::AngleGrid { turn, steps } = field.hint else { return None };
    let is_usable = (1e-3..1e6).contains(&turn) && (2..=1 << 24).contains(&steps);
    let (step, steps_per_unit) = (turn / steps as f32, steps as f32 / turn);
    is_usable.then_some(Grid { step, steps_per_unit, steps_per_turn: steps })
}
