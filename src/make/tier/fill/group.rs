//! Makes a group of frames, a batch at a time: whole, or as patches of one plate where that is smaller.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::border::Borders;
use super::drawn::{Drawn, Made, analyse};
use super::source::{DrawnPlate, FrameSource};
use crate::codec::decode::FrameDecoder;
use crate::codec::layers::Depth;
use crate::codec::original::Original;
use crate::codec::patch::{Backdrop, Samples};
use crate::codec::rect::PixelRect;
use crate::pack::{Layer, StoredFrame};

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
}

pub(super) struct Group<'a> {
    source: &'a dyn FrameSource,
    worker: usize,
    size: [u32; 2],
    measurements: &'a Mutex<Measurements>,
    stage: Stage,
    /// The frames that are still to be drawn. The first `to_sample` of them are for the median.
    queue: VecDeque<u32>,
    to_sample: usize,
    /// There are borders only if the source drew an empty plate.
    borders: Option<Borders<'a>>,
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
    depth: Option<Arc<Layer>>,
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
        let stage = if shares_plate { Stage::Start } else { Stage::Whole };
        Self {
            source,
            worker,
            size,
            measurements,
            stage,
            queue: frames.iter().copied().collect(),
            to_sample: 0,
            borders: None,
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
        let Some(DrawnPlate { original, distances }) = self.empty_plate()? else {
            // The sampled frames come from all over the group, so that the hero stands in different places.
            let count = self.queue.len().min(MEDIAN_OF);
            let all = self.queue.len();
            (0..count).for_each(|at| self.queue.swap(at, (2 * at + 1) * all / (2 * count)));
            self.stage = if count > 1 { Stage::Sampling } else { Stage::Whole };
            self.to_sample = count;
            return Ok(());
        };
        let depth = distances.map(|all| Depth::encode(&all, self.size, None)).transpose()?;
        self.stage = Stage::patching(Backdrop::new(Samples::of(&original)?)?, depth);
        self.borders =
            Borders::new(self.source, self.worker, self.queue.make_contiguous(), self.size)?;
        Ok(())
    }

    /// Asks the source for a plate. One with a depth is always worth drawing, because the depth hides sprites.
    fn empty_plate(&self) -> Result<Option<DrawnPlate>> {
        let with_depth = self.source.plate_with_depth(self.worker, self.queue[0])?;
        if with_depth.is_some() || self.queue.len() < LEAST_FOR_EMPTY_PLATE {
            return Ok(with_depth);
        }
        let plate = self.source.plate(self.worker, self.queue[0])?;
        Ok(plate.map(|original| DrawnPlate { original, distances: None }))
    }

    fn sample(&mut self, most: usize) -> Result<Made> {
        let frames = self.take(most.min(self.to_sample));
        let pictures = self.source.pictures(self.worker, &frames, None)?;
        let (drawn, mut made) = analyse(&frames, pictures, Drawn::of);
        self.held.extend(drawn);
        if self.to_sample == 0 && self.held.is_empty() {
            self.stage = Stage::Start;
        } else if self.to_sample == 0 {
            let samples = Vec::from_iter(self.held.iter().map(|drawn| &drawn.samples));
            self.stage = Stage::patching(Backdrop::median_of(samples[0], &samples[1..])?, None);
            let drawn = std::mem::take(&mut self.held);
            made.extend(self.encode(drawn)?.into_iter().flat_map(|drawn| self.accept(drawn)));
        }
        Ok(made)
    }

    fn patch(&mut self, most: usize) -> Result<Made> {
        let size = self.size;
        let frames = self.take(most);
        let Stage::Patching(patching) = &self.stage else { return Ok(Made::new()) };
        let borders = match &mut self.borders {
            Some(borders) => borders.of(&frames)?,
            None => vec![None; frames.len()],
        };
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
            if let Some((borders, changed)) = self.borders.as_mut().zip(drawn.changed)
                && borders.widen_if_cut_off(drawn.frame, changed)
            {
                self.queue.push_front(drawn.frame);
            } else {
                made.extend(self.accept(drawn));
            }
        }
        Ok(made)
    }

    /// Gives each frame a patch, where that is smaller than the whole frame.
    fn encode(&self, mut drawn: Vec<Drawn>) -> Result<Vec<Drawn>> {
        if let Stage::Patching(patching) = &self.stage {
            let Patching { backdrop, depth, .. } = &**patching;
            drawn.par_iter_mut().try_for_each(|drawn| drawn.encode(backdrop, depth.as_ref()))?;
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
        self.to_sample = self.to_sample.saturating_sub(count);
        self.queue.drain(..count).collect()
    }

    fn measurements(&self) -> std::sync::MutexGuard<'a, Measurements> {
        self.measurements.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    fn patching(backdrop: Backdrop, depth: Option<Arc<Layer>>) -> Self {
        let left_to_save = if depth.is_some() { 0 } else { backdrop.plate.bytes().len() };
        Self::Patching(Box::new(Patching { backdrop, left_to_save, depth }))
    }
}

pub(super) fn largest_batch([width, height]: [u32; 2]) -> usize {
    (MOST_PIXELS / (width * height) as usize).clamp(1, MOST_FRAMES)
}
