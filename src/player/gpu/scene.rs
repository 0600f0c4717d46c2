//! The trait by which a game that is drawn live plugs into the player.

use super::device::Gpu;

/// Draws a game's states as they are played, in place of a pack's frames.
pub(crate) trait Scene {
    /// Returns an RGBA picture of that size, whose values are sRGB-encoded.
    fn draw(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        state: &[f64],
    ) -> anyhow::Result<wgpu::TextureView>;

    /// Returns what hides sprites in the last picture: a texture of any size that covers the picture, whose red
    /// channel is the distance along the view. It must allow copying, as one from `target` does.
    fn distances(&self) -> Option<wgpu::TextureView> {
        None
    }
}
