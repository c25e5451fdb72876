//! The rules of the arena, with no drawing.
