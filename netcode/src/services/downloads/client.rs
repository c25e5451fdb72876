//! The client's side: asks for files, checks them and caches them.

use super::messages::{LANE, MAX_FILES, MAX_NAME_BYTES, ToClient, ToServer, message_of_the_day};
use super::transfer::Transfer;
use super::{ContentHash, DownloadError, FileInfo, MAX_CONTENT_BYTES, Progress, Store};
use crate::base::{Time, printable};
use crate::client::Client;
use crate::session::{Dialer, Session};
use crate::sync::Game;
use std::collections::VecDeque;
use std::fmt;

const DEFAULT_MAX_BYTES: usize = 64 << 20;

/// What a [`Downloader`] tells the game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DownloadEvent {
    /// A file is here, from the cache or the server, and its hash is checked.
    #[non_exhaustive]
    Ready {
        /// What was fetched.
        hash: ContentHash,
        /// The file.
        bytes: Vec<u8>,
    },
    /// A file could not be had.
    #[non_exhaustive]
    Failed {
        /// What was fetched.
        hash: ContentHash,
        /// Why.
        error: DownloadError,
    },
    /// The server's files or its message of the day have arrived or changed.
    CatalogueChanged,
}

/// The client's side of downloads, for one connection. Files come one at a time, as asked for.
pub struct Downloader {
    store: Box<dyn Store + Send + Sync>,
    max_bytes: usize,
    waiting: VecDeque<ContentHash>,
    transfer: Option<Transfer>,
    transfers: u16,
    subscribed: bool,
    must_stop: bool,
    message: String,
    files: Vec<FileInfo>,
    downloaded_bytes: u64,
    events: VecDeque<DownloadEvent>,
}

impl Downloader {
    /// A downloader that caches in `store`.
    pub fn new(store: impl Store + Send + Sync + 'static) -> Self {
        Self {
            store: Box::new(store),
            max_bytes: DEFAULT_MAX_BYTES,
            waiting: VecDeque::new(),
            transfer: None,
            transfers: 0,
            subscribed: false,
            must_stop: false,
            message: String::new(),
            files: Vec::new(),
            downloaded_bytes: 0,
            events: VecDeque::new(),
        }
    }

    /// Sets the largest file that is taken, up to [`MAX_CONTENT_BYTES`]. Default: 64 MiB.
    pub fn set_max_bytes(&mut self, bytes: usize) {
        self.max_bytes = bytes.min(MAX_CONTENT_BYTES);
    }

    /// Gets a file from the cache, or else from the server. It ends in one `Ready` or `Failed`;
    /// until then, asking again does nothing.
    pub fn fetch(&mut self, hash: ContentHash) {
        let is_ready =
            |event: &_| matches!(event, DownloadEvent::Ready { hash: it, .. } if *it == hash);
        let unreported = self.events.iter().any(is_ready);
        let running = self.transfer.as_ref().is_some_and(|transfer| transfer.hash == hash);
        if unreported || running || self.waiting.contains(&hash) {
            return;
        }
        let bytes = self.held(hash);
        if ContentHash::of(&bytes) == hash {
            self.events.push_back(DownloadEvent::Ready { hash, bytes });
        } else {
            self.waiting.push_back(hash);
        }
    }

