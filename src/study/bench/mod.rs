//! The benchmarks of decoding and of play.

pub(crate) mod decode;
pub(crate) mod meter;
pub(crate) mod play;
mod process;
pub(crate) mod spread;
