//! Decodes a map file's bytes.

/// The largest map file, as stored.
pub const MAX_MAP_BYTES: usize = 512 * 1024;

/// Why a map is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct MapError {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

/// The file as UTF-8 with plain line ends, however an editor saved it.
pub(super) fn decode(file: &[u8]) -> Result<String, MapError> {
    let too_large = || MapError {
        line: 1,
        cause: format!("the file is larger than the limit of {} KiB", MAX_MAP_BYTES / 1024),
    };
    if file.len() > MAX_MAP_BYTES {
        return Err(too_large());
    }
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match file {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(file).into_owned(),
    };
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    if let Some(index) = text.lines().position(|line| line.contains(['\u{FFFD}', '\0'])) {
        let cause = "this is not Unicode text; save the file as UTF-8".into();
        return Err(MapError { line: index + 1, cause });
    }
    // UTF-16 can grow when it becomes UTF-8, and clients read the result under the same limit.
    if text.len() > MAX_MAP_BYTES { Err(too_large()) } else { Ok(text) }
}
