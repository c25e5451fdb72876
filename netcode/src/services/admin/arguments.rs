//! Cuts a command line into arguments.

use crate::base::printable;

/// Stands between arguments that a shell has cut already. Nobody types it.
const SEPARATOR: char = '\u{1F}';

/// The line for a command whose arguments are apart already, as a program's own are. Each arrives
/// as it is, whatever spaces and quotes it holds.
///
/// A command has no space in its name, so a first word with one is taken for a typed line.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.as_ref().replace(SEPARATOR, "?")).collect();
    let is_typed = words.first().is_some_and(|first| first.contains(char::is_whitespace));
    words.join(&if is_typed { ' ' } else { SEPARATOR }.to_string())
}

/// A line's words, the command's name first.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    line: String,
    /// Each word, and where it starts in the line.
    words: Vec<(String, usize)>,
}

impl Arguments {
    /// Reads a typed line, or one from [`command_line`].
    pub fn parse(line: &str) -> Self {
        let tidy = |text: &str| printable(&text.replace(['\t', '\r', '\n'], " "), text.len());
        let mut parsed = Self::default();
        if line.contains(SEPARATOR) {
            for word in line.split(SEPARATOR).map(tidy) {
                parsed.line.extend((!parsed.words.is_empty()).then_some(' '));
                parsed.words.push((word.clone(), parsed.line.len()));
                parsed.line += &word;
            }
            return parsed;
        }
        parsed.line = tidy(line.trim());
        let mut rest = &parsed.line[..];
        while !rest.is_empty() {
            let (plain, after) = rest.split_once(' ').unwrap_or((rest, ""));
            let (word, after) = quoted_word(rest).unwrap_or((plain.into(), after));
            parsed.words.push((word, parsed.line.len() - rest.len()));
            rest = after.trim_start();
        }
        parsed
    }

    /// One word, without its quotes.
    pub fn word(&self, index: usize) -> Option<&str> {
        self.words.get(index).map(|(word, _)| &word[..])
    }

    /// The line from a word on.
    pub fn rest(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |(_, start)| &self.line[*start..])
    }
}

/// A word without quotes around it. A script may have written them for the server, inside the shell's.
#[cfg(feature = "runtime")]
pub(crate) fn unquoted(word: &str) -> &str {
    let inside = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(word)
}

/// A quote ends a word only before a space, so that `"Ann"s` is never taken for Ann.
fn quoted_word(text: &str) -> Option<(String, &str)> {
    let (mut word, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (part, after) = rest.split_once('"')?;
        word += part;
        if after.is_empty() || after.starts_with(' ') {
            return Some((word, after));
        }
        word.push('"');
        rest = after.strip_prefix('"').unwrap_or(after);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        Arguments::parse(line).words.into_iter().map(|(word, _)| word).collect()
    }

    #[test]
    fn a_shells_arguments_arrive_as_they_were_given() {
        let given = ["KICK", r#"Ann "Ace" Lee"#, "", r#"said "no""#, r"C:\"];
        assert_eq!(words(&command_line(&given)), given);
        assert_eq!(Arguments::parse(&command_line(&given)).rest(3), r#"said "no" C:\"#);
        assert_eq!(words(&command_line(&[r#"kick "Ann Lee""#, "now"])), ["kick", "Ann Lee", "now"]);
    }

    #[test]
    fn typed_quotes_keep_spaces_and_a_doubled_one_stands_for_itself() {
        assert_eq!(
            words(r#" kick  "Ann ""Ace"" Lee" "" x"#),
            ["kick", r#"Ann "Ace" Lee"#, "", "x"]
        );
        assert_eq!(words(r#""""Ace""" "Ann"s"#), [r#""Ace""#, r#""Ann"s"#]);
        assert_eq!(Arguments::parse(r#"say he said  "no""#).rest(1), r#"he said  "no""#);
    }
}
