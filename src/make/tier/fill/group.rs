//! Makes a group of frames, a batch at a time: whole, or as patches of one plate where that is smaller.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::border::{Margins, frames_to_check, is_cut_off};
use super::drawn::{Drawn, Made, analyse};
use super::source::FrameSource;
use crate::codec::decode::FrameDecoder;
use crate::codec::original::Original;
use crate::codec::patch::{Backdrop, Samples};
use crate::codec::rect::PixelRect;
use crate::pack::StoredFrame;
use crate::support::progress::Progress;

/// The number of frames whose median is the plate, where the source draws no empty one.
const MEDIAN_OF: usize = 9;
/// The smallest group for which the source is asked to draw an empty plate. For fewer frames it would add too
/// much rendering.
const LEAST_FOR_EMPTY_PLATE: usize = 4;
/// The most frames and the most pixels in a batch, which bound its memory.
pub(super) const MOST_FRAMES: usize = 64;
const MOST_PIXELS: usize = 32 << 20;

/// The measurements that all the groups of one job share.
#[derive(Default)]
pub(crate) struct Measurements {
    /// The largest mean squared error of a frame's luma. It is measured only if the field starts as `Some`.
    pub worst_error: Option<f64>,
    /// The most pixels by which a border had to be widened.
    pub(super) widest_margin: u32,
    /// The frames that were drawn only within a border.
    pub(super) bordered: HashSet<u32>,
}

impl Measurements {
    /// False once a change has been seen so far outside its bounds that no border can be trusted.
    pub(super) fn trusts_borders(&self, [width, _]: [u32; 2]) -> bool {
        self.widest_margin <= width / 2
    }

    pub(crate) fn report_margin(&self, size: [u32; 2], progress: &dyn Progress) {
        let pixels = self.widest_margin;
        let result = if self.trusts_borders(size) {
            "the borders were widened"
        } else {
            "every frame was drawn whole"
        };
        if pixels > 0 {
            progress.notice(&format!(
                "whole renders showed light or shadow up to {pixels} pixels past the renderer's bounds, so {result}"
            ));
        }
    }
}

pub(super) struct Group<'a> {
    source: &'a dyn FrameSource,
    worker: usize,
    size: [u32; 2],
    measurements: &'a Mutex<Measurements>,
    stage: Stage,
    /// The frames that are still to be drawn. The first `whole_first` of them are drawn with no border.
    queue: VecDeque<u32>,
    whole_first: usize,
    /// Each frame whose change has reached its border, once for each time.
    cut_off: Vec<u32>,
    /// Frames that wait until the plate has been made, or until their patches have saved the plate's bytes.
    held: Vec<Drawn>,
    decoder: FrameDecoder,
}

enum Stage {
    Whole,
    Start,
    Sampling,
    Patching(Box<Patching>),
}

struct Patching {
    backdrop: Backdrop,
    /// The plate's bytes, less those that its patches have saved.
    left_to_save: usize,
    /// The bounds of each frame that may be drawn in part. There are none unless the source drew an empty plate.
    bounds: HashMap<u32, PixelRect>,
    margins: Margins,
}

impl<'a> Group<'a> {
    pub(super) fn new(
        source: &'a dyn FrameSource,
        worker: usize,
        frames: &[u32],
        shares_plate: bool,
        size: [u32; 2],
        measurements: &'a Mutex<Measurements>,
    ) -> Self {
        let stage = if shares_plate && frames.len() > 1 { Stage::Start } else { Stage::Whole };
        Self {
            source,
            worker,
            size,
            measurements,
            stage,
            queue: frames.iter().copied().collect(),
            whole_first: 0,
            cut_off: Vec::new(),
            held: Vec::new(),
            decoder: FrameDecoder::default(),
        }
    }

    /// Draws up to `most` frames, and returns those that are ready to be stored. Returns `None` once all have
    /// been returned.
    pub(super) fn step(&mut self, most: usize) -> Option<Result<Made>> {
        if self.queue.is_empty() {
            return (!self.held.is_empty()).then(|| Ok(self.give_up()));
        }
        let made = match self.stage {
            Stage::Whole => self.draw_whole(most),
            Stage::Start => self.start().and_then(|()| self.step(most).unwrap_or(Ok(Made::new()))),
            Stage::Sampling => self.sample(most),
            Stage::Patching(_) => self.patch(most),
        };
        Some(made.map(|made| self.with_origins(made)))
    }

