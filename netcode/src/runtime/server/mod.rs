//! The dedicated server: its parts, and the loop that the game runs them in.

mod admission;
mod advertising;
#[cfg(feature = "websocket")]
mod browsers;
mod commands;
mod idling;
mod io_worker;
mod memory;
mod metrics;
#[cfg(not(feature = "websocket"))]
mod no_browsers;
mod starting;

use super::log::flush_log;
use super::report::{Inputs, Percentiles, Transports};
use super::supervised::Status;
use super::{
    Error, GameSettings, Invitation, Recording, Report, ReportFile, ServerHandle, Settings,
};
use crate::base::{Node, Time};
use crate::discovery::{RegistrationStatus, ServerInfo};
use crate::io::{Agones, KeyFile, Socket, StopSignal, now};
use crate::node::Host;
use crate::services::admin::AdminServer;
use crate::services::downloads::{Content, DownloadServer};
use crate::services::metrics::Histogram;
use crate::sync::Game;
use admission::Admission;
use advertising::Advertising;
#[cfg(feature = "websocket")]
use browsers::Browsers;
use commands::CommandQueue;
use idling::IdleWatch;
use io_worker::IoWorker;
use memory::MemoryReturn;
use metrics::Metrics;
#[cfg(not(feature = "websocket"))]
use no_browsers::Browsers;
use std::ops::{Deref, DerefMut};
use std::sync::mpsc::SyncSender;
use std::time::Duration;

/// How often listings, metrics and idle players are looked at.
const HOUSEKEEPING_PERIOD: Duration = Duration::from_millis(250);
/// A whole number of those.
const UNSTEPPED_PATIENCE: Duration = Duration::from_secs(2);
/// The loop rests this long for each client, so that a crowd's datagrams are read in batches.
const REST_PER_CLIENT: Duration = Duration::from_micros(30);
const MAX_REST: Duration = Duration::from_millis(2);
/// The most that last messages and goodbyes take. Refused joins must not prolong a stop.
const GOODBYE_TIME: Duration = Duration::from_secs(12);
/// Time for a command's answer, or a match's result, to arrive before the goodbye.
const LAST_WORDS: Duration = Duration::from_millis(400);

/// A [`Host`] with all that a public server needs around it. `S` holds the game's own settings.
///
/// The game runs `while server.wait()? { … }`, takes events and steps ticks inside, and then calls
/// [`finish`](Self::finish). Dropping the server also stops it cleanly.
pub struct DedicatedServer<G: Game, S: GameSettings = ()> {
    host: Host<G>,
    socket: Socket,
    browsers: Browsers,
    settings: Settings<S>,
    /// Counts changes of the settings, and says which one the game has seen.
    revision: u64,
    seen_revision: u64,
    handle: ServerHandle,
    admission: Admission,
    idle_watch: IdleWatch,
    advertising: Advertising,
    admin: AdminServer,
    commands: CommandQueue<Self>,
    io_worker: IoWorker<Self>,
    downloads: DownloadServer,
    offered_level: String,
    recording: Recording<G>,
    metrics: Option<Metrics>,
    agones: Option<Agones>,
    report_file: Option<ReportFile>,
    signal: Option<StopSignal>,
    cluster: Option<SyncSender<Status>>,
    load: Load,
    memory: MemoryReturn,
    next_housekeeping: Time,
    stop_at: Option<Time>,
    is_closed: bool,
    _key: KeyFile,
}

