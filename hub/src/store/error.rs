//! Why the store cannot be used.

use std::io;
use std::path::{Path, PathBuf};

pub(super) const FORMAT_VERSION: u8 = 1;

/// Why the store cannot be used. The file is left as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another hub has the store open.
    #[error("{} is in use by another hub; give each its own --data-dir", path.display())]
    #[non_exhaustive]
    InUse {
        /// The store.
        path: PathBuf,
    },
    /// The content is not what a hub wrote.
    #[error(
        "{} is damaged ({cause}) and was left as it is. Restore a copy, or move it away to start \
         afresh, with a new key",
        path.display()
    )]
    #[non_exhaustive]
    Damaged {
        /// The store.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// The store is of another release.
    #[error("{} has format version {found}, and this hub reads {FORMAT_VERSION}", path.display())]
    #[non_exhaustive]
    Version {
        /// The store.
        path: PathBuf,
        /// Its version.
        found: u32,
    },
    /// The system refused.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The store, or its folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

/// A failure before it is tied to a path.
pub(super) enum Fault {
    Database(redb::Error),
    Content(&'static str),
    Version(u8),
}

impl<E: Into<redb::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Database(error.into())
    }
}

impl Fault {
    pub(super) fn at(self, path: &Path) -> StoreError {
        use io::ErrorKind::{InvalidData, UnexpectedEof};
        let path = path.to_owned();
        match self {
            Self::Database(redb::Error::DatabaseAlreadyOpen) => StoreError::InUse { path },
            Self::Database(redb::Error::Io(cause))
                if !matches!(cause.kind(), InvalidData | UnexpectedEof) =>
            {
                StoreError::Io { path, cause }
            }
            Self::Database(cause) => StoreError::Damaged { path, cause: cause.to_string() },
            Self::Content(cause) => StoreError::Damaged { path, cause: cause.to_owned() },
            Self::Version(found) => StoreError::Version { path, found: found.into() },
        }
    }
}
