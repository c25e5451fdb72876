//! Looks up a host name without blocking.

use crate::base::{canonical, printable};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Mutex, PoisonError};

const MAX_ADDRESSES: usize = 8;
const MAX_NAME_BYTES: usize = 253;

/// Why a text gave no address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// The text is no name or address.
    #[error("\"{0}\" is not a host name or an IP address, with an optional port from 1 to 65535")]
    Malformed(String),
    /// The system does not know the name.
    #[error("cannot find the host \"{name}\": {cause}")]
    #[non_exhaustive]
    NotFound {
        /// The name that was asked for.
        name: String,
        /// What the system said.
        cause: String,
    },
}

type Outcome = Result<Vec<SocketAddr>, ResolveError>;

/// A look-up in progress. Dropping it cancels it.
#[derive(Debug)]
#[must_use]
pub struct Resolving {
    name: String,
    /// The lock is never taken. It makes this `Sync`, as an engine's resources must be.
    outcome: Mutex<Option<Receiver<Outcome>>>,
}

/// Starts to turn a host name or an IPv4 or IPv6 address, with an optional port, into addresses.
///
/// A name is looked up on a thread; an address is ready at once.
///
/// ```
/// // A window calls `poll` in each frame instead of `wait`.
/// let addresses = fragwire::io::resolve("192.0.2.7", 27800).wait()?;
/// assert_eq!(addresses, ["192.0.2.7:27800".parse()?]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn resolve(text: &str, default_port: u16) -> Resolving {
    let (sender, outcome) = mpsc::channel();
    let name = printable(text, MAX_NAME_BYTES);
    match split(text.trim(), default_port) {
        None => drop(sender.send(Err(ResolveError::Malformed(name.clone())))),
        Some(Target::Address(address)) => drop(sender.send(Ok(vec![address]))),
        Some(Target::Name(host, port)) => {
            // If no thread starts, the sender is dropped, which reads as a failure.
            let thread = std::thread::Builder::new().name("resolve".into());
            drop(thread.spawn(move || sender.send(look_up(&host, port))));
        }
    }
    Resolving { name, outcome: Mutex::new(Some(outcome)) }
}

impl Resolving {
    /// The addresses, at least one, or the error: once, when the look-up has ended.
    pub fn poll(&mut self) -> Option<Result<Vec<SocketAddr>, ResolveError>> {
        let outcome = match self.receiver().as_ref()?.try_recv() {
            Err(TryRecvError::Empty) => return None,
            received => received.unwrap_or_else(|_| Err(self.lost())),
        };
        *self.receiver() = None;
        Some(outcome)
    }

    /// Blocks until the look-up ends, for programs that have nothing else to do.
    pub fn wait(mut self) -> Result<Vec<SocketAddr>, ResolveError> {
        let received = self.receiver().as_ref().and_then(|outcome| outcome.recv().ok());
        received.unwrap_or_else(|| Err(self.lost()))
    }

    fn receiver(&mut self) -> &mut Option<Receiver<Outcome>> {
        self.outcome.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn lost(&self) -> ResolveError {
        ResolveError::NotFound { name: self.name.clone(), cause: "the look-up did not run".into() }
    }
}

#[derive(Debug, PartialEq)]
enum Target {
    Address(SocketAddr),
    Name(String, u16),
}

fn split(text: &str, default_port: u16) -> Option<Target> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let literal = (text.parse().ok())
        .or_else(|| bare.parse().ok().map(|ip| SocketAddr::new(ip, default_port)))
        .or_else(|| format!("[{bare}]:{default_port}").parse().ok());
    if let Some(mut address) = literal.map(canonical) {
        // People paste the wildcard address that a server prints, and mean this machine.
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        return (address.port() != 0).then_some(Target::Address(address));
    }
    let (host, port) = match text.split_once(':') {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0)?),
        None => (text, default_port),
    };
    // Digits and dots alone are a mistyped address, which some systems would read as another.
    let is_name = host.len() <= MAX_NAME_BYTES
        && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c))
        && host.chars().any(char::is_alphabetic);
    is_name.then(|| Target::Name(host.to_owned(), port))
}

fn look_up(host: &str, port: u16) -> Outcome {
    if host.eq_ignore_ascii_case("localhost") {
        let ips: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        return Ok(ips.map(|ip| SocketAddr::new(ip, port)).into());
    }
    let not_found = |cause: String| ResolveError::NotFound { name: host.to_owned(), cause };
    let mut addresses = Vec::new();
    for address in (host, port).to_socket_addrs().map_err(|error| not_found(error.to_string()))? {
        if addresses.len() < MAX_ADDRESSES && !addresses.contains(&canonical(address)) {
            addresses.push(canonical(address));
        }
    }
    if addresses.is_empty() { Err(not_found("it has no address".into())) } else { Ok(addresses) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_write_an_address_is_understood() {
        for (text, expected) in [
            (" 10.0.0.1 ", "10.0.0.1:7"),
            ("10.0.0.1:9", "10.0.0.1:9"),
            ("::1", "[::1]:7"),
            ("[::1]", "[::1]:7"),
            ("[::1]:9", "[::1]:9"),
            ("fe80::1%2", "[fe80::1%2]:7"),
            ("[::ffff:10.0.0.1]:9", "10.0.0.1:9"),
            ("[::]:9", "127.0.0.1:9"),
        ] {
            assert_eq!(resolve(text, 7).poll(), Some(Ok(vec![expected.parse().unwrap()])));
        }
        assert_eq!(split("a.example:9", 7), Some(Target::Name("a.example".into(), 9)));
        assert_eq!(resolve("localhost:9", 7).wait().unwrap().len(), 2);
    }

    #[test]
    fn a_mistyped_address_is_refused_without_a_look_up() {
        for text in ["", "a:", "a:0", "a:65536", "10.0.1", "10.0.0.256", "a b", "udp://a", "[::1"] {
            assert_eq!(split(text, 7), None, "{text}");
        }
    }
}
