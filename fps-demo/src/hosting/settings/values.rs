//! Reads one value from text. An error says what was expected.

use crate::game::Mode;
use fragwire::printable;
use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

const MAX_SECRET_BYTES: usize = 64;
const MAX_SECRET_FILE_BYTES: u64 = 4096;

pub fn parsed<T: FromStr>(text: &str, expected: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| unexpected(text, expected))
}

fn unexpected(text: &str, expected: &str) -> String {
    format!("expected {expected}, not \"{}\"", printable(text, 80))
}

pub fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let expected = format!("a whole number from {} to {}", range.start(), range.end());
    let number = parsed(text, &expected)?;
    if range.contains(&number) { Ok(number) } else { Err(unexpected(text, &expected)) }
}

/// A number in `range`, or 0 for none.
pub fn optional(text: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, String> {
    if text.trim() == "0" { Ok(None) } else { number(text, range).map(Some) }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const EXPECTED: &str = "a number of seconds, 0 or more";
    Duration::try_from_secs_f64(parsed(text, EXPECTED)?).map_err(|_| unexpected(text, EXPECTED))
}

pub fn switch(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" => Ok(false),
        _ => Err(unexpected(text, "true or false")),
    }
}

pub fn mode(text: &str) -> Result<Mode, String> {
    let names = Mode::ALL.map(Mode::name);
    Mode::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(text.trim())).ok_or_else(
        || {
            format!(
                "{}; did you mean {}?",
                unexpected(text, &names.join(" or ")),
                nearest(text, names)
            )
        },
    )
}

pub fn text(text: &str, bytes: RangeInclusive<usize>) -> Result<String, String> {
    if bytes.contains(&text.len()) {
        return Ok(text.to_owned());
    }
    Err(format!("expected {} to {} bytes of text, not {}", bytes.start(), bytes.end(), text.len()))
}

pub fn ip(text: &str) -> Result<IpAddr, String> {
    parsed(text.trim().trim_start_matches('[').trim_end_matches(']'), "an IP address")
}

pub fn ip_and_port(text: &str) -> Result<SocketAddr, String> {
    parsed(text, "an IP address and a port, such as 127.0.0.1:9100")
}

pub fn key(text: &str) -> Result<fragwire::PublicKey, String> {
    parsed(text, "a key of 64 hex digits")
}

pub fn each<T>(texts: &[String], read: fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    texts.iter().map(|text| read(text)).collect()
}

/// Empty text is no secret. An error never repeats the text.
pub fn secret(secret: &str) -> Result<Option<String>, String> {
    Ok(Some(text(secret, 0..=MAX_SECRET_BYTES)?).filter(|secret| !secret.is_empty()))
}

pub fn secret_in(path: &str) -> Result<Option<String>, String> {
    let bytes = fragwire::io::read_file(Path::new(path), MAX_SECRET_FILE_BYTES);
    let bytes = bytes.map_err(|error| error.to_string())?.ok_or(format!("{path}: no such file"))?;
    let content = String::from_utf8(bytes).map_err(|_| format!("{path} is not UTF-8 text"))?;
    // An empty file is more likely a failed deployment than a wish for an open server.
    let found = secret(content.trim_start_matches('\u{FEFF}').trim())?;
    found.map(Some).ok_or(format!("{path} is empty"))
}

/// The name most like a mistyped one.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> &'a str {
    let typed = printable(typed, 80).to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, name);
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
