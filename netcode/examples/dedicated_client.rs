//! A client of `dedicated.rs`: `cargo run --example dedicated_client -- ADDRESS`, or with a hub,
//! `-- ID_OR_CODE HUB`. A game that draws calls `update` in place of `wait`, and `flush` after its
//! ticks.

#[expect(dead_code, reason = "only the game is used, and not its server")]
#[path = "dedicated.rs"]
mod game;

use fragwire::runtime::{Connection, ConnectionSettings, default_data_dir};
use fragwire::{ClientEvent, glam::Vec2};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = std::env::args().nth(1).ok_or("name a server")?;
    let mut settings = ConnectionSettings::new(default_data_dir("dots"), target);
    settings.hub = std::env::args().nth(2);
    let mut client = Connection::<game::Dots>::open(settings)?;
    loop {
        client.wait().map_err(|failure| failure.to_string())?;
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Connected = event {
                println!("joined as {}", client.key());
            }
        }
        if let (Some(&player), tick) = (client.players().first(), client.tick()) {
            client.set_input(player, &Vec2::from_angle(tick.0 as f32 / 64.0));
        }
        while let Some(step) = client.next_tick() {
            game::play(step);
        }
    }
}
