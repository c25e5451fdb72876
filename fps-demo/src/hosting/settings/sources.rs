use super::{SETTINGS, ServerSettings, Setting, file};
use crate::hosting::Error;
use std::path::PathBuf;

/// Everything that sets a server up. A flag beats the environment, which beats the file.
#[derive(Clone, Default)]
pub struct Sources {
    pub default_data_dir: PathBuf,
    pub file: Option<PathBuf>,
    pub flags: Vec<(&'static Setting, Vec<String>)>,
}

impl Sources {
    pub fn load(&self) -> Result<ServerSettings, Error> {
        let mut settings = ServerSettings::new(&self.default_data_dir);
        if let Some(path) = &self.file {
            file::apply(path, &mut settings)?;
        }
        let environment: Vec<_> = (SETTINGS.iter())
            .filter_map(|setting| Some((setting, std::env::var(setting.variable()?).ok()?)))
            .filter(|(_, value)| !value.is_empty())
            .map(|(setting, value)| (setting, vec![value]))
            .collect();
        for (setting, values) in environment.iter().chain(&self.flags) {
            (setting.apply(&mut settings, values))
                .map_err(|problem| Error::Settings(format!("{}: {problem}", setting.name)))?;
        }
        settings.sources = Some(self.clone());
        settings.check()?;
        Ok(settings)
    }
}
