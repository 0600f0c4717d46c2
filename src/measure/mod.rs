//! Benchmarks, and how well a graph stands in for its game.

pub(crate) mod abx;
pub(crate) mod decode;
pub(crate) mod evaluate;
pub(crate) mod meter;
pub(crate) mod play;
mod plot;
mod process;
pub(crate) mod spread;
