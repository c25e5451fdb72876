//! Codes exact floats, bit for bit.

use super::forecast::Forecast;
use super::numbers::{MANTISSA_BITS, Numbers, RICH_CONTEXTS, exponent};
use super::plan::{FieldPlan, Grid};
use crate::snapshot::model::{Context, NUMBER_CONTEXTS};
use crate::wire::Direction;

// After the contexts of the misses.
const FORM: Context = RICH_CONTEXTS;
const LAPS: Context = FORM + 64;
const TINY_EXPONENT: Context = LAPS + 4;
pub const FLOAT_CONTEXTS: u32 = TINY_EXPONENT + NUMBER_CONTEXTS;

const SIGN_BIT: u32 = 1 << 31;
/// Fixed chances, in 65,536ths.
const LIKELY: u16 = 60_000;
const ALMOST_ALWAYS: u16 = u16::MAX - 200;

/// How a float is written. Most hold far fewer than 32 bits of news.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Zero,
    OnGrid,
    Whole,
    Free,
}

impl Form {
    #[inline]
    fn of(word: u32, grid: Option<Grid>) -> Self {
        match word {
            0 => Self::Zero,
            _ if grid.is_some_and(|grid| grid.holds(word)) => Self::OnGrid,
            _ if Grid::WHOLE.holds(word) => Self::Whole,
            _ => Self::Free,
        }
    }
}

fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << MANTISSA_BITS)
}

impl<D: Direction> Numbers<'_, '_, D> {
    /// Codes a float that differs from `last`, which followed `other`.
    #[inline]
    pub fn float(
        &mut self,
        field: &FieldPlan,
        last: u32,
        other: u32,
        forecast: Forecast,
        given: u32,
    ) -> u32 {
        let contexts = field.contexts + super::MISSES;
        let usual = Form::of(if last == 0 { other } else { last }, field.grid);
        let given_form = if D::READS { usual } else { Form::of(given, field.grid) };
        let guess = field.value(last) + forecast.shift;
        let nears_zero = guess.abs() <= 4.0 * forecast.spread.unwrap_or(f32::MAX / 8.0);
        let state = usual as u32 * 4
            + if last == 0 {
                3
            } else if other == 0 {
                2
            } else {
                u32::from(nears_zero)
            };
        let forms = contexts + FORM + state * 4;
        let form = match self.channel.decide(forms, given_form == usual) {
            true => usual,
            false => [Form::Zero, Form::OnGrid, Form::Whole, Form::Free]
                [self.channel.tree(forms, given_form as u32, 2) as usize],
        };
        let grid = match form {
            Form::Zero => return 0,
            Form::Free => return self.free(contexts, guess, forecast.spread, given),
            Form::OnGrid => field.grid.unwrap_or(Grid::WHOLE),
            Form::Whole => Grid::WHOLE,
        };
        self.on_grid(contexts, grid, field.value(last), forecast, given)
    }

    /// Codes a multiple of a grid's step. An angle goes the short way round.
    #[inline]
    fn on_grid(
        &mut self,
        contexts: Context,
        grid: Grid,
        last: f32,
        forecast: Forecast,
        given: u32,
    ) -> u32 {
        let from = grid.nearest(last);
        let forecast = Forecast {
            shift: forecast.shift * grid.steps_per_unit,
            spread: forecast.spread.map(|spread| spread * grid.steps_per_unit),
        };
        let to = grid.nearest(f32::from_bits(given));
        let turn = grid.steps_per_turn as i32;
        let distance = i64::from(to) - i64::from(from);
        let laps = if distance.abs() * 2 > turn.into() { distance.signum() as i32 } else { 0 };
        let near = to.wrapping_sub(laps * turn) as u32;
        let mut found = self.integer(contexts, 32, from as u32, forecast, near) as i32;
        if turn > 0 {
            // Angles are kept around zero or above it, and wrap where they leave that range.
            let place =
                u32::from(found < 0) + 2 * u32::from(found.unsigned_abs() > turn as u32 / 2);
            if self.channel.decide(contexts + LAPS + place, laps != 0) {
                let up =
                    self.channel.stream.bit(if found < 0 { LIKELY } else { !LIKELY }, laps > 0);
                found = found.wrapping_add(if up { turn } else { -turn });
            }
        }
        grid.word(found)
    }

    /// Codes a float with no pattern: which cell of the number line it is in, then where in the
    /// cell. Cells are a little smaller than the likely miss, so the place within one is noise.
    fn free(&mut self, contexts: Context, guess: f32, spread: Option<f32>, given: u32) -> u32 {
        let coarse = spread.map_or(-2, |spread| exponent(spread) - 3);
        let cell_exponent = coarse.max(exponent(guess) - 21).clamp(-20, 60);
        let (cell, per_cell) = (power_of_two(cell_exponent), power_of_two(-cell_exponent));
        let given_cells = f32::from_bits(given).abs() * per_cell;
        let is_countable = given_cells < power_of_two(MANTISSA_BITS as i32 + 1);
        if !self.channel.stream.bit(ALMOST_ALWAYS, is_countable) {
            return self.channel.stream.raw(given.into(), 32) as u32;
        }
        let signed = if given & SIGN_BIT == 0 { given_cells as u32 } else { !(given_cells as u32) };
        let forecast = Forecast {
            shift: guess * per_cell - 0.5,
            spread: spread.map(|spread| spread * per_cell),
        };
        let signed = self.integer(contexts, 32, 0, forecast, signed);
        let sign = signed & SIGN_BIT;
        let cells = if sign == 0 { signed } else { !signed };

        let (start, bits) = match cells.checked_ilog2() {
            Some(log) => ((cells as f32 * cell).to_bits(), MANTISSA_BITS.saturating_sub(log)),
            None => {
                let top = (cell_exponent + 126) as u32;
                let drop = top.wrapping_sub((given & !SIGN_BIT) >> MANTISSA_BITS);
                let drop = self.channel.number(contexts + TINY_EXPONENT, drop);
                (top.saturating_sub(drop) << MANTISSA_BITS, MANTISSA_BITS)
            }
        };
        sign | start | self.channel.stream.raw(given.into(), bits) as u32
    }
}
