//! A client on a real socket, for the window and for bots.

use super::console::PendingAnswer;
use super::way::Way;
use super::{ClientReport, ClientSettings, Error};
use crate::game::map::MAX_MAP_BYTES;
use crate::game::{Arena, MAX_CHAT_BYTES, Map, Message, Scope, Seat};
use fragwire::discovery::{Listing, Path};
use fragwire::io::{self, DownloadCache, KeyFile, Socket, os_rng};
use fragwire::node::Guest;
use fragwire::services::admin::AdminClient;
use fragwire::services::downloads::{ContentHash, DownloadEvent, Downloader};
use fragwire::sim::Lagged;
use fragwire::{Client, ClientEvent, DisconnectReason, printable};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Later lines are left out of the report.
const MAX_REPORTED_CHAT: usize = 4096;
/// How long a goodbye is repeated to a server that does not answer.
const GOODBYE_TIME: Duration = Duration::from_millis(600);
const GOODBYE_POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phase {
    Resolving,
    Connecting,
    /// In bytes.
    Downloading {
        done: u64,
        total: u64,
    },
    Playing,
    /// With the explanation for the player.
    Ended(String),
}

/// One visit to one server. Only leaving waits for the network, briefly.
pub struct Link {
    settings: ClientSettings,
    socket: Socket,
    guest: Lagged<Guest<Arena>>,
    seat: Seat,
    way: Option<Way>,
    downloader: Downloader,
    fetching: Option<ContentHash>,
    admin: AdminClient,
    console_answers: VecDeque<PendingAnswer>,
    chat: Vec<String>,
    map_name: Option<String>,
    /// What went wrong on this side.
    failure: Option<String>,
    has_left: bool,
    key: KeyFile,
}

impl Link {
    pub fn new(settings: ClientSettings) -> Result<Self, Error> {
        let way = Way::look_up(&settings)?;
        let (keys, name) = (settings.data_dir.join("keys"), settings.name.as_deref());
        let key = KeyFile::claim(&keys, &settings.key_label, name.unwrap_or_default())?;
        let guest = Guest::new(settings.client_config()?, key.key().clone(), os_rng())?;
        let mut downloader =
            Downloader::new(DownloadCache::new(settings.data_dir.join("downloads")));
        downloader.set_max_bytes(MAX_MAP_BYTES);
        let mut link = Self {
            socket: Socket::client()?,
            guest: Lagged::new(guest, settings.lag, os_rng()),
            seat: Seat::new(settings.team),
            way: Some(way),
            downloader,
            fetching: None,
            admin: AdminClient::new(os_rng()),
            console_answers: VecDeque::new(),
            chat: Vec::new(),
            map_name: None,
            failure: None,
            has_left: false,
            key,
            settings,
        };
        for line in &link.settings.say {
            link.seat.say(&mut link.guest, Scope::All, line);
        }
        Ok(link)
    }

    /// Sends and receives, and predicts the ticks that are due. Call it once a frame.
    pub fn update(&mut self) {
        if let Err(error) = self.exchange() {
            self.fail(error.to_string());
        }
        self.handle_events();
        self.fetch_map();
        self.admin.update(&mut self.guest);
        self.seat.run_ticks(&mut self.guest);
        self.handle_events();
        self.socket.flush(&mut self.guest);
        if let Some(map) =
            self.seat.map().filter(|map| self.map_name.as_deref() != Some(map.name()))
        {
            tracing::info!(name = self.name(), map = map.name(), path = self.path(), "playing");
            self.map_name = Some(map.name().to_owned());
        }
    }

    pub fn parts(&mut self) -> (&mut Seat, &mut Client<Arena>) {
        (&mut self.seat, &mut self.guest)
    }

    pub fn seat(&self) -> &Seat {
        &self.seat
    }

    pub fn client(&self) -> &Client<Arena> {
        &self.guest
    }

