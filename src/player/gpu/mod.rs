//! The wgpu device, and what is drawn with it.

mod device;
mod overlay;
mod presenter;
mod readback;
mod resources;
mod screen;
#[cfg(test)]
mod tests;
mod uploader;

pub(crate) use device::Gpu;
pub(crate) use readback::{Patch, Readback};
pub(crate) use resources::{binding_layout, bindings, target};
pub(crate) use screen::{Pairing, Screen};
pub(crate) use uploader::Uploader;

/// Draws a game's states as they are played, in place of a pack's frames.
pub(crate) trait Scene {
    /// Gives an RGBA picture of that size, whose values are sRGB-encoded.
    fn draw(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        state: &[f64],
    ) -> anyhow::Result<wgpu::TextureView>;
}
