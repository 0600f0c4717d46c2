//! The wgpu device, and what is drawn with it.

mod device;
mod overlay;
mod presenter;
mod screen;
#[cfg(test)]
mod tests;

pub(crate) use screen::Screen;
