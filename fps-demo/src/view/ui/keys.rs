//! Key presses in the order that they were typed, however slow the frames are.

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyCode, KeyMods};
use std::collections::VecDeque;

const MAX_WAITING: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Backspace,
    Delete,
    Left,
    Right,
    Home,
    End,
    Paste,
    Clear,
    Up,
    Down,
    Tab,
    BackTab,
    Enter,
    Escape,
}

impl Key {
    fn edits_text(self) -> bool {
        use Key::*;
        !matches!(self, Up | Down | Tab | BackTab | Enter | Escape)
    }
}

#[derive(Default)]
pub struct Keyboard {
    subscriber: Option<usize>,
    waiting: VecDeque<Key>,
    typing: bool,
}

impl Keyboard {
    /// The keys for this frame. `typing` says whether a text field has the focus.
    pub fn poll(&mut self, typing: bool) -> Vec<Key> {
        self.typing = typing;
        let subscriber = *self.subscriber.get_or_insert_with(register_input_subscriber);
        repeat_all_miniquad_input(self, subscriber);
        self.next_batch()
    }

    /// A key that may move the focus has a frame to itself, so what follows it goes to the right place.
    fn next_batch(&mut self) -> Vec<Key> {
        let edits = self.waiting.iter().take_while(|key| self.typing && key.edits_text()).count();
        self.waiting.drain(..edits.max(1).min(self.waiting.len())).collect()
    }

    fn push(&mut self, key: Key, repeat: bool) {
        let repeats = !matches!(key, Key::Enter | Key::Escape)
            && (self.typing || (self.waiting.is_empty() && !matches!(key, Key::Char(_))));
        if (repeats || !repeat) && self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(key);
        }
    }
}

/// Ctrl with Alt is how Windows reports AltGr, which types characters.
fn is_shortcut(modifiers: KeyMods) -> bool {
    (modifiers.ctrl && !modifiers.alt) || modifiers.logo
}

impl EventHandler for Keyboard {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn char_event(&mut self, character: char, modifiers: KeyMods, repeat: bool) {
        // macOS reports arrows and function keys as characters of the private use area.
        let is_function = ('\u{E000}'..='\u{F8FF}').contains(&character);
        if !character.is_control() && !is_function && !is_shortcut(modifiers) {
            self.push(Key::Char(character), repeat);
        }
    }

    fn key_down_event(&mut self, code: KeyCode, modifiers: KeyMods, repeat: bool) {
        let key = match code {
            KeyCode::V if is_shortcut(modifiers) => Key::Paste,
            KeyCode::U | KeyCode::Backspace if is_shortcut(modifiers) => Key::Clear,
            KeyCode::Backspace => Key::Backspace,
            KeyCode::Delete => Key::Delete,
            KeyCode::Left => Key::Left,
            KeyCode::Right => Key::Right,
            KeyCode::Home => Key::Home,
            KeyCode::End => Key::End,
            KeyCode::Up => Key::Up,
            KeyCode::Down => Key::Down,
            KeyCode::Tab if modifiers.shift => Key::BackTab,
            KeyCode::Tab => Key::Tab,
            KeyCode::Enter | KeyCode::KpEnter => Key::Enter,
            KeyCode::Escape => Key::Escape,
            _ => return,
        };
        self.push(key, repeat);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_typed_after_tab_in_one_frame_waits_for_the_next_field() {
        let mut keyboard = Keyboard { typing: true, ..Keyboard::default() };
        for key in [Key::Char('a'), Key::Backspace, Key::Tab, Key::Char('b')] {
            keyboard.push(key, false);
        }
        assert_eq!(keyboard.next_batch(), [Key::Char('a'), Key::Backspace]);
        assert_eq!(keyboard.next_batch(), [Key::Tab]);
        assert_eq!(keyboard.next_batch(), [Key::Char('b')]);
        assert_eq!(keyboard.next_batch(), []);
    }

    #[test]
    fn a_held_movement_key_builds_no_backlog() {
        let mut keyboard = Keyboard::default();
        (0..100).for_each(|press| keyboard.push(Key::Char('w'), press > 0));
        assert_eq!(keyboard.waiting.len(), 1);
    }
}
