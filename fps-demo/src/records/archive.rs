//! The folder of each match's recording and result, which several servers can share.
//!
//! A match is `NAME.pending` until it has been judged, and its server holds a lock on it while
//! writing. An unlocked one is any server's to judge, so neither a stop nor a crash loses a result.

use super::{Leaderboard, Verdict};
use fragwire::io::{os_rng, write_file};
use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const NEW: &str = "new";
const PENDING: &str = "pending";
const RECORDING: &str = "replay";
const RESULT: &str = "json";
/// Matches wait while their results cannot be saved, but not until the disk is full.
const MAX_WAITING: usize = 64;

/// The folder `matches` of a data folder.
#[derive(Clone, Debug)]
pub struct Archive {
    folder: PathBuf,
    max_bytes: u64,
    leaderboard: Option<Leaderboard>,
}

impl Archive {
    /// With a `max_bytes` of 0, a recording lasts only until it is judged.
    pub fn new(data_dir: &Path, max_bytes: u64, leaderboard: Option<Leaderboard>) -> Self {
        Self { folder: data_dir.join("matches"), max_bytes, leaderboard }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A file for a match that starts now. It can be judged once it is closed.
    pub fn create(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let name = format!("match-{millis:013}-{}", hex::encode(os_rng().bytes::<4>()));
        // It takes its real name only once it is locked.
        let path = self.folder.join(name).with_extension(NEW);
        let file = File::create_new(&path)?;
        file.lock()?;
        fs::rename(&path, path.with_extension(PENDING))?;
        Ok(file)
    }

    /// Verifies each closed recording, counts those that hold, and keeps the folder under its cap.
    pub fn judge_pending(&self) {
        for path in self.files(&[PENDING]) {
            let Some(file) = claim(&path) else { continue };
            if let Err(error) = self.judge(&path, &file) {
                // The rest would fail alike, each after the work of running it again.
                tracing::warn!("{} waits for another try: {error}", path.display());
                self.drop_backlog();
                break;
            }
        }
        if self.max_bytes > 0 {
            self.prune();
        }
    }

    fn judge(&self, path: &Path, file: &File) -> Result<(), Box<dyn Error>> {
        let verdict = Verdict::of(file);
        let nobody_played =
            verdict.is_empty || (verdict.valid && verdict.outcome.scores.is_empty());
        if let Some(error) = verdict.error.as_ref().filter(|_| !nobody_played) {
            tracing::warn!("the match in {} does not count: {error}", path.display());
        }
        if let Some(leaderboard) = self.leaderboard.as_ref().filter(|_| verdict.valid) {
            leaderboard.count(&verdict.outcome)?;
        }
        if self.max_bytes == 0 || nobody_played {
            return Ok(fs::remove_file(path)?);
        }
        write_file(&path.with_extension(RESULT), &serde_json::to_vec_pretty(&verdict)?)?;
        Ok(fs::rename(path, path.with_extension(RECORDING))?)
    }

    fn drop_backlog(&self) {
        for path in self.files(&[PENDING]).iter().rev().skip(MAX_WAITING) {
            if claim(path).is_some() {
                tracing::warn!("{} is dropped uncounted: too many matches wait", path.display());
                remove(path);
            }
        }
    }

    /// Removes whole matches, oldest first.
    fn prune(&self) {
        let mut matches = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
        for path in self.files(&[RECORDING, RESULT]) {
            matches.entry(path.with_extension("")).or_default().push(path);
        }
        let mut bytes = 0;
        for files in matches.values().rev() {
            bytes += files.iter().flat_map(fs::metadata).map(|file| file.len()).sum::<u64>();
            if bytes > self.max_bytes {
                files.iter().for_each(|path| remove(path));
            }
        }
    }

    /// Oldest first. Files that a person has put there, or renamed, are not among them.
    fn files(&self, extensions: &[&str]) -> Vec<PathBuf> {
        let is_ours = |path: &PathBuf| {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let parts = name.strip_prefix("match-").and_then(|rest| rest.split_once('.'));
            parts.is_some_and(|(stem, extension)| {
                let is_made =
                    stem.len() == 22 && stem.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
                is_made && extensions.contains(&extension)
            })
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_ours).collect();
        paths.sort();
        paths
    }
}

/// The file, locked, unless another server is writing it, is judging it or has just done so.
fn claim(path: &Path) -> Option<File> {
    let file = File::options().read(true).write(true).open(path).ok()?;
    (file.try_lock().is_ok() && path.exists()).then_some(file)
}

fn remove(path: &Path) {
    if let Some(error) = fs::remove_file(path).err().filter(|it| it.kind() != ErrorKind::NotFound) {
        tracing::warn!("cannot remove {}: {error}", path.display());
    }
}
