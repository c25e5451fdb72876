//! The commands that change a running server's settings.

use crate::runtime::log::AUDIT;
use crate::runtime::{DedicatedServer, Error, Form, GameSettings, Setting, Settings};
use crate::services::admin::{Answer, Call, Caller, unquoted};
use crate::sync::Game;
use std::path::Path;

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    pub(super) fn set(&mut self, call: &Call<'_>) -> Answer {
        let table = Settings::<S>::table();
        let setting = Setting::find(&table, call.required("the setting's name")?)?.clone();
        let Setting { name, form, reads_files, is_reloaded, .. } = setting;
        if !setting.is_live() {
            let remedy = if is_reloaded { "`reload`" } else { "restart" };
            return Err(format!(
                "{name} cannot be set while the server runs; change the settings file and {remedy}"
            ));
        }
        let values: Vec<String> = match (form, call.word(1), call.word(2)) {
            (_, None, _) => return Err("the value is missing; \"\" clears a setting".into()),
            (Form::List(_), ..) => (1..)
                .map_while(|index| call.word(index).map(unquoted))
                .filter(|word| !word.is_empty())
                .map(Into::into)
                .collect(),
            (_, Some(word), None) => vec![unquoted(word).into()],
            _ => vec![call.rest(1).into()],
        };
        let shown =
            if matches!(form, Form::Secret(_)) { "(secret)".into() } else { values.join(" ") };
        let (caller, mut settings, revision) = (call.caller, self.settings.clone(), self.revision);
        let folder = (caller == Caller::Console).then_some(Path::new(""));
        let change = move || setting.apply(&mut settings, &values, folder).map(|()| settings);
        let complete = move |server: &mut Self, settings| {
            server.replace_settings(revision, settings)?;
            tracing::info!(target: AUDIT, %caller, value = &*shown, "set {name}");
            Ok(format!("{name} is now {shown}"))
        };
        if reads_files && folder.is_some() {
            self.io_worker.send(|_| change(), complete)
        } else {
            complete(self, change()?)
        }
    }

    pub(super) fn reload(&mut self) -> Answer {
        let (settings, revision) = (self.settings.clone(), self.revision);
        self.io_worker.send(
            |filters| {
                Ok(filters.reload().map_err(Error::from).and_then(|()| settings.reloaded())?)
            },
            move |server, settings| {
                let Some(settings) = settings else {
                    return Ok("reloaded the filters; the settings came from no file".into());
                };
                server.replace_settings(revision, settings)?;
                Ok("reloaded; settings that `set` cannot change take a restart".into())
            },
        )
    }

    /// `settings` were made from those of `revision`, and must not undo a change since.
    fn replace_settings(&mut self, revision: u64, settings: Settings<S>) -> Result<(), String> {
        if revision != self.revision {
            return Err("nothing changed: a setting was changed meanwhile; try again".into());
        }
        Ok(self.configure(settings)?)
    }
}
