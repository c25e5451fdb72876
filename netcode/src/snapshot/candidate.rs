//! What the server offers the encoder for one snapshot.

use crate::base::EntityId;
use crate::schema::Audience;

/// An entity that is relevant to a client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The entity. One that the history does not hold now is ignored.
    pub id: EntityId,
    /// The most that this client may see of it.
    pub access: Audience,
    /// What it gains on the others for each snapshot that leaves it out. 1 is ordinary.
    pub priority: f32,
    /// Whether it goes before all that are not.
    pub required: bool,
    /// Whether a player controls it. Such go next, as far as their share of the budget reaches.
    pub is_controlled: bool,
    /// Entities with one number arrive together or not at all.
    pub bundle: Option<u32>,
    /// Whether it may *settle* once the client has it. It then stays relevant without being listed,
    /// and takes no time. The caller must list it again, or unsettle it, when it changes.
    pub may_settle: bool,
}

impl Candidate {
    /// An ordinary entity, of which the client sees what everyone sees.
    pub fn new(id: EntityId) -> Self {
        let access = Audience::Everyone;
        Self {
            id,
            access,
            priority: 1.0,
            required: false,
            is_controlled: false,
            bundle: None,
            may_settle: false,
        }
    }
}
