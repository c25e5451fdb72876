//! The server's loop.

use super::administration::Desk;
use super::clerk::Clerk;
use super::door::Door;
use super::metrics::Metrics;
use super::publicity::{self, Publicity};
use super::report::{Inputs, Percentiles, Score};
use super::{Error, ServerReport, ServerSettings, maps};
use crate::game::{Arena, Map, Match, MatchEvent, Scope};
use crate::records::{RecordSettings, Records};
use fragwire::io::{Agones, FilterFile, KeyFile, Socket, now, os_rng};
use fragwire::node::Host;
use fragwire::services::admin::AdminServer;
use fragwire::services::downloads::{Content, DownloadServer};
use fragwire::services::metrics::Histogram;
use fragwire::{Game, Node, SnapshotJob, Time};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How often listings, metrics and idle players are looked at.
const HOUSEKEEPING_PERIOD: Duration = Duration::from_millis(250);
/// The loop rests this long for each client, so that a crowd's datagrams are read in batches.
const REST_PER_CLIENT: Duration = Duration::from_micros(30);
const MAX_REST: Duration = Duration::from_millis(2);
/// The most that last messages and goodbyes take. Refused joins must not prolong a stop.
const GOODBYE_TIME: Duration = Duration::from_secs(12);
/// Time for a command's answer, or a match's result, to arrive before the goodbye.
const LAST_WORDS: Duration = Duration::from_millis(400);

pub(super) struct Running {
    pub settings: ServerSettings,
    pub host: Host<Arena>,
    pub game: Match,
    pub door: Door,
    pub publicity: Publicity,
    pub admin: AdminServer,
    pub clerk: Clerk,
    socket: Socket,
    records: Records,
    downloads: DownloadServer,
    metrics: Option<Metrics>,
    agones: Option<Agones>,
    tick_times: Histogram,
    players_peak: usize,
    stop_at: Option<Time>,
    _key: KeyFile,
}

