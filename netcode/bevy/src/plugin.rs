//! Puts it all in Bevy's schedules.

use crate::authority::{Reshared, note_sharing};
use crate::client::{LocalInput, NetClient};
use crate::components::{ControlledBy, Rewindable, SpawnedBy};
use crate::effects::Emitted;
use crate::entities::NetEntities;
use crate::game::NetInput;
use crate::mirror::{Lifetimes, note_despawn, note_spawn, prune_notes};
use crate::protocol::{Protocol, ReplicateExt, Stripped, named, note_removal};
use crate::relevance::{Hidings, note_hiding, note_showing};
use crate::replicated::Hierarchy;
use crate::rewind::Pasts;
use crate::server::NetServer;
use crate::session::{Requests, follow_requests, request_join, request_leave};
use crate::state::NetState;
use crate::tick::NetTick;
use crate::transform::WireTransform;
use bevy::ecs::message::signal_message_update_system;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use std::marker::PhantomData;

/// Networks the game whose input is `I`. Add it after Bevy's own plugins.
#[derive(Debug, Default)]
pub struct FragwirePlugin<I>(PhantomData<I>);

/// Where the plugin works in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// In `PreUpdate`: reads the socket, and brings entities to where they are drawn in this frame.
    Receive,
    /// In `RunFixedMainLoop`: runs the fixed schedules for each tick that is due, in place of Bevy's clock.
    Ticks,
    /// In `Last`: sends inputs and messages.
    Send,
}

impl<I: NetInput> Plugin for FragwirePlugin<I> {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.init_state::<NetState>().init_resource::<NetTick>().init_resource::<LocalInput<I>>();
        app.init_resource::<NetEntities>().init_resource::<Protocol>().init_resource::<Requests>();
        app.init_resource::<Lifetimes>().init_resource::<Stripped>().init_resource::<Emitted>();
        app.init_resource::<Pasts>().init_resource::<Hidings>().init_resource::<Reshared>();
        app.add_observer(note_sharing::<Add>).add_observer(note_sharing::<Remove>);
        app.add_observer(note_spawn)
            .add_observer(note_despawn)
            .add_observer(note_removal::<ChildOf>);
        app.add_observer(note_hiding).add_observer(note_showing);
        app.add_observer(request_join::<I>).add_observer(request_leave);
        #[cfg(not(target_arch = "wasm32"))]
        {
            use crate::search::{Search, finish_search, start_search};
            app.add_observer(crate::hosting::request_host::<I>).add_observer(start_search::<I>);
            app.init_resource::<Search>();
            app.add_systems(PreUpdate, finish_search.before(NetSystems::Receive));
        }

        app.replicate_with::<Transform, WireTransform>();
        app.replicate::<ControlledBy>().replicate::<SpawnedBy>().replicate::<Rewindable>();
        let hierarchy = Box::new(Hierarchy::from_world(app.world_mut()));
        app.world_mut().resource_mut::<Protocol>().components.insert(named::<ChildOf>(), hierarchy);

        use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop, FixedMainLoop};
        let receive = (follow_requests::<I>, NetServer::<I>::receive, NetClient::<I>::receive);
        let ticks = (NetServer::<I>::run_ticks, NetClient::<I>::run_ticks);
        app.add_systems(PreUpdate, receive.chain().in_set(NetSystems::Receive));
        app.add_systems(RunFixedMainLoop, ticks.chain().in_set(NetSystems::Ticks));
        app.add_systems(
            Last,
            (NetServer::<I>::send, NetClient::<I>::send).chain().in_set(NetSystems::Send),
        );
        // Bevy keeps messages until a fixed schedule has run, which in a pause is never.
        app.add_systems(
            Last,
            (signal_message_update_system.run_if(stands_still::<I>), forget_notes::<I>),
        );
        app.configure_sets(
            RunFixedMainLoop,
            (
                FixedMainLoop.run_if(is_offline::<I>),
                NetSystems::Ticks.after(BeforeFixedMainLoop).before(AfterFixedMainLoop),
            ),
        );
        app.configure_sets(RunFixedMainLoop, NetSystems::Ticks.after(FixedMainLoop));
    }
}

fn is_offline<I: NetInput>(
    server: Option<NonSend<NetServer<I>>>,
    client: Option<NonSend<NetClient<I>>>,
) -> bool {
    server.is_none() && client.is_none()
}

fn stands_still<I: NetInput>(
    server: Option<NonSend<NetServer<I>>>,
    client: Option<NonSend<NetClient<I>>>,
) -> bool {
    server.is_some_and(|it| it.is_paused())
        || client.is_some_and(|it| it.is_paused() || it.world().is_none())
}

/// Those that only a server or a session would take.
fn forget_notes<I: NetInput>(world: &mut World) {
    if !world.contains_non_send::<NetServer<I>>() {
        world.resource_mut::<Reshared>().0.clear();
        world.resource::<Hidings>().lock().clear();
        if !world.contains_non_send::<NetClient<I>>() {
            prune_notes(world);
        }
    }
}
