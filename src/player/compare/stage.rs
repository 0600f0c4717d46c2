//! Draws a comparison's states. It is never told which arm a state is of.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use image::RgbImage;

use crate::player::gpu::{Pairing, Patch, Scene, Screen};
use crate::player::live::MakeScene;
use crate::player::resolution::Resolution;
use crate::study::compare::plain::PlainView;

const GHOST_OPACITY: f64 = 0.4;
/// The size for a blind test is found from at most so many pictures, in at most so long.
const CALIBRATION: (usize, Duration) = (42, Duration::from_millis(1200));

pub(crate) type Paint = Box<dyn Fn([u32; 2], &[f64]) -> Result<RgbImage> + Send>;

pub(crate) enum Looks {
    Scene(MakeScene),
    Painted(Paint),
    Plain(PlainView),
}

#[derive(Clone, PartialEq)]
pub(super) enum Shot {
    /// It has time to be as sharp as the window, unless the game's own renderer draws it.
    Still(Vec<f64>),
    One(Vec<f64>),
    Split([Vec<f64>; 2]),
    /// The second differs from the first only in its position.
    Ghost([Vec<f64>; 2]),
    /// Over a baked frame of this size, from this share of the window's width on.
    Wiped(Vec<f64>, [u32; 2], f32),
}

pub(super) struct Stage {
    looks: Looks,
    /// They belong to one graphics device.
    scene: Option<Box<dyn Scene>>,
    resolution: Option<Resolution>,
    /// Seconds between pictures.
    interval: f64,
    /// In a blind test, since a size that followed the load could follow the arm.
    is_size_fixed: bool,
    drawn: Option<(Shot, Patch)>,
    /// Of the last picture that was not a still.
    pub size: [u32; 2],
}

impl Stage {
    pub fn new(looks: Looks) -> Self {
        Self {
            looks,
            scene: None,
            resolution: None,
            interval: 1.0,
            is_size_fixed: false,
            drawn: None,
            size: [0; 2],
        }
    }

    pub fn forget_device(&mut self) {
        (self.scene, self.drawn) = (None, None);
    }

    /// The size follows the drawing time from now on.
    pub fn pace(&mut self, interval: f64) {
        if std::mem::replace(&mut self.interval, interval) != interval {
            self.resolution = None;
        }
        self.is_size_fixed = false;
    }

    pub fn fix_size(&mut self, screen: &mut Screen, state: &[f64]) -> Result<()> {
        let (started, room) = (Instant::now(), Patch::whole(screen.size()));
        for _ in (0..CALIBRATION.0).take_while(|_| started.elapsed() < CALIBRATION.1) {
            self.drawn = None;
            self.draw(screen, Shot::One(state.to_vec()), room)?;
        }
        self.is_size_fixed = true;
        Ok(())
    }

    pub fn draw(&mut self, screen: &mut Screen, shot: Shot, room: Patch) -> Result<()> {
        let has_one_picture = matches!((&shot, &self.looks), (Shot::Ghost(_), Looks::Plain(_)));
        let pairing = pairing(&shot, room, has_one_picture);
        screen.pairing = Some(pairing);
        let wanted = (shot, room);
        if self.drawn.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let is_slow = screen.is_software() || !matches!(self.looks, Looks::Scene(_));
        let full = [pairing.areas[0].width, pairing.areas[0].height];
        let fitted = self
            .resolution
            .get_or_insert_with(|| Resolution::new(is_slow, self.interval))
            .fit(full);
        let (started, is_still) = (Instant::now(), matches!(wanted.0, Shot::Still(_)));
        let size = if is_still && !matches!(self.looks, Looks::Painted(_)) { full } else { fitted };
        match (&wanted.0, &self.looks) {
            (Shot::Ghost([state, ghost]), Looks::Plain(view)) => {
                screen.upload_rgb(&view.draw(size, state, Some(ghost)), false)
            }
            (Shot::Split([first, second]) | Shot::Ghost([first, second]), _) => {
                self.layer(screen, size, second, true)?;
                self.layer(screen, size, first, false)?;
            }
            (Shot::Wiped(state, ..), _) => self.layer(screen, size, state, true)?,
            (Shot::Still(state) | Shot::One(state), _) => self.layer(screen, size, state, false)?,
        }
        screen.gpu().wait()?;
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
        screen: &mut Screen,
        size: [u32; 2],
        state: &[f64],
        is_second: bool,
    ) -> Result<()> {
        match &self.looks {
            Looks::Scene(make) => {
                let picture = self.scene.get_or_insert_with(|| make(screen.gpu())).draw(
                    screen.gpu(),
                    size,
                    state,
                )?;
                if is_second { screen.show_second(&picture) } else { screen.show(&picture) }
            }
            Looks::Painted(paint) => screen
                .upload_rgb(&paint(size, state).context("the game could not be drawn")?, is_second),
            Looks::Plain(view) => screen.upload_rgb(&view.draw(size, state, None), is_second),
        }
        Ok(())
    }
}

fn pairing(shot: &Shot, room: Patch, has_one_picture: bool) -> Pairing {
    let both = Pairing { areas: [room; 2], from_column: 0, opacity: 1.0 };
    match shot {
        Shot::Ghost(_) if !has_one_picture => Pairing { opacity: GHOST_OPACITY, ..both },
        Shot::Split(_) => Pairing { areas: halves(room), ..both },
        &Shot::Wiped(_, frame, wipe) => Pairing {
            areas: [room.letterbox(frame); 2],
            from_column: (wipe * room.width as f32) as u32,
            ..both
        },
        _ => Pairing { from_column: u32::MAX, ..both },
    }
}

/// Side by side or one above the other, of one size, with a line between.
fn halves(room: Patch) -> [Patch; 2] {
    let half = |side: u32| (side / 2).saturating_sub(1).max(1);
    let (width, height) = (half(room.width), half(room.height));
    match room.width >= room.height {
        true => [0, room.width - width].map(|left| Patch { left, width, ..room }),
        false => {
            [0, room.height - height].map(|down| Patch { top: room.top + down, height, ..room })
        }
    }
}
