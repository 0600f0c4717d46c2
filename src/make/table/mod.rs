//! Reads a state table in two passes, so that a row may name a later one and memory stays small.

mod columns;
mod files;
mod first_pass;
mod names;
mod numbers;
mod rows;

pub(super) use files::SoundFile;
pub(super) use rows::{StateTable, read};

/// The spelling of the columns, for `export`.
pub(super) mod header {
    pub const STATE: &str = "state";
    pub const FRAME: &str = "frame";
    pub const OUTCOME: &str = "outcome";
    pub const SOUND: &str = "sound";
    pub const TRACK: &str = "track";
    pub const CONTROL_PREFIX: &str = "on_";
    pub const LOOP_PREFIX: &str = "loop_";
}