impl Running {
    pub fn new(settings: ServerSettings) -> Result<Self, Error> {
        settings.check()?;
        let cycle = maps::load_all(&settings.maps)?;
        let filters = settings.filters.clone().unwrap_or(settings.data_dir.join("filters.txt"));
        let filters = FilterFile::open(filters)?;
        let socket = match settings.port {
            Some(port) => Socket::bind((settings.bind, port).into())?,
            None => Socket::bind_slot(settings.bind, Arena::BASE_PORT, settings.slot)?,
        };
        let bound = socket.local_addr();
        let key = KeyFile::claim(&settings.data_dir.join("keys"), "server", &bound.to_string())?;
        let metrics = settings.metrics.map(Metrics::serve).transpose()?;
        let metrics_address = metrics.as_ref().map(Metrics::address);
        let publicity = Publicity::new(&settings, bound, key.key().public(), metrics_address)?;
        let (config, secret) = (settings.server_config(), key.key().clone());
        let mut host = Host::new(config, publicity.host_config(), secret, os_rng())?;
        if settings.threads > 1 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build();
            let pool = pool.map_err(|error| Error::Settings(format!("threads: {error}")))?;
            host.encode_with(move |jobs| {
                pool.install(|| jobs.par_iter_mut().for_each(SnapshotJob::run));
            });
        }
        let game = Match::new(settings.match_settings(cycle), &mut host, os_rng());
        let agones = Agones::from_env()?;
        let records = RecordSettings {
            record: settings.record.clone(),
            leaderboard: settings.leaderboard,
            keep_megabytes: settings.keep_megabytes,
            ..RecordSettings::new(settings.data_dir.clone())
        };
        let mut running = Self {
            records: Records::start(records, &host)?,
            settings,
            host,
            game,
            door: Door::new(filters.filters().clone()),
            clerk: Clerk::start(filters)?,
            publicity,
            socket,
            admin: AdminServer::new(os_rng()),
            downloads: DownloadServer::new(),
            metrics,
            agones,
            tick_times: Histogram::default(),
            players_peak: 0,
            stop_at: None,
            _key: key,
        };
        running.publish_settings();
        running.keep_house();
        Ok(running)
    }

    pub fn run(mut self, desk: Desk, stop: &AtomicBool) -> (ServerReport, Result<(), Error>) {
        self.stop_at = self.settings.seconds.map(|seconds| now() + seconds);
        let outcome = self.serve(desk, stop);
        // Before the players go, so that it shows the match as it stood.
        let report = self.report();
        (report, outcome.and(self.close()))
    }

    /// Takes new settings, all or none of them.
    pub fn configure(
        &mut self,
        settings: ServerSettings,
        cycle: Vec<Arc<Map>>,
    ) -> Result<(), Error> {
        settings.check()?;
        self.host.reconfigure(settings.server_config())?;
        self.game.configure(&mut self.host, settings.match_settings(cycle));
        self.settings = settings;
        self.publish_settings();
        Ok(())
    }

    pub fn stop_soon(&mut self) {
        let soon = now() + LAST_WORDS;
        self.stop_at = Some(self.stop_at.map_or(soon, |planned| planned.min(soon)));
    }

    fn serve(&mut self, mut desk: Desk, stop: &AtomicBool) -> Result<(), Error> {
        let (mut busy, mut next_housekeeping) = (Duration::ZERO, Time::ZERO);
        while !stop.load(Ordering::Relaxed) && self.stop_at.is_none_or(|time| now() < time) {
            let start = now();
            self.socket.exchange(&mut self.host)?;
            desk.attend(self);
            let ticks = self.play();
            if start >= next_housekeeping {
                next_housekeeping = start + HOUSEKEEPING_PERIOD;
                self.keep_house();
            }
            self.downloads.update(&mut self.host);
            self.socket.flush(&mut self.host);
            busy += now().since(start);
            if ticks > 0 {
                (0..ticks).for_each(|_| self.tick_times.record(busy / ticks));
                busy = Duration::ZERO;
                self.agones.iter().for_each(Agones::tick);
            }
            self.sleep();
        }
        Ok(())
    }

    fn sleep(&self) {
        let wake = self.host.next_wake().unwrap_or_else(|| now() + HOUSEKEEPING_PERIOD);
        let rest = MAX_REST.min(REST_PER_CLIENT * self.host.connections().count() as u32);
        std::thread::sleep(rest.min(wake.since(now())));
        self.socket.sleep_until(wake);
    }

    /// Handles what has happened and steps the ticks that are due. Returns their number.
    fn play(&mut self) -> u32 {
        while let Some(event) = self.host.poll_event() {
            self.door.handle(&mut self.host, &self.settings, &event);
            self.game.handle(&mut self.host, event);
        }
        self.players_peak = self.players_peak.max(self.host.roster().len());
        let ticks = self
            .game
            .run_ticks_with(&mut self.host, |server, played| self.records.tick(server, played));
        while let Some(event) = self.game.poll_event() {
            self.note(event);
        }
        ticks as u32
    }

    fn note(&mut self, event: MatchEvent) {
        match event {
            MatchEvent::Started(map) => {
                tracing::info!(map = map.name(), "match started");
                // Clients ask for the map by its hash, so one name serves for each in turn.
                let content = Content::new(map.text().as_bytes()).ok();
                if content.is_none_or(|content| self.downloads.offer("map", content).is_err()) {
                    tracing::warn!(map = map.name(), "the map cannot be offered for download");
                }
                publicity::describe(&mut self.host, &self.settings, &self.game);
            }
            MatchEvent::Ended(standings) => {
                tracing::info!(best = standings.first().map(|best| &*best.name), "match ended");
            }
            MatchEvent::Chat(line) => {
                if let Some(speaker) = line.from.as_ref().filter(|_| line.to == Scope::All) {
                    tracing::info!(name = &*speaker.name, text = &*line.text, "chat");
                }
                self.records.chat(&line);
            }
        }
    }

    fn keep_house(&mut self) {
        self.door.kick_idle(&mut self.host, &self.settings);
        publicity::describe(&mut self.host, &self.settings, &self.game);
        self.publicity.update(&mut self.host, self.agones.as_ref().and_then(Agones::address));
        if let Some(leaders) = self.records.poll_leaders() {
            self.game.set_leaderboard(&mut self.host, leaders);
        }
        if let Some(metrics) = &self.metrics {
            metrics.publish(&self.host, &self.tick_times, self.socket.traffic(), self.door.refused);
        }
        if self.door.is_draining && (self.host.seats_taken() == 0 || self.game.is_over(&self.host))
        {
            self.stop_soon();
        }
    }

    fn publish_settings(&mut self) {
        self.admin.set_password(self.settings.rcon_password.as_deref());
        self.admin.set_administrators(self.settings.admin_keys.iter().copied());
        self.host.set_locked(!self.settings.ticket_keys.is_empty());
    }

    fn report(&self) -> ServerReport {
        let (totals, traffic) = (self.host.stats(), self.socket.traffic());
        let [p50, p99] = [0.5, 0.99].map(|share| self.tick_times.quantile(share).as_micros());
        let scores = self.game.standings(&self.host).into_iter().map(|standing| Score {
            name: standing.name,
            frags: standing.frags.into(),
            deaths: standing.deaths.into(),
        });
        ServerReport {
            ticks: totals.ticks,
            overloaded_ticks: totals.overloaded_ticks,
            tick_us: Percentiles { p50, p99 },
            players_peak: self.players_peak,
            datagrams_rejected: totals.rejections.total(),
            inputs: Inputs { applied: totals.inputs_applied, missed: totals.inputs_missed },
            bytes_sent: traffic.sent_bytes,
            bytes_received: traffic.received_bytes,
            scores: scores.collect(),
        }
    }

    /// Players first, since the rest can take seconds. Agones last, since it ends the process.
    fn close(mut self) -> Result<(), Error> {
        tracing::info!("stopping");
        self.host.stop();
        let end = now() + GOODBYE_TIME;
        while self.socket.exchange(&mut self.host).is_ok() && !self.host.is_stopped() && now() < end
        {
            std::thread::sleep(MAX_REST);
        }
        drop(self.socket);
        self.clerk.finish();
        let recorded = self.records.finish();
        drop(self.publicity);
        self.agones.into_iter().for_each(Agones::shut_down);
        Ok(recorded?)
    }
}
