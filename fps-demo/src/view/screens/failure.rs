//! Why a join failed or a session ended, and what can be done about it.

use super::join::MAX_JOIN_CODE_BYTES;
use super::{Go, Screen, Session, sentence};
use crate::hosting::ClientSettings;
use crate::profile::Favourite;
use crate::view::app::App;
use crate::view::ui::{Key, Style, theme};
use fragwire::{DisconnectReason, PublicKey};

const WIDTH: f32 = 820.0;

pub struct Failure {
    title: &'static str,
    explanation: String,
    remedy: Remedy,
    /// `None` if trying again makes no sense.
    request: Option<ClientSettings>,
}

enum Remedy {
    TryAgain,
    JoinCode(String),
    Trust { expected: PublicKey, offered: PublicKey },
}

impl Failure {
    pub fn new(title: &'static str, explanation: String) -> Self {
        Self { title, explanation, remedy: Remedy::TryAgain, request: None }
    }

    /// Offers to try `request` again, in the way that `reason` calls for.
    pub fn with_retry(self, request: ClientSettings, reason: Option<&DisconnectReason>) -> Self {
        let (title, explanation, remedy) = match reason {
            Some(DisconnectReason::WrongJoinCode) => {
                let text = match request.join_code {
                    Some(_) => "That is the wrong join code. Ask the host for the right one.",
                    None => "This game is private. Ask the host for its join code.",
                };
                ("A join code is needed", text.into(), Remedy::JoinCode(String::new()))
            }
            Some(&DisconnectReason::WrongServerKey { expected, offered }) => {
                let text = format!(
                    "The server at {} has another key than the one you expect. It may have been set up \
                     anew, or someone else may be answering in its place. It has been sent neither your \
                     name nor a join code. Trust the new key only if its owner confirms it.",
                    request.target
                );
                ("The server's key has changed", text, Remedy::Trust { expected, offered })
            }
            _ => (self.title, self.explanation, Remedy::TryAgain),
        };
        Self { title, explanation, remedy, request: Some(request) }
    }

    fn retry(&self, app: &mut App, mut request: ClientSettings) -> Result<Session, String> {
        match &self.remedy {
            Remedy::TryAgain => {}
            Remedy::JoinCode(code) => request.join_code = Some(code.trim().into()),
            &Remedy::Trust { offered, .. } => {
                request.server_key = Some(offered);
                if let Some(known) = app.favourites.at(&request.target).cloned() {
                    app.change_favourites(|all| {
                        all.keep(Favourite { key: offered, ..known.clone() })
                    });
                }
            }
        }
        Session::join(request, &app.settings, &app.favourites)
    }
}

impl Screen for Failure {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        let ui = &mut app.ui;
        let text = sentence(&self.explanation);
        let lines = ui.canvas.wrap(&text, WIDTH - 56.0, Style::BODY.size).len().clamp(2, 14);
        let text_height = lines as f32 * 25.0;
        let remedy_height = match self.remedy {
            Remedy::TryAgain => 0.0,
            Remedy::JoinCode(_) => 51.0,
            Remedy::Trust { .. } => 112.0,
        };
        let mut rows = ui.panel(self.title, WIDTH, 182.0 + text_height + remedy_height);
        ui.canvas.paragraph(&text, rows.take(text_height), Style::BODY);
        let [back, again] = rows.footer();
        let (label, mut retry) = match &mut self.remedy {
            Remedy::TryAgain => ("Try again", false),
            Remedy::JoinCode(code) => {
                let area = ui.labelled(&mut rows, "Join code");
                ("Join", ui.field(area, code, MAX_JOIN_CODE_BYTES, ""))
            }
            Remedy::Trust { expected, offered } => {
                for (label, key, colour) in
                    [("Expected", expected, theme::DIM), ("Offered", offered, theme::ACCENT)]
                {
                    ui.canvas.paragraph(
                        &format!("{label}\n{key}"),
                        rows.take(46.0),
                        Style::NOTE.colour(colour),
                    );
                }
                ("Trust the new key and join", false)
            }
        };
        // Back has the focus first, so that a stray Enter trusts nothing.
        if ui.button(back, "Back") || ui.take(Key::Escape) {
            return Go::Back;
        }
        let Some(request) = &self.request else { return Go::Stay };
        retry |= ui.button(again, label);
        match retry.then(|| self.retry(app, request.clone())) {
            Some(Ok(session)) => return Go::Replace(Box::new(session)),
            Some(Err(problem)) => self.explanation = problem,
            None => {}
        }
        Go::Stay
    }
}
