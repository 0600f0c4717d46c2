//! Draws a comparison's states: alone, side by side, one through the other, or beside a baked frame.
//! The compositor is never told which arm a state belongs to, so it cannot give an arm away.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use image::RgbImage;

use super::plain::PlainView;
use crate::player::gpu::{Pairing, PixelRect, Scene, SwapChain};
use crate::player::{MakeScene, Resolution};

const GHOST_OPACITY: f64 = 0.4;
/// Calibrating the size for a blind test stops after this many pictures, or after this time.
const CALIBRATION_PICTURES: usize = 42;
const CALIBRATION_TIME: Duration = Duration::from_millis(1200);

pub(crate) type RenderFn = Box<dyn Fn([u32; 2], &[f64]) -> Result<RgbImage> + Send>;

/// The means of drawing a state.
pub(crate) enum Graphics {
    Scene(MakeScene),
    /// The game's own renderer, through the protocol.
    Rendered(RenderFn),
    Plain(PlainView),
}

/// The states that make up a picture, each given by its values, and how they are arranged.
#[derive(Clone, PartialEq)]
pub(super) enum Composition {
    /// A picture behind a menu. It is drawn at full size, unless the game's own renderer draws it.
    Still(Vec<f64>),
    One(Vec<f64>),
    Split([Vec<f64>; 2]),
    /// Two states, one seen through the other. The second differs from the first only in its position.
    Ghost([Vec<f64>; 2]),
    /// A state over a baked frame. The state shows to the right of `wipe`, a share of the width.
    Wiped {
        state: Vec<f64>,
        frame_size: [u32; 2],
        wipe: f32,
    },
}

pub(super) struct Compositor {
    graphics: Graphics,
    /// The scene, once it has been made on the current graphics device.
    scene: Option<Box<dyn Scene>>,
    resolution: Option<Resolution>,
    /// The seconds between pictures.
    interval: f64,
    /// True in a blind test, where a size that adapted to the load could give the arm away.
    is_size_fixed: bool,
    drawn: Option<(Composition, PixelRect)>,
    /// The size of the last picture that was not a still.
    pub size: [u32; 2],
}

impl Compositor {
    pub fn new(graphics: Graphics) -> Self {
        Self {
            graphics,
            scene: None,
            resolution: None,
            interval: 1.0,
            is_size_fixed: false,
            drawn: None,
            size: [0; 2],
        }
    }

    /// Returns the state whose sprites belong on the first picture, and on the second. Only a picture through the
    /// game's own camera has any. They are drawn after a ghost, so that it does not dim them.
    pub fn cameras(&self) -> [Option<&[f64]>; 2] {
        match self.drawn.as_ref().map(|(composition, _)| composition) {
            _ if matches!(self.graphics, Graphics::Plain(_)) => [None; 2],
            None | Some(Composition::Still(_)) => [None; 2],
            Some(Composition::One(state)) => [Some(state), None],
            Some(Composition::Split([first, second])) => [Some(first), Some(second)],
            Some(Composition::Ghost([state, _])) => [None, Some(state)],
            Some(Composition::Wiped { state, .. }) => [Some(state); 2],
        }
    }

    pub fn forget_device(&mut self) {
        self.scene = None;
        self.drawn = None;
    }

    /// Sets the seconds between pictures, and lets the size adapt to the drawing time again.
    pub fn set_interval(&mut self, interval: f64) {
        if std::mem::replace(&mut self.interval, interval) != interval {
            self.resolution = None;
        }
        self.is_size_fixed = false;
    }

    pub fn fix_size(&mut self, swap_chain: &mut SwapChain, state: &[f64]) -> Result<()> {
        let started = Instant::now();
        let area = PixelRect::whole(swap_chain.size());
        for _ in (0..CALIBRATION_PICTURES).take_while(|_| started.elapsed() < CALIBRATION_TIME) {
            self.drawn = None;
            self.draw(swap_chain, Composition::One(state.to_vec()), area)?;
        }
        self.is_size_fixed = true;
        Ok(())
    }

