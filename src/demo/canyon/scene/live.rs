//! Draws the canyon straight into a window, one state at a time.

use anyhow::{Result, anyhow};

use super::canvas::Canvas;
use super::painter::{Layers, Painter, Part};
use super::pipelines::check_adapter;
use super::quality::Quality;
use super::visible::{Backdrop, Seed};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::player::gpu::{Gpu, Scene};

pub(crate) struct LiveScene {
    /// The error says why the adapter cannot draw the scene.
    painter: Result<Painter>,
    canvas: Option<Canvas>,
}

impl LiveScene {
    pub(crate) fn new(gpu: &Gpu, canyon: Canyon) -> Self {
        let quality = if gpu.is_software() { Quality::ROUGH } else { Quality::FINE };
        let painter = check_adapter(&gpu.adapter).map(|()| Painter::new(gpu, canyon, quality));
        Self { painter, canvas: None }
    }
}

impl Scene for LiveScene {
    fn draw(&mut self, gpu: &Gpu, size: [u32; 2], state: &[f64]) -> Result<wgpu::TextureView> {
        let state = State::of(state).map_err(|cause| anyhow!(cause))?;
        let painter = self.painter.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        self.canvas.take_if(|canvas| canvas.size != size);
        let canvas = self.canvas.get_or_insert_with(|| painter.canvas(gpu, size, 1));
        let camera = painter.draw_plate(gpu, canvas, Backdrop::of(&state));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let seed = Seed::of(&painter.canyon, &camera, &state);
        let part = Part { seed, rect: seed.rect(&camera).pixels(size), layers: Layers::All };
        painter.draw_seed(gpu, &mut encoder, canvas, part, 0);
        painter.hide_behind_seed(&mut encoder, canvas);
        gpu.queue.submit([encoder.finish()]);
        Ok(canvas.picture.clone())
    }

    fn distances(&self) -> Option<wgpu::TextureView> {
        self.canvas.as_ref().map(|canvas| canvas.lit[1].clone())
    }
}
