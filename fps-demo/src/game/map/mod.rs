//! Maps: solid boxes in a closed room, and the things that stand among them.
//!
//! `docs/maps.md` describes the text format.

mod cover;
mod geometry;
mod level;
mod parse;
mod routes;
mod solids;
mod text;
mod words;

#[cfg(test)]
mod tests;

pub use cover::Whereabouts;
pub use geometry::{Aabb, GRID, Hit};
pub use level::Level;
pub use routes::Routes;
pub use text::{MAX_MAP_BYTES, MapError};

use fragwire::Replicate;
use fragwire::glam::Vec3;
use solids::Solids;
use std::sync::{Arc, LazyLock, Once, OnceLock};

/// The map that a server plays unless told otherwise.
pub const DEFAULT_MAP: &str = "arena";

/// No coordinate of a map is further from zero.
pub const MAX_COORDINATE: f32 = 120.0;

static EMBEDDED: LazyLock<[Arc<Map>; 2]> = LazyLock::new(|| {
    [
        (DEFAULT_MAP, include_str!("../../../../assets/maps/arena.map")),
        ("foundry", include_str!("../../../../assets/maps/foundry.map")),
    ]
    .map(|(name, text)| Arc::new(Map::parse(name, text).expect("embedded maps are valid")))
});

/// Red, green and blue, in sRGB.
pub type Colour = [u8; 3];

/// A solid box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub bounds: Aabb,
    pub colour: Colour,
}

/// A disc on the floor that throws whoever steps on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JumpPad {
    pub position: Vec3,
    /// Where the flight ends.
    pub target: Vec3,
}

impl JumpPad {
    pub const RADIUS: f32 = 1.0;
}

/// Where a player's feet are put at the start of a life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spawn {
    pub position: Vec3,
    /// In radians.
    pub yaw: f32,
}

/// Something to pick up.
#[derive(Replicate, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Health,
    Armour,
    Railgun,
    Launcher,
}

/// The point on the floor where an item appears.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ItemSpot {
    pub item: Item,
    pub position: Vec3,
}

/// A lamp whose light fades to nothing at `radius`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub position: Vec3,
    pub radius: f32,
    pub colour: Colour,
}

/// What a map's text describes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The name to show. It is printable.
    pub title: String,
    /// The space that players can be in. It is open to the sky, but its top stops things too.
    pub room: Aabb,
    pub sky: Colour,
    /// The unit vector towards the sun.
    pub sun_direction: Vec3,
    pub sun_colour: Colour,
    /// The room's floor and four walls, then every box and stair step.
    pub blocks: Vec<Block>,
    pub pads: Vec<JumpPad>,
    /// At least one.
    pub spawns: Vec<Spawn>,
    pub items: Vec<ItemSpot>,
    pub lights: Vec<Light>,
}

/// A checked map, ready for collision tests. It dereferences to its [`Layout`].
#[derive(Debug)]
pub struct Map {
    level: Level,
    text: String,
    layout: Layout,
    solids: Solids,
    routes: OnceLock<Routes>,
    routes_requested: Once,
}

impl Map {
    /// Reads a map. `name` is reduced to 32 letters, digits, `-` and `_`.
    pub fn parse(name: &str, file: impl AsRef<[u8]>) -> Result<Self, MapError> {
        let text = text::decode(file.as_ref())?;
        let (layout, solids) = parse::parse(&text)?;
        let (routes, routes_requested) = (OnceLock::new(), Once::new());
        Ok(Self { level: Level::new(name, &text), text, layout, solids, routes, routes_requested })
    }

    /// The map of this name that is built into the program.
    pub fn embedded(name: &str) -> Option<Arc<Self>> {
        EMBEDDED.iter().find(|map| map.name().eq_ignore_ascii_case(name)).cloned()
    }

    /// Every map that is built into the program, the default first.
    pub fn all_embedded() -> &'static [Arc<Self>] {
        &*EMBEDDED
    }

    pub fn name(&self) -> &str {
        &self.level.name
    }

    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The bots' ways around. The first call works them out.
    pub fn routes(&self) -> &Routes {
        self.routes.get_or_init(|| Routes::new(self))
    }

    /// Whether [`routes`](Self::routes) would return at once. If not, a thread works them out.
    pub fn request_routes(self: &Arc<Self>) -> bool {
        if self.routes.get().is_some() {
            return true;
        }
        self.routes_requested.call_once(|| {
            let (map, thread) = (self.clone(), std::thread::Builder::new().name("routes".into()));
            if thread.spawn(move || _ = map.routes()).is_err() {
                self.routes();
            }
        });
        false
    }

    /// The map's file, in UTF-8 with plain line ends: what a server offers for download.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the segment first meets something solid.
    pub fn trace(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.solids.trace(from, to)
    }

    /// Whether nothing solid lies between two points.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.trace(from, to).is_none()
    }

    /// Whether `space` is in the room and overlaps nothing solid. Touching is no overlap.
    pub fn is_free(&self, space: Aabb) -> bool {
        self.room.encloses(space) && !self.solids.overlaps(space)
    }

    /// How much of `distance` the box can move along one axis (0 to 2) before it touches a solid.
    pub fn sweep(&self, space: Aabb, axis: usize, distance: f32) -> f32 {
        self.solids.sweep(space, axis, distance)
    }
}

impl std::ops::Deref for Map {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}
