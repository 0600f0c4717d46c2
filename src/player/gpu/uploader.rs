//! Runs the presenter's upload with no window, so that a benchmark can time it.

use anyhow::Result;

use super::device::Gpu;
use super::presenter::Presenter;
use super::search::Search;
use crate::codec::decoded::DecodedFrame;
use crate::playback::PictureSink;

pub(crate) struct Uploader {
    presenter: Presenter,
    gpu: Gpu,
}

impl Uploader {
    /// Starts on the adapter that a window would use.
    pub(crate) fn new() -> Result<Self> {
        let gpu = Gpu::without_window(Search::FOR_WINDOW, Ok)?;
        Ok(Self { presenter: Presenter::new(&gpu, wgpu::TextureFormat::Rgba8Unorm), gpu })
    }

    pub(crate) fn adapter(&self) -> String {
        let software = if self.gpu.is_software() { ", which is software" } else { "" };
        self.gpu.adapter.get_info().name + software
    }

    /// Uploads the picture, and waits until the adapter has it.
    pub(crate) fn upload(&mut self, picture: &DecodedFrame) -> Result<()> {
        self.presenter.show(picture, Default::default());
        self.gpu.queue.submit([]);
        self.gpu.wait()
    }
}
