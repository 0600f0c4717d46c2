//! Benchmarks.

pub(crate) mod decode;
