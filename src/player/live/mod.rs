//! Draws a pack's states live while a background job, the bake, is still rendering its frames.

pub(super) mod resolution;

use std::time::Instant;

use anyhow::Result;
use image::RgbImage;

use self::resolution::Resolution;
use super::gpu::{Gpu, Scene, SwapChain};
use crate::pack::{Pack, State};

/// A long job that fills the pack, on a thread of its own, until it is dropped.
pub(crate) trait Bake: Send {
    /// It rests during a run, so that the run has the machine to itself. It begins at rest.
    fn set_resting(&self, is_resting: bool);

    /// The window's graphics device is lost, so the bake's may be too. It lets go of that, and goes
    /// on with a new one when it is next told to work.
    fn forget_device(&self);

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
    /// None while the bake rests.
    pub status: Option<BakeStatus>,
    make_scene: MakeScene,
    tick_seconds: f64,
    /// They belong to one graphics device.
    drawing: Option<(Box<dyn Scene>, Resolution)>,
    drawn: Option<(State, [u32; 2])>,
}

impl Live {
    pub fn new(StandIn { scene, bake }: StandIn, tick_seconds: f64) -> Self {
        Self { bake, status: None, make_scene: scene, tick_seconds, drawing: None, drawn: None }
    }

    pub fn forget_device(&mut self) {
        (self.drawing, self.drawn) = (None, None);
        self.bake.forget_device();
    }

    /// A still picture has time to be as sharp as the window.
    pub fn show(
        &mut self,
        swap_chain: &mut SwapChain,
        pack: &Pack,
        state: State,
        is_still: bool,
    ) -> Result<()> {
        let (scene, resolution) = self.drawing.get_or_insert_with(|| {
            (
                (self.make_scene)(swap_chain.gpu()),
                Resolution::new(swap_chain.is_software(), self.tick_seconds),
            )
        });
        let size = if is_still { swap_chain.size() } else { resolution.fit(swap_chain.size()) };
        if self.drawn.replace((state, size)) != Some((state, size)) {
            let started = Instant::now();
            let picture = scene.draw(swap_chain.gpu(), size, &pack.graph().values(state)?)?;
            swap_chain.presenter.show_drawn(&picture);
            swap_chain.gpu().wait()?;
            if !is_still {
                resolution.note(size, started.elapsed().as_secs_f64());
            }
        }
        Ok(())
    }
}
