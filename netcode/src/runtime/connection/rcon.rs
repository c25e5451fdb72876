//! One admin command from afar.

use super::{Connection, ConnectionSettings};
use crate::io::{now, os_rng};
use crate::runtime::Error;
use crate::services::admin::{AdminClient, AdminError};
use crate::sync::Game;
use std::time::Duration;

/// For the join, the password proof and the answer together.
const PATIENCE: Duration = Duration::from_secs(30);

/// Runs one command on a server and waits for its answer, unless `should_stop` says otherwise.
/// The password is proven, never sent.
pub fn rcon<G: Game>(
    mut settings: ConnectionSettings,
    password: &str,
    line: &str,
    should_stop: impl Fn() -> bool,
) -> Result<String, Error> {
    (settings.client.console, settings.key_label) = (true, "rcon".into());
    let (mut connection, end) = (Connection::<G>::open(settings)?, now() + PATIENCE);
    connection.admin = AdminClient::with_password(password, os_rng());
    connection.admin.send(line);
    let answer = loop {
        match (connection.wait(), connection.admin.poll_answer()) {
            (Err(failure), None | Some(Err(AdminError::Disconnected))) => {
                break Err(failure.to_string());
            }
            (_, Some(answer)) => break answer.map_err(|error| error.to_string()),
            _ if should_stop() || now() >= end => break Err("no answer from the server".into()),
            _ => {}
        }
    };
    connection.leave();
    answer.map_err(Error::Command)
}
