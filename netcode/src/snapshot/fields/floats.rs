//! Codes exact floats, bit for bit. Most hold far fewer than 32 bits of news.
//!
//! A float is counted in one of two *forms*. One that is on its field's grid is a number of steps.
//! A free one is a number of cells, and then its place in the cell. Cells are a little smaller than
//! the likely miss, so that place is noise.

use super::forecast::Forecast;
use super::numbers::{Aim, FORM_CONTEXTS, Given, Numbers, OTHERWISE, UNCHANGED, ZERO, marks};
use super::plan::{QuadPlan, float_values};
use super::predictor::Predictor;
use super::quad::{MANTISSA_BITS, Quad, SIGN_BIT, all, mask, pick, round, to_float};
use super::{DETOUR, TINY_EXPONENT};
use crate::wire::Direction;
use wide::bytemuck::cast;
use wide::f32x4;

const EXPONENT: u32 = 0xFF << MANTISSA_BITS;
/// Up to here a float holds every whole number.
const MAX_CELLS: f32 = (2 << MANTISSA_BITS) as f32;
/// Cells are large enough that a value some way beyond the guess can still be counted.
const MAX_CELLS_TO_GUESS: f32 = MAX_CELLS / 8.0;
const BLIND_CELL: f32 = 4.0;
const MIN_CELL: f32 = 1.0 / (1 << 20) as f32;
const MAX_CELL: f32 = (1u64 << 60) as f32;

/// What follows the mark `OTHERWISE`.
#[derive(Clone, Copy, PartialEq)]
enum Detour {
    OtherForm,
    /// An angle has left the range that the game keeps it in, and come in at the other end.
    LapUp,
    LapDown,
    Raw,
}

/// A quad of floats, aimed at.
pub struct Floats<'a> {
    plan: &'a QuadPlan,
    predictor: &'a Predictor,
    forecast: Forecast,
    last: Quad,
    words: Quad,
    is_on_grid: Quad,
    cell: f32x4,
    aim: Aim,
    given: Given,
    /// What the words count as in their lane's form, and whether that loses nothing.
    counts: Quad,
    is_countable: Quad,
}

/// The nearest multiples of the grid's steps, and the lanes that are exactly there.
#[inline(always)]
fn steps(plan: &QuadPlan, words: Quad) -> (Quad, Quad) {
    let steps = round(float_values(words) * plan.grid.steps_per_unit);
    (steps, (to_float(steps) * plan.grid.step).to_bits().simd_eq(words))
}

impl<'a> Floats<'a> {
    /// Expects each float in the form that it last had. A reader passes any `words`.
    #[inline(always)]
    pub fn new(
        plan: &'a QuadPlan,
        predictor: &'a Predictor,
        forecast: Forecast,
        last: Quad,
        words: Quad,
    ) -> Self {
        let (_, is_on_grid) = steps(plan, last.simd_eq(Quad::ZERO).select(predictor.other, last));
        Self::in_forms(plan, predictor, forecast, last, words, is_on_grid)
    }

    #[inline(always)]
    fn in_forms(
        plan: &'a QuadPlan,
        predictor: &'a Predictor,
        forecast: Forecast,
        last: Quad,
        words: Quad,
        is_on_grid: Quad,
    ) -> Self {
        let Forecast { shift, spread } = forecast;
        let (per_unit, value) = (plan.grid.steps_per_unit, float_values(last));
        let (mut from, (mut counts, fits_grid)) = (round(value * per_unit), steps(plan, words));
        let distance = to_float(counts - from).abs();
        let laps = mask((distance * plan.grid.step * all(2.0)).simd_gt(plan.grid.turn));
        let (mut is_countable, mut is_usual) = (fits_grid, fits_grid & !laps);
        let mut forecast_steps = Forecast { shift: shift * per_unit, spread: spread * per_unit };
        let mut cell = f32x4::ZERO;
        if !is_on_grid.all() {
            let coarse = spread.simd_eq(f32x4::ZERO).select(all(BLIND_CELL), spread * all(0.125));
            let finest =
                ((value + shift).abs() * all(1.0 / MAX_CELLS_TO_GUESS)).fast_max(all(MIN_CELL));
            let power =
                coarse.fast_max(finest).fast_min(all(MAX_CELL)).to_bits() & Quad::splat(EXPONENT);
            let per_cell = f32x4::from_bits(Quad::splat(254 << MANTISSA_BITS) - power);
            cell = f32x4::from_bits(power);
            let cells = f32x4::from_bits(words).abs() * per_cell;
            let fits_cells = cells.simd_lt(all(MAX_CELLS));
            let cells = (cells & fits_cells).fast_trunc_int() ^ words.cast_signed() >> 31u32;
            counts = is_on_grid.select(counts, cast(cells));
            is_countable = is_on_grid.select(fits_grid, mask(fits_cells));
            is_usual = is_on_grid.select(is_usual, is_countable & !fits_grid);
            let start = round(value * per_cell);
            from = is_on_grid.select(from, start);
            let free_shift = (value * per_cell - to_float(start)) + shift * per_cell - all(0.5);
            forecast_steps = Forecast {
                shift: pick(is_on_grid, forecast_steps.shift, free_shift),
                spread: pick(is_on_grid, forecast_steps.spread, spread * per_cell),
            };
        }
        let aim = Aim::new(plan, predictor, from, forecast_steps);
        let marks = marks(last, words);
        let marks = marks | marks.simd_eq(Quad::ZERO) & !is_usual & Quad::splat(OTHERWISE);
        let given = Given { marks, misses: aim.misses(plan, counts) };
        Self {
            plan,
            predictor,
            forecast,
            last,
            words,
            is_on_grid,
            cell,
            aim,
            given,
            counts,
            is_countable,
        }
    }

