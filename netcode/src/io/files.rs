//! Files that survive a crash and several processes.

use super::FileError;
use super::storage::{lock, open, replace};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

/// A file's bytes, or `None` if it does not exist. One larger than `max_bytes` is an error.
pub fn read_file(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>, FileError> {
    let file = match open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(FileError::at(path))?,
    };
    let mut bytes = Vec::new();
    file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(FileError::at(path))?;
    if bytes.len() as u64 > max_bytes {
        return Err(FileError::invalid(
            path,
            format!("larger than the limit of {max_bytes} bytes"),
        ));
    }
    Ok(Some(bytes))
}

/// Replaces a file whole, and makes its folder if need be. A crash leaves the old or the new one.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    replace(path, bytes, false)
}

/// Reads, changes and replaces a file under a lock, so that no other process's change is lost.
///
/// `change` gets `None` for a missing file. Its error says what is wrong with the content.
pub fn update_file(
    path: &Path,
    max_bytes: u64,
    change: impl FnOnce(Option<Vec<u8>>) -> Result<Vec<u8>, String>,
) -> Result<(), FileError> {
    let _lock = lock(path)?;
    let bytes = change(read_file(path, max_bytes)?).map_err(|why| FileError::invalid(path, why))?;
    if bytes.len() as u64 > max_bytes {
        return Err(FileError::invalid(path, format!("would outgrow its {max_bytes} bytes")));
    }
    write_file(path, &bytes)
}

/// A text file whose first line, `# FORMAT VERSION`, names its format.
///
/// Readers get the text with that line blank, so that their line numbers are the file's, and
/// without a byte-order mark or carriage returns.
#[derive(Clone, Debug)]
pub struct TextFile {
    path: PathBuf,
    format: &'static str,
    version: u32,
}

impl TextFile {
    /// The largest file that is read or written.
    pub const MAX_BYTES: u64 = 16 << 20;

    /// Names a file, without touching it.
    pub fn new(path: impl Into<PathBuf>, format: &'static str, version: u32) -> Self {
        Self { path: path.into(), format, version }
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, which is empty if the file is missing or blank.
    pub fn read(&self) -> Result<String, FileError> {
        Ok(self.read_if_present()?.unwrap_or_default())
    }

    /// The text, or `None` if the file is missing.
    pub(super) fn read_if_present(&self) -> Result<Option<String>, FileError> {
        let Some(bytes) = read_file(&self.path, Self::MAX_BYTES)? else { return Ok(None) };
        self.body(bytes).map(Some).map_err(|problem| FileError::invalid(&self.path, problem))
    }

    /// Replaces the text with what `change` makes of it, as [`update_file`] does.
    pub fn update(
        &self,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), FileError> {
        update_file(&self.path, Self::MAX_BYTES, |old| {
            Ok(self.with_header(&change(&self.body(old.unwrap_or_default())?)?).into_bytes())
        })
    }

    pub(super) fn with_header(&self, body: &str) -> String {
        format!("# {} {}\n{}", self.format, self.version, body.trim_start_matches('\n'))
    }

    fn body(&self, bytes: Vec<u8>) -> Result<String, String> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            format!("line {} is not UTF-8 text", valid.split(|&byte| byte == b'\n').count())
        })?;
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let Some(header) = text.lines().find(|line| !line.trim().is_empty()) else {
            return Ok(String::new());
        };
        let (format, ours) = (self.format, self.version);
        let version = (header.trim().strip_prefix('#'))
            .and_then(|rest| rest.trim().strip_prefix(format)?.trim().parse::<u32>().ok());
        match version {
            Some(version) if version == ours => Ok(text.replacen(header, "", 1)),
            Some(other) => Err(format!("has format version {other}; this program reads {ours}")),
            None => Err(format!("the first line should be \"# {format} {ours}\"")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::disk::{create_temporary, remove_leftovers};
    use std::fs;

    #[test]
    fn writers_that_race_lose_no_line() {
        let folder = tempfile::tempdir().unwrap();
        let file = TextFile::new(folder.path().join("new/list.txt"), "list", 1);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope
                    .spawn(|| (0..5).for_each(|_| file.update(|s| Ok(format!("{s}x\n"))).unwrap()));
            }
        });
        assert_eq!(file.read().unwrap(), format!("\n{}", "x\n".repeat(20)));
    }

    #[test]
    fn what_a_crash_has_left_is_removed_and_a_write_in_progress_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("keys")).unwrap();
        let names = [".a.json.77-0.tmp", "keys/.server.key.9-12.tmp", ".notes.tmp", "b.1-2.tmp"];
        names.iter().for_each(|name| fs::write(path(name), "half").unwrap());
        let (in_progress, _held) = create_temporary(&path("a.json"), false).unwrap();
        write_file(&path("a.json"), b"whole").unwrap();
        assert_eq!(names.map(|name| path(name).exists()), [false, true, true, true]);
        remove_leftovers(folder.path());
        assert_eq!(names.map(|name| path(name).exists()), [false, false, true, true]);
        assert!(in_progress.exists());
    }

    #[test]
    fn a_file_from_another_editor_reads_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let file = TextFile::new(folder.path().join("list.txt"), "list", 1);
        fs::write(file.path(), "\u{FEFF}# list 1 \r\na\r\nb").unwrap();
        assert_eq!(file.read().unwrap(), "\na\nb");
    }

    #[test]
    fn a_newer_or_foreign_file_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = TextFile::new(folder.path().join("list.txt"), "list", 1);
        let cases: [(&[u8], _); 3] =
            [(b"# list 2\n", "version 2"), (b"a\n", "first line"), (b"# list 1\n\xFF", "line 2")];
        for (content, cause) in cases {
            fs::write(file.path(), content).unwrap();
            let error = file.update(|_| Ok(String::new())).unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains("list.txt"), "{error}");
            assert_eq!(fs::read(file.path()).unwrap(), content);
        }
    }
}
