//! One file of `wire/`: each line is a label and some bytes in hex.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// Set it to write the files anew.
const REWRITE: &str = "FRAGWIRE_REWRITE_WIRE_SAMPLES";

/// Stands between a writer and a reader. The reader gets the sample's bytes, and what the writer
/// made is compared with them afterwards, so that each is held to the sample by itself.
pub struct Tape {
    path: PathBuf,
    /// `None` while the file is written anew.
    sample: Option<String>,
    unread: VecDeque<Vec<u8>>,
    written: String,
}

impl Tape {
    pub fn open(name: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/wire").join(name);
        let is_kept = std::env::var_os(REWRITE).is_none();
        let sample = is_kept.then(|| std::fs::read_to_string(&path).unwrap());
        let bytes = |line: &str| hex::decode(line.split_once(": ").unwrap().1).unwrap();
        let unread = sample.iter().flat_map(|text| text.lines()).map(bytes).collect();
        Self { path, sample, unread, written: String::new() }
    }

    /// Notes what today's code wrote, and gives what the sample has in its place.
    pub fn carry(&mut self, label: &str, written: &[u8]) -> Vec<u8> {
        self.written += &format!("{label}: {}\n", hex::encode(written));
        self.unread.pop_front().unwrap_or_else(|| written.to_vec())
    }

    /// Call it after the reader has been judged.
    #[track_caller]
    pub fn finish(self) {
        let Some(sample) = self.sample else {
            return std::fs::write(self.path, self.written).unwrap();
        };
        let lines = |text: &str| text.split('\n').map(str::to_owned).collect::<Vec<_>>();
        for (number, (written, kept)) in (1..).zip(lines(&self.written).iter().zip(&lines(&sample)))
        {
            let path = self.path.display();
            assert_eq!(written, kept, "{path}:{number} is read, but is not what is written now");
        }
    }
}
