//! The games that are built in, and the first run, which bakes the canyon and plays it.

#[cfg(feature = "player")]
mod background_bake;
#[cfg(feature = "player")]
mod bake;
pub(crate) mod built_in;
#[cfg(feature = "player")]
mod cache;
pub(crate) mod canyon;
#[cfg(feature = "player")]
pub(crate) mod first_run;
#[cfg(feature = "player")]
pub(crate) mod library;
#[cfg(feature = "player")]
mod showcase;
pub(crate) mod slope;
