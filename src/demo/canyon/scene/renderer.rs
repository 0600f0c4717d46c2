//! Renders a pack's frames offscreen. A backdrop is drawn once, and each state redraws only a rectangle.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use image::{RgbImage, imageops};

use super::camera::Camera;
use super::canvas::Canvas;
use super::painter::{DrawnBackdrop, Painter, Part, SEEDS};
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
    changed_game: ChangedGame,
}

/// The textures and the backdrop that are kept from one batch of states to the next.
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
            Ok(Self { gpu, painter, cache: Mutex::default(), changed_game: ChangedGame::Refuse })
        })
    }

    pub(crate) fn with_changed_game(self, changed_game: ChangedGame) -> Self {
        Self { changed_game, ..self }
    }

    /// Returns a hash of the state's backdrop. This needs no graphics device, so a farm's planner can call it.
    pub(crate) fn backdrop_of(state: &[f64]) -> Option<u64> {
        let backdrop = Backdrop::of(&State::of(state).ok()?);
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(bytemuck::bytes_of(&backdrop)))
    }

    /// Calls `draw` with the backdrop and a picture of it without the seed. The last backdrop is reused.
    fn with_backdrop<T>(
        &self,
        size: [u32; 2],
        backdrop: Backdrop,
        draw: impl FnOnce(&Canvas, &DrawnBackdrop, &RgbImage) -> Result<T>,
    ) -> Result<T> {
        let longest = size[0].max(size[1]);
        let most = self.gpu.device.limits().max_texture_dimension_2d;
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
                let empty = self.draw_all(canvas, &drawn, None)?;
                kept.insert((drawn, empty))
            }
        };
        draw(canvas, drawn, empty)
    }

    fn draw_states(&self, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<RgbImage>, Error> {
        let states: Vec<State> =
            states.iter().map(|state| State::of(state)).collect::<Result<_, _>>()?;
        let mut pictures = Vec::<RgbImage>::new();
        let groups = states.chunk_by(|a, b| Backdrop::of(a) == Backdrop::of(b));
        for alike in groups.flat_map(|alike| alike.chunks(SEEDS)) {
            self.with_backdrop(size, Backdrop::of(&alike[0]), |canvas, drawn, empty| {
                let part = |state: &State| {
                    let seed = Seed::of(self.painter.canyon.course, state);
                    Part { seed: Some(seed), rect: seed.rect(&drawn.camera).pixels(canvas.size) }
                };
                let first = pictures.len();
                pictures.resize(first + alike.len(), empty.clone());
                self.draw(canvas, drawn, alike.iter().map(part), &mut pictures[first..])
            })?;
        }
        Ok(pictures)
    }

    /// Draws a whole picture from scratch, for tests to compare with one that shares its backdrop.
    #[cfg(test)]
    pub(super) fn draw_whole(&self, size: [u32; 2], state: &State) -> Result<RgbImage> {
        let mut cache = self.cache.lock().unwrap();
        cache.drawn = None;
        let canvas = self.painter.canvas(&self.gpu, size, 2);
        let seed = Seed::of(self.painter.canyon.course, state);
        let drawn = self.painter.draw_backdrop(&self.gpu, &canvas, Backdrop::of(state));
        self.draw_all(&canvas, &drawn, Some(seed))
    }

    /// Finishes the whole of one picture.
    fn draw_all(
        &self,
        canvas: &Canvas,
        drawn: &DrawnBackdrop,
        seed: Option<Seed>,
    ) -> Result<RgbImage> {
        let mut picture = RgbImage::new(canvas.size[0], canvas.size[1]);
        let whole = Part { seed, rect: PixelRect::whole(canvas.size) };
        self.draw(canvas, drawn, [whole], std::slice::from_mut(&mut picture))?;
        Ok(picture)
    }

    /// Draws each part into the matching picture.
    fn draw(
        &self,
        canvas: &Canvas,
        drawn: &DrawnBackdrop,
        parts: impl IntoIterator<Item = Part>,
        pictures: &mut [RgbImage],
    ) -> Result<()> {
        let gpu = &self.gpu;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut readbacks = Vec::new();
        for (slot, part) in parts.into_iter().enumerate() {
            self.painter.finish(gpu, &mut encoder, canvas, drawn, part, slot);
            readbacks.push(Readback::new(gpu, &mut encoder, canvas.picture.texture(), part.rect));
        }
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        readbacks.iter().zip(pictures).try_for_each(|(read, picture)| read.paste_into(picture))
    }
}

impl Renderer for CanyonRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        Ok(Vec::from_iter(self.changed_game.check(pack, &self.painter.canyon)?))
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
        let plate = self.with_backdrop(size, backdrop, |_, _, empty| Ok(empty.clone()))?;
        Ok(Some(Picture::from_pixels(plate)))
    }

    fn bounds(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, Error> {
        let course = self.painter.canyon.course;
        let aspect = size[0] as f32 / size[1] as f32;
        let bounds = |state: &&[f64]| {
            let state = State::of(state)?;
            let Backdrop { time, cameras, .. } = Backdrop::of(&state);
            let camera = Camera::new(course, time, cameras, aspect);
            let rect = Seed::of(course, &state).rect(&camera).pixels(size);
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
