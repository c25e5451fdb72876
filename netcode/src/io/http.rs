//! A small HTTP server for pages, metrics and health checks.

use crate::base::canonical;
use crate::services::bans::Subject;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

const MAX_CONNECTIONS: usize = 64;
const MAX_REQUEST_BYTES: usize = 16 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);
/// Accepting fails at once while the process has no file handles left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Handler = dyn Fn(&str, &str) -> HttpResponse + Send + Sync;

/// An answer to a request. Clones share the body.
#[derive(Clone, Debug)]
pub struct HttpResponse {
    status: u16,
    content_type: &'static str,
    body: Bytes,
    is_for_any_site: bool,
}

impl HttpResponse {
    /// A response with status 200.
    pub fn ok(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, content_type, body: body.into().into(), is_for_any_site: false }
    }

    /// A line of plain text with any status.
    pub fn text(status: u16, line: &str) -> Self {
        Self { status, ..Self::ok("text/plain; charset=utf-8", format!("{line}\n")) }
    }

    /// Lets the scripts of other sites read it.
    #[must_use]
    #[doc(hidden)]
    pub fn for_any_site(self) -> Self {
        Self { is_for_any_site: true, ..self }
    }

    /// Status 404.
    pub fn not_found() -> Self {
        Self::text(404, "not found")
    }
}

/// Answers `GET` and `HEAD` on a thread of its own, until it is dropped. Pages may use inline
/// styles, and no scripts.
///
/// ```
/// use fragwire::io::{HttpResponse, HttpServer};
///
/// let health = HttpServer::bind("127.0.0.1:0".parse()?, |path, _query| match path {
///     "/health" => HttpResponse::text(200, "ok"),
///     _ => HttpResponse::not_found(),
/// })?;
/// println!("http://{}/health", health.local_addr());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the server stops when it is dropped"]
pub struct HttpServer {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl HttpServer {
    /// Listens on TCP. `handler` gets each request's path, and its query without the `?`.
    pub fn bind(
        address: SocketAddr,
        handler: impl Fn(&str, &str) -> HttpResponse + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let handler: Arc<Handler> = Arc::new(handler);
        Self::serve(address, MAX_CONNECTIONS, move |stream, _| converse(stream, handler.clone()))
    }

    /// Listens on TCP, and runs `converse` for each connection and its peer.
    pub(crate) fn serve<F: Future<Output = ()> + Send + 'static>(
        address: SocketAddr,
        max_connections: usize,
        converse: impl Fn(TcpStream, SocketAddr) -> F + Send + 'static,
    ) -> io::Result<Self> {
        let socket = super::udp::bind(address, socket2::Type::STREAM)?;
        socket.listen(128)?;
        socket.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(socket.into())?
        };
        let address = listener.local_addr()?;
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("http".into()).spawn(move || {
            runtime.spawn(accept(listener, max_connections, converse));
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }

    /// Where the server listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// A connection too many closes the oldest of the address that has the most, so that idle ones can
/// neither lock others out nor end their downloads.
async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    max_connections: usize,
    converse: impl Fn(TcpStream, SocketAddr) -> F,
) {
    let mut connections = HashMap::<Subject, VecDeque<tokio::task::JoinHandle<()>>>::new();
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        connections.retain(|_, open| {
            open.retain(|connection| !connection.is_finished());
            !open.is_empty()
        });
        if connections.values().map(VecDeque::len).sum::<usize>() >= max_connections {
            let most = connections.values_mut().max_by_key(|open| open.len());
            most.and_then(VecDeque::pop_front).inspect(|oldest| oldest.abort());
        }
        let connection = tokio::spawn(converse(stream, canonical(peer)));
        connections.entry(Subject::home_of(peer.ip())).or_default().push_back(connection);
        // A request that has already arrived is answered before newer connections can displace it.
        tokio::task::yield_now().await;
    }
}

/// Reads requests within the limits of size and time.
pub(crate) fn limited_http() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIMEOUT);
    builder.max_buf_size(MAX_REQUEST_BYTES).half_close(true);
    builder
}

async fn converse(stream: TcpStream, handler: Arc<Handler>) {
    let service = hyper::service::service_fn(|request| {
        std::future::ready(Ok::<_, Infallible>(respond(&*handler, &request)))
    });
    let connection =
        limited_http().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    let _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
}

fn respond(handler: &Handler, request: &Request<Incoming>) -> Response<Full<Bytes>> {
    let answer = if matches!(*request.method(), Method::GET | Method::HEAD) {
        handler(request.uri().path(), request.uri().query().unwrap_or_default())
    } else {
        HttpResponse::text(405, "only GET and HEAD are served")
    };
    let mut built = Response::builder();
    if answer.is_for_any_site {
        built = built.header(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*");
    }
    let built = built
        .status(answer.status)
        .header(header::CONTENT_TYPE, answer.content_type)
        .header(header::ALLOW, "GET, HEAD")
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'")
        .body(Full::new(answer.body));
    built.unwrap_or_else(|_| {
        let mut failure = Response::default();
        *failure.status_mut() = hyper::StatusCode::INTERNAL_SERVER_ERROR;
        failure
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{Read, Write};

    fn ask(server: &HttpServer, request_line: &str) -> String {
        let mut stream = std::net::TcpStream::connect(server.local_addr()).unwrap();
        write!(stream, "{request_line} HTTP/1.1\r\nHost: test\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    #[test]
    fn requests_are_answered_while_idle_connections_fill_the_server() {
        let echo = |path: &str, query: &str| HttpResponse::text(200, &format!("{path} {query}"));
        let server = HttpServer::bind(([127, 0, 0, 1], 0).into(), echo).unwrap();
        let connect = |_| std::net::TcpStream::connect(server.local_addr()).unwrap();
        let _idle: Vec<_> = (0..MAX_CONNECTIONS + 8).map(connect).collect();
        assert!(ask(&server, "GET /a?b=c").ends_with("\r\n\r\n/a b=c\n"));
        assert!(ask(&server, "HEAD /a").ends_with("\r\n\r\n"));
        assert!(ask(&server, "POST /a").starts_with("HTTP/1.1 405"));
    }
}
