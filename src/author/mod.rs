//! Ways to make a pack, and to take one apart again.

pub(crate) mod export;
mod frames;
pub(crate) mod import;
mod picture;
pub(crate) mod sound;
mod table;
