//! Players' names: safe to print, and distinct to the eye.

use crate::base::printable;
use std::collections::BTreeSet;
use unicode_normalization::UnicodeNormalization;

/// A longer name is cut.
pub const MAX_NAME_BYTES: usize = 32;
const NAMELESS: &str = "player";
/// Whom messages and commands come from, when no player sends them.
const RESERVED: [&str; 2] = ["server", "console"];

/// A name that is safe to print, has nothing hidden in it, and is never empty.
pub(crate) fn player_name(given: &str) -> String {
    let mut shown = String::new();
    for character in given.chars() {
        // Emoji and several scripts need these, to shape the character before.
        let shapes = matches!(character, '\u{200C}' | '\u{200D}' | '\u{FE00}'..='\u{FE0F}')
            && shown.ends_with(|last: char| !last.is_ascii() && !last.is_whitespace());
        shown.extend((shapes || !is_invisible(character)).then_some(character));
    }
    let name = printable(&Vec::from_iter(shown.split_whitespace()).join(" "), MAX_NAME_BYTES);
    if name.is_empty() { NAMELESS } else { name.trim_end() }.to_owned()
}

/// Unicode's default-ignorable code points, and the blanks of Braille and of music.
fn is_invisible(character: char) -> bool {
    matches!(u32::from(character),
        0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x17B4 | 0x17B5 | 0x180B..=0x180F
        | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x206F | 0x2800 | 0x3164 | 0xFE00..=0xFE0F
        | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFF8 | 0x1BCA0..=0x1BCA3 | 0x1D159 | 0x1D173..=0x1D17A
        | 0xE0000..=0xE0FFF)
}

/// What a command finds a name by.
#[cfg(feature = "runtime")]
pub(crate) fn name_as_typed(name: &str) -> String {
    name.replace(is_invisible, "").to_lowercase()
}

/// How a name looks: names that share one of these can be taken for each other.
pub(crate) type Looks = [String; 2];

/// Case is dropped both after and before the skeleton (UTS #39), since `I` passes for `l` and `i`.
fn looks(name: &str) -> Looks {
    let visible: String = name.nfkc().filter(|&character| !is_invisible(character)).collect();
    let skeleton = |text: &str| String::from_iter(unicode_security::skeleton(text)).to_lowercase();
    [skeleton(&skeleton(&visible)), skeleton(&visible.to_lowercase())]
}

/// The name, with a number after it if it looks like one that is `taken`.
pub(crate) fn distinct_name<'a>(
    given: &str,
    taken: impl Iterator<Item = &'a Looks>,
) -> (String, Looks) {
    let mut wanted = player_name(given);
    // In a chat line, what follows a colon would pass for what was said.
    let speaker = wanted.split_terminator(':').next().unwrap_or_default();
    let letters = looks(speaker).map(|look| look.replace(|c: char| !c.is_alphabetic(), ""));
    if letters.iter().any(|letters| RESERVED.contains(&&letters[..])) {
        wanted = NAMELESS.to_owned();
    }
    let (taken, mut name) = (BTreeSet::from_iter(taken.flatten()), wanted.clone());
    for number in 2.. {
        if !looks(&name).iter().any(|look| taken.contains(look)) {
            break;
        }
        let suffix = format!(" ({number})");
        name = printable(&wanted, MAX_NAME_BYTES - suffix.len()).trim_end().to_owned() + &suffix;
    }
    let looks = looks(&name);
    (name, looks)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seated(given: &[&str]) -> Vec<String> {
        let mut seats: Vec<(String, Looks)> = Vec::new();
        for name in given {
            seats.push(distinct_name(name, seats.iter().map(|(_, looks)| looks)));
        }
        assert!(seats.iter().all(|(name, _)| player_name(name) == *name), "a client changes one");
        seats.into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn names_that_look_alike_get_numbers() {
        let names = seated(&["Ann", "A\u{200B}nn\u{200D}", "ANN", "\u{410}nn", "Ann\u{A0} (2)"]);
        assert_eq!(names, ["Ann", "Ann (2)", "ANN (3)", "\u{410}nn (4)", "Ann (2) (2)"]);
        assert_eq!(
            seated(&["Bill", "BiII", "bILL", "Bell"]),
            ["Bill", "BiII (2)", "bILL (3)", "Bell"]
        );
        let long = "é".repeat(20);
        assert_eq!(seated(&[&long, &long])[1], "é".repeat(14) + " (2)");
    }

    #[test]
    fn nobody_passes_for_the_server_or_goes_without_a_name() {
        for name in [
            "server",
            "[SERVER]:",
            "s\u{435}rv\u{200D}er",
            "C0nsole",
            "ⓢⓔⓡⓥⓔⓡ",
            "server: restart",
            "\u{1D159}",
            "\u{3164}\u{FEFF} ",
        ] {
            assert_eq!(seated(&[name]), ["player"], "{name}");
        }
        let honest = ["Observer", "👩\u{200D}🚀", "می\u{200C}شود", "李雷"];
        assert_eq!(seated(&honest), honest);
    }
}
