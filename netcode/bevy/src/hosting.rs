//! The library's ready-made server, as a program of its own or on a thread beside a player.

use crate::game::{BevyGame, NetInput};
use crate::protocol::Protocol;
use crate::server::{Endpoint, NetServer};
use crate::session::{Hosted, Requests, connect, data_dir};
use crate::state::explain;
use bevy::prelude::*;
use fragwire::runtime::{ConnectionSettings, DedicatedServer, Error, Settings};

/// Trigger it to start a server in this process, and to join that. The server is an app of its own, on
/// its own thread, so no frame holds up a tick, and the host plays as any client does.
#[derive(Event, Clone)]
#[non_exhaustive]
pub struct Host {
    /// The port, the hub and all else that a server has.
    pub server: Settings,
    /// The host's own name and rates. Its target is ignored.
    pub player: ConnectionSettings,
    rules: fn(&mut App),
}

impl Host {
    /// `rules` is the plugin that adds [`FragwirePlugin`](crate::FragwirePlugin) and the game, but nothing that draws.
    pub fn new<I: NetInput>(rules: fn(&mut App)) -> Self {
        let (server, player) =
            (Settings::new(data_dir::<I>()), ConnectionSettings::new(data_dir::<I>(), ""));
        Self { server, player, rules }
    }
}

/// Is a whole dedicated server for `rules`, with settings from the program's arguments, a console and a log.
/// Return its result from `main`, as that of `App::run`.
pub fn run_server<I: NetInput>(rules: fn(&mut App)) -> AppExit {
    let run = |app: App| -> Result<AppExit> {
        app.world().resource::<Protocol>().seal()?;
        Ok(serve::<I>(app, DedicatedServer::from_args()?)?)
    };
    run(server_app(rules)).unwrap_or_else(|error| {
        eprintln!("error: {}", explain(error));
        AppExit::error()
    })
}

pub(crate) fn request_host<I: NetInput>(host: On<Host>, mut requests: ResMut<Requests>) {
    let Host { server, mut player, rules } = host.clone();
    requests.0.push(Box::new(move |world| {
        world.resource::<Protocol>().seal()?;
        let thread = DedicatedServer::start(server)?.spawn(move |server| {
            _ = serve::<I>(server_app(rules), server).inspect_err(|it| tracing::error!("{it}"));
        })?;
        player.join_own(&thread);
        connect::<I>(world, player)?;
        world.insert_resource(Hosted(Box::new(thread)));
        Ok(())
    }));
}

fn server_app(rules: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), bevy::time::TimePlugin, TransformPlugin, rules));
    app.finish();
    app.cleanup();
    app
}

/// A frame runs whenever the server has had work, and the thread sleeps between.
fn serve<I: NetInput>(
    mut app: App,
    server: DedicatedServer<BevyGame<I>>,
) -> Result<AppExit, Error> {
    NetServer::start(app.world_mut(), Endpoint::Dedicated(Box::new(server)));
    while app.should_exit().is_none()
        && let Some(server) = app.world_mut().non_send_mut::<NetServer<I>>().dedicated()
        && server.wait()?
    {
        app.update();
    }
    let endpoint = app.world_mut().remove_non_send::<NetServer<I>>().map(|server| server.endpoint);
    if let Some(Endpoint::Dedicated(server)) = endpoint {
        server.finish()?;
    }
    Ok(app.should_exit().unwrap_or_default())
}

impl<I: NetInput> NetServer<I> {
    /// The ready-made server, unless this one is bare: for admin commands, listings and draining.
    pub fn dedicated(&mut self) -> Option<&mut DedicatedServer<BevyGame<I>>> {
        if let Endpoint::Dedicated(server) = &mut self.endpoint { Some(server) } else { None }
    }
}
