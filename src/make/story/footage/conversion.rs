//! Stores a cut's pictures as a frame for each of its ticks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};
use image::imageops::FilterType;
use rayon::prelude::*;

use super::cut::{Cut, Media, fitted};
use crate::codec::encode::encode_compactly;
use crate::make::media::picture::{self, Change, Tagged, animation};
use crate::make::tier::fill::Filler;
use crate::support::progress::Progress;

const QUALITY: u8 = 92;
/// The most seconds for which a video's last picture is held, when its last packets give no picture.
const LONGEST_HOLD: f64 = 0.5;

/// Each change that was made to a cut's pictures, with the positions in `Cut::files` of the files that it
/// affected. No file is named, so the notices stay true after a file is renamed.
pub(super) type Notices = BTreeMap<String, BTreeSet<usize>>;

/// Stores the cut's frames. The pictures of a video or an animation are shrunk to fit within `most`.
pub(super) fn store_pictures(
    cut: &Cut,
    most: Option<[u32; 2]>,
    filler: &mut Filler,
    progress: &dyn Progress,
) -> Result<Notices> {
    let mut out = Output {
        cut,
        filler,
        progress,
        notices: Notices::new(),
        latest: None,
        batch: Vec::new(),
        stored: 0,
    };
    match &*cut.media {
        Media::Images(_) => out.store_images()?,
        Media::Animation(path, _) => {
            let mut numbers = 0..;
            animation::read(path, |mut picture, _| {
                let size = [picture.image.width(), picture.image.height()];
                let [width, height] = fitted(size.map(f64::from), most);
                picture.image = picture.image.resize_exact(width, height, FilterType::CatmullRom);
                out.push(picture, numbers.next().unwrap_or(0).min(cut.schedule.pictures() - 1))
            })?;
            out.finish()?;
        }
        Media::Video(video) => {
            let take = |picture, time| out.push(picture, cut.schedule.picture_near(time));
            video.decode(cut, most, take)?;
            out.finish()?;
        }
    }
    Ok(out.notices)
}

struct Output<'a, 'f> {
    cut: &'a Cut,
    filler: &'a mut Filler<'f>,
    progress: &'a dyn Progress,
    notices: Notices,
    /// The latest picture, with its number. It shows until the next one's tick.
    latest: Option<(Tagged, usize)>,
    /// Pictures that wait to be encoded, each with the frame before which it ends.
    batch: Vec<(Tagged, u32)>,
    /// The number of frames that have been stored.
    stored: u32,
}

impl Output<'_, '_> {
    fn note(&mut self, file: usize, changes: &[Change]) {
        for change in changes {
            self.notices.entry(change.to_string()).or_default().insert(file);
        }
    }

    fn store_images(&mut self) -> Result<()> {
        let layer = self.cut.clip.layer.as_deref();
        for batch in self.cut.files().chunks(4 * rayon::current_num_threads()) {
            let prepare = |path: &&Path| {
                picture::prepare(path, layer).with_context(|| path.display().to_string())
            };
            let pictures = batch.par_iter().map(prepare).collect::<Result<Vec<_>>>()?;
            for picture in pictures {
                self.note(self.stored as usize, &picture.changes);
                self.store(&picture.stored.bytes, self.stored + 1)?;
            }
        }
        Ok(())
    }

    /// Takes the next picture. Returns false once the cut needs no more.
    fn push(&mut self, picture: Tagged, number: usize) -> Result<bool> {
        let frame = self.cut.schedule.tick_of(number).saturating_sub(self.cut.first);
        if let Some((earlier, _)) = self.latest.replace((picture, number)) {
            self.show_until(earlier, frame.min(self.cut.frames));
        }
        if self.batch.len() >= 2 * rayon::current_num_threads() {
            self.flush()?;
        }
        self.progress.advance(0)?;
        Ok(frame < self.cut.frames)
    }

    fn finish(&mut self) -> Result<()> {
        let Cut { schedule, frames, .. } = self.cut;
        let wanted = schedule.start_of(schedule.picture_on(self.cut.ticks().end - 1));
        let latest = self.latest.take();
        let lacking =
            wanted - latest.as_ref().map_or(0.0, |(_, number)| schedule.start_of(*number));
        let Some((last, _)) = latest.filter(|_| lacking <= LONGEST_HOLD) else {
            bail!("its pictures end {lacking:.2} s early, so it may be cut short or damaged")
        };
        self.show_until(last, *frames);
        self.flush()
    }

    fn show_until(&mut self, picture: Tagged, end: u32) {
        if end > self.batch.last().map_or(self.stored, |(_, end)| *end) {
            self.batch.push((picture, end));
        }
    }

    fn flush(&mut self) -> Result<()> {
        let encode = |(picture, end): (Tagged, u32)| {
            let mut changes = Vec::new();
            let jpeg = encode_compactly(&picture.into_pixels(&mut changes)?, QUALITY)?;
            Ok((jpeg, end, changes))
        };
        let encoded = self.batch.par_drain(..).map(encode).collect::<Result<Vec<_>>>()?;
        for (jpeg, end, changes) in encoded {
            self.note(0, &changes);
            self.store(&jpeg, end)?;
        }
        Ok(())
    }

    fn store(&mut self, jpeg: &[u8], end: u32) -> Result<()> {
        for frame in std::mem::replace(&mut self.stored, end)..end {
            self.filler.store_jpeg(frame, jpeg)?;
            self.progress.advance(1)?;
        }
        Ok(())
    }
}
