//! Keeps tabulation within the free memory, and stops it early on a game that never ends.

pub(super) mod free_memory;
pub(super) mod game_size;
pub(super) mod memory;
pub(super) mod refusal;
mod runaway;
pub(super) mod work;