    /// Returns the held frames as whole frames, since they may have taken long to draw.
    pub(super) fn give_up(&mut self) -> Made {
        let held = std::mem::take(&mut self.held).into_iter();
        let made = held.map(|drawn| self.finish(Drawn { patch: None, ..drawn })).collect();
        self.with_origins(made)
    }

    fn with_origins(&self, mut made: Made) -> Made {
        for (frame, stored) in &mut made {
            stored.iter_mut().for_each(|stored| stored.origin = self.source.origin(*frame));
        }
        made
    }

    fn draw_whole(&mut self, most: usize) -> Result<Made> {
        let frames = self.take(most);
        let pictures = self.source.pictures(self.worker, &frames, None)?;
        if self.measurements().worst_error.is_some() {
            let (drawn, mut made) = analyse(&frames, pictures, Drawn::of);
            made.extend(drawn.into_iter().map(|drawn| self.finish(drawn)));
            return Ok(made);
        }
        let store = |(picture, frame): (Result<Original>, u32)| {
            (frame, picture.and_then(Original::into_stored))
        };
        Ok(pictures.into_par_iter().zip(frames).map(store).collect())
    }

    fn start(&mut self) -> Result<()> {
        let is_worth_it = self.queue.len() >= LEAST_FOR_EMPTY_PLATE;
        let empty =
            is_worth_it.then(|| self.source.plate(self.worker, self.queue[0])).transpose()?;
        let Some(empty) = empty.flatten() else {
            // The sampled frames come from all over the group, so that the hero stands in different places.
            let count = self.queue.len().min(MEDIAN_OF);
            let all = self.queue.len();
            (0..count).for_each(|at| self.queue.swap(at, (2 * at + 1) * all / (2 * count)));
            self.stage = Stage::Sampling;
            self.whole_first = count;
            return Ok(());
        };
        let frames = self.queue.make_contiguous();
        let bounds = self.source.bounds(self.worker, frames)?.into_iter().zip(&*frames);
        let bounds = Vec::from_iter(bounds.filter_map(|(bounds, &frame)| Some((frame, bounds?))));
        let checked = frames_to_check(&bounds);
        frames.sort_by_key(|frame| !checked.contains(frame));
        self.whole_first = checked.len();
        self.stage = Stage::patching(Backdrop::new(Samples::of(&empty)?)?, bounds);
        Ok(())
    }

    fn sample(&mut self, most: usize) -> Result<Made> {
        let frames = self.take(most.min(self.whole_first));
        let pictures = self.source.pictures(self.worker, &frames, None)?;
        let (drawn, mut made) = analyse(&frames, pictures, Drawn::of);
        self.held.extend(drawn);
        if self.whole_first == 0 && self.held.is_empty() {
            self.stage = Stage::Start;
        } else if self.whole_first == 0 {
            let samples = Vec::from_iter(self.held.iter().map(|drawn| &drawn.samples));
            self.stage =
                Stage::patching(Backdrop::median_of(samples[0], &samples[1..])?, Vec::new());
            let drawn = std::mem::take(&mut self.held);
            made.extend(self.encode(drawn)?.into_iter().flat_map(|drawn| self.accept(drawn)));
        }
        Ok(made)
    }

