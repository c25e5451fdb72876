//! Tagged fields: the encoding of hub, query and punch packets.
//!
//! A field is a tag, a length and a value. A reader skips the tags that it does not know and reads
//! a missing field as an empty one, so releases can add fields without a new version.

use crate::base::PublicKey;
use std::net::{IpAddr, SocketAddr};

/// Something that fills a field.
pub trait Value: Sized {
    /// Appends the value.
    fn put(&self, out: &mut Vec<u8>);

    /// The value that fills all of `bytes`, if they are well formed.
    fn take(bytes: &[u8]) -> Option<Self>;

    /// The value alone.
    fn encoded(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }
}

/// The most that a value's length adds to it.
pub(super) const LENGTH_BYTES: usize = 2;

/// Appends the value after its length: one byte below 128, else two with the top bit set.
fn put_sized(value: &impl Value, out: &mut Vec<u8>) {
    let start = out.len();
    out.push(0);
    value.put(out);
    let [high, low] = ((out.len() - start - 1) as u16).to_be_bytes();
    out[start] = low;
    if high > 0 || low >= 0x80 {
        out.insert(start, high | 0x80);
    }
}

fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut length = usize::from(*bytes.split_off_first()?);
    if length >= 0x80 {
        length = (length & 0x7F) << 8 | usize::from(*bytes.split_off_first()?);
    }
    bytes.split_off(..length)
}

pub(super) fn put_field(tag: u8, value: &impl Value, out: &mut Vec<u8>) {
    let start = out.len();
    out.push(tag);
    put_sized(value, out);
    if out.len() == start + 2 {
        out.truncate(start);
    }
}

pub(super) fn take_field<T: Value>(tag: u8, mut fields: &[u8]) -> Option<T> {
    while let Some(&found) = fields.split_off_first() {
        let value = take_sized(&mut fields)?;
        if found == tag {
            return T::take(value);
        }
    }
    T::take(&[])
}

/// Lengthens a packet with empty fields of tag 0, which nothing reads.
pub(super) fn padded(mut packet: Vec<u8>, bytes: usize) -> Vec<u8> {
    let missing = bytes.saturating_sub(packet.len());
    packet.resize(packet.len() + missing.next_multiple_of(2), 0);
    packet
}

/// Gives a struct its encoding from one list of tags. `then` tidies each value that is read.
macro_rules! record {
    ($name:ident { $($tag:literal $field:ident),* $(,)? } $(then $tidy:path)?) => {
        impl $crate::discovery::fields::Value for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::discovery::fields::put_field($tag, &self.$field, out);)*
            }

            fn take(bytes: &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::discovery::fields::take_field($tag, bytes)?),* })
                    $(.map($tidy))?
            }
        }
    };
}

/// Declares an enum of messages. Each is its number, the protocol's version, then its fields.
macro_rules! messages {
    ($(#[$doc:meta])* $name:ident { $(
        $(#[$variant_doc:meta])*
        $number:literal $variant:ident { $($tag:literal $field:ident: $type:ty),* $(,)? }
    )* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name { $($(#[$variant_doc])* $variant { $($field: $type),* }),* }

        impl $crate::discovery::fields::Value for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self { $(Self::$variant { $($field),* } => {
                    out.extend([$number, VERSION]);
                    $($crate::discovery::fields::put_field($tag, $field, out);)*
                })* }
            }

            fn take(bytes: &[u8]) -> Option<Self> {
                let (&header, _fields) = bytes.split_first_chunk()?;
                match header {
                    $([$number, VERSION] => Some(Self::$variant {
                        $($field: $crate::discovery::fields::take_field($tag, _fields)?),*
                    }),)*
                    _ => None,
                }
            }
        }
    };
}

pub(super) use {messages, record};

/// Big-endian, without leading zero bytes.
macro_rules! unsigned_values {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(&self.to_be_bytes()[self.leading_zeros() as usize / 8..]);
            }

            fn take(bytes: &[u8]) -> Option<Self> {
                let mut whole = [0; size_of::<Self>()];
                let zeros = whole.len().checked_sub(bytes.len())?;
                whole[zeros..].copy_from_slice(bytes);
                Some(Self::from_be_bytes(whole))
            }
        }
    )*};
}

unsigned_values!(u8, u16, u32, u64);

impl Value for i32 {
    fn put(&self, out: &mut Vec<u8>) {
        self.cast_unsigned().put(out);
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        u32::take(bytes).map(u32::cast_signed)
    }
}

impl Value for bool {
    fn put(&self, out: &mut Vec<u8>) {
        u8::from(*self).put(out);
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Some(u8::take(bytes)? != 0)
    }
}

impl<const N: usize> Value for [u8; N] {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self);
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok()
    }
}

impl Value for String {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.as_bytes());
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        str::from_utf8(bytes).ok().map(str::to_owned)
    }
}

impl Value for PublicKey {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Value::take(bytes).map(Self)
    }
}

impl Value for SocketAddr {
    fn put(&self, out: &mut Vec<u8>) {
        match self.ip() {
            IpAddr::V4(ip) => out.extend(ip.octets()),
            IpAddr::V6(ip) => out.extend(ip.octets()),
        }
        out.extend(self.port().to_be_bytes());
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        let (ip, &port) = bytes.split_last_chunk()?;
        let v4 = <[u8; 4]>::take(ip).map(IpAddr::from);
        let ip = v4.or_else(|| <[u8; 16]>::take(ip).map(IpAddr::from))?;
        Some(Self::new(ip.to_canonical(), u16::from_be_bytes(port)))
    }
}

impl<T: Value> Value for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        if let Some(value) = self {
            out.push(1);
            value.put(out);
        }
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        bytes.split_first().map_or(Some(None), |(_, value)| T::take(value).map(Some))
    }
}

impl<T: Value> Value for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| put_sized(item, out));
    }

    fn take(mut bytes: &[u8]) -> Option<Self> {
        let mut items = Vec::new();
        while !bytes.is_empty() {
            items.push(T::take(take_sized(&mut bytes)?)?);
        }
        Some(items)
    }
}

impl<A: Value, B: Value> Value for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        put_sized(&self.0, out);
        self.1.put(out);
    }

    fn take(mut bytes: &[u8]) -> Option<Self> {
        Some((A::take(take_sized(&mut bytes)?)?, B::take(bytes)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct Older {
        name: String,
        slot: Option<u8>,
    }
    record!(Older { 1 name, 3 slot });

    #[derive(Debug, PartialEq)]
    struct Newer {
        name: String,
        motto: String,
        slot: Option<u8>,
    }
    record!(Newer { 1 name, 2 motto, 3 slot });

    #[test]
    fn releases_with_different_fields_read_each_other() {
        let newer = Newer { name: "a".into(), motto: "b".repeat(300), slot: Some(0) };
        let older = Older { name: "a".into(), slot: Some(0) };
        assert_eq!(Newer::take(&older.encoded()).unwrap().motto, "");
        assert_eq!(Older::take(&padded(newer.encoded(), 501)), Some(older));
        assert_eq!(Newer::take(&newer.encoded()), Some(newer));
    }

    #[test]
    fn a_field_that_runs_past_the_end_or_overflows_its_type_is_refused() {
        assert_eq!(Older::take(&[1, 5, b'a']), None);
        assert_eq!(Older::take(&[3, 3, 1, 1, 1]), None);
    }
}
