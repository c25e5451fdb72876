//! From what the player typed to a join in progress.

use super::{ConnectionSettings, Failure};
use crate::discovery::Target;
use crate::io::{self, LocatingHub, Resolving};
use crate::node::Guest;
use crate::runtime::Error;
use crate::sync::Game;
use std::sync::Arc;

pub(super) enum LookUp {
    Server { resolving: Resolving, may_be_code: bool },
    Hub(LocatingHub, Target),
}

impl LookUp {
    pub fn start(settings: &ConnectionSettings, port: u16) -> Result<Self, Error> {
        let typed = settings.target.trim();
        Ok(match (&settings.hub, typed.parse().ok()) {
            (Some(hub), Some(target)) => Self::Hub(io::locate_hub(hub, settings.hub_key)?, target),
            (_, target) => {
                Self::Server { resolving: io::resolve(typed, port), may_be_code: target.is_some() }
            }
        })
    }

    /// Starts the join if the look-up has ended, and else gives it back.
    pub fn follow<G: Game>(mut self, guest: &mut Guest<G>) -> Result<Option<Self>, Failure> {
        match &mut self {
            Self::Server { resolving, may_be_code } => {
                let failure = if *may_be_code { Failure::NeedsHub } else { Failure::Address };
                let Some(addresses) = resolving.poll() else { return Ok(Some(self)) };
                addresses.map_err(failure)?.into_iter().for_each(|address| guest.connect(address));
            }
            Self::Hub(locating, target) => {
                let Some(hub) = locating.poll() else { return Ok(Some(self)) };
                guest.join(hub.map_err(|error| Failure::Hub(Arc::new(error)))?, *target);
            }
        }
        Ok(None)
    }
}
