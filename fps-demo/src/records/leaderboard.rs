//! Each player key's verified results, in one file that several servers can share.

use super::Outcome;
use crate::game::{Leader, MAX_LEADERS};
use fragwire::PublicKey;
use fragwire::io::{FileError, read_file, update_file};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
/// Keys cost nothing to make, so the file has to have a bound. The lowest ranks make room.
const MAX_PLAYERS: usize = 20_000;
const MAX_FILE_BYTES: u64 = 32 << 20;
/// A recording is offered again only if its server died just after counting it, so few will do.
const REMEMBERED_MATCHES: usize = 256;

/// The file `leaderboard.json` of a data folder.
#[derive(Clone, Debug)]
pub struct Leaderboard {
    path: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The digests of the latest recordings that were counted.
    counted: VecDeque<String>,
    /// Best first.
    players: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: PublicKey,
    #[serde(flatten)]
    totals: Leader,
}

impl Leaderboard {
    pub fn in_folder(data_dir: &Path) -> Self {
        Self { path: data_dir.join("leaderboard.json") }
    }

    /// The best players, best first.
    pub fn leaders(&self) -> Result<Vec<Leader>, FileError> {
        let stored = Stored::parse(read_file(&self.path, MAX_FILE_BYTES)?);
        let stored = stored.map_err(|problem| FileError::invalid(&self.path, problem))?;
        Ok(stored.players.into_iter().take(MAX_LEADERS).map(|entry| entry.totals).collect())
    }

    /// Adds a match, unless it was abandoned or is already counted.
    pub fn count(&self, outcome: &Outcome) -> Result<(), FileError> {
        if !outcome.finished || outcome.scores.iter().all(|score| score.key.is_none()) {
            return Ok(());
        }
        update_file(&self.path, MAX_FILE_BYTES, |old| {
            let mut stored = Stored::parse(old)?;
            stored.add(outcome);
            serde_json::to_vec_pretty(&stored).map_err(|error| error.to_string())
        })
    }
}

impl Stored {
    fn parse(bytes: Option<Vec<u8>>) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(bytes) = bytes else { return Ok(Self { version: VERSION, ..Self::default() }) };
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
        let damaged = |error| format!("{error}; mend the file, or move it away to start afresh");
        match serde_json::from_slice(bytes).map_err(damaged)? {
            Versioned { version: VERSION } => serde_json::from_slice(bytes).map_err(damaged),
            Versioned { version } => {
                Err(format!("has format version {version}; this program reads {VERSION}"))
            }
        }
    }

    fn add(&mut self, outcome: &Outcome) {
        if self.counted.contains(&outcome.digest) {
            return;
        }
        self.counted.push_front(outcome.digest.clone());
        self.counted.truncate(REMEMBERED_MATCHES);

        // One key has several lines if it left and came back, but it played one match.
        let mut by_key = BTreeMap::<PublicKey, Leader>::new();
        for score in &outcome.scores {
            let Some(key) = score.key else { continue };
            let result = by_key.entry(key).or_default();
            result.name.clone_from(&score.name);
            result.frags += i64::from(score.frags);
            result.deaths += u64::from(score.deaths);
            result.wins |= u32::from(score.won);
        }
        for (key, result) in by_key {
            let totals = match self.players.iter().position(|entry| entry.key == key) {
                Some(index) => &mut self.players[index].totals,
                None => &mut self.players.push_mut(Entry { key, totals: Leader::default() }).totals,
            };
            *totals = Leader {
                name: result.name,
                frags: totals.frags.saturating_add(result.frags),
                deaths: totals.deaths.saturating_add(result.deaths),
                matches: totals.matches.saturating_add(1),
                wins: totals.wins.saturating_add(result.wins),
            };
        }
        self.players
            .sort_by_key(|Entry { key, totals }| (Reverse(totals.frags), totals.deaths, *key));
        self.players.truncate(MAX_PLAYERS);
    }
}
