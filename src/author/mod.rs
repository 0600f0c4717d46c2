//! Ways to make a pack, and to take one apart again.

pub(crate) mod export;
mod frames;
pub(crate) mod import;
mod order;
pub(crate) mod picture;
pub(crate) mod render;
mod sequence;
pub(crate) mod sound;
mod table;
pub(crate) mod tiers;
