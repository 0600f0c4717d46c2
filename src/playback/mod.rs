//! The player's pure core. Time and input arrive as data: nothing here reads a clock or knows a
//! window, so every rule of pacing and input is tested exactly.

pub(crate) mod baseline;
pub(crate) mod bindings;
pub(crate) mod crew;
pub(crate) mod cue;
pub(crate) mod input;
pub(crate) mod jpeg;
pub(crate) mod layout;
pub(crate) mod lookahead;
pub(crate) mod mixer;
pub(crate) mod pacer;
pub(crate) mod picture;
pub(crate) mod pilot;
pub(crate) mod planes;
pub(crate) mod replay;
pub(crate) mod resample;
pub(crate) mod route;
pub(crate) mod script;
pub(crate) mod session;

/// The position of the control that applies when nothing is pressed.
pub(crate) const IDLE: usize = 0;
