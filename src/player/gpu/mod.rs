//! The wgpu device, and what is drawn with it.

mod billboards;
mod device;
mod frame_textures;
// wgpu leaves out its HLSL translator on macOS.
#[cfg(all(test, not(target_vendor = "apple")))]
pub(crate) mod hlsl;
#[cfg(test)]
mod layer_tests;
mod layer_texture;
mod overlay;
mod plain_target;
mod presenter;
mod readback;
mod rect;
mod resources;
mod scene;
mod search;
mod swap_chain;
#[cfg(test)]
mod tests;
mod uploader;

pub(crate) use device::Gpu;
pub(crate) use readback::Readback;
pub(crate) use rect::PixelRect;
pub(crate) use resources::{binding_layout, bindings, target};
pub(crate) use scene::Scene;
pub(crate) use search::Search;
pub(crate) use swap_chain::{Pairing, SwapChain};
pub(crate) use uploader::Uploader;
