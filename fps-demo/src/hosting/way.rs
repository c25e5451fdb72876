//! From what the player typed to a join in progress.

use super::{ClientSettings, Error};
use crate::game::Arena;
use fragwire::Game;
use fragwire::discovery::Target;
use fragwire::io::{self, LocatingHub, Resolving};
use fragwire::node::Guest;

pub(super) enum Way {
    Direct(Resolving),
    Hub(LocatingHub, Target),
}

impl Way {
    /// Looks up the server's name, or the first hub's.
    pub fn look_up(settings: &ClientSettings) -> Result<Self, Error> {
        let Some(name) = settings.hubs.first() else {
            return Ok(Self::Direct(io::resolve(&settings.target, Arena::BASE_PORT)));
        };
        let target = settings.target.parse().map_err(|problem| {
            let typed = fragwire::printable(&settings.target, 80);
            Error::Settings(format!("\"{typed}\" names no game on a hub: {problem}"))
        })?;
        Ok(Self::Hub(io::locate_hub(name, settings.hub_key)?, target))
    }

    /// Starts the join once the look-up has ended, and says whether it has.
    pub fn follow(&mut self, guest: &mut Guest<Arena>) -> Result<bool, Error> {
        match self {
            Self::Direct(resolving) => {
                let Some(addresses) = resolving.poll() else { return Ok(false) };
                addresses?.into_iter().for_each(|address| guest.connect(address));
            }
            Self::Hub(locating, target) => {
                let Some(hub) = locating.poll() else { return Ok(false) };
                guest.join(hub?, *target);
            }
        }
        Ok(true)
    }
}
