//! Play while a pack's frames are still being baked: its states are drawn live meanwhile.

use std::time::Instant;

use anyhow::Result;
use image::RgbImage;

use crate::gpu::{Gpu, Scene, Screen};
use crate::pack::{Pack, State};

/// A live picture may take this share of a tick. The rest is for presenting it.
const DRAWING_SHARE: f64 = 0.68;
/// The pixels that a software renderer starts with, and the fewest that any gets.
const SOFTWARE_PIXELS: f64 = 320.0 * 180.0;
const FEWEST_PIXELS: f64 = 192.0 * 108.0;
/// Pictures that are timed before the size is reconsidered.
const TIMED_PICTURES: usize = 7;

/// A long job that fills the pack, on a thread of its own, until it is dropped.
pub(crate) trait Bake: Send {
    /// It rests during a run, so that the run has the machine to itself. It begins at rest.
    fn set_resting(&self, is_resting: bool);

    fn status(&self) -> BakeStatus;

    fn failure(&self) -> Option<String>;

    /// A small copy of the frame that was baked last.
    fn latest_picture(&self) -> Option<RgbImage>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BakeStatus {
    Preparing,
    Baking { done: u64, total: u64, seconds_left: u64 },
    Finished,
    Failed,
}

pub(crate) type MakeScene = Box<dyn Fn(&Gpu) -> Box<dyn Scene> + Send>;

/// What stands in for the frames.
pub(crate) struct StandIn {
    pub scene: MakeScene,
    pub bake: Box<dyn Bake>,
}

pub(super) struct Live {
    pub bake: Box<dyn Bake>,
    make_scene: MakeScene,
    tick_seconds: f64,
    /// They belong to one graphics device.
    drawing: Option<(Box<dyn Scene>, Resolution)>,
    drawn: Option<(State, [u32; 2])>,
}

impl Live {
    pub fn new(StandIn { scene, bake }: StandIn, tick_seconds: f64) -> Self {
        Self { bake, make_scene: scene, tick_seconds, drawing: None, drawn: None }
    }

    pub fn forget_device(&mut self) {
        (self.drawing, self.drawn) = (None, None);
    }

    /// A still picture has time to be as sharp as the window.
    pub fn show(
        &mut self,
        screen: &mut Screen,
        pack: &Pack,
        state: State,
        is_still: bool,
    ) -> Result<()> {
        let (scene, resolution) = self.drawing.get_or_insert_with(|| {
            let pixels = if screen.is_software() { SOFTWARE_PIXELS } else { f64::MAX };
            (
                (self.make_scene)(screen.gpu()),
                Resolution {
                    pixels,
                    allowed_seconds: DRAWING_SHARE * self.tick_seconds,
                    times: Vec::new(),
                },
            )
        });
        let size = if is_still { screen.size() } else { resolution.fit(screen.size()) };
        if self.drawn.replace((state, size)) != Some((state, size)) {
            let started = Instant::now();
            let picture = scene.draw(screen.gpu(), size, pack.graph().values(state)?)?;
            screen.show(&picture);
            screen.gpu().wait()?;
            if !is_still {
                resolution.note(size, started.elapsed().as_secs_f64());
            }
        }
        Ok(())
    }
}

/// How many pixels can be drawn in time.
struct Resolution {
    pixels: f64,
    allowed_seconds: f64,
    times: Vec<f64>,
}

impl Resolution {
    fn fit(&self, window: [u32; 2]) -> [u32; 2] {
        let scale = (self.pixels / f64::from(window[0] * window[1])).sqrt().min(1.0);
        window.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
    }

    /// It goes by the median, so that one slow picture changes nothing.
    fn note(&mut self, size: [u32; 2], seconds: f64) {
        self.times.push(seconds);
        if self.times.len() == TIMED_PICTURES {
            self.times.sort_by(f64::total_cmp);
            let spare = self.allowed_seconds / self.times[TIMED_PICTURES / 2];
            if !(0.9..1.25).contains(&spare) {
                self.pixels =
                    (f64::from(size[0] * size[1]) * spare.clamp(0.5, 1.3)).max(FEWEST_PIXELS);
            }
            self.times.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_settles_where_a_picture_takes_its_share_of_a_tick() {
        for (start, seconds_a_pixel, settled) in [
            (f64::MAX, 1e-7, 120_000..190_000),
            (SOFTWARE_PIXELS, 1e-9, 2_073_600..2_073_601),
            (SOFTWARE_PIXELS, 1.0, 20_736..20_737),
        ] {
            let mut resolution =
                Resolution { pixels: start, allowed_seconds: 0.02, times: Vec::new() };
            for picture in 0..200 {
                let size = resolution.fit([1920, 1080]);
                let hitch = if picture % 11 == 0 { 0.5 } else { 0.004 };
                resolution.note(size, hitch + seconds_a_pixel * f64::from(size[0] * size[1]));
            }
            let [width, height] = resolution.fit([1920, 1080]);
            assert!(settled.contains(&(width * height)), "{width}x{height}");
        }
    }
}