    fn patch(&mut self, most: usize) -> Result<Made> {
        let is_check = self.whole_first > 0;
        let size = self.size;
        let frames = self.take(if is_check { most.min(self.whole_first) } else { most });
        let Stage::Patching(patching) = &self.stage else { return Ok(Made::new()) };
        let is_whole = is_check || !self.measurements().trusts_borders(size);
        let border = |frame: &u32| {
            let bounds = patching.bounds.get(frame).filter(|_| !is_whole)?;
            let failed_tries = self.cut_off.iter().filter(|&other| other == frame).count();
            patching.margins.border(*bounds, failed_tries, size)
        };
        let borders = Vec::from_iter(frames.iter().map(border));
        let rects =
            Vec::from_iter(borders.iter().map(|rect| rect.unwrap_or(PixelRect::whole(size))));
        let has_borders = borders.iter().any(Option::is_some);
        let pictures = self.source.pictures(self.worker, &frames, has_borders.then_some(&rects))?;
        let place = |frame: u32| frames.iter().position(|&other| other == frame).unwrap_or(0);
        let (drawn, mut made) = analyse(&frames, pictures, |frame, original| {
            let Some(border) = borders[place(frame)] else { return Drawn::of(frame, original) };
            let samples = patching.backdrop.original.with_part(&Samples::of(&original)?, border);
            let samples = samples.context("its colour is not sampled as its plate's is")?;
            Ok(Drawn { frame, original: None, samples, patch: None, changed: None })
        });
        for drawn in self.encode(drawn)? {
            if let Some((changed, border)) = drawn.changed.zip(borders[place(drawn.frame)])
                && is_cut_off(changed, border, size)
            {
                self.queue.push_front(drawn.frame);
                self.cut_off.push(drawn.frame);
                continue;
            }
            self.widen(&drawn);
            self.measurements().bordered.extend(borders[place(drawn.frame)].map(|_| drawn.frame));
            made.extend(self.accept(drawn));
        }
        Ok(made)
    }

    fn widen(&mut self, drawn: &Drawn) {
        if let Stage::Patching(patching) = &mut self.stage
            && let Some((&bounds, changed)) = patching.bounds.get(&drawn.frame).zip(drawn.changed)
        {
            patching.margins.widen(bounds, changed);
            let widest = patching.margins.widest();
            let mut measurements = self.measurements();
            measurements.widest_margin = measurements.widest_margin.max(widest);
        }
    }

    /// Gives each frame a patch, where that is smaller than the whole frame.
    fn encode(&self, mut drawn: Vec<Drawn>) -> Result<Vec<Drawn>> {
        if let Stage::Patching(patching) = &self.stage {
            drawn.par_iter_mut().try_for_each(|drawn| drawn.encode(&patching.backdrop))?;
        }
        Ok(drawn)
    }

    /// Returns the frames that can now be stored. Patches are held back until they have saved their plate's
    /// bytes, so that no group is larger than its whole frames would be.
    fn accept(&mut self, drawn: Drawn) -> Made {
        let (Stage::Patching(patching), Some((_, saved))) = (&mut self.stage, &drawn.patch) else {
            return vec![self.finish(drawn)];
        };
        patching.left_to_save = patching.left_to_save.saturating_sub(*saved);
        self.held.push(drawn);
        let ready =
            if patching.left_to_save == 0 { std::mem::take(&mut self.held) } else { Vec::new() };
        ready.into_iter().map(|drawn| self.finish(drawn)).collect()
    }

    fn finish(
        &mut self,
        Drawn { frame, original, samples, patch, .. }: Drawn,
    ) -> (u32, Result<StoredFrame>) {
        let is_unchanged = patch.is_none() && matches!(original, Some(Original::Stored(_)));
        let stored = match (patch, original) {
            (Some((patch, _)), _) => Ok(patch),
            (None, Some(original)) => original.into_stored(),
            (None, None) => samples.to_jpeg().map(StoredFrame::whole),
        };
        let measured = stored.and_then(|stored| {
            if !is_unchanged && self.measurements().worst_error.is_some() {
                let error = samples.luma_error(&self.decoder.picture(&stored)?.to_planes());
                let mut measurements = self.measurements();
                measurements.worst_error = measurements.worst_error.map(|worst| worst.max(error));
            }
            Ok(stored)
        });
        (frame, measured)
    }

    fn take(&mut self, most: usize) -> Vec<u32> {
        let count = most.min(self.queue.len());
        self.whole_first = self.whole_first.saturating_sub(count);
        self.queue.drain(..count).collect()
    }

    fn measurements(&self) -> std::sync::MutexGuard<'a, Measurements> {
        self.measurements.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    fn patching(backdrop: Backdrop, bounds: Vec<(u32, PixelRect)>) -> Self {
        Self::Patching(Box::new(Patching {
            left_to_save: backdrop.plate.bytes().len(),
            backdrop,
            bounds: bounds.into_iter().collect(),
            margins: Margins::default(),
        }))
    }
}

pub(super) fn largest_batch([width, height]: [u32; 2]) -> usize {
    (MOST_PIXELS / (width * height) as usize).clamp(1, MOST_FRAMES)
}
