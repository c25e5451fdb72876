//! The weapons and their figures.

use fragwire::Replicate;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weapon {
    /// A rapid hitscan gun that never runs out.
    #[default]
    Repeater,
    Railgun,
    Launcher,
}

impl Weapon {
    pub const ALL: [Self; 3] = [Self::Repeater, Self::Railgun, Self::Launcher];
    pub const ROCKET_SPEED: f32 = 28.0;
    pub const SPLASH_RADIUS: f32 = 3.5;

    pub fn name(self) -> &'static str {
        match self {
            Self::Repeater => "repeater",
            Self::Railgun => "railgun",
            Self::Launcher => "rocket launcher",
        }
    }

    /// Of a direct hit, before armour.
    pub fn damage(self) -> u8 {
        match self {
            Self::Repeater => 12,
            Self::Railgun => 85,
            Self::Launcher => 100,
        }
    }

    pub fn reload_seconds(self) -> f32 {
        match self {
            Self::Repeater => 0.125,
            Self::Railgun => 1.25,
            Self::Launcher => 0.75,
        }
    }
}