    pub fn phase(&self) -> Phase {
        if let Some(why) = self.ending().or(self.disconnect_reason().map(ToString::to_string)) {
            Phase::Ended(why)
        } else if self.way.is_some() {
            Phase::Resolving
        } else if self.seat.map().is_some() {
            Phase::Playing
        } else if let Some(progress) = self.downloader.progress() {
            Phase::Downloading { done: progress.done_bytes, total: progress.total_bytes }
        } else {
            Phase::Connecting
        }
    }

    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.seat.disconnect_reason()
    }

    /// The server as its hub lists it, if it was joined through one.
    pub fn listing(&self) -> Option<&Listing> {
        self.guest.listing()
    }

    pub fn path(&self) -> &'static str {
        match self.guest.path() {
            Some(Path::Lan) => "lan",
            Some(Path::Punched) => "punched",
            Some(Path::Relayed) => "relayed",
            _ => "direct",
        }
    }

    /// Gives a command, as the host or as a player whose key the server lists.
    pub fn run_admin(&mut self, line: &str) {
        match &self.settings.console {
            Some(console) => self.console_answers.push_back(console.send(line)),
            None => self.admin.send(line),
        }
    }

    pub fn poll_admin(&mut self) -> Option<String> {
        if let Some(answer) = self.console_answers.front().and_then(PendingAnswer::poll) {
            self.console_answers.pop_front();
            return Some(answer.unwrap_or_else(|problem| problem));
        }
        Some(self.admin.poll_answer()?.unwrap_or_else(|error| error.to_string()))
    }

    pub fn leave(&mut self) {
        Self::leave_all(std::slice::from_mut(self));
    }

    /// Tells the servers, and waits a moment for them all to confirm.
    pub fn leave_all(links: &mut [Self]) {
        if links.iter().all(|link| link.has_left) {
            return;
        }
        for link in links.iter_mut() {
            (link.has_left, link.way) = (true, None);
            link.guest.disconnect();
        }
        let end = io::now() + GOODBYE_TIME;
        loop {
            links.iter_mut().for_each(Self::update);
            let is_done = |link: &Self| link.guest.is_closed() && !link.guest.is_sending();
            if links.iter().all(is_done) || io::now() >= end {
                return;
            }
            std::thread::sleep(GOODBYE_POLL);
        }
    }

    pub fn report(&self) -> ClientReport {
        let (stats, joined) = (self.guest.stats(), self.seat.has_joined());
        let unanswered = || format!("no answer from {} before the run ended", self.settings.target);
        ClientReport {
            name: self.name().to_owned(),
            key: self.key.key().public(),
            joined,
            path: self.path(),
            snapshots: stats.snapshots,
            decode_failures: stats.decode_failures,
            predicted_ticks: stats.predicted_ticks,
            corrections: stats.corrections,
            position_corrections: self.seat.position_corrections(),
            chat: self.chat.clone(),
            map: self.map_name.clone(),
            downloaded_bytes: self.downloader.downloaded_bytes(),
            bytes_sent: stats.link.sent.bytes,
            bytes_received: stats.link.received.bytes,
            round_trip_ms: stats.link.round_trip.as_secs_f64() * 1000.0,
            disconnect: self.ending().or((!joined).then(unanswered)),
        }
    }

    fn name(&self) -> &str {
        self.settings.name.as_deref().unwrap_or("player")
    }

    /// Why the visit ended, unless the player chose to go.
    fn ending(&self) -> Option<String> {
        self.failure.clone().or_else(|| {
            match (self.disconnect_reason()?, self.guest.join_error()) {
                (DisconnectReason::Left | DisconnectReason::Cancelled, _) => None,
                (_, Some(detail)) => Some(detail.to_string()),
                (reason, None) => Some(reason.to_string()),
            }
        })
    }

    fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
        self.way = None;
        self.guest.disconnect();
    }

    fn exchange(&mut self) -> Result<(), Error> {
        if let Some(way) = &mut self.way
            && way.follow(&mut self.guest)?
        {
            self.way = None;
        }
        Ok(self.socket.exchange(&mut self.guest)?)
    }

    fn handle_events(&mut self) {
        while let Some(event) = self.guest.poll_event() {
            if let ClientEvent::Message { message: Message::Chat(line), .. } = &event
                && self.chat.len() < MAX_REPORTED_CHAT
            {
                self.chat.push(printable(&line.text, MAX_CHAT_BYTES));
            }
            self.seat.handle(&mut self.guest, event);
        }
    }

    fn fetch_map(&mut self) {
        let wanted = self.seat.missing_level().map(|level| ContentHash(level.hash));
        if wanted != self.fetching {
            self.fetching.into_iter().for_each(|hash| self.downloader.cancel(hash));
            wanted.into_iter().for_each(|hash| self.downloader.fetch(hash));
            self.fetching = wanted;
        }
        self.downloader.update(&mut self.guest);
        while let Some(event) = self.downloader.poll_event() {
            let Some(level) = self.seat.missing_level() else { continue };
            let map = match event {
                DownloadEvent::Ready { hash, bytes, .. } if hash.0 == level.hash => {
                    Map::parse(&level.name, bytes).map_err(|error| error.to_string())
                }
                DownloadEvent::Failed { hash, error, .. }
                    if hash.0 == level.hash && self.guest.is_connected() =>
                {
                    Err(error.to_string())
                }
                _ => continue,
            };
            match map.map(|map| self.seat.load(&mut self.guest, Arc::new(map))) {
                Ok(true) => self.fetching = None,
                Ok(false) => self.fail("the server sent another map than it plays".into()),
                Err(why) => self.fail(format!("cannot get the server's map: {why}")),
            }
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.leave();
    }
}
