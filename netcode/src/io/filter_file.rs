//! The allow and deny list as a file that several servers share.

use super::{FileError, TextFile};
use crate::services::bans::Filters;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// [`Filters`] that are kept in a file, which several servers and a text editor may share.
#[derive(Debug)]
pub struct FilterFile {
    file: TextFile,
    filters: Filters,
    read_at: Option<Stamp>,
    is_required: bool,
}

type Stamp = (SystemTime, u64);

impl FilterFile {
    /// Reads the file. A missing one is an empty list; a damaged one is an error.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        Self::open_as(path.into(), false)
    }

    /// The same, but a missing file is an error, now and later.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn open_required(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        Self::open_as(path.into(), true)
    }

    fn open_as(path: PathBuf, is_required: bool) -> Result<Self, FileError> {
        let file = TextFile::new(path, "fragwire-filters", 1);
        let mut opened = Self { file, filters: Filters::default(), read_at: None, is_required };
        opened.reload()?;
        Ok(opened)
    }

    /// The rules as last read or written.
    pub fn filters(&self) -> &Filters {
        &self.filters
    }

    /// Whether the file has been written since it was last read.
    pub fn has_changed(&self) -> bool {
        stamp(self.file.path()) != self.read_at
    }

    /// Reads the file again. After an error, the old rules still hold.
    pub fn reload(&mut self) -> Result<(), FileError> {
        let path = self.file.path();
        let existed = std::mem::replace(&mut self.read_at, stamp(path)).is_some();
        let parsed = self.file.read()?.parse();
        self.check_presence()?;
        self.filters = parsed.map_err(|problem| FileError::invalid(path, problem))?;
        self.filters.doubts().for_each(|doubt| tracing::warn!("{}: {doubt}", path.display()));
        if existed {
            self.warn_if_missing();
        }
        Ok(())
    }

    /// Applies `change` to the rules that are in the file now, and returns once that is on disk.
    pub fn update(&mut self, change: impl FnOnce(&mut Filters)) -> Result<(), FileError> {
        self.check_presence()?;
        self.file.update(|text| {
            let mut filters = text.parse::<Filters>().map_err(|problem| problem.to_string())?;
            filters.remove_expired(super::unix_seconds());
            change(&mut filters);
            Ok(filters.to_string())
        })?;
        self.reload()
    }

    pub(crate) fn warn_if_missing(&self) {
        if self.read_at.is_none() {
            let path = self.file.path().display();
            tracing::warn!("the filter file {path} does not exist, so nobody is banned");
        }
    }

    fn check_presence(&self) -> Result<(), FileError> {
        let path = self.file.path();
        if self.is_required && !path.exists() {
            return Err(FileError::invalid(
                path,
                "the filter file is required, and does not exist",
            ));
        }
        Ok(())
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_servers_keep_each_others_bans_and_a_bad_edit_lifts_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("filters.txt");
        let [mut one, mut other] = [(); 2].map(|()| FilterFile::open(&path).unwrap());
        one.update(|filters| filters.add("deny 10.0.0.1".parse().unwrap())).unwrap();
        other.update(|filters| filters.add("deny 10.0.0.2".parse().unwrap())).unwrap();
        assert!(one.has_changed() && !other.has_changed());
        one.reload().unwrap();
        std::fs::write(&path, "# fragwire-filters 1\ndeny nobody\n").unwrap();
        assert!(one.reload().unwrap_err().to_string().contains("line 2"));
        assert_eq!(one.filters().rules().count(), 2);
    }
}
