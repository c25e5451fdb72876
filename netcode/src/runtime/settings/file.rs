//! The settings file: TOML, with the flags' names as its keys.

use crate::base::printable;
use crate::io::{FileError, read_file};
use std::path::Path;
use toml::de::{DeTable, DeValue};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A file may say `format = 1`, so that a release that reads keys differently can tell.
const FORMAT: &str = "1";

/// A key's values, or why they cannot be read.
type Values = Result<Vec<String>, String>;

/// Hands `take` each key, in order. An error names its line, and never quotes it: it may hold a secret.
pub(super) fn read(
    path: &Path,
    mut take: impl FnMut(&str, Values) -> Result<(), String>,
) -> Result<(), FileError> {
    let bytes = read_file(path, MAX_FILE_BYTES)?;
    let bytes = bytes.ok_or_else(|| FileError::invalid(path, "no such settings file"))?;
    let at = |offset: usize, problem: &str| {
        let line = bytes[..offset.min(bytes.len())].split(|&byte| byte == b'\n').count();
        FileError::invalid(path, format!("line {line}: {problem}"))
    };
    let text = std::str::from_utf8(&bytes)
        .map_err(|error| at(error.valid_up_to(), "not UTF-8 text; save it as UTF-8"))?;
    let table = DeTable::parse(text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    // A later format may have keys that this release lacks, so the format is judged first.
    entries.sort_by_key(|(key, _)| (key.get_ref() != "format", key.span().start));
    entries.into_iter().try_for_each(|(key, value)| {
        let (name, values) = (&**key.get_ref(), texts(value.get_ref()));
        let taken = if name == "format" { check_format(values) } else { take(name, values) };
        taken.map_err(|problem| at(key.span().start, &problem))
    })
}

fn check_format(values: Values) -> Result<(), String> {
    match &*printable(&values?.join(" "), 16) {
        FORMAT => Ok(()),
        found => Err(format!("has version {found}; this release reads only format {FORMAT}")),
    }
}

fn texts(value: &DeValue) -> Values {
    let text = |value: &DeValue| match value {
        DeValue::String(text) => Ok(text.replace("\r\n", "\n")),
        DeValue::Boolean(switch) => Ok(switch.to_string()),
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|_| "the number is too large; put text in quotes".to_owned()),
        other => Err(format!("expected text, a number, true or false, not a {}", other.type_str())),
    };
    match value {
        DeValue::Array(items) => items.iter().map(|item| text(item.get_ref())).collect(),
        single => Ok(vec![text(single)?]),
    }
}
