//! The games that are built in, and the first run, which bakes the canyon and plays it.

pub(crate) mod canyon;
pub(crate) mod slope;
