//! A *cut* is the part of a video, an animation or an image sequence that a scene shows.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::probe::Video;
use super::rate::Pace;
use super::schedule::Schedule;
use crate::make::story::script::Clip;
use crate::pack::{FrameRate, limits};

/// The file or files that a clip names.
pub(super) enum Media {
    Video(Box<Video>),
    /// A GIF, PNG or WebP, with the seconds for which each picture shows.
    Animation(PathBuf, Vec<f64>),
    /// Numbered images, or the one image of a still.
    Images(Vec<PathBuf>),
}

impl Media {
    /// Returns how fast the pictures come, or `None` if the media suits any frame rate.
    pub(super) fn pace(&self, clip: &Clip) -> Option<Pace> {
        match self {
            Self::Video(video) => video.pace,
            // Delays are rounded, so only a rate such as 25 or 12.5 is taken to be meant exactly.
            Self::Animation(_, delays) => {
                let first_rate = delays[0].recip().to_string().parse().ok();
                let is_exact = |rate: &FrameRate| rate.ratio().1 <= 2;
                Pace::of(&starts_of(delays), first_rate.filter(is_exact).as_slice())
            }
            Self::Images(files) => clip.rate.filter(|_| files.len() > 1).map(Pace::Even),
        }
    }
}

/// Returns the time at which each picture of an animation begins.
pub(super) fn starts_of(delays: &[f64]) -> Vec<f64> {
    delays.iter().scan(0.0, |next, delay| Some(std::mem::replace(next, *next + delay))).collect()
}

pub(crate) struct Cut {
    pub(super) media: Arc<Media>,
    pub(super) schedule: Arc<Schedule>,
    /// The tick of the schedule on which the cut begins.
    pub(super) first: u32,
    pub(in crate::make::story) clip: Clip,
    /// The number of frames. A still has one, whatever its scene's length.
    pub frames: u32,
}

impl Cut {
    /// Returns the path of the video or the animation, or else of each frame's image.
    pub(super) fn files(&self) -> Vec<&Path> {
        match &*self.media {
            Media::Video(video) => vec![&video.path],
            Media::Animation(path, _) => vec![path],
            Media::Images(files) => {
                self.ticks().map(|tick| files[self.schedule.picture_on(tick)].as_path()).collect()
            }
        }
    }

    /// Returns the ticks of the schedule that the cut covers.
    pub(super) fn ticks(&self) -> Range<u32> {
        self.first..self.first.saturating_add(self.frames)
    }
}

/// Shrinks a size, if need be, to fit within `most`, and rounds it to whole pixels.
pub(super) fn fitted(size: [f64; 2], most: Option<[u32; 2]>) -> [u32; 2] {
    let most = most.unwrap_or([limits::FRAME_SIDE; 2]).map(f64::from);
    let scale = (most[0] / size[0]).min(most[1] / size[1]).min(1.0);
    size.map(|side| ((side * scale).round() as u32).max(1))
}
