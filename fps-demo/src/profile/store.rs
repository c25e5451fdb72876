//! A TOML file of the data folder that several windows can change.

use fragwire::io::{FileError, TextFile};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;

/// What one TOML file of the data folder holds.
pub trait Document: Serialize + DeserializeOwned + Default + Clone {
    /// The file is `NAME.toml`, and its first line `# FORMAT VERSION`.
    const NAME: &str;
    const FORMAT: &str;
    const VERSION: u32;

    /// Says what is wrong with values that parse but cannot be used.
    fn check(&self) -> Result<(), String>;
}

/// A document and its file. It dereferences to the values in use.
pub struct Store<T> {
    file: TextFile,
    value: T,
}

impl<T: Document> Store<T> {
    /// Starts from the defaults, without touching the file.
    pub fn new(data_dir: &Path) -> Self {
        let path = data_dir.join(T::NAME).with_extension("toml");
        Self { file: TextFile::new(path, T::FORMAT, T::VERSION), value: T::default() }
    }

    /// Reads the file. After an error the values stay as they were.
    pub fn load(&mut self) -> Result<(), FileError> {
        let text = self.file.read()?;
        self.value = parse(&text).map_err(|why| FileError::invalid(self.file.path(), why))?;
        Ok(())
    }

    /// Uses `value` without saving it.
    pub fn preview(&mut self, value: T) {
        self.value = value;
    }

    /// Makes a change to the file's newest values. If that fails, it holds for this run only.
    pub fn change(&mut self, change: impl Fn(&mut T)) -> Result<(), FileError> {
        change(&mut self.value);
        self.file.update(|text| {
            let mut newest: T = parse(text)?;
            change(&mut newest);
            newest.check()?;
            let text = toml::to_string(&newest).map_err(|error| error.to_string())?;
            self.value = newest;
            Ok(text)
        })
    }
}

impl<T> std::ops::Deref for Store<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

fn parse<T: Document>(text: &str) -> Result<T, String> {
    let document: T = toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or("");
        let cause = fragwire::printable(error.message(), 300);
        format!("line {}: {cause}", before.matches('\n').count() + 1)
    })?;
    document.check()?;
    Ok(document)
}
