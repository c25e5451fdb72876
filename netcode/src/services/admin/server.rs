//! The server's side: checks logins and hands out command lines.

use super::messages::{LANE, ToClient, ToServer};
use super::proof::{Confirmation, Exchange, Role, SharedKey};
use super::{Answer, Caller, MAX_LINE_BYTES};
use crate::base::{ConnectionId, PeerAddr, PublicKey, RateLimiter, Rng, Time};
use crate::server::Server;
use crate::session::{AddressLimiter, Listener, MAX_MESSAGE_BYTES, Session};
use crate::sync::Game;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::time::Duration;
use zeroize::Zeroizing;

/// Wrong guesses that one address may make at once, and the wait for each further one.
const GUESS_BURST: u32 = 5;
const GUESS_INTERVAL: Duration = Duration::from_secs(10);
/// The least time between any two guesses, which slows many addresses together. Others queue.
const GUESS_SPACING: Duration = Duration::from_millis(100);
/// Beyond this many unpolled requests, clients are not read.
const MAX_REQUESTS: usize = 64;
const MAX_ANSWER_BYTES: usize = MAX_MESSAGE_BYTES - 64;

/// A command line from a client that may give it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Who gave it.
    pub caller: Caller,
    /// What they typed.
    pub line: String,
    connection: ConnectionId,
    number: u32,
}

enum Login {
    Queued(Vec<u8>),
    /// With the address that the guess was counted against.
    Challenged(SharedKey, PeerAddr),
    Proven,
}

/// Decides which clients may give commands, and carries their lines and the answers.
pub struct AdminServer {
    password: Option<Zeroizing<String>>,
    administrators: BTreeSet<PublicKey>,
    logins: BTreeMap<ConnectionId, Login>,
    queued: VecDeque<(ConnectionId, PeerAddr)>,
    guesses: AddressLimiter,
    challenges: RateLimiter,
    requests: VecDeque<Request>,
    rng: Rng,
}

impl AdminServer {
    /// Lets nobody in until it is given a password or administrators.
    pub fn new(mut rng: Rng) -> Self {
        Self {
            password: None,
            administrators: BTreeSet::new(),
            logins: BTreeMap::new(),
            queued: VecDeque::new(),
            guesses: AddressLimiter::new(GUESS_BURST, GUESS_INTERVAL, &mut rng),
            challenges: RateLimiter::default(),
            requests: VecDeque::new(),
            rng,
        }
    }

    /// Sets the `rcon` password; none, or an empty one, turns `rcon` off. A change voids the proofs
    /// of the old one.
    pub fn set_password(&mut self, password: Option<&str>) {
        let password = password.filter(|text| !text.is_empty()).map(|text| text.to_owned().into());
        if password != self.password {
            self.password = password;
            self.logins.retain(|_, login| matches!(login, Login::Queued(_)));
        }
    }

    /// Sets the player keys that need no password.
    pub fn set_administrators(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        self.administrators = keys.into_iter().collect();
    }

    /// The next command to run and answer.
    pub fn poll_request(&mut self) -> Option<Request> {
        self.requests.pop_front()
    }

    /// Reads what clients have sent. Call it each time round the server's loop.
    pub fn update<G: Game>(&mut self, server: &mut Server<G>) {
        self.serve(server.now(), server.sessions_mut());
    }

    /// Sends a request's answer, cut to 64 KiB.
    pub fn answer<G: Game>(&mut self, server: &mut Server<G>, request: &Request, answer: &Answer) {
        self.reply(server.sessions_mut(), request, answer);
    }

    pub(super) fn reply(&mut self, listener: &mut Listener, request: &Request, answer: &Answer) {
        let cut = |text: &String| match text.floor_char_boundary(MAX_ANSWER_BYTES) {
            end if end < text.len() => format!("{}\n(cut short)", &text[..end]),
            _ => text.clone(),
        };
        if let Some(session) = listener.session_mut(request.connection) {
            let answer = answer.as_ref().map(cut).map_err(cut);
            tell(session, &ToClient::Answer { number: request.number, answer });
        }
    }

