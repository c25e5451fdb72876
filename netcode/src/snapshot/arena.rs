/// Where a run of words lies in an [`Arena`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Span {
    at: u32,
    len: u32,
}

/// The states of many entities in one allocation.
#[derive(Clone, Debug, Default)]
pub(super) struct Arena {
    words: Vec<u32>,
    spare: Vec<u32>,
    released: usize,
}

impl Arena {
    /// A new run of zeros.
    pub fn reserve(&mut self, len: usize) -> Span {
        let at = self.words.len();
        self.words.resize(at + len, 0);
        Span { at: at as u32, len: len as u32 }
    }

    pub fn release(&mut self, span: Span) {
        self.released += span.len as usize;
    }

    pub fn get(&self, span: Span) -> &[u32] {
        &self.words[span.at as usize..][..span.len as usize]
    }

    pub fn get_mut(&mut self, span: Span) -> &mut [u32] {
        &mut self.words[span.at as usize..][..span.len as usize]
    }

    /// Closes the gaps once they are a quarter of the arena. `live` is every span still in use.
    pub fn tidy<'a>(&mut self, live: impl Iterator<Item = &'a mut Span>) {
        if self.released * 4 <= self.words.len() {
            return;
        }
        std::mem::swap(&mut self.words, &mut self.spare);
        self.words.clear();
        self.words.reserve_exact(self.spare.capacity());
        for span in live {
            let at = std::mem::replace(&mut span.at, self.words.len() as u32);
            self.words.extend_from_slice(&self.spare[at as usize..][..span.len as usize]);
        }
        self.released = 0;
    }
}
