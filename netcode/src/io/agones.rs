//! The REST interface of the Agones sidecar, which runs beside a server on Kubernetes.

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::{Method, Request, header};
use hyper_util::rt::TokioIo;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const HEALTH_PERIOD: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(3);
const MAX_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
struct Shared {
    ticked: AtomicBool,
    address: OnceLock<SocketAddr>,
}

/// Reports a server's life to Agones, from a thread, and retries while the sidecar is starting.
///
/// It asks for the public address, says `ready` after the first tick, and says `health` every
/// second in which a tick has run.
#[derive(Debug)]
#[must_use = "the reports stop when it is dropped"]
pub struct Agones {
    shared: Arc<Shared>,
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Agones {
    /// Starts if `AGONES_SDK_HTTP_PORT` is set, as it is in a pod that Agones runs.
    pub fn from_env() -> io::Result<Option<Self>> {
        let Some(text) = std::env::var_os(PORT_VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let port =
            text.to_str().and_then(|text| text.trim().parse().ok()).filter(|&port| port != 0);
        let port = port.ok_or_else(|| {
            io::Error::new(ErrorKind::InvalidInput, format!("{PORT_VARIABLE} is no port: {text:?}"))
        })?;
        Self::start(port).map(Some)
    }

    /// Starts, for a sidecar on this TCP port of loopback.
    pub fn start(port: u16) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (shared, (stop, stopped)) = (Arc::<Shared>::default(), mpsc::channel());
        let sidecar = Sidecar { port, runtime, shared: shared.clone(), failing: false };
        let thread = std::thread::Builder::new().name("agones".into());
        Ok(Self { shared, stop, thread: thread.spawn(move || sidecar.run(&stopped))? })
    }

    /// Notes that a tick has run. A server that stops calling this is reported unhealthy.
    pub fn tick(&self) {
        self.shared.ticked.store(true, Ordering::Relaxed);
    }

    /// The address and first port that Agones gives to players, once it is known.
    pub fn address(&self) -> Option<SocketAddr> {
        self.shared.address.get().copied()
    }

    /// Tells Agones to remove this server. Blocks, for a few seconds if the sidecar is silent.
    pub fn shut_down(self) {
        let _ = self.stop.send(());
        let _ = self.thread.join();
    }
}

struct Sidecar {
    port: u16,
    runtime: Runtime,
    shared: Arc<Shared>,
    failing: bool,
}

impl Sidecar {
    fn run(mut self, stopped: &Receiver<()>) {
        let (mut ready, mut answered) = (false, false);
        loop {
            // The address can be empty until the server is ready, so it is asked for until it comes.
            if self.shared.address.get().is_none()
                && let Some(description) = self.call(Method::GET, "/gameserver")
            {
                answered = true;
                if let Some(address) = address_in(&description) {
                    let _ = self.shared.address.set(address);
                }
            }
            if answered && self.shared.ticked.swap(false, Ordering::Relaxed) {
                ready = ready || self.call(Method::POST, "/ready").is_some();
                self.call(Method::POST, "/health");
            }
            match stopped.recv_timeout(if ready { HEALTH_PERIOD } else { RETRY_PAUSE }) {
                Ok(()) => break,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
        let start = Instant::now();
        while self.call(Method::POST, "/shutdown").is_none() && start.elapsed() < SHUTDOWN_PATIENCE
        {
            std::thread::sleep(RETRY_PAUSE);
        }
    }

    fn call(&mut self, method: Method, path: &str) -> Option<Bytes> {
        let call =
            async { tokio::time::timeout(CALL_TIMEOUT, request(self.port, method, path)).await? };
        let result = self.runtime.block_on(call);
        if let (Err(error), false) = (&result, self.failing) {
            tracing::warn!("Agones does not answer {path} ({error}); trying again");
        }
        self.failing = result.is_err();
        result.ok()
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

async fn request(port: u16, method: Method, path: &str) -> Result<Bytes, Failure> {
    let stream = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let body = if method == Method::POST { "{}" } else { "" };
    let request = Request::builder()
        .method(method)
        .uri(path)
        .header(header::HOST, format!("localhost:{port}"))
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::CONNECTION, "close")
        .body(Full::new(Bytes::from(body)))?;
    let response = sender.send_request(request).await?;
    if !response.status().is_success() {
        return Err(format!("status {}", response.status()).into());
    }
    Ok(Limited::new(response.into_body(), MAX_RESPONSE_BYTES).collect().await?.to_bytes())
}

fn address_in(description: &[u8]) -> Option<SocketAddr> {
    let status = &serde_json::from_slice::<serde_json::Value>(description).ok()?["status"];
    let port = u16::try_from(status["ports"][0]["port"].as_u64()?).ok()?;
    // A node's address may be a name.
    super::resolve(status["address"].as_str()?, port).wait().ok()?.first().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_counts_only_once_it_is_whole() {
        let whole = br#"{"status":{"address":"127.0.0.1","ports":[{"name":"a","port":7654}]}}"#;
        assert_eq!(address_in(whole), Some(([127, 0, 0, 1], 7654).into()));
        assert_eq!(address_in(br#"{"status":{"address":"","ports":[{"port":7654}]}}"#), None);
        assert_eq!(address_in(br#"{"status":{"address":"127.0.0.1","ports":[]}}"#), None);
        assert_eq!(address_in(b"[1"), None);
    }
}
