//! A match as it is seen and heard, whether it is live or a recording.

pub mod controls;
mod feedback;
mod scene;
mod stage;
mod viewpoint;

pub use controls::Aim;
pub use feedback::Feedback;
pub use scene::Scene;
pub use stage::Stage;
pub use viewpoint::Viewpoint;
