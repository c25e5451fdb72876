//! Starts a server: as a whole program, or inside another.

use super::DedicatedServer;
use super::admission::Admission;
use super::advertising::Advertising;
use super::commands::CommandQueue;
use super::io_worker::IoWorker;
use super::metrics::Metrics;
use crate::base::Time;
use crate::io::{Agones, FilterFile, KeyFile, Socket, os_rng};
use crate::node::Host;
use crate::runtime::terminal::{print, read_console};
use crate::runtime::{
    Error, GameSettings, Invitation, Recording, ReportFile, ServerHandle, ServerThread, Settings,
    StopSignal, default_data_dir, start_log,
};
use crate::server::SnapshotJob;
use crate::services::admin::AdminServer;
use crate::services::downloads::DownloadServer;
use crate::sync::Game;
use rayon::prelude::*;
use std::thread::Builder;

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    /// [`start_program`](Self::start_program), with settings from the program's arguments:
    /// `[CONFIG.toml] [FLAGS]`. Wrong usage and `--help` end the program.
    pub fn from_args() -> Result<Self, Error> {
        let program = clap::Command::new(G::NAME).version(G::VERSION);
        let program = program.about("A dedicated server. Type `help` at its console");
        Self::start_program(Settings::new(default_data_dir(G::NAME)).with_args(program)?)
    }

    /// Starts a server that has the process to itself. It also starts the log, stops on a signal,
    /// prints its [`Invitation`], and takes commands from standard input.
    pub fn start_program(mut settings: Settings<S>) -> Result<Self, Error> {
        start_log(settings.log_json);
        settings.dedicated = true;
        let signal = StopSignal::catch()?;
        let mut server = Self::start(settings)?;
        server.signal = Some(signal);
        print(server.handle.invitation());
        let handle = server.handle.clone();
        Builder::new().name("console".into()).spawn(move || read_console(&handle))?;
        Ok(server)
    }

    /// Starts a server that leaves the process alone, as inside a player's game. It listens when
    /// this returns.
    pub fn start(settings: Settings<S>) -> Result<Self, Error> {
        let config = settings.server_config()?;
        let report_file = settings.report.clone().map(ReportFile::prepare).transpose()?;
        let filters = settings.filters.clone().unwrap_or(settings.data_dir.join("filters.txt"));
        let filters = FilterFile::open(filters)?;
        let socket = match settings.port {
            Some(port) => Socket::bind((settings.bind, port).into())?,
            None => Socket::bind_slot(settings.bind, G::BASE_PORT, settings.slot)?,
        };
        let bound = socket.local_addr();
        let key = KeyFile::claim(&settings.data_dir.join("keys"), "server", &bound.to_string())?;
        let metrics = settings.metrics.map(Metrics::serve).transpose()?;
        let (mut advertising, host_config) = Advertising::new(&settings, bound)?;
        let mut invitation = Invitation {
            bound,
            addresses: host_config.local_addresses.clone(),
            key: key.key().public(),
            join_code: None,
            game_version: config.version.clone(),
            listing: None,
            short_code: host_config.private_code.map(|code| code.to_string()),
            upnp: None,
            metrics: metrics.as_ref().map(Metrics::address),
        };
        let mut host = Host::new(config, host_config, key.key().clone(), os_rng())?;
        if settings.threads > 1 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build();
            let pool = pool.map_err(|error| Error::Settings(format!("threads: {error}")))?;
            host.encode_with(move |jobs| {
                pool.install(|| jobs.par_iter_mut().for_each(SnapshotJob::run));
            });
        }
        let recording = Recording::attach(&mut host, S::RULES_VERSION);
        settings.record.iter().try_for_each(|path| recording.write_to(path))?;
        advertising.update(&mut host, None, &mut invitation);
        let (handle, console) = ServerHandle::new(invitation);
        let (revision, seen_revision, idle_watch, offered_level, load) = Default::default();
        let mut server = Self {
            admission: Admission::attach(&mut host, filters.filters().clone()),
            io_worker: IoWorker::start(filters)?,
            agones: Agones::from_env()?,
            admin: AdminServer::new(os_rng()),
            commands: CommandQueue::new(Self::standard_commands(), console),
            downloads: DownloadServer::new(),
            settings: settings.clone(),
            signal: None,
            next_housekeeping: Time::ZERO,
            stop_at: None,
            is_closed: false,
            _key: key,
            host,
            socket,
            revision,
            seen_revision,
            handle,
            idle_watch,
            advertising,
            offered_level,
            recording,
            metrics,
            report_file,
            load,
        };
        server.configure(settings)?;
        server.poll_settings();
        Ok(server)
    }

    /// Runs the game's loop on a thread of its own.
    pub fn spawn<T: Send + 'static>(
        self,
        run: impl FnOnce(Self) -> T + Send + 'static,
    ) -> Result<ServerThread<T>, Error> {
        let handle = self.handle.clone();
        let thread = Builder::new().name("server".into()).spawn(|| run(self))?;
        Ok(ServerThread { handle, thread: Some(thread) })
    }
}