#[derive(Default)]
struct Load {
    tick_times: Histogram,
    /// When the present round of the loop began.
    woke_at: Option<Time>,
    /// The work since the last tick.
    busy: Duration,
    ticks: u64,
    /// The rounds of housekeeping before the first tick.
    rounds_unstepped: u32,
    players_peak: usize,
    /// The most seats that have been taken, so not by bots.
    seats_peak: usize,
}

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    /// [Flushes](Self::flush), sleeps until there is work, and [updates](Self::update).
    pub fn wait(&mut self) -> Result<bool, Error> {
        if self.load.woke_at.is_some() {
            self.flush();
        }
        if self.next_housekeeping > Time::ZERO {
            let wakes = [self.host.next_wake(), self.browsers.next_wake()];
            let wake = wakes.into_iter().flatten().fold(self.next_housekeeping, Time::min);
            let rest = MAX_REST.min(REST_PER_CLIENT * self.host.connections().count() as u32);
            std::thread::sleep(rest.min(wake.since(now())));
            self.socket.sleep_until(wake);
        }
        self.update()
    }

    /// Reads the socket and runs commands, without blocking. It gives `false` when it is time to
    /// stop: after a signal, a command, or the `seconds` setting.
    pub fn update(&mut self) -> Result<bool, Error> {
        let start = now();
        if self.next_housekeeping == Time::ZERO {
            self.settings.seconds.into_iter().for_each(|seconds| self.stop_within(seconds));
        }
        let is_told = self.handle.is_stopping() || self.follow_signal();
        if is_told || self.host.is_stopped() || self.stop_at.is_some_and(|time| start >= time) {
            return Ok(false);
        }
        self.load.woke_at.get_or_insert(start);
        self.exchange()?;
        self.run_next_command();
        self.idle_watch.note_calls(&self.host);
        self.load.players_peak = self.load.players_peak.max(self.host.roster().len());
        let seats = self.host.seats_taken();
        self.memory.follow(start, self.host.connections().count());
        self.load.seats_peak = self.load.seats_peak.max(seats);
        // A server that is about to stop must not be handed out again.
        if seats > 0
            || !self.ends_with_match() && self.stop_at.is_none_or(|at| at > start + LAST_WORDS)
        {
            self.agones.iter().for_each(|agones| agones.set_occupied(seats > 0));
        }
        if start >= self.next_housekeeping {
            self.next_housekeeping = start + HOUSEKEEPING_PERIOD;
            self.keep_house();
        }
        Ok(true)
    }

    /// Sends what the ticks have made. A loop that calls [`update`](Self::update) ends with this.
    pub fn flush(&mut self) {
        self.offer_level();
        self.downloads.update(&mut self.host);
        self.browsers.around(&mut self.host, |node| self.socket.flush(node));
        let (load, stepped) = (&mut self.load, self.host.stats().ticks);
        load.busy += load.woke_at.take().map_or(Duration::ZERO, |time| now().since(time));
        let ticks = (stepped - std::mem::replace(&mut load.ticks, stepped)) as u32;
        if ticks > 0 || self.host.is_paused() {
            let busy = std::mem::take(&mut load.busy);
            (0..ticks).for_each(|_| load.tick_times.record(busy / ticks));
            self.agones.iter().for_each(Agones::tick);
        }
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings<S> {
        &self.settings
    }

    /// The settings, if they have changed since the last call, as by `set` or `reload`.
    pub fn poll_settings(&mut self) -> Option<&Settings<S>> {
        let seen = std::mem::replace(&mut self.seen_revision, self.revision);
        (seen != self.revision).then_some(&self.settings)
    }

    /// Takes new settings, all or none of them. Those that are not live take effect nowhere.
    pub fn configure(&mut self, mut settings: Settings<S>) -> Result<(), Error> {
        self.host.reconfigure(settings.server_config()?)?;
        settings.tidy_text();
        self.host.set_name(&settings.name);
        self.host.set_tag(&settings.tag);
        self.host.set_locked(!settings.ticket_keys.is_empty());
        self.admin.set_password(settings.rcon_password.as_deref());
        self.admin.set_administrators(settings.admin_keys.iter().copied());
        self.admission.configure(&settings);
        self.handle.lock().join_code.clone_from(&settings.server.join_code);
        (self.settings, self.revision) = (settings, self.revision + 1);
        Ok(())
    }

    /// For other threads, and for what to tell players.
    pub fn handle(&self) -> &ServerHandle {
        &self.handle
    }

    /// To offer files beside the level.
    pub fn downloads(&mut self) -> &mut DownloadServer {
        &mut self.downloads
    }

    /// To add messages to the recording, or to send it elsewhere too.
    pub fn recording(&self) -> &Recording<G> {
        &self.recording
    }

    /// Lets no newcomer in, and stops when the last player has left.
    pub fn drain(&mut self) {
        self.admission.lock().is_draining = true;
        self.host.set_full(true);
    }

    /// Whether [`drain`](Self::drain) was called.
    fn is_draining(&self) -> bool {
        self.admission.lock().is_draining
    }

    /// Says that a match is over. A server that drains, or has `stop-after-match`, then stops.
    pub fn end_match(&mut self) {
        if self.ends_with_match() {
            self.stop();
        }
    }

    /// Ends the loop in a moment, once what was just said has arrived.
    pub fn stop(&mut self) {
        self.stop_within(LAST_WORDS);
    }

    /// The totals so far.
    pub fn report(&self) -> Report {
        let (totals, traffic) = (self.host.stats(), self.socket.traffic());
        let [p50, p99] = [0.5, 0.99].map(|share| self.load.tick_times.quantile(share).as_micros());
        Report {
            ticks: totals.ticks,
            overloaded_ticks: totals.overloaded_ticks,
            tick_us: Percentiles { p50, p99 },
            players_peak: self.load.players_peak,
            transports: Transports {
                udp: totals.joins_over_udp,
                webrtc: totals.joins_over_webrtc,
                websocket: totals.joins_over_websocket,
            },
            datagrams_rejected: totals.rejections.total(),
            inputs: Inputs { applied: totals.inputs_applied, missed: totals.inputs_missed },
            bytes_sent: traffic.sent_bytes,
            bytes_received: traffic.received_bytes,
        }
    }

    /// Tells the players and the hubs, and closes the files.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close()
    }

    fn exchange(&mut self) -> std::io::Result<()> {
        self.browsers.around(&mut self.host, |node| self.socket.exchange(node))
    }

    fn ends_with_match(&self) -> bool {
        self.is_draining() || self.settings.stop_after_match && self.load.seats_peak > 0
    }

    /// Returns whether a signal stops the server now.
    fn follow_signal(&mut self) -> bool {
        let Some(signal) = self.signal.as_ref().filter(|signal| signal.has_come()) else {
            return false;
        };
        let drains = self.settings.drain_on_sigterm && signal.is_first_sigterm();
        if drains && !self.is_draining() {
            tracing::info!("draining; a second SIGTERM stops the server at once");
            self.drain();
        }
        !drains
    }

    fn stop_within(&mut self, span: Duration) {
        self.stop_at = self.stop_at.into_iter().chain([now() + span]).min();
    }

    fn keep_house(&mut self) {
        if self.host.stats().ticks == 0 && !self.host.is_paused() {
            self.load.rounds_unstepped += 1;
            if HOUSEKEEPING_PERIOD * self.load.rounds_unstepped == UNSTEPPED_PATIENCE {
                tracing::warn!("no tick has run: the game's loop must call `next_tick`");
            }
        }
        self.idle_watch.kick(&mut self.host, &self.settings);
        let assigned = self.agones.as_ref().and_then(Agones::address);
        let public = self.advertising.update(&mut self.host, assigned, &mut self.handle.lock());
        self.browsers.advertise(public, &self.handle.lock());
        let page = || metrics::page(&self.host, &self.load.tick_times, self.socket.traffic());
        self.metrics.iter().for_each(|metrics| metrics.publish(page()));
        self.cluster.iter().for_each(|cluster| drop(cluster.try_send(self.cluster_status(page()))));
        if self.host.seats_taken() == 0 {
            self.end_match();
        }
    }

    fn cluster_status(&self, metrics: String) -> Status {
        let Invitation { bound, key, short_code, join_code, links, .. } = self.handle.invitation();
        let ServerInfo { players, max_players, bots, map, mode, .. } = self.host.info().clone();
        // The cluster's own hub is the first.
        let own_hub = self.host.registrations().next();
        let is_listed = matches!(own_hub, Some((_, RegistrationStatus::Registered { .. })));
        let (key, has_join_code) = (key.to_string(), join_code.is_some());
        Status {
            bound,
            key,
            short_code,
            has_join_code,
            link: links.into_iter().next(),
            is_listed,
            drain_on_sigterm: self.settings.drain_on_sigterm,
            players,
            max_players,
            bots,
            map,
            mode,
            metrics,
        }
    }

    /// Clients ask for a level by its hash, so one name serves for each in turn.
    fn offer_level(&mut self) {
        if self.offered_level != self.host.level() {
            self.offered_level = self.host.level().to_owned();
            let Some(file) = self.host.level_file() else {
                return self.downloads.withdraw("level");
            };
            let content = Content::new(file).ok();
            if content.is_none_or(|content| self.downloads.offer("level", content).is_err()) {
                tracing::warn!(
                    level = self.offered_level,
                    "the level cannot be offered for download"
                );
            }
        }
    }

    /// Players first, since the rest can take seconds. Agones last, since it ends the process.
    fn close(&mut self) -> Result<(), Error> {
        self.is_closed = true;
        tracing::info!("stopping");
        let report = self.report();
        self.host.stop();
        let end = now() + GOODBYE_TIME;
        while self.exchange().is_ok() && !self.host.is_stopped() && now() < end {
            std::thread::sleep(MAX_REST);
        }
        self.io_worker.finish();
        let recorded = self.recording.finish();
        let reported = self.report_file.iter().try_for_each(|file| file.write(&report));
        self.advertising.close_port();
        flush_log();
        self.agones.take().into_iter().for_each(Agones::shut_down);
        recorded.and(reported)
    }
}

impl<G: Game, S: GameSettings> Drop for DedicatedServer<G, S> {
    fn drop(&mut self) {
        // After a panic the world may be half changed, and must reach no client and no recording.
        if !self.is_closed && !std::thread::panicking() {
            self.close().unwrap_or_else(|error| tracing::error!("{error}"));
        }
        flush_log();
    }
}

impl<G: Game, S: GameSettings> Deref for DedicatedServer<G, S> {
    type Target = Host<G>;

    fn deref(&self) -> &Host<G> {
        &self.host
    }
}

impl<G: Game, S: GameSettings> DerefMut for DedicatedServer<G, S> {
    fn deref_mut(&mut self) -> &mut Host<G> {
        &mut self.host
    }
}
