//! Plays a recording, with the maps that it holds.

use super::rules::map_of;
use crate::game::{Arena, Map};
use fragwire::services::replays::{self, ReplayError};
use std::fs::File;
use std::io::BufReader;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

type Snapshots = replays::Playback<Arena, BufReader<File>>;

/// The library's playback of a file, with the map of the moment that is shown.
pub struct Playback {
    snapshots: Snapshots,
    path: PathBuf,
    map: Arc<Map>,
    level_number: usize,
}

impl Playback {
    pub fn open(path: &Path) -> Result<Self, RecordError> {
        let file = File::open(path).map_err(RecordError::at(path))?;
        let snapshots = Snapshots::open(BufReader::new(file)).map_err(RecordError::at(path))?;
        let map = load_map(&snapshots).map_err(RecordError::at(path))?;
        Ok(Self { level_number: snapshots.level_number(), snapshots, path: path.to_owned(), map })
    }

    pub fn advance(&mut self, elapsed: Duration) -> Result<(), RecordError> {
        self.moved(|snapshots| snapshots.advance(elapsed))
    }

    pub fn seek(&mut self, to: Duration) -> Result<(), RecordError> {
        self.moved(|snapshots| snapshots.seek(to))
    }

    pub fn map(&self) -> &Arc<Map> {
        &self.map
    }

    fn moved(
        &mut self,
        go: impl FnOnce(&mut Snapshots) -> Result<(), ReplayError>,
    ) -> Result<(), RecordError> {
        go(&mut self.snapshots).map_err(RecordError::at(&self.path))?;
        if self.level_number != self.snapshots.level_number() {
            self.map = load_map(&self.snapshots).map_err(RecordError::at(&self.path))?;
            self.level_number = self.snapshots.level_number();
        }
        Ok(())
    }
}

fn load_map(snapshots: &Snapshots) -> Result<Arc<Map>, ReplayError> {
    map_of(snapshots.level()).map(Arc::new).map_err(ReplayError::BadLevel)
}

impl Deref for Playback {
    type Target = Snapshots;

    fn deref(&self) -> &Snapshots {
        &self.snapshots
    }
}

impl DerefMut for Playback {
    fn deref_mut(&mut self) -> &mut Snapshots {
        &mut self.snapshots
    }
}

/// A recording cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct RecordError {
    pub path: PathBuf,
    pub cause: ReplayError,
}

impl RecordError {
    fn at<E: Into<ReplayError>>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self { path: path.to_owned(), cause: cause.into() }
    }
}
