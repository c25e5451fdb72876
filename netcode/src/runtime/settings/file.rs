//! The settings file: TOML, with the flags' names as its keys.

use super::Value;
use crate::base::printable;
use crate::io::{FileError, read_file};
use serde::{Deserialize, Serialize};
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A file may say `format = 1`, so that a release that reads keys differently can tell.
const FORMAT: u8 = 1;

/// A key's values, or why they cannot be read.
pub type Values = Result<Vec<String>, String>;

/// A part of a file. All but the first are parts of a cluster's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Section {
    /// One server's whole file.
    #[default]
    Whole,
    /// The keys before the first table.
    Common,
    /// `[hub]`.
    Hub,
    /// A `[[server]]`, counted from 0.
    ServerAt(usize),
    /// The `[[server]]` with this name, wherever an edit has moved it.
    ServerNamed(String),
}

/// Hands `take` each key of a section, in order, and returns the number of `[[server]]` tables.
///
/// An error names its line, and never quotes it: it may hold a secret.
pub fn read_section(
    path: &Path,
    section: &Section,
    mut take: impl FnMut(&str, Values) -> Result<(), String>,
) -> Result<usize, FileError> {
    let bytes = read_file(path, MAX_FILE_BYTES)?;
    let bytes = bytes.ok_or_else(|| FileError::invalid(path, "no such settings file"))?;
    let at = |offset: usize, problem: &str| {
        let line = bytes[..offset.min(bytes.len())].split(|&byte| byte == b'\n').count();
        FileError::invalid(path, format!("line {line}: {problem}"))
    };
    let text = std::str::from_utf8(&bytes)
        .map_err(|error| at(error.valid_up_to(), "not UTF-8 text; save it as UTF-8"))?;
    let mut top = DeTable::parse(text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?
        .into_inner();
    // A later format may have keys that this release lacks, so the format is judged first.
    if let Some(format) = top.remove("format") {
        check_format(texts(text, &format)).map_err(|problem| at(format.span().start, &problem))?;
    }
    if let Some(plural) = top.get("servers") {
        return Err(at(plural.span().start, "each of a cluster's servers starts with [[server]]"));
    }
    let has_hub_table = top.get("hub").is_some_and(|hub| hub.get_ref().is_table());
    let (hub, servers) = (has_hub_table.then(|| top.remove("hub")).flatten(), top.remove("server"));
    if let Some(table) = hub.iter().chain(&servers).next().filter(|_| *section == Section::Whole) {
        return Err(at(table.span().start, "[hub] and [[server]] belong in a cluster's file"));
    }
    let servers: Vec<_> = match &servers {
        None => Vec::new(),
        Some(servers) => (servers.get_ref().as_array())
            .and_then(|all| all.iter().map(|it| it.get_ref().as_table()).collect())
            .ok_or_else(|| {
                at(servers.span().start, "each server starts with [[server]], in double brackets")
            })?,
    };
    let table = match section {
        Section::Whole | Section::Common => Some(&top),
        Section::Hub => hub.as_ref().and_then(|hub| hub.get_ref().as_table()),
        Section::ServerAt(place) => servers.get(*place).copied(),
        Section::ServerNamed(name) => {
            let is_named = |it: &&DeTable| {
                it.get("name").is_some_and(|it| texts(text, it) == Ok(vec![name.clone()]))
            };
            let missing = || {
                FileError::invalid(
                    path,
                    format!("no server is called {name} any more; restart the cluster"),
                )
            };
            Some(servers.iter().copied().find(is_named).ok_or_else(missing)?)
        }
    };
    let mut entries = Vec::from_iter(table.into_iter().flatten());
    entries.sort_by_key(|(key, _)| key.span().start);
    for (key, value) in entries {
        take(key.get_ref(), texts(text, value))
            .map_err(|problem| at(key.span().start, &problem))?;
    }
    Ok(servers.len())
}

fn check_format(values: Values) -> Result<(), String> {
    let found = printable(&values?.join(" "), 16);
    match Value::from(&*found).parse("") {
        Ok(FORMAT) => Ok(()),
        _ => Err(format!("has version {found}; this release reads only format {FORMAT}")),
    }
}

fn texts(source: &str, value: &Spanned<DeValue>) -> Values {
    let text = |value: &Spanned<DeValue>| match value.get_ref() {
        DeValue::String(text) => Ok(text.replace("\r\n", "\n")),
        other @ (DeValue::Array(_) | DeValue::Table(_)) => {
            Err(format!("expected text, a number, true or false, not a {}", other.type_str()))
        }
        // As it was written, since only the setting knows whether `0x10` is a number or a name.
        _ => Ok(source[value.span()].to_owned()),
    };
    match value.get_ref() {
        DeValue::Array(items) => items.iter().map(text).collect(),
        _ => Ok(vec![text(value)?]),
    }
}
