//! Draws the scene's layers on a graphics device of its own, and reads them back. The last plate is kept, since
//! it takes a hundred times as long to draw as a seed does.

use anyhow::{Result, ensure};
use image::imageops::thumbnail;
use image::{RgbImage, RgbaImage};

use super::canvas::Canvas;
use super::painter::{Layers, Painter, Part, SEEDS};
use super::pipelines::check_adapter;
use super::quality::Quality;
use super::visible::{Backdrop, Seed};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::player::gpu::{Gpu, PixelRect, Readback};

pub(super) struct Offscreen {
    gpu: Gpu,
    painter: Painter,
    canvas: Canvas,
    /// The backdrop whose plate the canvas holds.
    held: Option<Backdrop>,
    plate: RgbImage,
}

/// A state, and the rectangle of its picture that is to be drawn.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub state: State,
    pub rect: PixelRect,
}

impl Offscreen {
    pub fn new(canyon: &Canyon) -> Result<Self> {
        Gpu::offscreen(|gpu| {
            check_adapter(&gpu.adapter)?;
            let painter = Painter::new(&gpu, canyon.clone(), Quality::FINE);
            let canvas = painter.canvas(&gpu, [1, 1], 2);
            gpu.check()?;
            Ok(Self { gpu, painter, canvas, held: None, plate: RgbImage::default() })
        })
    }

    /// Returns the size at which to draw a picture that is wanted at `size`. A light's small pictures are shrunk
    /// from the plate that is held, which saves drawing the backdrop again.
    pub fn working_size(&self, size: [u32; 2], backdrop: Backdrop) -> [u32; 2] {
        let [width, height] = self.canvas.size;
        // Each side of a smaller picture may have been rounded by a pixel.
        let has_same_shape = (size[0] * height).abs_diff(size[1] * width) <= width + height;
        let is_smaller = size[0] <= width && size[1] <= height;
        if self.held == Some(backdrop) && is_smaller && has_same_shape {
            self.canvas.size
        } else {
            size
        }
    }

    pub fn plate(&mut self, size: [u32; 2], backdrop: Backdrop) -> Result<&RgbImage> {
        self.resize(size)?;
        if self.held != Some(backdrop) {
            self.held = None;
            self.painter.draw_plate(&self.gpu, &self.canvas, backdrop);
            self.plate = RgbImage::new(size[0], size[1]);
            self.read_whole(&self.canvas.plate)?.paste_into(&mut self.plate)?;
            self.held = Some(backdrop);
        }
        Ok(&self.plate)
    }

    /// Returns, for each pixel of the last plate, the depth past which it hides things.
    pub fn distances(&self) -> Result<Vec<f32>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read_whole(&self.canvas.plate_depth)?.to_rgba()?))
    }

    /// Draws whole pictures of states that share a backdrop. Each is the plate outside its rectangle.
    pub fn pictures(
        &mut self,
        size: [u32; 2],
        backdrop: Backdrop,
        wanted: &[Wanted],
    ) -> Result<Vec<RgbImage>> {
        let mut pictures = vec![self.plate(size, backdrop)?.clone(); wanted.len()];
        for (read, picture) in self.seeds(backdrop, wanted, Layers::All)?.iter().zip(&mut pictures)
        {
            read.paste_into(picture)?;
        }
        Ok(pictures)
    }

    /// Draws the rectangles of the figures of states that share a backdrop.
    pub fn figures(
        &mut self,
        size: [u32; 2],
        backdrop: Backdrop,
        wanted: &[Wanted],
    ) -> Result<Vec<RgbaImage>> {
        self.resize(size)?;
        self.seeds(backdrop, wanted, Layers::Figure)?.iter().map(Readback::to_rgba).collect()
    }

    fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        let longest = size[0].max(size[1]);
        let most = self.gpu.device.limits().max_texture_dimension_2d;
        ensure!(longest <= most, "this graphics adapter draws at most {most} pixels a side");
        if self.canvas.size != size {
            self.held = None;
            // Past 4K the pixels are small enough, and four samples of each would take gigabytes.
            let samples = if 2 * longest <= most.min(8192) { 2 } else { 1 };
            self.canvas = self.painter.canvas(&self.gpu, size, samples);
        }
        Ok(())
    }

    fn seeds(
        &self,
        backdrop: Backdrop,
        wanted: &[Wanted],
        layers: Layers,
    ) -> Result<Vec<Readback>> {
        let Self { gpu, painter, canvas, .. } = self;
        let camera = painter.look(gpu, canvas, backdrop);
        let mut readbacks = Vec::new();
        for together in wanted.chunks(SEEDS) {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            for (slot, &Wanted { state, rect }) in together.iter().enumerate() {
                let seed = Seed::of(&painter.canyon, &camera, &state);
                painter.draw_seed(gpu, &mut encoder, canvas, Part { seed, rect, layers }, slot);
                readbacks.push(Readback::new(gpu, &mut encoder, canvas.picture.texture(), rect));
            }
            gpu.queue.submit([encoder.finish()]);
        }
        gpu.wait().map(|()| readbacks)
    }

    fn read_whole(&self, view: &wgpu::TextureView) -> Result<Readback> {
        let gpu = &self.gpu;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let whole = PixelRect::whole(self.canvas.size);
        let readback = Readback::new(gpu, &mut encoder, view.texture(), whole);
        gpu.queue.submit([encoder.finish()]);
        gpu.wait().map(|()| readback)
    }
}

/// Shrinks a picture that was drawn at a working size to the size that was wanted.
pub(super) fn at_size(picture: RgbImage, [width, height]: [u32; 2]) -> RgbImage {
    if picture.dimensions() == (width, height) {
        picture
    } else {
        thumbnail(&picture, width, height)
    }
}
