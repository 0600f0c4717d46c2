//! Stores a cut's pictures as a frame for each of its ticks.

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::DynamicImage;
use image::imageops::FilterType;
use rayon::prelude::*;

use super::cut::{Cut, Media, fitted};
use crate::make::encode::encode_compactly;
use crate::make::picture::{self, Change, Changes, Tagged, animation};
use crate::pack::write::TierWriter;
use crate::support::progress::Progress;

const QUALITY: u8 = 92;
/// In seconds. A video's last picture may be held this long, where its last packets give none.
const LONGEST_HOLD: f64 = 0.5;
/// Of 255: how far compression may take a premultiplied colour past its alpha.
const ALPHA_TOLERANCE: u8 = 12;

/// A video's or an animation's pictures measure no more than `most`.
pub(super) fn store_pictures(
    cut: &Cut,
    most: Option<[u32; 2]>,
    writer: &mut TierWriter,
    progress: &dyn Progress,
) -> Result<()> {
    let mut out = Output::new(cut, writer, progress);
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
            out.finish("")?;
        }
        Media::Video(video) => {
            let take = |picture, time| out.push(picture, cut.schedule.picture_near(time));
            let complaint = video.decode(cut, most, take)?;
            out.finish(&complaint)?;
        }
    }
    out.changes.report(progress);
    Ok(())
}

struct Output<'a> {
    cut: &'a Cut,
    writer: &'a mut TierWriter,
    progress: &'a dyn Progress,
    changes: Changes,
    /// The latest picture, with its number. It shows until the next one's tick.
    latest: Option<(Tagged, usize)>,
    /// Pictures to encode, each with the frame before which it ends, and the frames stored so far.
    batch: Vec<(Tagged, u32)>,
    stored: u32,
    /// Whether any soft edge has been seen, and any colour that is brighter than its alpha.
    alpha: [bool; 2],
}

impl<'a> Output<'a> {
    fn new(cut: &'a Cut, writer: &'a mut TierWriter, progress: &'a dyn Progress) -> Self {
        let (changes, batch) = (Changes::default(), Vec::new());
        Self { cut, writer, progress, changes, latest: None, batch, stored: 0, alpha: [false; 2] }
    }

    fn store_images(&mut self) -> Result<()> {
        let layer = self.cut.clip.layer.as_deref();
        for batch in self.cut.files().chunks(4 * rayon::current_num_threads()) {
            let prepare = |path: &&Path| {
                picture::prepare(path, layer).with_context(|| path.display().to_string())
            };
            let pictures = batch.par_iter().map(prepare).collect::<Result<Vec<_>>>()?;
            for (path, picture) in batch.iter().zip(pictures) {
                self.changes.note(&path.to_string_lossy(), &picture.changes);
                self.store(&picture.jpeg, self.stored + 1)?;
            }
        }
        Ok(())
    }

    /// Returns false once the cut needs no more.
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

    fn finish(&mut self, complaint: &str) -> Result<()> {
        let Cut { schedule, clip, frames, .. } = self.cut;
        let wanted = schedule.start_of(schedule.picture_on(self.cut.ticks().end - 1));
        let latest = self.latest.take();
        let lacking =
            wanted - latest.as_ref().map_or(0.0, |(_, number)| schedule.start_of(*number));
        let is_whole = lacking <= 0.0 || (lacking <= LONGEST_HOLD && complaint.is_empty());
        let Some((last, _)) = latest.filter(|_| is_whole) else {
            bail!(
                "its pictures end {lacking:.2} s early, so it may be cut short or damaged. {complaint}"
            )
        };
        self.show_until(last, *frames);
        self.flush()?;
        let mut doubt = |text: String| self.changes.note(&clip.file.name, &[Change::Doubted(text)]);
        if !complaint.is_empty() {
            doubt(format!("it may be damaged: {complaint}"));
        }
        let is_video = matches!(*self.cut.media, Media::Video(_));
        if is_video && self.alpha == [true, false] && clip.is_premultiplied.is_none() {
            doubt("its colours look already multiplied by its alpha, but it does not say so; add premultiplied = true to its scene, or false if they are not".to_owned());
        }
        Ok(())
    }

    fn show_until(&mut self, picture: Tagged, end: u32) {
        if end > self.batch.last().map_or(self.stored, |(_, end)| *end) {
            self.batch.push((picture, end));
        }
    }

    fn flush(&mut self) -> Result<()> {
        let encode = |(picture, end): (Tagged, u32)| {
            let (alpha, mut changes) = (alpha_signs(&picture.image), Vec::new());
            let jpeg = encode_compactly(&picture.into_pixels(&mut changes)?, QUALITY)?;
            Ok((jpeg, end, changes, alpha))
        };
        let encoded = self.batch.par_drain(..).map(encode).collect::<Result<Vec<_>>>()?;
        for (jpeg, end, changes, alpha) in encoded {
            self.changes.note_once(&self.cut.clip.file.name, &changes);
            self.alpha = [0, 1].map(|sign| self.alpha[sign] || alpha[sign]);
            self.store(&jpeg, end)?;
        }
        Ok(())
    }

    fn store(&mut self, jpeg: &[u8], end: u32) -> Result<()> {
        for frame in std::mem::replace(&mut self.stored, end)..end {
            self.writer.append(frame, jpeg)?;
            self.progress.advance(1)?;
        }
        Ok(())
    }
}

/// As `Output::alpha`. Few formats of video say which kind of alpha they have.
fn alpha_signs(image: &DynamicImage) -> [bool; 2] {
    let pixels = image.as_rgba8().into_iter().flat_map(|image| image.pixels());
    let clear = pixels.filter(|pixel| pixel[3] < u8::MAX - ALPHA_TOLERANCE);
    let (mut soft, mut brighter) = (0, 0);
    for pixel in clear {
        let brightest = pixel[0].max(pixel[1]).max(pixel[2]);
        soft += usize::from(brightest > ALPHA_TOLERANCE && pixel[3] > ALPHA_TOLERANCE);
        brighter += usize::from(brightest > pixel[3] + ALPHA_TOLERANCE);
    }
    // Colour that is stored at half size bleeds into a few clear pixels at an edge.
    [soft > 0, brighter > soft / 4]
}
