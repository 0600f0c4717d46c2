//! Renders a pack's frames offscreen. A backdrop is drawn once, and each of its states adds only a patch.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use image::RgbImage;

use super::canvas::Canvas;
use super::painter::{DrawnBackdrop, Painter, SEEDS};
use super::pipelines::check_adapter;
use super::quality::Quality;
use super::visible::{Backdrop, Seed};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::make::game::Error;
use crate::make::game::rules::ChangedRules;
use crate::make::render::{Picture, Renderer};
use crate::pack::Pack;
use crate::player::gpu::{Gpu, PixelRect, Readback};

pub(crate) struct CanyonRenderer {
    gpu: Gpu,
    painter: Painter,
    cache: Mutex<Cache>,
    changed_rules: ChangedRules,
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
            Ok(Self { gpu, painter, cache: Mutex::default(), changed_rules: ChangedRules::Refuse })
        })
    }

    pub(crate) fn with_changed_rules(self, changed_rules: ChangedRules) -> Self {
        Self { changed_rules, ..self }
    }

    /// It needs no graphics device, so a farm job can be planned without one.
    pub(crate) fn backdrop_of(state: &[f64]) -> Option<u64> {
        let backdrop = Backdrop::of(&State::of(state).ok()?);
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(bytemuck::bytes_of(&backdrop)))
    }

    /// Draws states that all share a backdrop. `kept` is reused if it is that backdrop.
    fn draw_group(
        &self,
        canvas: &Canvas,
        kept: &mut Option<(DrawnBackdrop, RgbImage)>,
        states: &[State],
    ) -> Result<Vec<RgbImage>> {
        let (level, backdrop) = (self.painter.canyon.level, Backdrop::of(&states[0]));
        let (drawn, empty) = match kept.take().filter(|(drawn, _)| drawn.backdrop == backdrop) {
            Some(same) => kept.insert(same),
            None => {
                let drawn = self.painter.draw_backdrop(&self.gpu, canvas, backdrop);
                let mut empty = [RgbImage::new(canvas.size[0], canvas.size[1])];
                self.draw(canvas, &drawn, &[(None, PixelRect::whole(canvas.size))], &mut empty)?;
                let [empty] = empty;
                kept.insert((drawn, empty))
            }
        };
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
        let (longest, most) =
            (size[0].max(size[1]), self.gpu.device.limits().max_texture_dimension_2d);
        if longest > most {
            return Err(format!("this graphics adapter draws at most {most} pixels a side").into());
        }
        let states: Vec<State> =
            states.iter().map(|state| State::of(state)).collect::<Result<_, _>>()?;
        let Cache { canvas, drawn } =
            &mut *self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if canvas.take_if(|canvas| canvas.size != size).is_some() {
            *drawn = None;
        }
        // Past 4K the pixels are small enough, and four samples of each would take gigabytes.
        let canvas = canvas.get_or_insert_with(|| {
            self.painter.canvas(&self.gpu, size, if 2 * longest <= most.min(8192) { 2 } else { 1 })
        });
        let mut pictures = Vec::new();
        for alike in states
            .chunk_by(|a, b| Backdrop::of(a) == Backdrop::of(b))
            .flat_map(|alike| alike.chunks(SEEDS))
        {
            pictures.extend(
                self.draw_group(canvas, drawn, alike)?.into_iter().map(Picture::from_pixels),
            );
        }
        Ok(pictures)
    }
}
