//! A hub and several servers of one game, run as one program.

mod console;
mod hub_settings;
mod overview;
mod process;

use crate::web::lock;
use crate::{Service, ServiceError};
use fragwire::io::{HttpResponse, HttpServer, StopSignal, now};
use fragwire::runtime::internals::{STOP_TIME, print, read_lines};
use fragwire::runtime::{GameSettings, Settings, start_log};
use fragwire::services::metrics::Exposition;
use fragwire::{Game, RateLimiter};
use process::ServerProcess;
use serde::Serialize;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

/// The longest that a signal, a typed line or a server's end waits to be noticed.
const STEP: Duration = Duration::from_millis(50);
const METRICS_PERIOD: Duration = Duration::from_millis(250);
/// A server that has failed to start for this long will not start.
const START_TIME: Duration = Duration::from_secs(15);

/// Why a [`Cluster`] cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// A setting or a file is wrong.
    #[error(transparent)]
    Settings(#[from] fragwire::runtime::Error),
    /// The hub has failed.
    #[error("hub: {0}")]
    Hub(#[from] ServiceError),
    /// A socket or a thread has failed.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// A server does not start, or did not stop cleanly.
    #[error("{0}")]
    Server(String),
}

/// What became of a cluster's servers. It serialises as JSON.
#[derive(Debug, Serialize)]
pub struct ClusterReport {
    hub: SocketAddr,
    servers: Vec<process::Summary>,
}

/// A hub, and servers that are each a process of this same program. It has the process to itself:
/// the log, the console and the signals.
///
/// ```no_run
/// # struct Dots;
/// # impl fragwire::Game for Dots {
/// #     const NAME: &'static str = "dots";
/// #     type Entity = f32; type Input = (); type Globals = (); type Event = (); type Message = ();
/// # }
/// # let flags: fragwire::runtime::Flags = todo!();
/// use fragwire::runtime::{Settings, default_data_dir};
///
/// // `flags` are the `runtime::Flags` of the command `cluster`, and `serve` runs one server.
/// let settings = Settings::new(default_data_dir("dots")).with_cluster_flags(flags)?;
/// fragwire_hub::Cluster::new(settings, ["serve"]).run::<Dots>()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[non_exhaustive]
pub struct Cluster<S = ()> {
    settings: Settings<S>,
    serve_arguments: Vec<OsString>,
    /// How many servers to start, if the file lists none.
    pub servers: Option<usize>,
    /// The servers to start with no file and no number: for each, its settings by name.
    pub presets: &'static [&'static [(&'static str, &'static str)]],
    /// What goes before an address to make the command that joins a server.
    pub join_command: Option<String>,
}

/// A cluster that runs.
struct Supervisor {
    hub: Service,
    servers: Vec<ServerProcess>,
    metrics: Arc<Mutex<String>>,
    metrics_renewal: RateLimiter,
    is_stopping: bool,
}

impl<S: GameSettings> Cluster<S> {
    /// A cluster of the servers in the settings' file, or else of one.
    ///
    /// `settings` are from [`Settings::with_cluster_flags`]. `serve_arguments` make this program a
    /// server that takes its settings from `Settings::with_flags` and starts with
    /// `DedicatedServer::start_program`, as `from_args` does.
    pub fn new(
        settings: Settings<S>,
        serve_arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        let serve_arguments = serve_arguments.into_iter().map(Into::into).collect();
        Self { settings, serve_arguments, servers: None, presets: &[], join_command: None }
    }

    /// Runs until a signal, the command `stop` or the setting `seconds`, and then stops every server.
    pub fn run<G: Game>(self) -> Result<ClusterReport, ClusterError> {
        let Self { settings, presets, .. } = &self;
        start_log(settings.log_json);
        let signal = StopSignal::catch()?;
        let hub = hub_settings::start::<S, ClusterError>(settings, self.join_command.clone())?;
        let members = settings.cluster_members(
            self.servers,
            presets,
            G::BASE_PORT,
            own_address(hub.local_addr()),
        )?;
        let process =
            |member| ServerProcess::new(member, self.serve_arguments.clone(), settings.log_json);
        let servers = members.into_iter().map(process).collect();
        let (metrics, metrics_renewal, is_stopping) = Default::default();
        let mut supervisor = Supervisor { hub, servers, metrics, metrics_renewal, is_stopping };
        let outcome = self.supervise(&mut supervisor, &signal);
        let stopped = supervisor.stop();
        outcome.and(stopped)?;
        let servers = supervisor.servers.iter().map(ServerProcess::summary).collect();
        Ok(ClusterReport { hub: supervisor.hub.local_addr(), servers })
    }

