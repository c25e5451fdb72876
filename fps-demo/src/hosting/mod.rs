//! The game on real sockets and files: a running server, and a client's link to one.

mod administration;
mod clerk;
mod client_settings;
mod console;
mod door;
mod hosted;
mod link;
mod maps;
mod metrics;
mod publicity;
mod rcon;
mod report;
mod running;
pub mod settings;
mod way;

pub use client_settings::ClientSettings;
pub use console::Console;
pub use hosted::{HostInfo, Hosted, start};
pub use link::{Link, Phase};
pub use rcon::rcon;
pub use report::{ClientReport, ServerReport};
pub use settings::ServerSettings;

/// The log target of administrators' commands, which are never left out.
pub const AUDIT: &str = "fragwire::services::admin::commands";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Config(#[from] fragwire::ConfigError),
    #[error(transparent)]
    File(#[from] fragwire::io::FileError),
    #[error("hub: {0}")]
    Hub(#[from] fragwire::io::LocateHubError),
    #[error(transparent)]
    Address(#[from] fragwire::io::ResolveError),
    #[error(transparent)]
    Record(#[from] crate::records::RecordError),
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// A remote command failed.
    #[error("{0}")]
    Command(String),
    #[error("the server crashed")]
    Crashed,
}

/// A join code that is easy to read aloud.
pub fn random_join_code() -> String {
    fragwire::discovery::PrivateCode::generate(&mut fragwire::io::os_rng()).to_string()
}
