//! A map from connections, with its values side by side in memory.

use super::ConnectionId;

/// Values in the order of their connections. Walking and finding are cheap, and removing is not.
pub(crate) struct DenseMap<T> {
    keys: Vec<ConnectionId>,
    values: Vec<T>,
}

impl<T> Default for DenseMap<T> {
    fn default() -> Self {
        Self { keys: Vec::new(), values: Vec::new() }
    }
}

impl<T> DenseMap<T> {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    fn place(&self, key: ConnectionId) -> Result<usize, usize> {
        // Ids are given in turn, so this is the place unless an earlier one has gone.
        let guess = self.keys.first().map_or(0, |first| key.0.wrapping_sub(first.0)) as usize;
        if self.keys.get(guess) == Some(&key) { Ok(guess) } else { self.keys.binary_search(&key) }
    }

    #[inline]
    pub fn get(&self, key: ConnectionId) -> Option<&T> {
        self.values.get(self.place(key).ok()?)
    }

    #[inline]
    pub fn get_mut(&mut self, key: ConnectionId) -> Option<&mut T> {
        let place = self.place(key).ok()?;
        self.values.get_mut(place)
    }

    pub fn insert(&mut self, key: ConnectionId, value: T) {
        match self.place(key) {
            Ok(place) => self.values[place] = value,
            Err(place) => {
                self.keys.insert(place, key);
                self.values.insert(place, value);
            }
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(ConnectionId, &mut T) -> bool) {
        let (mut seen, mut kept) = (0, 0);
        self.values.retain_mut(|value| {
            let key = self.keys[seen];
            let stays = keep(key, value);
            self.keys[kept] = key;
            (seen, kept) = (seen + 1, kept + usize::from(stays));
            stays
        });
        self.keys.truncate(kept);
        if kept < self.values.capacity() / 4 {
            self.values.shrink_to(2 * kept);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (ConnectionId, &T)> {
        self.iter_from(ConnectionId(0))
    }

    /// Leaves out the connections before `first`.
    pub fn iter_from(&self, first: ConnectionId) -> impl Iterator<Item = (ConnectionId, &T)> {
        let (Ok(start) | Err(start)) = self.place(first);
        self.keys[start..].iter().copied().zip(&self.values[start..])
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (ConnectionId, &mut T)> {
        self.keys.iter().copied().zip(&mut self.values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_on_both_sides_of_a_gap() {
        let mut map = DenseMap::default();
        [3, 4, 7, 5, 6].into_iter().for_each(|id| map.insert(ConnectionId(id), id));
        map.retain(|_, id| *id != 5);
        let found = [2, 3, 4, 5, 6, 7, 8].map(|id| map.get(ConnectionId(id)).copied());
        assert_eq!(found, [None, Some(3), Some(4), None, Some(6), Some(7), None]);
        assert!(map.iter_from(ConnectionId(5)).map(|(key, _)| key.0).eq([6, 7]));
    }
}
