//! Reads `graph.bin`. Opening touches only headers, so each value is checked where it is used.

mod cues;
mod hash;
mod lists;
mod reader;
mod rows;
mod sample;

pub(super) use hash::{hash, hash_of_parts};
pub(crate) use lists::OffsetRanges;
pub(crate) use reader::Graph;
pub(super) use reader::MAGIC;
