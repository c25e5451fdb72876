//! Immediate-mode controls that work by mouse and by keyboard.

use super::keys::Keyboard;
use super::{Canvas, Key, Rows, Style, theme};
use macroquad::prelude::*;
use std::ops::RangeInclusive;

pub(super) const PADDING: f32 = 14.0;

/// What the player is doing to one control.
pub(super) struct Touch {
    pub focused: bool,
    pub hovered: bool,
    pub clicked: bool,
    pub dragged: bool,
}

pub struct Ui {
    pub canvas: Canvas,
    /// A control was used in this frame.
    pub used: bool,
    pub(super) pointer: Vec2,
    keyboard: Keyboard,
    pub(super) keys: Vec<Key>,
    /// Controls are numbered in the order that they are drawn.
    controls: usize,
    focus: usize,
    dragging: Option<usize>,
    pub(super) caret: usize,
    pub(super) typing: bool,
    click: bool,
}

impl Ui {
    pub fn new() -> Result<Self, macroquad::Error> {
        Ok(Self {
            canvas: Canvas::new()?,
            used: false,
            pointer: Vec2::ZERO,
            keyboard: Keyboard::default(),
            keys: Vec::new(),
            controls: 0,
            focus: 0,
            dragging: None,
            caret: usize::MAX,
            typing: false,
            click: false,
        })
    }

    pub fn begin(&mut self) {
        self.canvas.begin();
        self.pointer = Vec2::from(mouse_position()) / self.canvas.scale;
        self.keys = self.keyboard.poll(self.typing);
        self.click = is_mouse_button_pressed(MouseButton::Left);
        if !is_mouse_button_down(MouseButton::Left) {
            self.dragging = None;
        }
        (self.controls, self.typing, self.used) = (0, false, false);
    }

    pub fn end(&mut self) {
        if self.controls > 0 {
            if self.take(Key::Tab) || self.take(Key::Down) || self.take_sideways(Key::Right) {
                self.focus(self.focus.wrapping_add(1) % self.controls);
            } else if self.take(Key::BackTab) || self.take(Key::Up) || self.take_sideways(Key::Left)
            {
                self.focus(self.focus.wrapping_sub(1).min(self.controls - 1));
            }
        }
        self.canvas.flush();
    }

    /// Left and right move between buttons, but in a text field they belong to the caret.
    fn take_sideways(&mut self, key: Key) -> bool {
        !self.typing && self.take(key)
    }

    /// Moves the focus to the control with this number.
    pub fn focus(&mut self, control: usize) {
        (self.focus, self.caret) = (control, usize::MAX);
    }

    /// Whether `key` was pressed. Nothing else sees it afterwards.
    pub fn take(&mut self, key: Key) -> bool {
        let same = |pressed: &Key| match (*pressed, key) {
            (Key::Char(pressed), Key::Char(wanted)) => pressed.eq_ignore_ascii_case(&wanted),
            _ => *pressed == key,
        };
        self.keys.iter().position(same).map(|index| self.keys.remove(index)).is_some()
    }

    pub(super) fn touch(&mut self, area: Rect) -> Touch {
        let control = self.controls;
        self.controls += 1;
        let hovered = area.contains(self.pointer);
        let clicked = hovered && std::mem::take(&mut self.click);
        if clicked {
            self.focus(control);
            self.dragging = Some(control);
        }
        let dragged = self.dragging == Some(control);
        Touch { focused: self.focus == control, hovered, clicked, dragged }
    }

    /// Draws a titled panel in the middle of the screen, and returns the room within.
    pub fn panel(&mut self, title: &str, width: f32, height: f32) -> Rows {
        let area = self.canvas.centred(width, height);
        self.canvas.plate(area, theme::PANEL);
        let mut rows = Rows(Rect::new(area.x + 28.0, area.y + 20.0, width - 56.0, height - 46.0));
        self.canvas.text_in(title, rows.take(40.0), Style::display(22.0, theme::TEXT));
        self.canvas.gradient(rows.take(2.0), theme::ACCENT, theme::faded(theme::ACCENT, 0.0));
        rows.take(0.0);
        rows
    }

    /// Writes `label` at the left of the next row, and returns the room for its control.
    pub fn labelled(&mut self, rows: &mut Rows, label: &str) -> Rect {
        let row = rows.control();
        let width = 190.0;
        self.canvas.text_in(label, Rect { w: width, ..row }, Style::BODY.colour(theme::DIM));
        Rect { x: row.x + width, w: row.w - width, ..row }
    }

    pub fn button(&mut self, area: Rect, label: &str) -> bool {
        let touch = self.touch(area);
        let (fill, ink) = match (touch.focused, touch.hovered) {
            (true, _) => (theme::ACCENT, theme::INK),
            (false, true) => (theme::CONTROL_HOT, theme::TEXT),
            (false, false) => (theme::CONTROL, theme::TEXT),
        };
        self.canvas.plate(area, fill);
        self.canvas.text_in(label, inset(area, 6.0), Style::new(15.0, ink).centred());
        let pressed = touch.clicked || (touch.focused && self.take(Key::Enter));
        self.used |= pressed;
        pressed
    }

