//! A whole public server for a small game, in which dots walk about. `dedicated_client.rs` joins it.
//!
//! Run `cargo run --example dedicated -- [CONFIG.toml]`; `--help` lists the settings.

use fragwire::glam::Vec2;
use fragwire::runtime::{DedicatedServer, Form, GameSettings, Setting};
use fragwire::{Game, Replicate, ServerEvent, Step};

#[derive(Replicate, Clone, Default)]
pub struct Dot {
    #[net(range = -100.0..100.0, step = 0.001)]
    pub position: Vec2,
}

pub struct Dots;

impl Game for Dots {
    const NAME: &'static str = "dots";
    type Entity = Dot;
    /// The way to walk.
    type Input = Vec2;
    /// The walking speed, which prediction needs too.
    type Globals = f32;
    type Event = ();
    type Message = ();
}

pub fn play(mut step: Step<'_, Dots>) {
    let stride = step.globals() * step.dt();
    for (player, walk) in step.inputs() {
        if let Some(dot) = step.body_mut(player) {
            dot.position += walk.normalize_or_zero() * stride;
        }
    }
}

/// The game's own setting, beside `port`, `hub`, `rcon-password` and the rest.
#[derive(Clone, Default)]
struct Speed(f32);

impl GameSettings for Speed {
    fn table() -> Vec<Setting<Self>> {
        let speed = Setting::new("speed", Form::One("N"), "Metres a second", |settings, value| {
            value.number(0.0..=50.0).map(|speed| settings.game = Speed(speed))
        });
        vec![speed.default("5").live()]
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut server = DedicatedServer::<Dots, Speed>::from_args()?;
    server.add_command("dots", "", "Counts the dots");
    while server.wait()? {
        *server.world_mut().globals_mut() = server.settings().game.0;
        server.answer_command(|server, _, _| Ok(server.world().iter().count().to_string()));
        while let Some(event) = server.poll_event() {
            let world = server.world_mut();
            match event {
                ServerEvent::PlayerJoined { player, .. } => {
                    let dot = world.spawn(Dot::default());
                    world.control(player, &[dot])?;
                }
                ServerEvent::PlayerLeft { player, .. } => {
                    world.body_id(player).and_then(|dot| world.despawn(dot));
                }
                _ => {}
            }
        }
        while let Some(step) = server.next_tick() {
            play(step);
        }
    }
    Ok(server.finish()?)
}