    pub(super) fn serve(&mut self, now: Time, listener: &mut Listener) {
        self.logins.retain(|&connection, _| listener.session(connection).is_some());
        self.queued.retain(|(connection, _)| self.logins.contains_key(connection));
        for (connection, session) in listener.open_sessions() {
            while self.requests.len() < MAX_REQUESTS
                && session.has_room_for_a_message()
                && let Some(message) = session.receive(LANE)
            {
                match postcard::from_bytes(&message) {
                    Ok(ToServer::Start(message)) => self.queue(now, connection, session, message),
                    Ok(ToServer::Confirm(proof)) => self.confirm(connection, session, &proof),
                    Ok(ToServer::Run { number, line }) if line.len() <= MAX_LINE_BYTES => {
                        self.admit(connection, session, number, line);
                    }
                    _ => session.report_malformed(),
                }
            }
        }
        if !self.queued.is_empty()
            && self.challenges.admit(now, 1, GUESS_SPACING)
            && let Some((connection, address)) = self.queued.pop_front()
            && let Some(session) = listener.session_mut(connection)
        {
            self.challenge(connection, session, address);
        }
    }

    fn queue(
        &mut self,
        now: Time,
        connection: ConnectionId,
        session: &mut Session,
        message: Vec<u8>,
    ) {
        let address = session.route().peer;
        if self.logins.contains_key(&connection) {
            session.report_malformed();
        } else if self.password.is_none() {
            tell(session, &ToClient::NoPassword);
        } else if self.guesses.admit(now, address) {
            self.logins.insert(connection, Login::Queued(message));
            self.queued.push_back((connection, address));
        } else {
            tell(session, &ToClient::TooManyGuesses);
        }
    }

    fn challenge(&mut self, connection: ConnectionId, session: &mut Session, address: PeerAddr) {
        let (Some(Login::Queued(theirs)), Some(password)) =
            (self.logins.remove(&connection), &self.password)
        else {
            return tell(session, &ToClient::NoPassword);
        };
        let (exchange, ours) = Exchange::start(Role::Server, password, session, &mut self.rng);
        let Some(key) = exchange.finish(&theirs) else { return session.report_malformed() };
        self.logins.insert(connection, Login::Challenged(key, address));
        tell(session, &ToClient::Challenge(ours));
    }

    fn confirm(&mut self, connection: ConnectionId, session: &mut Session, proof: &Confirmation) {
        let answer = match self.logins.remove(&connection) {
            Some(Login::Challenged(key, address)) if key.confirms(Role::Client, proof) => {
                self.guesses.refund(address);
                self.logins.insert(connection, Login::Proven);
                ToClient::Confirmed(key.confirmation(Role::Server))
            }
            Some(Login::Challenged(_, address)) => {
                tracing::warn!(%address, key = %session.key(), "wrong rcon password");
                ToClient::WrongPassword
            }
            _ => ToClient::WrongPassword,
        };
        tell(session, &answer);
    }

    fn admit(
        &mut self,
        connection: ConnectionId,
        session: &mut Session,
        number: u32,
        line: String,
    ) {
        let (key, address) = (session.key(), session.route().peer);
        let caller = if self.administrators.contains(&key) {
            Caller::Administrator { key, address }
        } else if matches!(self.logins.get(&connection), Some(Login::Proven)) {
            Caller::Remote { key, address }
        } else {
            return tell(session, &ToClient::NotAllowed { number });
        };
        self.requests.push_back(Request { caller, line, connection, number });
    }
}

/// A client whose queue is full has stopped listening, so there is nobody to tell.
fn tell(session: &mut Session, message: &ToClient) {
    _ = session.send_value(LANE, message);
}

impl fmt::Debug for AdminServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut server = f.debug_struct("AdminServer");
        server.field("administrators", &self.administrators).finish_non_exhaustive()
    }
}
