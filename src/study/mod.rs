//! Measures how well a pack stands in for its game, by figures and by A/B play, and how fast it plays.

pub(crate) mod bench;
pub(crate) mod compare;
pub(crate) mod evaluate;
mod plot;
