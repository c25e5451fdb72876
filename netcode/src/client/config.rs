//! A client's settings, and their checks.

use crate::base::PublicKey;
use crate::calls::{Hello, MAX_LOCAL_PLAYERS, Rates, encode_control, player_name};
use crate::session::{MAX_HELLO_BYTES, SessionConfig};
use crate::sync::{ConfigError, InputFormat, InputWriter};
use std::fmt;
use std::time::Duration;

/// A client's settings. Start from `default()`.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// let mut config = ClientConfig::default();
/// config.names = vec!["Ada".into(), "Bo".into()]; // a split screen
/// config.rates = Rates::MOBILE;
///
/// let key = SecretKey::generate(&mut io::os_rng());
/// let client = Client::<Race>::new(config, key, io::os_rng())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct ClientConfig {
    /// One name for each player at this client, up to 16; none for an observer. Default: `player`.
    pub names: Vec<String>,
    /// What a private server asks for.
    pub join_code: Option<String>,
    /// If set, the join fails unless the server proves this key, and nothing is revealed before.
    pub server_key: Option<PublicKey>,
    /// Shown to the game on the server, in its [`JoinRequest`](crate::JoinRequest).
    pub ticket: Vec<u8>,
    /// Stands in for [`Game::VERSION`](crate::Game::VERSION).
    pub version: Option<String>,
    /// What this client's link carries. Default: no limit.
    pub rates: Rates,
    /// Whether the game calls [`finish_loading`](crate::Client::finish_loading) after each
    /// `WorldStarted`. Until it does, no snapshots come, and both sides wait much longer.
    pub loads_levels: bool,
    /// Whether this is a remote console, which has no players and is sent no world.
    pub console: bool,
    /// The session's timeout and queues.
    pub session: SessionConfig,
    /// How long a request waits for its answer. Default 10 s.
    pub request_timeout: Duration,
    /// The time in which a visible gap halves, be it from a correction, a change of control or
    /// parent, or a stall. Zero snaps. Default 50 ms.
    pub correction_half_life: Duration,
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            names: vec![player_name("")],
            join_code: None,
            server_key: None,
            ticket: Vec::new(),
            version: None,
            rates: Rates::UNLIMITED,
            loads_levels: false,
            console: false,
            request_timeout: Duration::from_secs(10),
            correction_half_life: Duration::from_millis(50),
            session: SessionConfig::default(),
        }
    }
}

impl ClientConfig {
    pub(super) fn player_count(&self) -> usize {
        if self.console { 0 } else { self.names.len() }
    }

    /// Checks the settings, and encodes what the server is told of them.
    pub(super) fn hello(&self, input: &InputFormat) -> Result<Vec<u8>, ConfigError> {
        let (require, players) = (ConfigError::require, self.player_count());
        require(players <= MAX_LOCAL_PLAYERS, "names", "at most 16")?;
        let row_fits = InputWriter::has_room_for_a_row(input, players);
        require(row_fits, "names", "so few that one input for each fits in a datagram")?;
        require(self.session.timeout >= Duration::from_secs(1), "session.timeout", "at least 1 s")?;
        let hello = encode_control(&Hello {
            names: self.names[..players].iter().map(|name| player_name(name)).collect(),
            join_code: Hello::hash_join_code(self.join_code.as_deref().unwrap_or_default()),
            ticket: self.ticket.clone(),
            console: self.console,
            loads_levels: self.loads_levels,
            rates: self.rates,
        });
        require(hello.len() <= MAX_HELLO_BYTES, "ticket", "at most 950 bytes, less the names")?;
        Ok(hello)
    }
}

/// Leaves out the join code and the ticket, so that a log does not hold them.
impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("names", &self.names)
            .field("server_key", &self.server_key)
            .field("version", &self.version)
            .field("rates", &self.rates)
            .field("loads_levels", &self.loads_levels)
            .field("console", &self.console)
            .field("session", &self.session)
            .field("request_timeout", &self.request_timeout)
            .field("correction_half_life", &self.correction_half_life)
            .finish_non_exhaustive()
    }
}
