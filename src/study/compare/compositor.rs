//! Draws a comparison's states: alone, side by side, one through the other, or beside a baked frame.
//! It is never told which arm a state is of, so it cannot give one away.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use image::RgbImage;

use super::plain::PlainView;
use crate::player::gpu::{Pairing, PixelRect, Scene, SwapChain};
use crate::player::{MakeScene, Resolution};

const GHOST_OPACITY: f64 = 0.4;
/// The size for a blind test is found from at most so many pictures, in at most so long.
const CALIBRATION: (usize, Duration) = (42, Duration::from_millis(1200));

pub(crate) type RenderFn = Box<dyn Fn([u32; 2], &[f64]) -> Result<RgbImage> + Send>;

/// What draws a state.
pub(crate) enum Graphics {
    Scene(MakeScene),
    /// The game's own renderer, through the protocol.
    Rendered(RenderFn),
    Plain(PlainView),
}

/// What the picture is made of. Each state is given by its values.
#[derive(Clone, PartialEq)]
pub(super) enum Composition {
    /// It has time to be as sharp as the window, unless the game's own renderer draws it.
    Still(Vec<f64>),
    One(Vec<f64>),
    Split([Vec<f64>; 2]),
    /// The second differs from the first only in its position.
    Ghost([Vec<f64>; 2]),
    /// Over a baked frame of this size, from this share of the window's width on.
    Wiped(Vec<f64>, [u32; 2], f32),
}

pub(super) struct Compositor {
    graphics: Graphics,
    /// They belong to one graphics device.
    scene: Option<Box<dyn Scene>>,
    resolution: Option<Resolution>,
    /// Seconds between pictures.
    interval: f64,
    /// In a blind test, since a size that followed the load could follow the arm.
    is_size_fixed: bool,
    drawn: Option<(Composition, PixelRect)>,
    /// Of the last picture that was not a still.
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

    /// Where each of the states that were drawn last is seen by the game's own camera, with its values.
    pub fn views(&self) -> Vec<(PixelRect, &[f64])> {
        match (&self.drawn, &self.graphics) {
            (None, _) | (_, Graphics::Plain(_)) | (Some((Composition::Still(_), _)), _) => {
                Vec::new()
            }
            (Some((Composition::Split(states), room)), _) => {
                halves(*room).into_iter().zip(states.iter().map(Vec::as_slice)).collect()
            }
            (
                Some((
                    Composition::One(state)
                    | Composition::Ghost([state, _])
                    | Composition::Wiped(state, ..),
                    room,
                )),
                _,
            ) => {
                vec![(*room, state)]
            }
        }
    }

    pub fn forget_device(&mut self) {
        (self.scene, self.drawn) = (None, None);
    }

    /// The size follows the drawing time from now on.
    pub fn set_interval(&mut self, interval: f64) {
        if std::mem::replace(&mut self.interval, interval) != interval {
            self.resolution = None;
        }
        self.is_size_fixed = false;
    }

    pub fn fix_size(&mut self, swap_chain: &mut SwapChain, state: &[f64]) -> Result<()> {
        let (started, room) = (Instant::now(), PixelRect::whole(swap_chain.size()));
        for _ in (0..CALIBRATION.0).take_while(|_| started.elapsed() < CALIBRATION.1) {
            self.drawn = None;
            self.draw(swap_chain, Composition::One(state.to_vec()), room)?;
        }
        self.is_size_fixed = true;
        Ok(())
    }

    pub fn draw(
        &mut self,
        swap_chain: &mut SwapChain,
        composition: Composition,
        room: PixelRect,
    ) -> Result<()> {
        let has_one_picture =
            matches!((&composition, &self.graphics), (Composition::Ghost(_), Graphics::Plain(_)));
        let pairing = pairing(&composition, room, has_one_picture);
        swap_chain.pairing = Some(pairing);
        let wanted = (composition, room);
        if self.drawn.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let is_slow = swap_chain.is_software() || !matches!(self.graphics, Graphics::Scene(_));
        let full = [pairing.areas[0].width, pairing.areas[0].height];
        let fitted = self
            .resolution
            .get_or_insert_with(|| Resolution::new(is_slow, self.interval))
            .fit(full);
        let (started, is_still) = (Instant::now(), matches!(wanted.0, Composition::Still(_)));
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
            (Composition::Wiped(state, ..), _) => self.layer(swap_chain, size, state, true)?,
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
                let picture = self.scene.get_or_insert_with(|| make(swap_chain.gpu())).draw(
                    swap_chain.gpu(),
                    size,
                    state,
                )?;
                if is_second {
                    swap_chain.show_second(&picture)
                } else {
                    swap_chain.presenter.show_drawn(&picture)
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

fn pairing(composition: &Composition, room: PixelRect, has_one_picture: bool) -> Pairing {
    let both = Pairing { areas: [room; 2], from_column: 0, opacity: 1.0 };
    match composition {
        Composition::Ghost(_) if !has_one_picture => Pairing { opacity: GHOST_OPACITY, ..both },
        Composition::Split(_) => Pairing { areas: halves(room), ..both },
        &Composition::Wiped(_, frame, wipe) => Pairing {
            areas: [room.letterbox(frame); 2],
            from_column: (wipe * room.width as f32) as u32,
            ..both
        },
        _ => Pairing { from_column: u32::MAX, ..both },
    }
}

/// Side by side or one above the other, of one size, with a line between.
fn halves(room: PixelRect) -> [PixelRect; 2] {
    let half = |side: u32| (side / 2).saturating_sub(1).max(1);
    let (width, height) = (half(room.width), half(room.height));
    match room.width >= room.height {
        true => [0, room.width - width].map(|left| PixelRect { left, width, ..room }),
        false => {
            [0, room.height - height].map(|down| PixelRect { top: room.top + down, height, ..room })
        }
    }
}
