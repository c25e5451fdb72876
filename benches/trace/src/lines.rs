//! Reads and writes JSON Lines.

use crate::Error;
use flate2::bufread::MultiGzDecoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
/// A small gzipped file can unpack to a line of any length.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// Reads JSON Lines, gzipped or not.
pub(crate) struct Lines<'a> {
    input: Box<dyn BufRead + 'a>,
    text: String,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(input: impl Read + 'a) -> Result<Self, Error> {
        let mut input = BufReader::new(input);
        let start = input.fill_buf().map_err(|error| Error::at(1, error))?;
        let input: Box<dyn BufRead> = match start.starts_with(&GZIP_MAGIC) {
            true => Box::new(BufReader::new(MultiGzDecoder::new(input))),
            false => Box::new(input),
        };
        Ok(Self { input, text: String::new(), number: 0 })
    }

    /// The next line that is not blank.
    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        loop {
            self.text.clear();
            self.number += 1;
            let read = self.input.by_ref().take(MAX_LINE_BYTES).read_line(&mut self.text);
            match read.map_err(|error| self.error(error))? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => return Err(self.error("it is longer than 16 MiB")),
                _ if self.text.trim().is_empty() => {}
                _ => return serde_json::from_str(self.text()).map(Some).map_err(|e| self.error(e)),
            }
        }
    }

    /// The line that was read last.
    pub fn text(&self) -> &str {
        self.text.trim_end()
    }

    pub fn error(&self, problem: impl Display) -> Error {
        Error::at(self.number, problem)
    }
}

pub(crate) fn write_line(output: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, line)?;
    output.write_all(b"\n")
}
