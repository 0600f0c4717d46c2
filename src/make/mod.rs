//! Ways to make a pack, and to take one apart again.

pub(crate) mod agreement;
mod alike;
pub(crate) mod compact;
pub(crate) mod encode;
pub(crate) mod export;
mod ffmpeg;
mod frames;
pub mod game;
pub(crate) mod import;
mod lettering;
mod linear;
pub(crate) mod nudge;
mod order;
pub(crate) mod patch;
pub(crate) mod picture;
pub(crate) mod publish;
pub(crate) mod rebuild;
pub mod render;
pub(crate) mod replace_sound;
pub(crate) mod rules;
pub(crate) mod sequence;
pub(crate) mod sound;
pub(crate) mod starter;
pub(crate) mod story;
mod table;
pub mod tabulate;
pub(crate) mod tiers;
mod tone;

/// Whether an error came from writing the pack or from Ctrl-C, and not from the input file being read.
pub(crate) fn stops_the_job(error: &anyhow::Error) -> bool {
    error.is::<crate::pack::Error>() || error.is::<crate::support::progress::Interrupted>()
}
