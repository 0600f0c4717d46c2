//! Renders a pack's frames offscreen. A backdrop is drawn once, and each of its states adds only a patch.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use image::{RgbImage, imageops};

use super::camera::Camera;
use super::canvas::Canvas;
use super::painter::{DrawnBackdrop, Painter, SEEDS};
use super::pipelines::check_adapter;
use super::quality::Quality;
use super::visible::{Backdrop, Seed};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::make::game::change::ChangedGame;
use crate::make::game::{Error, Game};
use crate::make::render::{Picture, Renderer};
use crate::pack::Pack;
use crate::player::gpu::{Gpu, PixelRect, Readback};

pub(crate) struct CanyonRenderer {
    gpu: Gpu,
    painter: Painter,
    cache: Mutex<Cache>,
    changed_rules: ChangedGame,
}

/// What is kept from one batch to the next.
#[derive(Default)]
struct Cache {
    canvas: Option<Canvas>,
    /// The last backdrop, and its whole picture with no seed in it.
    drawn: Option<(DrawnBackdrop, RgbImage)>,
}

impl CanyonRenderer {
    pub(crate) fn new(canyon: Canyon) -> Result<Self> {
        Gpu::offscreen(|gpu| {
            check_adapter(&gpu.adapter)?;
            let painter = Painter::new(&gpu, canyon.clone(), Quality::FINE);
            gpu.check()?;
            Ok(Self { gpu, painter, cache: Mutex::default(), changed_rules: ChangedGame::Refuse })
        })
    }

    pub(crate) fn with_changed_rules(self, changed_rules: ChangedGame) -> Self {
        Self { changed_rules, ..self }
    }

    /// It needs no graphics device, so a farm job can be planned without one.
    pub(crate) fn backdrop_of(state: &[f64]) -> Option<u64> {
        let backdrop = Backdrop::of(&State::of(state).ok()?);
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(bytemuck::bytes_of(&backdrop)))
    }

    /// Runs `draw` with a backdrop drawn, and its whole picture with no seed in it. The last one is reused.
    fn with_backdrop<T>(
        &self,
        size: [u32; 2],
        backdrop: Backdrop,
        draw: impl FnOnce(&Canvas, &DrawnBackdrop, &RgbImage) -> Result<T>,
    ) -> Result<T> {
        let (longest, most) =
            (size[0].max(size[1]), self.gpu.device.limits().max_texture_dimension_2d);
        anyhow::ensure!(
            longest <= most,
            "this graphics adapter draws at most {most} pixels a side"
        );
        let Cache { canvas, drawn: kept } =
            &mut *self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if canvas.take_if(|canvas| canvas.size != size).is_some() {
            *kept = None;
        }
        // Past 4K the pixels are small enough, and four samples of each would take gigabytes.
        let canvas = canvas.get_or_insert_with(|| {
            self.painter.canvas(&self.gpu, size, if 2 * longest <= most.min(8192) { 2 } else { 1 })
        });
        let (drawn, empty) = match kept.take().filter(|(drawn, _)| drawn.backdrop == backdrop) {
            Some(same) => kept.insert(same),
            None => {
                let drawn = self.painter.draw_backdrop(&self.gpu, canvas, backdrop);
                let mut empty = [RgbImage::new(size[0], size[1])];
                self.draw(canvas, &drawn, &[(None, PixelRect::whole(size))], &mut empty)?;
                let [empty] = empty;
                kept.insert((drawn, empty))
            }
        };
        draw(canvas, drawn, empty)
    }

    fn draw_states(&self, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<RgbImage>, Error> {
        let states: Vec<State> =
            states.iter().map(|state| State::of(state)).collect::<Result<_, _>>()?;
        let mut pictures = Vec::new();
        for alike in states
            .chunk_by(|a, b| Backdrop::of(a) == Backdrop::of(b))
            .flat_map(|alike| alike.chunks(SEEDS))
        {
            pictures.extend(self.with_backdrop(
                size,
                Backdrop::of(&alike[0]),
                |canvas, drawn, empty| self.draw_seeds(canvas, drawn, empty, alike),
            )?);
        }
        Ok(pictures)
    }

    /// Draws states that all share the backdrop.
    fn draw_seeds(
        &self,
        canvas: &Canvas,
        drawn: &DrawnBackdrop,
        empty: &RgbImage,
        states: &[State],
    ) -> Result<Vec<RgbImage>> {
        let level = self.painter.canyon.level;
        let seed = |state: &State| Seed::of(level, state);
        let seeds: Vec<_> = states
            .iter()
            .map(seed)
            .map(|seed| (Some(seed), seed.rect(&drawn.camera).patch(canvas.size)))
            .collect();
        let mut pictures = vec![empty.clone(); states.len()];
        self.draw(canvas, drawn, &seeds, &mut pictures)?;
        Ok(pictures)
    }

    /// With no sharing and no patch, for comparison.
    #[cfg(test)]
    pub(super) fn draw_whole(&self, size: [u32; 2], state: &State) -> Result<RgbImage> {
        let mut cache = self.cache.lock().unwrap();
        cache.drawn = None;
        let (canvas, seed) =
            (self.painter.canvas(&self.gpu, size, 2), Seed::of(self.painter.canyon.level, state));
        let drawn = self.painter.draw_backdrop(&self.gpu, &canvas, Backdrop::of(state));
        let mut pictures = [RgbImage::new(size[0], size[1])];
        self.draw(&canvas, &drawn, &[(Some(seed), PixelRect::whole(size))], &mut pictures)?;
        let [picture] = pictures;
        Ok(picture)
    }

    /// Draws each seed's patch into its picture.
    fn draw(
        &self,
        canvas: &Canvas,
        drawn: &DrawnBackdrop,
        seeds: &[(Option<Seed>, PixelRect)],
        pictures: &mut [RgbImage],
    ) -> Result<()> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut readbacks = Vec::new();
        for (slot, (seed, patch)) in seeds.iter().enumerate() {
            self.painter.finish(
                &self.gpu,
                &mut encoder,
                (canvas, drawn),
                seed.as_ref().map(|seed| (slot, seed)),
                *patch,
            );
            readbacks.push(Readback::new(
                &self.gpu,
                &mut encoder,
                canvas.picture.texture(),
                *patch,
            ));
        }
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait()?;
        readbacks
            .iter()
            .zip(pictures)
            .try_for_each(|(readback, picture)| readback.paste_into(picture))
    }
}

