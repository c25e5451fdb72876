use super::way::Way;
use super::{ClientSettings, Error};
use crate::game::Arena;
use fragwire::ClientEvent;
use fragwire::io::{KeyFile, Socket, now, os_rng};
use fragwire::node::Guest;
use fragwire::services::admin::{AdminClient, AdminError};
use std::time::Duration;

const POLL_PERIOD: Duration = Duration::from_millis(20);
/// For the join, the password proof and the answer together.
const PATIENCE: Duration = Duration::from_secs(30);
const GOODBYE_TIME: Duration = Duration::from_millis(300);

/// Runs one command on a server and waits for its answer, unless `should_stop` says otherwise.
pub fn rcon(
    settings: &ClientSettings,
    password: &str,
    line: &str,
    should_stop: impl Fn() -> bool,
) -> Result<String, Error> {
    let key = KeyFile::claim(&settings.data_dir.join("keys"), "rcon", "")?;
    let mut config = settings.client_config()?;
    config.console = true;
    let mut guest = Guest::<Arena>::new(config, key.key().clone(), os_rng())?;
    let (mut socket, mut way) = (Socket::client()?, Some(Way::look_up(settings)?));
    let mut admin = AdminClient::with_password(password, os_rng());
    admin.send(line);
    let end = now() + PATIENCE;
    let answer = loop {
        if way.as_mut().map(|way| way.follow(&mut guest)).transpose()? == Some(true) {
            way = None;
        }
        socket.wait(&mut guest, POLL_PERIOD)?;
        admin.update(&mut guest);
        let ended = std::iter::from_fn(|| guest.poll_event()).find_map(|event| match event {
            ClientEvent::Disconnected { reason, .. } => Some(reason),
            _ => None,
        });
        match (admin.poll_answer(), ended) {
            (None | Some(Err(AdminError::Disconnected)), Some(reason)) => {
                break Err(reason.to_string());
            }
            (Some(answer), _) => break answer.map_err(|error| error.to_string()),
            _ if should_stop() || now() >= end => break Err("no answer from the server".into()),
            _ => {}
        }
    };
    guest.disconnect();
    let end = now() + GOODBYE_TIME;
    while !guest.is_closed() && now() < end && socket.wait(&mut guest, POLL_PERIOD).is_ok() {}
    answer.map_err(Error::Command)
}
