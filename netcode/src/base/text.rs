//! Makes others' text safe to print.

/// `text`, cut to `max_bytes`, with `?` for each character that could forge a log line, steer a
/// terminal or reverse the text around it.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let mut kept = String::new();
    for character in text.chars() {
        let character = if steers_output(character) { '?' } else { character };
        if kept.len() + character.len_utf8() > max_bytes {
            break;
        }
        kept.push(character);
    }
    kept
}

/// Like [`printable`], but keeps the line breaks and cuts nothing.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(line, line.len())).collect::<Vec<_>>().join("\n")
}

fn steers_output(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_line_breaks_and_direction_overrides_are_replaced() {
        assert_eq!(printable("a\x1b[2J\nb\u{202E}c\u{9b}", 64), "a?[2J?b?c?");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(printable("zażółć", 5), "zaż");
    }
}
