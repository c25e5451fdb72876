//! Runs the real binaries. Every wait has a generous deadline, so a slow machine only takes longer.

// Each test binary uses its own share of these helpers.
#![allow(dead_code)]

#[cfg(target_os = "linux")]
pub mod namespaces;
pub mod process;
pub mod proxy;

pub use process::Process;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(60);
pub const DEMO: &str = env!("CARGO_BIN_EXE_fragwire-demo");

/// The hub's binary, built once, in the same profile as the demo.
pub fn hub_binary() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build("--bin", "fragwire-hub"));
    &BUILT
}

/// One of the library's examples.
pub fn example_binary(name: &str) -> PathBuf {
    build("--example", name)
}

fn build(kind: &str, name: &str) -> PathBuf {
    let folder = Path::new(DEMO).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    // The whole workspace and an example bring in this test run's features, so its crates are reused.
    cargo.args(["build", "-q", "--example", "dedicated", kind, name]);
    cargo.args(folder.ends_with("release").then_some("--release"));
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap();
    assert!(built.success(), "{name} does not build");
    let folder = folder.join(if kind == "--example" { "examples" } else { "" });
    folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

/// A data folder, and the programs that run from it.
pub struct Machine {
    folder: tempfile::TempDir,
}

impl Machine {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// A command that runs in this folder, with `data` inside it as its data folder unless
    /// `arguments`, which are split at spaces, name another.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        if !arguments.contains("--data-dir") {
            command.args(["--data-dir", "data"]);
        }
        command.args(arguments.split_whitespace());
        command.current_dir(self.folder.path()).env_remove("AGONES_SDK_HTTP_PORT");
        command
    }

    pub fn demo(&self, arguments: &str) -> Process {
        Process::start(self.command(DEMO, arguments))
    }

    /// A dedicated server on a free loopback port, unless `arguments` name a port.
    pub fn serve(&self, arguments: &str) -> Listening {
        Listening::from(self.demo(&format!("serve {}", on_loopback(arguments))))
    }

    /// A hub on a free loopback port, unless `arguments` name a port.
    pub fn hub(&self, arguments: &str) -> Listening {
        Listening::from(Process::start(self.command(hub_binary(), &on_loopback(arguments))))
    }
}

fn on_loopback(arguments: &str) -> String {
    let port =
        if arguments.contains("--port") || arguments.contains("--slot") { "" } else { "--port 0" };
    format!("--bind 127.0.0.1 {port} {arguments}")
}

/// A server or hub that has said where it listens.
pub struct Listening {
    pub process: Process,
    pub address: SocketAddr,
    pub key: String,
}

impl From<Process> for Listening {
    fn from(process: Process) -> Self {
        let address = process.printed_after("listening on ").parse().unwrap();
        Self { address, key: process.printed_after("key "), process }
    }
}

/// Asks until `found` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, found: impl FnMut() -> Option<T>) -> T {
    within_patience(found).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

fn within_patience<T>(mut found: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match found() {
            None if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}

/// A loopback address that no other test uses, so that all its slots are free. Only Linux has such.
pub fn own_loopback() -> Ipv4Addr {
    static TAKEN: AtomicU8 = AtomicU8::new(1);
    let [low, high, ..] = std::process::id().to_le_bytes();
    Ipv4Addr::new(127, high | 128, low, TAKEN.fetch_add(1, Ordering::Relaxed))
}

/// The status and body of a `GET`.
pub fn http_get(address: SocketAddr, path: &str) -> (u16, String) {
    let (head, body) = http_response(address, path);
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body)
}

/// The head and body of a `GET`.
pub fn http_response(address: SocketAddr, path: &str) -> (String, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.to_owned(), body.to_owned())
}
