//! Draws the canyon straight into a window, one state at a time.

use anyhow::{Result, anyhow};

use super::canvas::Canvas;
use super::painter::Painter;
use super::quality::Quality;
use super::visible::{Backdrop, Seed};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::player::gpu::{Gpu, PixelRect, Scene};

pub(crate) struct LiveScene {
    painter: Painter,
    canvas: Option<Canvas>,
}

impl LiveScene {
    pub(crate) fn new(gpu: &Gpu, canyon: Canyon) -> Self {
        let quality = if gpu.is_software() { Quality::ROUGH } else { Quality::FINE };
        Self { painter: Painter::new(gpu, canyon, quality), canvas: None }
    }
}

impl Scene for LiveScene {
    fn draw(&mut self, gpu: &Gpu, size: [u32; 2], state: &[f64]) -> Result<wgpu::TextureView> {
        let state = State::of(state).map_err(|cause| anyhow!(cause))?;
        self.canvas.take_if(|canvas| canvas.size != size);
        let canvas = self.canvas.get_or_insert_with(|| self.painter.canvas(gpu, size, 1));
        let stage = self.painter.draw_backdrop(gpu, canvas, Backdrop::of(&state));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let seed = Seed::of(self.painter.canyon.level, &state);
        self.painter.finish(
            gpu,
            &mut encoder,
            (canvas, &stage),
            Some((0, &seed)),
            PixelRect::whole(size),
        );
        gpu.queue.submit([encoder.finish()]);
        Ok(canvas.picture.clone())
    }
}
