//! Draws the canyon on the GPU. A picture is a pure function of a state's visible variables.
//!
//! `CanyonRenderer` makes a pack's layers and frames, and `LiveScene` draws into a window. Both use `Painter`.

mod camera;
mod canvas;
mod hiding;
mod live;
mod model;
mod moving;
mod offscreen;
mod painter;
mod pipelines;
mod quality;
mod renderer;
#[cfg(test)]
mod tests;
mod visible;
mod world;

pub(super) use camera::Camera;
pub(crate) use live::LiveScene;
pub(crate) use renderer::CanyonRenderer;
pub(super) use world::place;
