//! Reads `graph.bin`. Opening touches only headers, so each value is checked where it is used.

mod cues;
mod hash;
mod reader;
mod rows;

pub(super) use hash::{hash, hash_of_parts};
pub(crate) use reader::Graph;
pub(super) use reader::MAGIC;
