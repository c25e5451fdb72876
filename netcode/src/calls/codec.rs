use super::CallError;
use super::limited::deserialize_within_limits;
use crate::session::MAX_MESSAGE_BYTES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The largest encoded message, notification, request or answer.
pub const MAX_CALL_BYTES: usize = 60_000;
const _: () = assert!(MAX_CALL_BYTES + 64 <= MAX_MESSAGE_BYTES, "the call's own header needs room");

/// Encodes a game's message, and refuses here what the other side would refuse there.
pub(crate) fn encode<M: Serialize + DeserializeOwned>(message: &M) -> Result<Vec<u8>, CallError> {
    let bytes = postcard::to_stdvec(message).map_err(|_| CallError::Unreadable)?;
    if bytes.len() > MAX_CALL_BYTES {
        return Err(CallError::TooLarge);
    }
    decode::<M>(&bytes).ok_or(CallError::Unreadable)?;
    Ok(bytes)
}

/// Decodes a game's message in bounded time and stack.
pub(crate) fn decode<M: DeserializeOwned>(mut bytes: &[u8]) -> Option<M> {
    take_value(&mut bytes).filter(|_| bytes.is_empty())
}

/// The same for a value at the front of `bytes`, which are moved past it.
pub(crate) fn take_value<M: DeserializeOwned>(bytes: &mut &[u8]) -> Option<M> {
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let value = deserialize_within_limits(&mut deserializer).ok()?;
    *bytes = deserializer.finalize().ok()?;
    Some(value)
}

pub(crate) fn encode_control(control: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(control).expect("the library's own messages have plain types")
}

pub(crate) fn decode_control<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Tree {
        Leaf { name: String, marks: BTreeMap<u8, Option<(f32, char)>> },
        Branch(Box<Tree>),
    }

    #[test]
    fn a_nested_message_comes_back() {
        let marks = [(1, Some((0.5, 'ß'))), (2, None)].into();
        let tree = Tree::Branch(Box::new(Tree::Leaf { name: "oak".into(), marks }));
        assert_eq!(decode(&encode(&tree).unwrap()), Some(tree));
    }

    #[test]
    fn endless_nesting_is_refused_before_the_stack_runs_out() {
        assert_eq!(decode::<Tree>(&[1; MAX_CALL_BYTES]), None);
    }

    #[test]
    fn the_sender_is_told_of_nesting_that_the_receiver_would_refuse() {
        let leaf = Tree::Leaf { name: String::new(), marks: BTreeMap::new() };
        let deep = (0..100).fold(leaf, |tree, _| Tree::Branch(Box::new(tree)));
        assert_eq!(encode(&deep), Err(CallError::Unreadable));
    }

    #[test]
    fn a_huge_list_of_nothing_is_refused() {
        let length = postcard::to_stdvec(&u64::MAX).unwrap();
        assert_eq!(decode::<Vec<()>>(&length), None);
    }
}
