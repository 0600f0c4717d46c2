//! The benchmarks of decoding and of play.

mod clock;
pub(crate) mod decode;
pub(crate) mod meter;
pub(crate) mod play;
mod process;
mod spread;
