//! Everything in playing that needs no device: pacing, input, the run, fetching and decoding
//! frames, and mixing. [`Playback`] is the one loop that ties them together.

pub(crate) mod bindings;
mod choosing;
pub(crate) mod controls_file;
pub(crate) mod cue;
pub(crate) mod devices;
pub(crate) mod frames;
pub(crate) mod game_file;
mod game_loop;
pub(crate) mod input;
#[cfg(test)]
mod input_tests;
pub(crate) mod layout;
pub(crate) mod meter;
pub(crate) mod mixer;
pub(crate) mod overlay;
mod pacer;
pub(crate) mod progress;
mod random_bot;
pub(crate) mod replay;
pub(crate) mod resample;
pub(crate) mod rules;
pub(crate) mod session;
pub(crate) mod simulation;
pub(crate) mod start;
#[cfg(test)]
mod tests;
pub(crate) mod view;
pub(crate) mod words;

pub(crate) use game_loop::{Need, Pace, PictureSink, Playback, Showing};

/// The index of the control that applies when nothing is pressed.
pub(crate) const IDLE: usize = 0;
