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
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(naming(path))?;
        let snapshots = Snapshots::open(BufReader::new(file)).map_err(naming(path))?;
        let map = load_map(&snapshots).map_err(naming(path))?;
        Ok(Self { level_number: snapshots.level_number(), snapshots, path: path.to_owned(), map })
    }

    pub fn advance(&mut self, elapsed: Duration) -> Result<(), String> {
        self.snapshots.advance(elapsed).map_err(naming(&self.path))?;
        self.follow_level()
    }

    pub fn seek(&mut self, to: Duration) -> Result<(), String> {
        self.snapshots.seek(to).map_err(naming(&self.path))?;
        self.follow_level()
    }

    pub fn map(&self) -> &Arc<Map> {
        &self.map
    }

    fn follow_level(&mut self) -> Result<(), String> {
        if self.level_number != self.snapshots.level_number() {
            self.map = load_map(&self.snapshots).map_err(naming(&self.path))?;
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

/// Makes an error name the recording.
fn naming<E: Into<ReplayError>>(path: &Path) -> impl Fn(E) -> String {
    move |cause| format!("{}: {}", path.display(), cause.into())
}
