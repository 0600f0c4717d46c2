//! Pictures and sound on their way out of a pack.

pub(crate) mod baseline;
pub(crate) mod crew;
pub(crate) mod guard;
pub(crate) mod jpeg;
pub(crate) mod lookahead;
pub(crate) mod mixer;
pub(crate) mod picture;
pub(crate) mod planes;
pub(crate) mod resample;
