//! The game's loop: worlds, clocks, inputs, prediction, interpolation and rewinding.