    fn supervise(&self, cluster: &mut Supervisor, signal: &StopSignal) -> Result<(), ClusterError> {
        let page = cluster.metrics.clone();
        let address = self.settings.metrics.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let web = HttpServer::bind(address, move |path, _| match path {
            "/metrics" => HttpResponse::ok(Exposition::CONTENT_TYPE, lock(&page).clone()),
            _ => HttpResponse::not_found(),
        })?;
        let (typed, lines) = mpsc::channel();
        let console = move || read_lines(|line| drop(typed.send(line.to_owned())));
        std::thread::Builder::new().name("console".into()).spawn(console)?;

        let (started, mut ready_at) = (now(), None);
        while !cluster.is_stopping && !cluster.follow_signal(signal) {
            cluster.step()?;
            let Some(ready_at) = ready_at else {
                if cluster.is_ready(now().since(started))? {
                    cluster.renew_metrics();
                    print(cluster.invitation(web.local_addr(), self.join_command.as_deref()));
                    ready_at = Some(now());
                }
                continue;
            };
            lines.try_iter().for_each(|line| cluster.run_command(&line));
            cluster.is_stopping |=
                self.settings.seconds.is_some_and(|it| now().since(ready_at) >= it);
        }
        Ok(())
    }
}

impl Supervisor {
    fn step(&mut self) -> Result<(), ServiceError> {
        self.servers.iter_mut().for_each(ServerProcess::update);
        if self.metrics_renewal.admit(now(), 1, METRICS_PERIOD) {
            self.renew_metrics();
        }
        tracing::info_span!("hub").in_scope(|| self.hub.step(STEP))
    }

    /// Returns whether a signal stops the cluster now.
    fn follow_signal(&mut self, signal: &StopSignal) -> bool {
        let drains = |it: &ServerProcess| it.status().is_some_and(|status| status.drain_on_sigterm);
        if !signal.is_first_sigterm() || !self.servers.iter().any(drains) {
            return signal.has_come();
        }
        self.servers.iter_mut().for_each(ServerProcess::terminate);
        false
    }

    fn is_ready(&self, waited: Duration) -> Result<bool, ClusterError> {
        let late = Vec::from_iter(self.servers.iter().filter(|server| !server.is_listed()));
        if waited < START_TIME {
            return Ok(late.is_empty());
        } else if let Some(server) = late.iter().find(|server| server.has_failed()) {
            let problem = format!("{} does not start; its lines in the log say why", server.name());
            return Err(ClusterError::Server(problem));
        }
        // One that is only slow to start is waited for.
        let are_running = late.iter().all(|server| server.status().is_some());
        for server in late.iter().filter(|_| are_running) {
            tracing::warn!(
                "{} runs, but the hub does not list it; its lines in the log say why",
                server.name()
            );
        }
        Ok(are_running)
    }

    /// The hub runs on meanwhile, so that each server can take its listing off.
    fn stop(&mut self) -> Result<(), ClusterError> {
        tracing::info!("stopping");
        let mut running =
            Vec::from_iter(self.servers.iter_mut().filter(|server| server.is_running()));
        running.iter_mut().for_each(|server| server.stop());
        let end = now() + STOP_TIME;
        while running.iter().any(|server| server.is_running()) {
            self.hub.step(STEP).unwrap_or_else(|_| std::thread::sleep(STEP));
            running
                .iter_mut()
                .for_each(|server| if now() < end { server.update() } else { server.kill() });
        }
        match running.iter().find(|server| !server.has_stopped_cleanly()) {
            Some(server) => {
                Err(ClusterError::Server(format!("{} did not stop cleanly", server.name())))
            }
            None => Ok(()),
        }
    }
}

/// Where this machine's own programs reach a socket.
fn own_address(bound: SocketAddr) -> SocketAddr {
    if bound.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, bound.port()).into() } else { bound }
}
