//! All of going from a frame's stored bytes to a picture, and back: JPEG, and plates with their patches.

pub(crate) mod baseline;
pub(crate) mod decode;
pub(crate) mod decoded;
pub(crate) mod encode;
pub(crate) mod general;
pub(crate) mod nudge;
pub(crate) mod original;
pub(crate) mod patch;
pub(crate) mod planes;
pub(crate) mod rect;
