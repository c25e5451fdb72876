//! The dedicated server: its parts, and the loop that the game runs them in.

mod admission;
mod advertising;
mod commands;
mod idling;
mod io_worker;
mod metrics;
mod starting;

use super::log::flush_log;
use super::report::{Inputs, Percentiles};
use super::{
    Error, GameSettings, Recording, Report, ReportFile, ServerHandle, Settings, StopSignal,
};
use crate::base::{Node, Time};
use crate::io::{Agones, KeyFile, Socket, now};
use crate::node::Host;
use crate::services::admin::AdminServer;
use crate::services::downloads::{Content, DownloadServer};
use crate::services::metrics::Histogram;
use crate::sync::Game;
use admission::Admission;
use advertising::Advertising;
use commands::CommandQueue;
use idling::IdleWatch;
use io_worker::IoWorker;
use metrics::Metrics;
use std::ops::{Deref, DerefMut};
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

/// A [`Host`] with all that a public server needs around it. `S` holds the game's own settings.
///
/// The game runs `while server.wait()? { … }`, takes events and steps ticks inside, and then calls
/// [`finish`](Self::finish). Dropping the server also stops it cleanly.
pub struct DedicatedServer<G: Game, S: GameSettings = ()> {
    host: Host<G>,
    socket: Socket,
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
    load: Load,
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
    players_peak: usize,
}

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    /// [Flushes](Self::flush), sleeps until there is work, and [updates](Self::update).
    pub fn wait(&mut self) -> Result<bool, Error> {
        if self.load.woke_at.is_some() {
            self.flush();
        }
        if self.next_housekeeping > Time::ZERO {
            let wake = self.host.next_wake().unwrap_or(self.next_housekeeping);
            let rest = MAX_REST.min(REST_PER_CLIENT * self.host.connections().count() as u32);
            std::thread::sleep(rest.min(wake.since(now())));
            self.socket.sleep_until(wake.min(self.next_housekeeping));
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
        let is_told = self.handle.is_stopping() || self.signal.iter().any(StopSignal::has_come);
        if is_told || self.host.is_stopped() || self.stop_at.is_some_and(|time| start >= time) {
            return Ok(false);
        }
        self.load.woke_at.get_or_insert(start);
        self.socket.exchange(&mut self.host)?;
        self.run_next_command();
        self.idle_watch.note_calls(&self.host);
        self.load.players_peak = self.load.players_peak.max(self.host.roster().len());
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
        self.socket.flush(&mut self.host);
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
    pub fn configure(&mut self, settings: Settings<S>) -> Result<(), Error> {
        self.host.reconfigure(settings.server_config()?)?;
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
    pub fn is_draining(&self) -> bool {
        self.admission.lock().is_draining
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

    fn stop_within(&mut self, span: Duration) {
        self.stop_at = self.stop_at.into_iter().chain([now() + span]).min();
    }

    fn keep_house(&mut self) {
        self.idle_watch.kick(&mut self.host, &self.settings);
        let assigned = self.agones.as_ref().and_then(Agones::address);
        self.advertising.update(&mut self.host, assigned, &mut self.handle.lock());
        if let Some(metrics) = &self.metrics {
            metrics.publish(&self.host, &self.load.tick_times, self.socket.traffic());
        }
        if self.is_draining() && self.host.seats_taken() == 0 {
            self.stop();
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
        while self.socket.exchange(&mut self.host).is_ok() && !self.host.is_stopped() && now() < end
        {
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