    pub fn draw(
        &mut self,
        swap_chain: &mut SwapChain,
        composition: Composition,
        area: PixelRect,
    ) -> Result<()> {
        let has_one_picture =
            matches!((&composition, &self.graphics), (Composition::Ghost(_), Graphics::Plain(_)));
        let pairing = pairing(&composition, area, has_one_picture);
        swap_chain.pairing = Some(pairing);
        let wanted = (composition, area);
        if self.drawn.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let is_slow = swap_chain.is_software() || !matches!(self.graphics, Graphics::Scene(_));
        let full = [pairing.areas[0].width, pairing.areas[0].height];
        let new_resolution = || Resolution::new(is_slow, self.interval);
        let fitted = self.resolution.get_or_insert_with(new_resolution).fit(full);
        let started = Instant::now();
        let is_still = matches!(wanted.0, Composition::Still(_));
        let size =
            if is_still && !matches!(self.graphics, Graphics::Rendered(_)) { full } else { fitted };
        match (&wanted.0, &self.graphics) {
            (Composition::Ghost([state, ghost]), Graphics::Plain(view)) => {
                swap_chain.upload_rgb(&view.draw(size, state, Some(ghost)), false)
            }
            (Composition::Split([first, second]) | Composition::Ghost([first, second]), _) => {
                self.layer(swap_chain, size, second, true)?;
                self.layer(swap_chain, size, first, false)?;
            }
            (Composition::Wiped { state, .. }, _) => self.layer(swap_chain, size, state, true)?,
            (Composition::Still(state) | Composition::One(state), _) => {
                self.layer(swap_chain, size, state, false)?
            }
        }
        swap_chain.gpu().wait()?;
        if let Some(resolution) = self.resolution.as_mut().filter(|_| !is_still) {
            self.size = size;
            if !self.is_size_fixed {
                resolution.note(size, started.elapsed().as_secs_f64());
            }
        }
        self.drawn = Some(wanted);
        Ok(())
    }

    fn layer(
        &mut self,
        swap_chain: &mut SwapChain,
        size: [u32; 2],
        state: &[f64],
        is_second: bool,
    ) -> Result<()> {
        match &self.graphics {
            Graphics::Scene(make) => {
                let scene = self.scene.get_or_insert_with(|| make(swap_chain.gpu()));
                let picture = scene.draw(swap_chain.gpu(), size, state)?;
                if is_second {
                    swap_chain.show_second(&picture, scene.distances().as_ref())
                } else {
                    swap_chain.presenter.show_drawn(&picture, scene.distances().as_ref())
                }
            }
            Graphics::Rendered(render) => swap_chain.upload_rgb(
                &render(size, state).context("the game could not be drawn")?,
                is_second,
            ),
            Graphics::Plain(view) => {
                swap_chain.upload_rgb(&view.draw(size, state, None), is_second)
            }
        }
        Ok(())
    }
}

fn pairing(composition: &Composition, area: PixelRect, has_one_picture: bool) -> Pairing {
    let both = Pairing { areas: [area; 2], from_column: 0, opacity: 1.0 };
    match composition {
        Composition::Ghost(_) if !has_one_picture => Pairing { opacity: GHOST_OPACITY, ..both },
        Composition::Split(_) => Pairing { areas: halves(area), ..both },
        &Composition::Wiped { frame_size, wipe, .. } => Pairing {
            areas: [area.letterbox(frame_size); 2],
            from_column: (wipe * area.width as f32) as u32,
            ..both
        },
        _ => Pairing { from_column: u32::MAX, ..both },
    }
}

/// Splits an area into equal halves with a gap between: side by side if it is wide, and stacked if it is tall.
fn halves(area: PixelRect) -> [PixelRect; 2] {
    let half = |side: u32| (side / 2).saturating_sub(1).max(1);
    let width = half(area.width);
    let height = half(area.height);
    match area.width >= area.height {
        true => [0, area.width - width].map(|left| PixelRect { left, width, ..area }),
        false => {
            [0, area.height - height].map(|down| PixelRect { top: area.top + down, height, ..area })
        }
    }
}
