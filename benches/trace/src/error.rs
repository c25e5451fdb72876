//! The error of reading or writing a trace.

use fragwire::printable;
use std::fmt::Display;

/// A message can quote a file, so it is cut to this.
const MAX_MESSAGE_BYTES: usize = 400;

/// Why a trace or a file of packets could not be handled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input cannot be read, or breaks the format.
    #[error("line {line}: {problem}")]
    Input {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// The output cannot be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn at(line: usize, problem: impl Display) -> Self {
        Self::Input { line, problem: printable(&problem.to_string(), MAX_MESSAGE_BYTES) }
    }
}