impl Renderer for CanyonRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        Ok(Vec::from_iter(self.changed_rules.check(pack, &self.painter.canyon)?))
    }

    fn backdrop(&self, state: &[f64]) -> Option<u64> {
        Self::backdrop_of(state)
    }

    fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
        Ok(self.draw_states(size, states)?.into_iter().map(Picture::from_pixels).collect())
    }

    fn local_variables(&self) -> Vec<usize> {
        self.painter.canyon.description().local_variables()
    }

    fn render_plate(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        let backdrop = Backdrop::of(&State::of(state)?);
        Ok(Some(Picture::from_pixels(
            self.with_backdrop(size, backdrop, |_, _, empty| Ok(empty.clone()))?,
        )))
    }

    fn bounds(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, Error> {
        let (level, aspect) = (self.painter.canyon.level, size[0] as f32 / size[1] as f32);
        let bounds = |state: &&[f64]| {
            let state = State::of(state)?;
            let Backdrop { time, cameras, .. } = Backdrop::of(&state);
            let rect = Seed::of(level, &state)
                .rect(&Camera::new(level, time, cameras, aspect))
                .patch(size);
            Ok(Some([rect.left, rect.top, rect.width, rect.height]))
        };
        states.iter().map(bounds).collect()
    }

    fn render_rectangles(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: &[[u32; 4]],
    ) -> Result<Vec<Picture>, Error> {
        let crop = |(picture, &[left, top, width, height]): (RgbImage, &[u32; 4])| {
            Picture::from_pixels(imageops::crop_imm(&picture, left, top, width, height).to_image())
        };
        Ok(self.draw_states(size, states)?.into_iter().zip(rectangles).map(crop).collect())
    }
}
