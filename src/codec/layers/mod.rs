//! The layers of a frame besides its plate: the plate's `depth`, and the hero's `figure` and `light`. Each module
//! encodes and decodes one of them. `billboard` draws a figure or a sprite. docs/format.md has the formula.

mod bilinear;
mod billboard;
mod depth;
mod figure;
mod header;
mod hero;
mod holes;
mod light;
mod light_depth;
mod region;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

pub(crate) use billboard::{Billboard, draw_billboards};
pub(crate) use depth::Depth;
pub(crate) use figure::Figure;
pub(crate) use hero::DecodedHero;
pub(crate) use light::Light;
pub(crate) use region::Region;