    /// Codes one lane, and returns its word.
    #[inline(always)]
    pub fn code<D: Direction>(&self, numbers: &mut Numbers<D>, lane: usize) -> u32 {
        match self.code_in_form(numbers, lane) {
            Some(word) => word,
            None => self.detour(numbers, lane),
        }
    }

    #[inline(always)]
    fn code_in_form<D: Direction>(&self, numbers: &mut Numbers<D>, lane: usize) -> Option<u32> {
        let is_on_grid = self.is_on_grid.as_array()[lane] != 0;
        let context = numbers.context(&self.aim, lane) + u32::from(is_on_grid) * FORM_CONTEXTS;
        let (symbol, miss) = numbers.code(self.plan, &self.aim, lane, context, &self.given);
        let count =
            if D::READS { self.aim.count(lane, miss) } else { self.counts.as_array()[lane] };
        Some(match symbol {
            OTHERWISE => return None,
            _ if is_on_grid && !D::READS => self.words.as_array()[lane],
            UNCHANGED => self.last.as_array()[lane],
            ZERO => 0,
            _ if is_on_grid => {
                (count as i32 as f32 * self.plan.grid.step.as_array()[lane]).to_bits()
            }
            _ => self.place_in_cell(numbers, lane, count),
        })
    }

    #[inline(never)]
    fn detour<D: Direction>(&self, numbers: &mut Numbers<D>, lane: usize) -> u32 {
        let Self { plan, predictor, forecast, last, words, is_on_grid, .. } = *self;
        let other = Self::in_forms(plan, predictor, forecast, last, words, !is_on_grid);
        let is_set = |mask: Quad| mask.as_array()[lane] != 0;
        let is_above = (self.counts - self.aim.guess).as_array()[lane] as i32 > 0;
        let given = match is_set(is_on_grid) && is_set(self.is_countable) {
            true if is_above => Detour::LapUp,
            true => Detour::LapDown,
            false if is_set(other.is_countable) => Detour::OtherForm,
            false => Detour::Raw,
        };
        let is_negative = last.as_array()[lane] & SIGN_BIT != 0;
        let contexts = DETOUR + 8 * u32::from(is_set(is_on_grid)) + 4 * u32::from(is_negative);
        let found = numbers.channel.tree(plan.chances[lane] + contexts, given as u32, 2);
        let mut retry = match [Detour::OtherForm, Detour::LapUp, Detour::LapDown, Detour::Raw]
            [found as usize]
        {
            Detour::Raw => None,
            Detour::OtherForm => Some(other),
            lap => {
                let mut retry = Self::in_forms(plan, predictor, forecast, last, words, is_on_grid);
                let turn = plan.grid.steps_per_turn;
                retry.aim.guess += if lap == Detour::LapUp { turn } else { Quad::ZERO - turn };
                Some(retry)
            }
        };
        let word = retry.as_mut().and_then(|retry| {
            retry.given = Given { marks: Quad::ZERO, misses: retry.aim.misses(plan, retry.counts) };
            retry.code_in_form(numbers, lane)
        });
        word.unwrap_or_else(|| numbers.channel.stream.raw(words.as_array()[lane].into(), 32) as u32)
    }

    #[inline(always)]
    fn place_in_cell<D: Direction>(
        &self,
        numbers: &mut Numbers<D>,
        lane: usize,
        count: u32,
    ) -> u32 {
        let (channel, sign) = (&mut *numbers.channel, count & SIGN_BIT);
        let (given, cell) = (self.words.as_array()[lane], self.cell.as_array()[lane]);
        let cells = count ^ (count as i32 >> 31) as u32;
        let (start, bits) = match cells.checked_ilog2() {
            Some(log) => ((cells as f32 * cell).to_bits(), MANTISSA_BITS.saturating_sub(log)),
            None => {
                let top = (cell.to_bits() >> MANTISSA_BITS) - 1;
                let drop = top.wrapping_sub((given & !SIGN_BIT) >> MANTISSA_BITS);
                let drop = channel.number(self.plan.chances[lane] + TINY_EXPONENT, drop);
                (top.saturating_sub(drop) << MANTISSA_BITS, MANTISSA_BITS)
            }
        };
        sign | start | channel.stream.raw(given.into(), bits) as u32
    }
}