    /// Gives a fetch up. What has arrived stays in the cache.
    pub fn cancel(&mut self, hash: ContentHash) {
        if self.transfer.take_if(|transfer| transfer.hash == hash).is_some() {
            self.must_stop = true;
        } else if let Some(place) = self.waiting.iter().position(|&waiting| waiting == hash) {
            self.waiting.remove(place);
        } else {
            return;
        }
        self.events.push_back(DownloadEvent::Failed { hash, error: DownloadError::Cancelled });
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<DownloadEvent> {
        self.events.pop_front()
    }

    /// The download that is under way.
    pub fn progress(&self) -> Option<Progress> {
        self.transfer.as_ref()?.progress()
    }

    /// The bytes of files that have come from the server and not the cache, after unpacking.
    pub fn downloaded_bytes(&self) -> u64 {
        self.downloaded_bytes
    }

    /// The server's message of the day. Its only control character is the line feed.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The files that the server offers.
    pub fn files(&self) -> &[FileInfo] {
        &self.files
    }

    /// Sends and receives. Call it in each frame, connected or not.
    pub fn update<G: Game>(&mut self, client: &mut Client<G>) {
        self.drive(client.now(), client.dialer_mut());
    }

    pub(super) fn drive(&mut self, now: Time, dialer: &mut Dialer) {
        if dialer.is_closed() {
            let hashes = self.transfer.take().map(|transfer| transfer.hash);
            for hash in hashes.into_iter().chain(self.waiting.drain(..)) {
                let error = DownloadError::Disconnected;
                self.events.push_back(DownloadEvent::Failed { hash, error });
            }
            return;
        }
        let Some(session) = dialer.session_mut() else { return };
        if !self.subscribed {
            self.subscribed = session.send_value(LANE, &ToServer::Subscribe).is_ok();
        }
        while let Some(message) = session.receive(LANE) {
            match postcard::from_bytes(&message) {
                Ok(message) => self.take(message),
                Err(_) => session.report_malformed(),
            }
        }
        self.advance(now, session);
        if self.must_stop && session.send_value(LANE, &ToServer::Stop).is_ok() {
            session.expect_bulk(None);
            self.must_stop = false;
        }
        let is_idle =
            self.transfer.is_none() && !self.must_stop && session.has_room_for_a_message();
        if let Some(hash) = self.waiting.pop_front_if(|_| is_idle) {
            let held = self.held(hash);
            self.start(now, session, hash, held);
        }
    }

    fn take(&mut self, message: ToClient) {
        let running = self.transfer.as_ref().filter(|transfer| transfer.total_bytes.is_none());
        let unanswered = running.map(|transfer| transfer.number);
        match message {
            ToClient::Catalogue { message, mut files } => {
                files.truncate(MAX_FILES);
                files.iter_mut().for_each(|file| file.name = printable(&file.name, MAX_NAME_BYTES));
                (self.message, self.files) = (message_of_the_day(&message), files);
                if !self.events.contains(&DownloadEvent::CatalogueChanged) {
                    self.events.push_back(DownloadEvent::CatalogueChanged);
                }
            }
            ToClient::NotOffered { transfer } if Some(transfer) == unanswered => {
                self.fail(DownloadError::NotOffered);
            }
            ToClient::Sending { transfer, bytes } if Some(transfer) == unanswered => {
                let limit = self.max_bytes as u64;
                match &mut self.transfer {
                    Some(transfer) if bytes <= limit => transfer.total_bytes = Some(bytes as usize),
                    _ => self.fail(DownloadError::TooLarge { bytes, limit }),
                }
            }
            _ => {}
        }
    }

    fn advance(&mut self, now: Time, session: &mut Session) {
        let Some(transfer) = &mut self.transfer else { return };
        let (hash, before) = (transfer.hash, transfer.plain.len());
        let outcome = transfer.advance(now, session, &mut *self.store);
        self.downloaded_bytes += (transfer.plain.len() - before) as u64;
        match outcome {
            Ok(false) => {}
            Ok(true) => {
                let bytes = std::mem::take(&mut transfer.plain);
                self.events.push_back(DownloadEvent::Ready { hash, bytes });
                self.transfer = None;
            }
            Err(DownloadError::Corrupt) => {
                _ = self.store.remove(hash);
                // The fault may be in the cached beginning, so the server gets one fair try.
                if transfer.resumed {
                    self.start(now, session, hash, Vec::new());
                } else {
                    self.fail(DownloadError::Corrupt);
                }
            }
            Err(error) => self.fail(error),
        }
    }

    fn fail(&mut self, error: DownloadError) {
        if let Some(Transfer { hash, .. }) = self.transfer.take() {
            self.events.push_back(DownloadEvent::Failed { hash, error });
            self.must_stop = true;
        }
    }

    fn start(&mut self, now: Time, session: &mut Session, hash: ContentHash, held: Vec<u8>) {
        self.transfers = self.transfers.wrapping_add(1);
        let transfer = Transfer::new(now, self.transfers, hash, held);
        if !transfer.resumed {
            _ = self.store.remove(hash);
        }
        let first_block = transfer.first_block();
        let want = ToServer::Want { transfer: transfer.number, hash, first_block };
        _ = session.send_value(LANE, &want);
        session.expect_bulk(Some(transfer.number));
        self.transfer = Some(transfer);
    }

    fn held(&mut self, hash: ContentHash) -> Vec<u8> {
        self.store.read(hash, self.max_bytes).unwrap_or_else(|error| {
            tracing::warn!(%error, "the download cache cannot be read");
            Vec::new()
        })
    }
}

impl fmt::Debug for Downloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Downloader").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
