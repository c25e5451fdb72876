//! One server's process: starts it, passes on what it says, and starts it again when it dies.

use crate::web::lock;
use fragwire::internals::base::RetryTimer;
use fragwire::io::now;
use fragwire::runtime::internals::{Member, Notice, Status, print};
use fragwire::services::admin::Arguments;
use fragwire::{Time, printable};
use serde::Serialize;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

/// The wait before a restart doubles from the first of these to the second.
const BACK_OFF: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(30));
/// A server that has run this long starts again at the shortest wait.
const STEADY_TIME: Duration = Duration::from_secs(60);
/// A loop that has stood still this long hangs. A clean stop takes less.
const HANG_TIME: Duration = Duration::from_secs(30);
/// Time in which the cluster itself stood still, as after Ctrl+Z, is not held against a server.
const LONGEST_STEP: Duration = Duration::from_secs(1);
/// How long a process's last lines are waited for. A program that it has started may hold its pipes.
const LAST_LINES_TIME: Duration = Duration::from_secs(1);

pub(super) struct ServerProcess {
    member: Member,
    arguments: Vec<OsString>,
    log_json: bool,
    life: Option<Life>,
    /// False once the console has stopped it.
    is_wanted: bool,
    restart: RetryTimer,
    starts: u64,
    last_exit: Option<ExitStatus>,
    /// The last that it has reported, in this life or an earlier one.
    status: Option<Status>,
}

/// One run of the process.
struct Life {
    child: Child,
    started: Time,
    news: Arc<Mutex<Option<Status>>>,
    has_reported: bool,
    silence: Duration,
    checked: Time,
    readers: [JoinHandle<()>; 2],
}

#[derive(Debug, Serialize)]
pub(super) struct Summary {
    name: String,
    address: Option<SocketAddr>,
    key: Option<String>,
    restarts: u64,
}

impl ServerProcess {
    pub fn new(member: Member, arguments: Vec<OsString>, log_json: bool) -> Self {
        let (life, restart, starts, last_exit, status) = Default::default();
        Self {
            member,
            arguments,
            log_json,
            life,
            is_wanted: true,
            restart,
            starts,
            last_exit,
            status,
        }
    }

    pub fn name(&self) -> &str {
        &self.member.name
    }

    /// What it last said, if it is up.
    pub fn status(&self) -> Option<&Status> {
        self.status.as_ref().filter(|_| self.life.as_ref().is_some_and(|life| life.has_reported))
    }

