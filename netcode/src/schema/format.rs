use super::{Audience, Encoding};

/// An `f32` has 24 significant bits, so it gives back every multiple of a step below this.
const F32_STEPS: f64 = (1 << 23) as f64;
const MAX_LEN: usize = 4096;

/// The attributes of one field. Each method stands for the `#[net(..)]` attribute of its name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Format {
    range: Option<(f64, f64)>,
    step: Option<f64>,
    pub(super) bits: Option<u8>,
    pub(super) angle: bool,
    pub(super) max_len: Option<usize>,
    pub(super) audience: Audience,
    pub(super) blends: Option<bool>,
    pub(super) pulse: bool,
    pub(super) timestamp: bool,
    /// Follows from the range, step and bits. Kept, so that no tick has to work it out.
    pub(super) grid: Option<Encoding>,
}

/// What a field's type is made of, which decides the attributes that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) leaf: Leaf,
    /// How many leaves it holds, counting a list as one item.
    pub(super) lanes: usize,
    pub(super) needs_max_len: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Leaf {
    Integer { bits: u8, signed: bool },
    F32,
    F64,
    Rotation,
    Tick,
    Other,
}

impl Shape {
    /// A type that takes no attribute about numbers, such as a struct.
    pub const OPAQUE: Self = Self::of(Leaf::Other);

    pub(super) const fn of(leaf: Leaf) -> Self {
        Self { leaf, lanes: 1, needs_max_len: false }
    }

    pub(super) const fn times(self, count: usize) -> Self {
        Self { lanes: self.lanes * count, ..self }
    }

    pub(super) const fn listed(self) -> Self {
        Self { needs_max_len: true, ..self }
    }

    /// Fails the build unless a field of this shape can follow one of the shape `rate`.
    #[doc(hidden)]
    pub const fn assert_follows(self, rate: Self) {
        assert!(
            self.is_number() && rate.is_number() && self.lanes == rate.lanes,
            "`follows` joins two numbers, or two vectors of one size, such as a position and a \
             velocity; name such a field, or remove it"
        );
    }

    const fn is_number(self) -> bool {
        matches!(self.leaf, Leaf::Integer { .. } | Leaf::F32 | Leaf::F64)
    }
}

impl Format {
    /// No attributes: exact, and for everyone.
    pub const PLAIN: Self = Self {
        range: None,
        step: None,
        bits: None,
        angle: false,
        max_len: None,
        audience: Audience::Everyone,
        blends: None,
        pulse: false,
        timestamp: false,
        grid: None,
    };

    /// Keeps a number from `min` to `max`, both included.
    pub const fn range(self, min: f64, max: f64) -> Self {
        Self { range: Some((min, max)), ..self }.with_grid()
    }

