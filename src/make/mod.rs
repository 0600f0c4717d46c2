//! Ways to make a pack, and to take one apart again.

pub(crate) mod export;
mod faults;
pub(crate) mod finder;
mod frames;
pub mod game;
pub(crate) mod import;
mod order;
pub(crate) mod picture;
pub mod render;
pub(crate) mod sequence;
pub(crate) mod sound;
pub(crate) mod starter;
pub(crate) mod story;
mod table;
pub mod tabulate;
pub(crate) mod tiers;

/// Whether the disk or the user stopped the work, so that the file in hand is not at fault.
pub(crate) fn stops_the_job(error: &anyhow::Error) -> bool {
    error.is::<crate::pack::Error>() || error.is::<crate::support::progress::Interrupted>()
}
