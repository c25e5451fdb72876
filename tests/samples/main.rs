//! Samples of every stored format and of the wire format. `docs/contributing.md` has the rules.

mod discovery;
mod play;
mod session;
mod stored;
mod tape;

// The game and the table are the fuzzers', which use more of them.
#[allow(dead_code)]
#[path = "../fuzz/targets/fair.rs"]
mod fair;
#[allow(dead_code)]
#[path = "../fuzz/targets/script.rs"]
mod script;
#[allow(dead_code)]
#[path = "../fuzz/targets/table.rs"]
mod table;
