//! Reads a state table in two passes, so that a row may name a later one and memory stays small.

mod columns;
mod files;
mod first_pass;
pub(super) mod header;
mod names;
mod near_miss;
mod numbers;
mod rows;
mod settings;

pub(super) use files::SoundFile;
pub(super) use near_miss::Suspect;
pub(super) use rows::{StateTable, read};
pub(super) use settings::Settings;
