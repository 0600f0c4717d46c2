//! Draws a pack's states live while a background job, the bake, is still rendering its frames.

pub(super) mod resolution;

use std::time::Instant;

use anyhow::Result;
use image::RgbImage;

use self::resolution::Resolution;
use super::gpu::{Gpu, Scene, SwapChain};
use crate::pack::{Pack, State};

/// A long job that renders the pack's frames on a thread of its own, until the job is dropped.
pub(crate) trait Bake: Send {
    /// Pauses or resumes the bake. A bake starts paused, and pauses during a run to leave it the machine.
    fn set_resting(&self, is_resting: bool);

    /// Drops the bake's device, which may have been lost with the window's. The bake resumes on a new one.
    fn forget_device(&self);

    fn status(&self) -> BakeStatus;

    fn failure(&self) -> Option<String>;

    /// Returns a small copy of the frame that was baked last.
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

/// The scene that is drawn in place of a pack's frames, and the bake that renders those frames.
pub(crate) struct LiveDrawing {
    pub scene: MakeScene,
    pub bake: Box<dyn Bake>,
}

pub(super) struct Live {
    pub bake: Box<dyn Bake>,
    /// None while the bake rests.
    pub status: Option<BakeStatus>,
    make_scene: MakeScene,
    tick_seconds: f64,
    /// The scene and its resolution, both of which belong to the current graphics device.
    drawing: Option<(Box<dyn Scene>, Resolution)>,
    drawn: Option<(State, [u32; 2])>,
}

impl Live {
    pub fn new(LiveDrawing { scene, bake }: LiveDrawing, tick_seconds: f64) -> Self {
        Self { bake, status: None, make_scene: scene, tick_seconds, drawing: None, drawn: None }
    }

    pub fn forget_device(&mut self) {
        (self.drawing, self.drawn) = (None, None);
        self.bake.forget_device();
    }

    /// Draws the state, unless it is shown already. A still picture is drawn at the window's full size.
    pub fn show(
        &mut self,
        swap_chain: &mut SwapChain,
        pack: &Pack,
        state: State,
        is_still: bool,
    ) -> Result<()> {
        let (scene, resolution) = self.drawing.get_or_insert_with(|| {
            let scene = (self.make_scene)(swap_chain.gpu());
            (scene, Resolution::new(swap_chain.is_software(), self.tick_seconds))
        });
        let size = if is_still { swap_chain.size() } else { resolution.fit(swap_chain.size()) };
        if self.drawn.replace((state, size)) != Some((state, size)) {
            let started = Instant::now();
            let picture = scene.draw(swap_chain.gpu(), size, &pack.graph().values(state)?)?;
            swap_chain.presenter.show_drawn(&picture, scene.distances().as_ref());
            swap_chain.gpu().wait()?;
            if !is_still {
                resolution.note(size, started.elapsed().as_secs_f64());
            }
        }
        Ok(())
    }
}
