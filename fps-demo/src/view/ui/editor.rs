//! Editing one line of text.

use super::Key;

pub struct Editor<'a> {
    pub text: &'a mut String,
    /// A byte offset on a character boundary.
    pub caret: usize,
    pub max_bytes: usize,
}

impl Editor<'_> {
    pub fn press(&mut self, key: Key) {
        let before = self.text.floor_char_boundary(self.caret.saturating_sub(1));
        let after = self.text.ceil_char_boundary(self.caret + 1);
        match key {
            Key::Char(character) => self.insert(character.encode_utf8(&mut [0; 4])),
            Key::Backspace => {
                self.text.drain(before..self.caret);
                self.caret = before;
            }
            Key::Delete => drop(self.text.drain(self.caret..after)),
            Key::Clear => {
                self.text.clear();
                self.caret = 0;
            }
            Key::Left => self.caret = before,
            Key::Right => self.caret = after,
            Key::Home => self.caret = 0,
            Key::End => self.caret = self.text.len(),
            _ => {}
        }
    }

    /// Pasted text often brings a line end or a space along.
    pub fn paste(&mut self, clipboard: &str) {
        self.insert(clipboard.trim().lines().next().unwrap_or(""));
    }

    fn insert(&mut self, addition: &str) {
        let addition =
            fragwire::printable(addition, self.max_bytes.saturating_sub(self.text.len()));
        self.text.insert_str(self.caret, &addition);
        self.caret += addition.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_moves_and_deletes_by_whole_characters() {
        let mut text = String::from("żółw");
        let mut editor = Editor { caret: text.len(), text: &mut text, max_bytes: 16 };
        use Key::*;
        for key in [Right, Delete, Left, Backspace, Char('x'), Home, Left, Backspace, Delete] {
            editor.press(key);
        }
        assert_eq!(text, "óxw");
    }

    #[test]
    fn a_paste_is_one_trimmed_line_within_the_limit() {
        let mut text = String::new();
        let mut editor = Editor { caret: 0, text: &mut text, max_bytes: 10 };
        editor.paste(" 10.0.0.1\r\nmore");
        editor.paste(":żż");
        assert_eq!(text, "10.0.0.1:");
    }
}