    pub fn state(&self) -> &'static str {
        match (self.is_running(), self.is_wanted) {
            (true, true) if self.status().is_some() => "running",
            (true, true) => "starting",
            (true, false) => "stopping",
            (false, true) => "restarting",
            (false, false) => "stopped",
        }
    }

    pub fn process_id(&self) -> Option<u32> {
        self.life.as_ref().map(|life| life.child.id())
    }

    pub fn restarts(&self) -> u64 {
        self.starts.saturating_sub(1)
    }

    pub fn is_running(&self) -> bool {
        self.life.is_some()
    }

    pub fn is_listed(&self) -> bool {
        self.status().is_some_and(|status| status.is_listed)
    }

    pub fn has_failed(&self) -> bool {
        self.restart.tries > 0
    }

    pub fn has_stopped_cleanly(&self) -> bool {
        self.last_exit.is_some_and(|exit| exit.success())
    }

    pub fn summary(&self) -> Summary {
        let (address, key) = self.status.as_ref().map(|it| (it.bound, it.key.clone())).unzip();
        Summary { name: self.name().to_owned(), address, key, restarts: self.restarts() }
    }

    pub fn update(&mut self) {
        let Some(life) = &mut self.life else {
            if self.is_wanted && now() >= self.restart.due {
                self.starts += 1;
                self.life = self.spawn().inspect_err(|error| self.back_off(error)).ok();
            }
            return;
        };
        life.silence += now().since(std::mem::replace(&mut life.checked, now())).min(LONGEST_STEP);
        if let Some(status) = lock(&life.news).take() {
            (self.status, life.has_reported, life.silence) = (Some(status), true, Duration::ZERO);
        }
        if let Some(exit) = life.child.try_wait().transpose() {
            self.bury(exit);
        } else if life.silence >= HANG_TIME {
            tracing::error!(server = self.name(), "hangs, and is killed");
            self.kill();
        }
    }

    /// Gives it a line of the console. `start` is for one that has been stopped.
    pub fn run_command(&mut self, line: &str) -> Result<(), String> {
        let name = Arguments::parse(line).word(0).unwrap_or_default().to_lowercase();
        let state = self.state();
        match (&*name, self.life.as_mut().and_then(|life| life.child.stdin.as_mut())) {
            ("start", _) => (self.is_wanted, self.restart) = (true, RetryTimer::default()),
            ("stop" | "drain", input) => {
                self.is_wanted = false;
                input
                    .map_or(Ok(()), |input| writeln!(input, "{line}"))
                    .map_err(|it| it.to_string())?;
            }
            (_, Some(input)) => writeln!(input, "{line}").map_err(|error| error.to_string())?,
            (_, None) => return Err(format!("it is {state}")),
        }
        Ok(())
    }

    /// Does what a first SIGTERM would do to the server alone.
    pub fn terminate(&mut self) {
        if !self.status().is_some_and(|status| status.drain_on_sigterm) {
            self.stop();
        } else if self.is_wanted {
            let _ = self.run_command("drain");
        }
    }

    /// Closes its input, which is what it also sees if the cluster is killed.
    pub fn stop(&mut self) {
        self.is_wanted = false;
        self.life.iter_mut().for_each(|life| life.child.stdin = None);
    }

    pub fn kill(&mut self) {
        if let Some(life) = &mut self.life {
            let exit = life.child.kill().and_then(|()| life.child.wait());
            self.bury(exit);
        }
    }

    fn spawn(&self) -> io::Result<Life> {
        let mut command = Command::new(own_program()?);
        command.args(&self.arguments).stdin(Stdio::piped());
        self.member.enrol(&mut command)?;
        // In a group of its own, Ctrl+C reaches only the cluster, which then stops all in order.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP,
        );
        let ((output, printed), (log, logged)) = (io::pipe()?, io::pipe()?);
        command.stdout(printed).stderr(logged);

        let (news, log_json) = (Arc::<Mutex<Option<Status>>>::default(), self.log_json);
        let (name, heard) = (self.name().to_owned(), news.clone());
        let output = follow(output, move |line| match serde_json::from_str(line) {
            Ok(Notice::Status(status)) => *lock(&heard) = Some(status),
            Ok(Notice::Answer(answer)) => {
                print(labelled(
                    &name,
                    &answer.unwrap_or_else(|problem| format!("error: {problem}")),
                ));
            }
            Err(_) => print(labelled(&name, line)),
        })?;
        let name = self.name().to_owned();
        let log = follow(log, move |line| {
            let line = if log_json { labelled_json(&name, line) } else { labelled(&name, line) };
            let _ = io::stderr().write_all((line + "\n").as_bytes());
        })?;
        let (child, started, readers) = (command.spawn()?, now(), [output, log]);
        Ok(Life {
            child,
            started,
            news,
            has_reported: false,
            silence: Duration::ZERO,
            checked: started,
            readers,
        })
    }

    fn bury(&mut self, exit: io::Result<ExitStatus>) {
        let Some(life) = self.life.take() else { return };
        let end = now() + LAST_LINES_TIME;
        while now() < end && !life.readers.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.last_exit = exit.as_ref().ok().copied();
        if now().since(life.started) >= STEADY_TIME || self.has_stopped_cleanly() {
            self.restart.tries = 0;
        }
        if self.is_wanted {
            self.back_off(&exit.map_or_else(|error| error.to_string(), |exit| exit.to_string()));
        }
    }

    fn back_off(&mut self, cause: &dyn std::fmt::Display) {
        let wait = (BACK_OFF.0 * (1 << self.restart.tries.min(16))).min(BACK_OFF.1);
        self.restart.note_try(now(), wait);
        tracing::warn!(server = self.name(), "has ended ({cause}), and starts again in {wait:?}");
    }
}

#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// On Linux this still names the running program after a new build has replaced its file.
fn own_program() -> io::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

fn follow(
    pipe: impl Read + Send + 'static,
    mut take: impl FnMut(&str) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
    let read = move || lines.for_each(|line| take(String::from_utf8_lossy(&line).trim_end()));
    std::thread::Builder::new().name("server's output".into()).spawn(read)
}

pub(super) fn labelled(name: &str, text: &str) -> String {
    let lines = text.split('\n').map(|line| format!("[{name}] {}", printable(line, line.len())));
    Vec::from_iter(lines).join("\n")
}

/// What is no JSON object, such as a panic's text, becomes one.
fn labelled_json(name: &str, line: &str) -> String {
    let plain = |_| serde_json::Map::from_iter([("message".to_owned(), line.into())]);
    let mut object = serde_json::from_str(line).unwrap_or_else(plain);
    object.insert("server".into(), name.into());
    serde_json::Value::Object(object).to_string()
}
