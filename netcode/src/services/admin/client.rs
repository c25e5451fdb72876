//! An administrator's side: logs in and sends commands.

use super::MAX_LINE_BYTES;
use super::messages::{LANE, ToClient, ToServer};
use super::proof::{Exchange, Role, SharedKey};
use crate::base::{Rng, Time, printable_lines};
use crate::client::Client;
use crate::session::{Dialer, Session};
use crate::sync::Game;
use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;
use zeroize::Zeroizing;

/// A server that says nothing for this long is taken to have no administration.
const PATIENCE: Duration = Duration::from_secs(30);

/// Why a command was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AdminError {
    /// The command ran and failed, and this is what it said.
    #[error("{0}")]
    Failed(String),
    /// The two sides do not have the same password.
    #[error("wrong rcon password")]
    WrongPassword,
    /// The server says that the password is right, but cannot prove that it knows it.
    #[error("the server does not know the rcon password: it may be an impostor")]
    Impostor,
    /// This address has guessed wrongly too often.
    #[error("too many wrong rcon passwords from this address: wait ten seconds")]
    TooManyGuesses,
    /// The server has no password.
    #[error("rcon is off on this server: it has no password")]
    NoPassword,
    /// This client's key is not listed, and it has not proven the present password.
    #[error("you are not an administrator of this server")]
    NotAllowed,
    /// The line is over [`MAX_LINE_BYTES`].
    #[error("a command is at most {MAX_LINE_BYTES} bytes")]
    TooLong,
    /// The server said nothing for 30 seconds.
    #[error("the server does not answer commands")]
    NoAnswer,
    /// The session ended first.
    #[error("the connection ended before the answer came")]
    Disconnected,
}

enum Login {
    Wanted(Zeroizing<String>),
    Started(Box<Exchange>),
    Confirming(SharedKey),
    Done,
    Failed(AdminError),
}

/// Gives commands to a server, over one connection.
pub struct AdminClient {
    login: Login,
    /// One goes at a time, so that each sees the effect of the last.
    lines: VecDeque<String>,
    /// The number of the first line, and whether it has been sent.
    number: u32,
    sent: bool,
    waiting_since: Option<Time>,
    answers: VecDeque<Result<String, AdminError>>,
    rng: Rng,
}

impl AdminClient {
    /// For a player whose key the server lists as an administrator's.
    pub fn new(rng: Rng) -> Self {
        Self {
            login: Login::Done,
            lines: VecDeque::new(),
            number: 0,
            sent: false,
            waiting_since: None,
            answers: VecDeque::new(),
            rng,
        }
    }

    /// For `rcon`. No line is sent before the server has proven that it knows the password too.
    pub fn with_password(password: &str, rng: Rng) -> Self {
        Self { login: Login::Wanted(password.to_owned().into()), ..Self::new(rng) }
    }

    /// Queues a command, also before the connection is made.
    pub fn send(&mut self, line: &str) {
        self.lines.push_back(line.to_owned());
    }

    /// One result for each line, in order. Its only control character is the line feed.
    pub fn poll_answer(&mut self) -> Option<Result<String, AdminError>> {
        self.answers.pop_front()
    }

    /// Sends and receives. Call it in each frame, connected or not.
    pub fn update<G: Game>(&mut self, client: &mut Client<G>) {
        self.drive(client.now(), client.dialer_mut());
    }

    pub(super) fn drive(&mut self, now: Time, dialer: &mut Dialer) {
        // An ended session is still read: the answer to `stop` comes just ahead of the goodbye.
        if let Some(session) = dialer.session_mut() {
            while let Some(message) = session.receive(LANE) {
                match postcard::from_bytes(&message) {
                    Ok(message) => self.take(session, message),
                    Err(_) => session.report_malformed(),
                }
            }
            self.ask(now, session);
        }
        let error = match &self.login {
            Login::Failed(error) => error.clone(),
            _ if dialer.is_closed() => AdminError::Disconnected,
            _ => return,
        };
        while !self.lines.is_empty() {
            self.finish_line(Err(error.clone()));
        }
    }

    fn ask(&mut self, now: Time, session: &mut Session) {
        let Some(line) = self.lines.front() else { return };
        if now.since(*self.waiting_since.get_or_insert(now)) > PATIENCE {
            return self.finish_line(Err(AdminError::NoAnswer));
        }
        match &self.login {
            Login::Wanted(password) if session.has_room_for_a_message() => {
                let (exchange, ours) =
                    Exchange::start(Role::Client, password, session, &mut self.rng);
                _ = session.send_value(LANE, &ToServer::Start(ours));
                self.login = Login::Started(Box::new(exchange));
            }
            _ if line.len() > MAX_LINE_BYTES => self.finish_line(Err(AdminError::TooLong)),
            Login::Done if !self.sent => {
                let run = ToServer::Run { number: self.number, line: line.clone() };
                self.sent = session.send_value(LANE, &run).is_ok();
            }
            _ => {}
        }
    }

    fn take(&mut self, session: &mut Session, message: ToClient) {
        let awaited = self.sent.then_some(self.number);
        match message {
            ToClient::Answer { number, answer } if Some(number) == awaited => {
                let shown = |text: String| printable_lines(&text);
                self.finish_line(answer.map(shown).map_err(|text| AdminError::Failed(shown(text))));
            }
            ToClient::NotAllowed { number } if Some(number) == awaited => {
                self.finish_line(Err(AdminError::NotAllowed));
            }
            message => {
                let login = std::mem::replace(&mut self.login, Login::Done);
                self.login = login.after(session, message);
            }
        }
    }

    fn finish_line(&mut self, answer: Result<String, AdminError>) {
        self.lines.pop_front();
        self.answers.push_back(answer);
        (self.number, self.sent, self.waiting_since) = (self.number.wrapping_add(1), false, None);
    }
}

impl Login {
    fn after(self, session: &mut Session, message: ToClient) -> Self {
        match (self, message) {
            (Self::Started(exchange), ToClient::Challenge(theirs)) => {
                let Some(key) = exchange.finish(&theirs) else {
                    return Self::Failed(AdminError::Impostor);
                };
                _ = session.send_value(LANE, &ToServer::Confirm(key.confirmation(Role::Client)));
                Self::Confirming(key)
            }
            (Self::Confirming(key), ToClient::Confirmed(proof))
                if key.confirms(Role::Server, &proof) =>
            {
                Self::Done
            }
            (Self::Started(_) | Self::Confirming(_), refusal) => Self::Failed(match refusal {
                ToClient::WrongPassword => AdminError::WrongPassword,
                ToClient::TooManyGuesses => AdminError::TooManyGuesses,
                ToClient::NoPassword => AdminError::NoPassword,
                _ => AdminError::Impostor,
            }),
            (unchanged, _) => unchanged,
        }
    }
}

impl fmt::Debug for AdminClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AdminClient").field("waiting", &self.lines.len()).finish_non_exhaustive()
    }
}
