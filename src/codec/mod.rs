//! Turns a frame's stored bytes into a picture, and a picture into stored bytes. `decode` reads the bytes with the
//! `baseline` JPEG decoder, or else with the `general` one. Its result is a `decoded` frame, which is made of
//! `planes`, and `nudge` shifts that frame's patch. In the other direction, an `original` picture is stored whole
//! by `encode`, or as a `patch` of a plate. `layers` has both directions for depth, figures and lights.

pub(crate) mod baseline;
mod cache;
pub(crate) mod colour;
pub(crate) mod decode;
pub(crate) mod decoded;
pub(crate) mod encode;
pub(crate) mod general;
pub(crate) mod jpeg;
pub(crate) mod layers;
pub(crate) mod nudge;
pub(crate) mod original;
pub(crate) mod patch;
pub(crate) mod planes;
pub(crate) mod rect;
