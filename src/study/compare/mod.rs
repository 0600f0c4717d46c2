//! A/B play: a live game against its tabulations, openly or in a blind test, and the statistics of
//! those tests. Each way of playing the game is an *arm*. docs/compare.md is the manual.

pub(crate) mod abx;
mod arm;
mod arm_run;
mod blind_test;
mod comparison;
#[cfg(feature = "player")]
mod compositor;
pub(crate) mod design;
#[cfg(feature = "player")]
mod overlay;
mod plain;
#[cfg(feature = "player")]
mod play;
mod results;
pub(crate) mod run;
#[cfg(feature = "player")]
pub(crate) mod screens;
#[cfg(feature = "player")]
pub(crate) mod setup;
#[cfg(test)]
mod tests;
