//! Keeps many short runs of items in one allocation.

/// Where a run of items lies in an [`Arena`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Span {
    at: u32,
    len: u32,
}

/// The states of many entities in one allocation.
#[derive(Clone, Debug, Default)]
pub(super) struct Arena<T> {
    items: Vec<T>,
    spare: Vec<T>,
    released: usize,
}

impl<T: Copy + Default> Arena<T> {
    /// A new run of default items.
    pub fn reserve(&mut self, len: usize) -> Span {
        let at = self.items.len();
        self.items.resize(at + len, T::default());
        Span { at: at as u32, len: len as u32 }
    }

    pub fn release(&mut self, span: Span) {
        self.released += span.len as usize;
    }

    #[inline]
    pub fn get(&self, span: Span) -> &[T] {
        &self.items[span.at as usize..][..span.len as usize]
    }

    #[inline]
    pub fn get_mut(&mut self, span: Span) -> &mut [T] {
        &mut self.items[span.at as usize..][..span.len as usize]
    }

    /// Closes the gaps once they are a quarter of the arena. `live` is every span still in use.
    pub fn tidy<'a>(&mut self, live: impl Iterator<Item = &'a mut Span>) {
        if self.released * 4 <= self.items.len() {
            return;
        }
        std::mem::swap(&mut self.items, &mut self.spare);
        self.items.clear();
        self.items.reserve_exact(self.spare.capacity());
        for span in live {
            let at = std::mem::replace(&mut span.at, self.items.len() as u32);
            self.items.extend_from_slice(&self.spare[at as usize..][..span.len as usize]);
        }
        self.released = 0;
    }
}