    /// Rounds a number that has a range to a multiple of `step`.
    pub const fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }.with_grid()
    }

    /// The width of an integer, an angle, each part of a quaternion, or a float that has a range.
    pub const fn bits(self, bits: u8) -> Self {
        Self { bits: Some(bits), ..self }.with_grid()
    }

    /// Treats a float as radians, which wrap.
    pub const fn angle(self) -> Self {
        Self { angle: true, ..self }
    }

    /// The most bytes of a string, or items of a list.
    pub const fn max_len(self, max_len: usize) -> Self {
        Self { max_len: Some(max_len), ..self }
    }

    /// Stands for `owner_only`, `group_only` and `server_only`.
    pub const fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// Blends an integer between snapshots, as floats do unasked.
    pub const fn blend(self) -> Self {
        Self { blends: Some(true), ..self }
    }

    /// Changes at once instead of blending.
    pub const fn stepped(self) -> Self {
        Self { blends: Some(false), ..self }
    }

    /// Marks an input that acts for one tick.
    pub const fn pulse(self) -> Self {
        Self { pulse: true, ..self }
    }

    /// Tells the coder that an integer holds a tick near the present.
    pub const fn timestamp(self) -> Self {
        Self { timestamp: true, ..self }
    }

    /// Fails the build unless these attributes suit the shape.
    #[doc(hidden)]
    pub const fn assert_suits(&self, shape: Shape) {
        if let Some(problem) = self.problem(shape) {
            panic!("{}", problem);
        }
    }

    pub(super) const fn capacity(&self) -> usize {
        match self.max_len {
            Some(max_len) if max_len <= MAX_LEN => max_len,
            _ => 0,
        }
    }

    const fn with_grid(self) -> Self {
        let Some((low, high)) = self.range else { return self };
        let step = match (self.step, self.bits) {
            (Some(step), _) => step,
            (None, Some(bits @ 2..=32)) => {
                low.abs().max(high.abs()) / (u32::MAX >> (33 - bits)) as f64
            }
            (None, _) => 1.0,
        };
        let (min, max) = (-whole_steps(-low / step) as i32, whole_steps(high / step) as i32);
        Self { grid: Some(Encoding::Quantised { step, min, max }), ..self }
    }

    /// Why these attributes do not suit the shape, and how to mend them.
    pub(super) const fn problem(&self, shape: Shape) -> Option<&'static str> {
        let is_float = matches!(shape.leaf, Leaf::F32 | Leaf::F64);
        let is_integer = matches!(shape.leaf, Leaf::Integer { .. });
        let can_blend = match shape.leaf {
            Leaf::Integer { bits, .. } => bits <= 32 || self.bits.is_some() || self.range.is_some(),
            Leaf::F64 => self.angle || self.range.is_some(),
            Leaf::F32 | Leaf::Rotation => true,
            Leaf::Tick | Leaf::Other => false,
        };
        Some(if shape.needs_max_len && self.max_len.is_none() {
            "a `String` or `Vec` needs a bound; add `#[net(max_len = 16)]`"
        } else if !shape.needs_max_len && self.max_len.is_some() {
            "`max_len` is for a `String` or `Vec`; remove it, or put it on the field inside"
        } else if self.max_len.is_some() && self.capacity() == 0 {
            "`max_len` must be from 1 to 4096"
        } else if self.angle && !is_float {
            "`angle` is for floats and float vectors, in radians; remove it, or change the type"
        } else if self.angle && self.range.is_some() {
            "an angle wraps, so it takes no `range`; write `angle, bits = 16`"
        } else if self.step.is_some() && self.range.is_none() {
            "`step` needs a range; write `range = -512.0..512.0, step = 0.01`"
        } else if self.timestamp && !is_integer && !matches!(shape.leaf, Leaf::Tick) {
            "`timestamp` is for a `Tick` or an integer that counts ticks; remove it"
        } else if matches!(self.blends, Some(true)) && !can_blend {
            "`blend` is for numbers of one word, vectors and quaternions; remove it, give the \
             number a `range`, or put it on the field inside"
        } else if let Some((low, high)) = self.range {
            return self.range_problem(low, high, shape.leaf);
        } else if let Some(bits) = self.bits {
            return self.bits_problem(bits, shape.leaf);
        } else {
            return None;
        })
    }

    const fn range_problem(&self, low: f64, high: f64, leaf: Leaf) -> Option<&'static str> {
        let Some(Encoding::Quantised { step, min, max }) = self.grid else { return None };
        let reach = low.abs().max(high.abs());
        Some(match leaf {
            Leaf::Rotation | Leaf::Tick | Leaf::Other => {
                "`range` is for numbers and vectors; remove it, or put it on the field inside"
            }
            _ if !(low < high && reach <= f32::MAX as f64) => {
                "a `range` runs from a lower finite number to a higher one, as in `-1.0..1.0`"
            }
            _ if self.step.is_some() && self.bits.is_some() => {
                "`step` and `bits` both set the precision; keep one"
            }
            Leaf::Integer { .. } if self.bits.is_some() || step.fract() != 0.0 => {
                "an integer with a `range` takes no `bits`, and only a whole `step`; remove it"
            }
            Leaf::Integer { bits, signed } if !integer_holds(bits, signed, low, high) => {
                "this `range` is wider than the integer's type; narrow it, or widen the type"
            }
            Leaf::F32 | Leaf::F64 if self.step.is_none() && !matches!(self.bits, Some(2..=32)) => {
                "a float's `range` needs a precision; add `step = 0.01`, or `bits` from 2 to 24"
            }
            _ if !(step >= f32::MIN_POSITIVE as f64 && step.is_finite()) => {
                "`step` must be above zero, as in `step = 0.01`"
            }
            Leaf::F32 if reach / step >= F32_STEPS => {
                "an `f32` cannot hold every step of this range, so values would drift; keep both \
                 ends within 8,388,607 steps of zero: raise `step`, narrow `range`, or use `f64`"
            }
            _ if reach / step > i32::MAX as f64 + 0.25 => {
                "this range has more steps than fit in 32 bits; raise `step`, or narrow `range`"
            }
            _ if min >= max => {
                "this `range` holds fewer than two multiples of `step`; lower `step`"
            }
            _ => return None,
        })
    }

    const fn bits_problem(&self, wanted: u8, leaf: Leaf) -> Option<&'static str> {
        Some(match (leaf, wanted) {
            (Leaf::Integer { bits, .. }, 1..=32) if wanted <= bits => return None,
            (Leaf::Integer { .. }, _) => "`bits` must be from 1 to the integer's width, at most 32",
            (Leaf::F32 | Leaf::F64, _) if !self.angle => {
                "`bits` on a float needs `angle` or a `range`; add one, or remove it for an exact float"
            }
            (Leaf::F32 | Leaf::F64, 1..=24) | (Leaf::Rotation, 4..=20) => return None,
            (Leaf::F32 | Leaf::F64, _) => "an angle's `bits` must be from 1 to 24",
            (Leaf::Rotation, _) => "a quaternion's `bits` must be from 4 to 20",
            (Leaf::Tick | Leaf::Other, _) => {
                "`bits` is for numbers and quaternions; remove it, or put it on the field inside"
            }
        })
    }
}

/// Rounds down, except where only the rounding of an `f32` constant left `steps` short of a whole.
const fn whole_steps(steps: f64) -> f64 {
    let is_whole = (steps - steps.round()).abs() <= steps.abs() * f32::EPSILON as f64;
    if is_whole { steps.round() } else { steps.floor() }
}

const fn integer_holds(bits: u8, signed: bool, low: f64, high: f64) -> bool {
    let highest = (u64::MAX >> (64 - bits + signed as u8)) as f64;
    high <= highest && low >= if signed { -highest - 1.0 } else { 0.0 }
}
