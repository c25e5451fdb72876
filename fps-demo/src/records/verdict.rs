//! What running a recorded match again shows.

use super::rules::{Placing, Rerun};
use crate::game::Mode;
use fragwire::services::replays::{self, ReplayError};
use serde::{Serialize, Serializer};
use serde_json::json;
use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

/// Of the JSON, which is also stored as each match's result.
const VERSION: u32 = 1;

/// What running a recording again showed. It prints as text and serialises as the JSON report.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    version: u32,
    pub valid: bool,
    /// Why it is not valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_differing_tick: Option<u64>,
    /// It ends before any play, which is no sign of a fault.
    #[serde(skip)]
    pub(super) is_empty: bool,
    /// Empty unless it is valid.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// A verified recording, and the result of its last match.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    pub ticks: u64,
    pub tick_rate: u32,
    /// The file lacks its end, as after a crash.
    pub cut_short: bool,
    /// In hex, the hash that stands for the whole recording.
    pub digest: String,
    pub map: String,
    pub mode: Mode,
    /// The match reached its end, and was not abandoned.
    pub finished: bool,
    /// Everyone who played, best first.
    #[serde(flatten, serialize_with = "scores_and_placings")]
    pub scores: Vec<Placing>,
}

/// `scores` has the shape of a server's report, so that a script can compare the two whole.
fn scores_and_placings<S: Serializer>(placings: &[Placing], to: S) -> Result<S::Ok, S::Error> {
    let score = |it: &Placing| json!({ "name": it.name, "frags": it.frags, "deaths": it.deaths });
    let scores: Vec<_> = placings.iter().map(score).collect();
    json!({ "scores": scores, "placings": placings }).serialize(to)
}

/// Runs a recording again, with no window.
pub fn verify(path: &Path) -> Verdict {
    let mut verdict = match File::open(path) {
        Ok(file) => Verdict::of(file),
        Err(error) => Verdict::refusing(&error.into()),
    };
    verdict.error = verdict.error.map(|error| format!("{}: {error}", path.display()));
    verdict
}

impl Verdict {
    pub fn of(recording: impl Read) -> Self {
        let mut rerun = Rerun::default();
        let verified = match replays::verify(BufReader::new(recording), &mut rerun) {
            Ok(verified) => verified,
            Err(error) => return Self::refusing(&error),
        };
        let outcome = Outcome {
            ticks: verified.ticks,
            tick_rate: verified.tick_rate,
            cut_short: verified.cut_short,
            digest: hex::encode(verified.digest),
            mode: rerun.globals.rules.mode,
            finished: rerun.globals.ended_at.is_some(),
            scores: rerun.placings(),
            map: rerun.map_name,
        };
        Self { version: VERSION, valid: true, outcome, ..Self::default() }
    }

    fn refusing(error: &ReplayError) -> Self {
        Self {
            version: VERSION,
            valid: false,
            error: Some(error.to_string()),
            first_differing_tick: match error {
                ReplayError::Diverged { tick, .. } => Some(tick.0),
                _ => None,
            },
            is_empty: matches!(error, ReplayError::Empty),
            outcome: Outcome::default(),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(error) = &self.error {
            return write!(f, "not valid: {error}");
        }
        let Outcome { ticks, tick_rate, map, scores, .. } = &self.outcome;
        let seconds = *ticks as f64 / f64::from(*tick_rate);
        writeln!(f, "valid: {ticks} ticks ({seconds:.1} s)")?;
        if self.outcome.cut_short {
            writeln!(f, "the recording was cut short; it is verified up to its last whole second")?;
        }
        let state = if self.outcome.finished { "finished" } else { "unfinished" };
        writeln!(f, "last match: {map}, {state}")?;
        write!(f, "frags deaths  name")?;
        scores.iter().try_for_each(|score| {
            write!(f, "\n{:5} {:6}  {}", score.frags, score.deaths, score.name)
        })
    }
}
