//! One tick's roster, commands or messages, as a file holds them.

use super::ReplayError;
use super::table::{put_number, take_number};
use crate::calls::take_value;
use crate::server::Changes;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The most players, commands or messages in one tick.
pub(super) const MAX_ITEMS: usize = 4096;
/// A file repeats a batch with one byte, so this bounds the work that one of its bytes can cause.
const MAX_BYTES: usize = 1 << 20;
const UNREADABLE: ReplayError = ReplayError::Unrecordable(
    "a command or message nests too deeply, holds too many values, or needs a self-describing format",
);

/// Values in postcard, one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Batch {
    count: usize,
    bytes: Vec<u8>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.count = 0;
        self.bytes.clear();
    }

    pub fn push(&mut self, value: &impl Serialize) -> Result<(), ReplayError> {
        if self.count == MAX_ITEMS {
            return Err(ReplayError::Unrecordable(
                "it has over 4,096 players, commands or messages",
            ));
        }
        let start = self.bytes.len();
        if postcard::to_io(value, &mut self.bytes).is_err() {
            self.bytes.truncate(start);
            return Err(ReplayError::Unrecordable("postcard cannot write a command or message"));
        }
        if self.bytes.len() > MAX_BYTES {
            self.bytes.truncate(start);
            return Err(ReplayError::Unrecordable("its commands or its messages take over 1 MiB"));
        }
        self.count += 1;
        Ok(())
    }

    /// Adds a value of the game's own, unless a reader would refuse it.
    pub fn push_readable<T>(&mut self, value: &T) -> Result<(), ReplayError>
    where
        T: Serialize + DeserializeOwned,
    {
        let start = self.bytes.len();
        self.push(value)?;
        if take_value::<T>(&mut &self.bytes[start..]).is_none() {
            self.bytes.truncate(start);
            self.count -= 1;
            return Err(UNREADABLE);
        }
        Ok(())
    }

    /// Adds the commands that a server was given.
    pub fn push_applied(&mut self, changes: &Changes) -> Result<(), ReplayError> {
        self.count += changes.count;
        self.bytes.extend(&changes.commands);
        if self.count > MAX_ITEMS || self.bytes.len() > MAX_BYTES {
            return Err(ReplayError::Unrecordable("it has over 4,096 or 1 MiB of commands"));
        }
        if changes.has_unreadable { Err(UNREADABLE) } else { Ok(()) }
    }

    pub fn values<T: DeserializeOwned>(&self) -> Option<Vec<T>> {
        let mut rest = &self.bytes[..];
        (0..self.count).map(|_| take_value(&mut rest)).collect()
    }

    /// One byte if it equals `before`.
    pub fn encode(&self, before: &Self, out: &mut Vec<u8>) {
        if self == before {
            return out.push(0);
        }
        put_number(self.count as u64 + 1, out);
        put_number(self.bytes.len() as u64, out);
        out.extend(&self.bytes);
    }

    pub fn decode(&mut self, before: &Self, input: &mut &[u8]) -> Option<()> {
        let (count, bytes) = match usize::try_from(take_number(input)?).ok()? {
            0 => (before.count, &before.bytes[..]),
            count => {
                let size = usize::try_from(take_number(input)?).ok();
                let size = size.filter(|&size| size <= MAX_BYTES)?;
                (count - 1, input.split_off(..size)?)
            }
        };
        self.count = count;
        bytes.clone_into(&mut self.bytes);
        (count <= MAX_ITEMS).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, serde::Deserialize)]
    enum Order {
        Halt,
        Repeat(Box<Order>),
    }

    #[test]
    fn a_file_cannot_overflow_the_stack_with_a_recursive_command() {
        let batch = Batch { count: 1, bytes: [vec![1; 1_000_000], vec![0]].concat() };
        assert!(batch.values::<Order>().is_none());
    }

    #[test]
    fn a_batch_is_written_and_read_up_to_the_same_size() {
        let length_bytes = 3;
        for (size, fits) in [(MAX_BYTES, true), (MAX_BYTES + 1, false)] {
            let pushed = Batch::default().push(&"x".repeat(size - length_bytes));
            let mut stored = Vec::new();
            Batch { count: 1, bytes: vec![0; size] }.encode(&Batch::default(), &mut stored);
            let read = Batch::default().decode(&Batch::default(), &mut &stored[..]);
            assert_eq!((pushed.is_ok(), read.is_some()), (fits, fits));
        }
    }

    #[test]
    fn what_a_reader_would_refuse_is_not_recorded() {
        let nested = |depth| (0..depth).fold(Order::Halt, |order, _| Order::Repeat(order.into()));
        let mut batch = Batch::default();
        assert!(batch.push_readable(&nested(100)).is_err());
        batch.push_readable(&nested(3)).unwrap();
        assert_eq!(batch, Batch { count: 1, bytes: vec![1, 1, 1, 0] });
    }
}
