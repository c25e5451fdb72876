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
    is_occupied: AtomicBool,
    address: OnceLock<SocketAddr>,
}

/// Reports a server's life to Agones, from a thread, and retries while the sidecar is starting.
///
/// It asks for the public address, says `ready` after the first tick, and says `health` every
/// second in which a tick has run. A server that is [occupied](Self::set_occupied) is allocated.
#[derive(Debug)]
#[must_use = "the reports stop when it is dropped"]
pub struct Agones {
    shared: Arc<Shared>,
    orders: Sender<Order>,
    thread: JoinHandle<()>,
}

enum Order {
    Look,
    ShutDown,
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
        let (shared, (orders, inbox)) = (Arc::<Shared>::default(), mpsc::channel());
        let sidecar = Sidecar {
            port,
            runtime,
            shared: shared.clone(),
            failing: false,
            allocation: Allocation::NotOurs,
        };
        let thread = std::thread::Builder::new().name("agones".into());
        Ok(Self { shared, orders, thread: thread.spawn(move || sidecar.run(&inbox))? })
    }

    /// Notes that a tick has run. A server that stops calling this is reported unhealthy.
    pub fn tick(&self) {
        self.shared.ticked.store(true, Ordering::Relaxed);
    }

    /// Says whether anyone is playing. Agones may remove a `Ready` server at any time, so one that
    /// players have found by themselves allocates itself, and is `Ready` again once they have left.
    /// An allocation that someone else made is left as it is.
    pub fn set_occupied(&self, is_occupied: bool) {
        if self.shared.is_occupied.swap(is_occupied, Ordering::Relaxed) != is_occupied {
            let _ = self.orders.send(Order::Look);
        }
    }

    /// The address and first port that Agones gives to players, once it is known.
    pub fn address(&self) -> Option<SocketAddr> {
        self.shared.address.get().copied()
    }

    /// Tells Agones to remove this server. Blocks, for a few seconds if the sidecar is silent.
    pub fn shut_down(self) {
        let _ = self.orders.send(Order::ShutDown);
        let _ = self.thread.join();
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Allocation {
    NotOurs,
    /// The call has failed, but may have had its effect.
    Asked,
    Ours,
}

struct Sidecar {
    port: u16,
    runtime: Runtime,
    shared: Arc<Shared>,
    failing: bool,
    allocation: Allocation,
}

impl Sidecar {
    fn run(mut self, orders: &Receiver<Order>) {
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
            if ready {
                self.follow_players();
            }
            match orders.recv_timeout(if ready { HEALTH_PERIOD } else { RETRY_PAUSE }) {
                Ok(Order::ShutDown) => break,
                Ok(Order::Look) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
        let start = Instant::now();
        while self.call(Method::POST, "/shutdown").is_none() && start.elapsed() < SHUTDOWN_PATIENCE
        {
            std::thread::sleep(RETRY_PAUSE);
        }
    }

    /// The state is read in every round: it lags, and may still show an allocation that has ended.
    fn follow_players(&mut self) {
        use Allocation::{Asked, NotOurs, Ours};

        match (self.shared.is_occupied.load(Ordering::Relaxed), self.allocation) {
            (true, NotOurs | Asked) => {
                let status = self.call(Method::GET, "/gameserver").and_then(|it| status_in(&it));
                if status.is_some_and(|it| {
                    !matches!(it["state"].as_str(), Some("Allocated" | "Shutdown"))
                }) {
                    self.allocation = self.call(Method::POST, "/allocate").map_or(Asked, |_| Ours);
                }
            }
            (false, Asked | Ours) if self.call(Method::POST, "/ready").is_some() => {
                self.allocation = NotOurs
            }
            _ => {}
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

fn status_in(description: &[u8]) -> Option<serde_json::Value> {
    Some(serde_json::from_slice::<serde_json::Value>(description).ok()?.get_mut("status")?.take())
}

fn address_in(description: &[u8]) -> Option<SocketAddr> {
    let status = status_in(description)?;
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
