//! Splits one line of a map into names, numbers and colours.

use super::{Aabb, Colour, GRID, MAX_COORDINATE};
use fragwire::glam::Vec3;
use fragwire::printable;

/// The words of one line, up to its comment. Each method's error is the cause of a refusal.
#[derive(Clone)]
pub(super) struct Tokens<'a>(std::vec::IntoIter<&'a str>);

impl<'a> Tokens<'a> {
    pub fn of(line: &'a str) -> Self {
        let is_comment =
            |index, word: &str| word.starts_with('#') && (index == 0 || hex_colour(word).is_none());
        let words = line.split_whitespace().enumerate();
        let words = words.take_while(|&(index, word)| !is_comment(index, word));
        Self(words.map(|(_, word)| word).collect::<Vec<_>>().into_iter())
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, String> {
        self.0.next().ok_or_else(|| format!("{what} is missing"))
    }

    pub fn rest(&mut self) -> String {
        self.0.by_ref().collect::<Vec<_>>().join(" ")
    }

    pub fn finish(mut self) -> Result<(), String> {
        self.0.next().map_or(Ok(()), |word| Err(format!("{} is one word too many", quoted(word))))
    }

    /// The value that stands beside the next word in `choices`.
    pub fn choice<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let word = self.word(what)?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            format!("{what} is {}, but must be one of: {}", quoted(word), names.join(", "))
        })
    }

    /// A number from `-limit` to `limit`.
    pub fn number(&mut self, what: &str, limit: f32) -> Result<f32, String> {
        let word = self.word(what)?;
        match word.parse::<f32>() {
            Ok(number) if number.abs() <= limit => Ok((number / GRID).round() * GRID),
            Ok(_) => Err(format!("{what} is {}, but must be within ±{limit}", quoted(word))),
            Err(_) => Err(format!("{what} is {}, but must be a number like -2.5", quoted(word))),
        }
    }

    pub fn point(&mut self, what: &str) -> Result<Vec3, String> {
        let mut coordinate = |axis| self.number(&format!("{axis} of {what}"), MAX_COORDINATE);
        Ok(Vec3::new(coordinate("x")?, coordinate("y")?, coordinate("z")?))
    }

    pub fn bounds(&mut self) -> Result<Aabb, String> {
        let bounds =
            Aabb::between(self.point("the first corner")?, self.point("the second corner")?);
        if bounds.size().min_element() == 0.0 {
            return Err("the two corners must differ in x, in y and in z".into());
        }
        Ok(bounds)
    }

    /// `#rrggbb`, or one of the `named` colours.
    pub fn colour(&mut self, named: &[(&str, Colour)]) -> Result<Colour, String> {
        let word = self.word("a colour (#rrggbb or a name)")?;
        let by_name = || named.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(word));
        hex_colour(word).or_else(|| by_name().map(|&(_, colour)| colour)).ok_or_else(|| {
            format!("{} is neither #rrggbb nor named by an earlier `colour` line", quoted(word))
        })
    }
}

fn hex_colour(word: &str) -> Option<Colour> {
    hex::FromHex::from_hex(word.strip_prefix('#')?).ok()
}

fn quoted(word: &str) -> String {
    format!("`{}`", printable(word, 40))
}
