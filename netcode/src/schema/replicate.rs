//! The trait of replicated state, and its conversion to and from words.

use super::{Kind, KindId, Reader, Writer};

/// State that snapshots or inputs carry. Derive it.
///
/// Each variant of an enum is a kind of its own; any other type is one kind. A derived type can also
/// be a field of another.
///
/// | `#[net(..)]` on a field | Effect |
/// |---|---|
/// | `range = a..b, step = s` | Clamps to the range, both ends included, and rounds to a multiple of `s`. A float may give `bits = n` instead of a step; an integer needs neither |
/// | `angle, bits = n` | Radians in `n` bits (default 16), read back from -π up to π |
/// | `bits = n` | Clamps an integer to `n` bits; sets the bits of each part of a quaternion (default 12) |
/// | `max_len = n` | The most bytes of a `String` or items of a `Vec`. Required |
/// | `owner_only`, `group_only`, `server_only` | Who is sent it. Others read zero, `None` or the first variant |
/// | `blend`, `stepped` | Whether it blends between snapshots. Floats, vectors, angles and quaternions do unless told |
/// | `steps_with = "clip"` | Does not blend across a change of that field, as an animation's time must not |
/// | `button` | An input that is held. A press acts even if it is over before the next tick |
/// | `pulse` | An input that acts for one tick, and reads zero when the server repeats an input |
/// | `follows = "velocity"` | Saves bytes: the field changes by that field's value each second |
/// | `timestamp` | Saves bytes: the integer holds a tick near the present. A `Tick` has it already |
/// | `sample_time` | Saves bytes: a timestamp that says when the entity's other fields were sampled |
/// | `angle_grid = (360.0, 65536)` | Saves bytes: an exact `f32` is usually a whole number of these steps of that turn |
/// | `tolerance = 0.01` | A prediction that is off by no more than this is not corrected |
/// | `with = Adapter` | Replicates a type of another crate through that [`Adapter`](super::Adapter) |
/// | `skip` | Not part of the state: it reads as `Default::default()` |
///
/// Attributes pass through arrays, options and lists to the numbers inside. One that does not suit
/// its field stops the build:
///
/// ```compile_fail,E0080
/// #[derive(fragwire::Replicate)]
/// struct Player {
///     name: String, // needs `max_len`
/// }
/// ```
///
/// # By hand
///
/// An implementation can take its kinds from data that is loaded at run time. It must write exactly
/// the words that its kinds describe, or the server may panic.
///
/// ```
/// use fragwire::schema::*;
/// use std::sync::OnceLock;
///
/// static STATS: OnceLock<Vec<(&str, Format)>> = OnceLock::new();
/// struct Scripted(Vec<f32>);
///
/// impl Replicate for Scripted {
///     fn kinds() -> Vec<Kind> {
///         vec![Layout::kind("Scripted", |layout| {
///             for (name, format) in STATS.wait() {
///                 layout.field::<f32>(name, format);
///             }
///         })]
///     }
///     fn write(&self, writer: &mut Writer) -> KindId {
///         for (value, (_, format)) in self.0.iter().zip(STATS.wait()) {
///             writer.field(value, format);
///         }
///         0
///     }
///     fn read(_: KindId, reader: &mut Reader) -> Self {
///         Self(STATS.wait().iter().map(|(_, format)| reader.field(format)).collect())
///     }
/// }
///
/// STATS.get_or_init(|| vec![("mana", Format::PLAIN.range(0.0, 100.0).step(0.5))]);
/// let mut words = Vec::new();
/// quantise(&Scripted(vec![12.4]), &mut words);
/// assert_eq!(restore::<Scripted>(0, &words).0, [12.5]);
/// ```
#[diagnostic::on_unimplemented(
    note = "put `#[derive(Replicate)]` on `{Self}`, or wrap it in a struct that has it"
)]
pub trait Replicate: Sized {
    /// The kinds, in the order of their ids. Every call must give the same.
    fn kinds() -> Vec<Kind>;

    /// Writes one word for each field of the value's kind, and gives that kind.
    fn write(&self, writer: &mut Writer<'_>) -> KindId;

    /// Reads what [`write`](Self::write) wrote. It must not panic, whatever the kind and words.
    fn read(kind: KindId, reader: &mut Reader<'_>) -> Self;

    /// Exchanges the fields that are not state. Only the derive's code and the library call it.
    #[doc(hidden)]
    fn swap_skipped(&mut self, _other: &mut Self) {}
}

/// Lets a field type stand alone as a game's input or globals, with no attributes.
macro_rules! one_kind {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> $crate::schema::Replicate for $type {
            fn kinds() -> Vec<$crate::schema::Kind> {
                vec![Layout::kind("Value", |layout| {
                    layout.field::<Self>("", &Format::PLAIN);
                })]
            }

            fn write(&self, writer: &mut Writer<'_>) -> $crate::schema::KindId {
                writer.field(self, &Format::PLAIN);
                0
            }

            fn read(_: $crate::schema::KindId, reader: &mut Reader<'_>) -> Self {
                reader.field(&Format::PLAIN)
            }

            fn swap_skipped(&mut self, other: &mut Self) {
                self.swap_skipped_within(other);
            }
        }
    };
}
pub(super) use one_kind;

/// What [`quantise`] wrote.
#[derive(Clone, Copy, Debug, Eq)]
#[non_exhaustive]
pub struct Quantised {
    /// The value's kind.
    pub kind: KindId,
    /// How many numbers were NaN or out of range, and strings and lists too long.
    pub clamped: u32,
    /// The place of the last of them among the kind's fields.
    pub(crate) clamped_field: usize,
}

impl PartialEq for Quantised {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.clamped) == (other.kind, other.clamped)
    }
}

/// Appends one word for each field of the value's kind. NaN counts as zero.
#[inline]
pub fn quantise<T: Replicate>(value: &T, words: &mut Vec<u32>) -> Quantised {
    let start = words.len();
    let mut writer = Writer { words, clamped: 0, clamped_at: start, remainders: None };
    let kind = value.write(&mut writer);
    Quantised { kind, clamped: writer.clamped, clamped_field: writer.clamped_at - start }
}

/// The value that words stand for. Any kind and any words give a valid value with finite floats.
#[inline]
pub fn restore<T: Replicate>(kind: KindId, words: &[u32]) -> T {
    restore_shifted(kind, words, &[])
}

/// Like [`restore`], but adds `shift[i]` to each field `i` that blends, with no rounding to its step.
#[inline]
pub(crate) fn restore_shifted<T: Replicate>(kind: KindId, words: &[u32], shift: &[f64]) -> T {
    T::read(kind, &mut Reader::new(words, shift))
}
