//! Turns a frame's stored bytes into a picture, and a picture into stored bytes. `decode` is the way from bytes
//! to a `decoded` frame of `planes`, by the `baseline` JPEG decoder or else the `general` one, and `nudge`
//! shifts a patch. In the other direction, an `original` picture is stored whole by `encode`, or as a `patch`
//! of a plate.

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
