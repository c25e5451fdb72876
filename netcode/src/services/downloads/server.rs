//! The server's side: offers files and sends them.

use super::messages::{LANE, MAX_FILES, MAX_NAME_BYTES, ToClient, ToServer, message_of_the_day};
use super::{Content, FileInfo};
use crate::base::{ConnectionId, printable};
use crate::server::Server;
use crate::session::{Listener, Session};
use crate::sync::Game;
use std::collections::BTreeMap;

/// About 60 datagrams a tick at 64 Hz, which a tick can afford.
const DEFAULT_BYTES_PER_SECOND: u32 = 4_000_000;

/// Why a file cannot be offered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OfferError {
    /// The name is too long, or holds a control character.
    #[error("a file's name is at most {MAX_NAME_BYTES} bytes of printable text")]
    BadName,
    /// The catalogue is full.
    #[error("a server offers at most {MAX_FILES} files")]
    TooManyFiles,
}

/// The server's side of downloads.
#[derive(Debug)]
pub struct DownloadServer {
    files: BTreeMap<String, Content>,
    message: String,
    /// Counts changes to the files and the message.
    edition: u64,
    /// The edition that each client which asked for the catalogue has.
    subscribers: BTreeMap<ConnectionId, Option<u64>>,
    bytes_per_second: u32,
    players: Vec<ConnectionId>,
}

impl Default for DownloadServer {
    fn default() -> Self {
        Self::new()
    }
}

impl DownloadServer {
    /// Offers nothing yet.
    pub fn new() -> Self {
        Self {
            files: BTreeMap::new(),
            message: String::new(),
            edition: 0,
            subscribers: BTreeMap::new(),
            bytes_per_second: DEFAULT_BYTES_PER_SECOND,
            players: Vec::new(),
        }
    }

    /// Lets every client that has joined fetch `content`. It replaces a file of the same name.
    pub fn offer(&mut self, name: &str, content: Content) -> Result<(), OfferError> {
        if printable(name, MAX_NAME_BYTES) != name {
            return Err(OfferError::BadName);
        }
        if self.files.len() >= MAX_FILES && !self.files.contains_key(name) {
            return Err(OfferError::TooManyFiles);
        }
        let hash = content.hash;
        if self.files.insert(name.into(), content).is_none_or(|old| old.hash != hash) {
            self.edition += 1;
        }
        Ok(())
    }

    /// Stops offering a file. Transfers that have begun go on.
    pub fn withdraw(&mut self, name: &str) {
        self.edition += u64::from(self.files.remove(name).is_some());
    }

    /// Sets the message of the day, which is cut to 4 KiB.
    pub fn set_message(&mut self, text: &str) {
        let old = std::mem::replace(&mut self.message, message_of_the_day(text));
        self.edition += u64::from(old != self.message);
    }

    /// Limits all transfers together; they share it evenly. Default: 4 MB a second.
    pub fn set_rate(&mut self, bytes_per_second: u32) {
        self.bytes_per_second = bytes_per_second;
    }

    /// Answers what clients have asked. Call it each time round the server's loop.
    pub fn update<G: Game>(&mut self, server: &mut Server<G>) {
        // A console has shown no join code, so it is given nothing.
        let mut players = std::mem::take(&mut self.players);
        players.clear();
        players.extend(server.connections());
        self.serve(server.sessions_mut(), |connection| players.binary_search(&connection).is_ok());
        self.players = players;
    }

    pub(super) fn serve(
        &mut self,
        listener: &mut Listener,
        may_fetch: impl Fn(ConnectionId) -> bool,
    ) {
        self.subscribers.retain(|&connection, _| listener.session(connection).is_some());
        let mut transfers = 0;
        for (connection, session) in listener.open_sessions().filter(|(id, _)| may_fetch(*id)) {
            // A client that does not take its answers is not read, so that none is dropped.
            while session.has_room_for_a_message()
                && let Some(message) = session.receive(LANE)
            {
                match postcard::from_bytes(&message) {
                    Ok(request) => self.answer(connection, session, request),
                    Err(_) => session.report_malformed(),
                }
            }
            if let Some(edition) = self.subscribers.get(&connection)
                && *edition != Some(self.edition)
                && session.send_value(LANE, &self.catalogue()).is_ok()
            {
                self.subscribers.insert(connection, Some(self.edition));
            }
            transfers += u32::from(session.is_sending_bulk());
        }
        if let Some(share) = self.bytes_per_second.checked_div(transfers) {
            listener.open_sessions().for_each(|(_, session)| session.limit_bulk(share));
        }
    }

    fn answer(&mut self, connection: ConnectionId, session: &mut Session, request: ToServer) {
        match request {
            ToServer::Subscribe => _ = self.subscribers.entry(connection).or_default(),
            ToServer::Stop => session.cancel_bulk(),
            ToServer::Want { transfer, hash, first_block } => {
                session.cancel_bulk();
                let answer = match self.files.values().find(|content| content.hash == hash) {
                    Some(content) => {
                        let start = content.block_start(first_block);
                        session.send_bulk(transfer, content.packed.clone(), start);
                        ToClient::Sending { transfer, bytes: content.bytes as u64 }
                    }
                    None => ToClient::NotOffered { transfer },
                };
                _ = session.send_value(LANE, &answer);
            }
        }
    }

    fn catalogue(&self) -> ToClient {
        let describe = |(name, content): (&String, &Content)| FileInfo {
            name: name.clone(),
            hash: content.hash,
            bytes: content.bytes as u64,
        };
        let files = self.files.iter().map(describe).collect();
        ToClient::Catalogue { message: self.message.clone(), files }
    }
}