    /// Picks one of `options` with the arrows.
    pub fn choice(&mut self, area: Rect, options: &[impl AsRef<str>], chosen: &mut usize) {
        let touch = self.well(area);
        let Some(last) = options.len().checked_sub(1) else { return };
        let click_left = touch.clicked && self.pointer.x < area.x + area.w * 0.3;
        let back = click_left || (touch.focused && self.take(Key::Left));
        let forth = (touch.clicked && !click_left)
            || (touch.focused && (self.take(Key::Right) || self.take(Key::Enter)));
        *chosen = (*chosen + if back { last } else { usize::from(forth) }) % options.len();
        self.canvas.text_in(options[*chosen].as_ref(), inset(area, 34.0), Style::BODY.centred());
        for (x, way) in [(area.x + PADDING, 1.0), (area.right() - PADDING, -1.0)] {
            let tip = vec2(x, area.center().y);
            let arrow = [tip, tip + vec2(9.0 * way, -7.0), tip + vec2(9.0 * way, 7.0)];
            self.canvas.polygon(arrow, if touch.focused { theme::ACCENT } else { theme::DIM });
        }
        self.used |= back || forth;
    }

    /// Picks one of `labels`, all in view. Returns whether one was picked.
    pub fn tabs<const N: usize>(
        &mut self,
        area: Rect,
        labels: [&str; N],
        chosen: &mut usize,
    ) -> bool {
        let (touch, before) = (self.touch(area), *chosen);
        if touch.clicked {
            *chosen = (((self.pointer.x - area.x) / area.w * N as f32) as usize).min(N - 1);
        } else if touch.focused && self.take(Key::Right) {
            *chosen = (before + 1) % N;
        } else if touch.focused && self.take(Key::Left) {
            *chosen = (before + N - 1) % N;
        }
        for (index, (tab, label)) in Rows::split::<N>(area).into_iter().zip(labels).enumerate() {
            let (fill, ink) = match (index == *chosen, touch.focused) {
                (true, true) => (theme::ACCENT, theme::INK),
                (true, false) => (theme::CONTROL_HOT, theme::ACCENT),
                _ if tab.contains(self.pointer) => (theme::CONTROL_HOT, theme::TEXT),
                _ => (theme::CONTROL, theme::DIM),
            };
            self.canvas.plate(tab, fill);
            self.canvas.text_in(label, tab, Style::new(13.5, ink).centred());
        }
        self.used |= touch.clicked || *chosen != before;
        touch.clicked || *chosen != before
    }

    /// A labelled row that switches something off and on.
    pub fn toggle(&mut self, rows: &mut Rows, label: &str, off_and_on: [&str; 2], on: &mut bool) {
        let (area, mut chosen) = (self.labelled(rows, label), usize::from(*on));
        self.choice(area, &off_and_on, &mut chosen);
        *on = chosen == 1;
    }

    /// Sets `value` in multiples of `step`, with `caption` beside it.
    pub fn slider(
        &mut self,
        area: Rect,
        value: &mut f32,
        range: RangeInclusive<f32>,
        step: f32,
        caption: &str,
    ) {
        let touch = self.well(area);
        let room = self.canvas.width(caption, Style::BODY.size).max(56.0) + 3.0 * PADDING;
        let track = Rect::new(area.x + PADDING, area.center().y - 2.0, area.w - room, 4.0);
        let (least, span) = (*range.start(), range.end() - range.start());
        let stepped = |to: f32| ((to / step).round() / step.recip()).clamp(least, *range.end());
        if touch.dragged {
            *value = stepped(least + span * (self.pointer.x - track.x) / track.w);
        } else if touch.focused && self.take(Key::Left) {
            *value = stepped(*value - step);
        } else if touch.focused && self.take(Key::Right) {
            *value = stepped(*value + step);
        }
        let share = ((*value - least) / span.max(f32::EPSILON)).clamp(0.0, 1.0);
        self.canvas.meter(track, share, theme::ACCENT);
        let knob = Rect::new(track.x + track.w * share - 4.0, track.y - 8.0, 8.0, 20.0);
        self.canvas.rect(knob, theme::TEXT);
        self.canvas.text_in(caption, inset(area, PADDING), Style::BODY.right());
    }

    /// Starts a control that sits in a well.
    pub(super) fn well(&mut self, area: Rect) -> Touch {
        let touch = self.touch(area);
        let lit = touch.hovered || touch.focused;
        self.canvas.rect(area, if lit { theme::CONTROL_HOT } else { theme::CONTROL });
        if touch.focused {
            self.canvas.rect(Rect { y: area.bottom() - 2.0, h: 2.0, ..area }, theme::ACCENT);
        }
        touch
    }
}

pub(super) fn inset(area: Rect, margin: f32) -> Rect {
    Rect { x: area.x + margin, w: area.w - 2.0 * margin, ..area }
}
