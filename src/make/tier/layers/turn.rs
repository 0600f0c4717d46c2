//! One turn of one plate: reads back its layers, draws some more, and renews its stand-ins.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use image::RgbImage;

use super::costs::Costs;
use super::light_plates::LightPlates;
use super::lights::FarPlaces;
use super::plan::PlatePlan;
use super::plate::{PlateLayers, Scenery, hero_depths};
use super::slot::Slot;
use super::source::{LayerSource, NoPlates};
use super::stored::Stored;
use crate::codec::layers::Depth;
use crate::codec::patch::{Backdrop, Samples};
use crate::make::tier::fill::{Crew, DrawnPlate, Pace};
use crate::pack::{AnchorMap, Layer, LayerId, StoredFrame};

/// The most frames whose anchors are asked for together.
const MOST_ANCHORED: usize = 256;

/// What all the turns of a job share.
pub(super) struct Common<'a> {
    pub source: &'a dyn LayerSource,
    pub size: [u32; 2],
    anchor_pace: Pace,
    figure_pace: Pace,
    pub light_pace: Pace,
    light_plates: Mutex<LightPlates>,
    pub far_places: FarPlaces,
}

/// What a job remembers of a plate from one turn to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub has_had_turn: bool,
    /// How many of the plate's wanted frames its turns have taken on.
    pub reached: usize,
    plate: Option<LayerId>,
    /// True if this job drew the plate. The done frames that it did not draw are then left out of it, even if
    /// their plate has the same bytes.
    is_drawn: bool,
}

pub(super) struct Turn<'a> {
    pub common: &'a Common<'a>,
    pub crew: &'a Crew<'a>,
    pub worker: usize,
    /// The plate's position in the plan.
    pub number: usize,
    pub plan: &'a PlatePlan,
    pub visit: &'a mut Visit,
    pub costs: &'a mut Costs,
    /// The plate at the lights' size, once it has been needed.
    pub light_plate: Option<RgbImage>,
}

impl<'a> Common<'a> {
    pub(super) fn new(source: &'a dyn LayerSource, size: [u32; 2]) -> Self {
        Self {
            source,
            size,
            anchor_pace: Pace::starting_at(MOST_ANCHORED),
            figure_pace: Pace::of_pictures(size),
            light_pace: Pace::of_pictures(size),
            light_plates: Mutex::default(),
            far_places: FarPlaces::default(),
        }
    }

    pub(super) fn light_plates(&self) -> MutexGuard<'_, LightPlates> {
        self.light_plates.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Turn<'a> {
    /// Draws the plate's wanted frames from the last turn's end up to `end`.
    pub(super) fn take(mut self, stored: &Stored, end: usize) -> Result<()> {
        let span = std::mem::replace(&mut self.visit.reached, end)..end;
        let is_first = !std::mem::replace(&mut self.visit.has_had_turn, true);
        // A plate that is only renewed counts as one step of progress.
        self.crew.send(Vec::new(), usize::from(self.plan.wanted.is_empty()));
        let Some(mut layers) = self.open(stored, span.clone(), is_first)? else { return Ok(()) };
        let wanted = self.plan.wanted[span.clone()].iter().map(|&frame| self.plan.position(frame));
        let wanted = Vec::from_iter(wanted.filter(|&at| layers.slots[at].figure.is_none()));
        self.crew.send(Vec::new(), span.len() - wanted.len());
        // A plate is stored with its first figure, so that all its frames can be played at once.
        let (first, rest) =
            wanted.split_at(usize::from(layers.with_figures().is_empty()).min(wanted.len()));
        if !first.is_empty() {
            self.add(&mut layers, first)?;
        }
        if first.is_empty() || !rest.is_empty() {
            self.add(&mut layers, rest)?;
        }
        // A source may shrink its small pictures from the backdrop that it keeps. They then differ from the small
        // pictures of a later turn, which needs a small plate of its own.
        let is_needed = end < self.plan.wanted.len() && !self.common.source.keeps_backdrop();
        if let Some(plate) = self.light_plate.as_ref().filter(|_| is_needed) {
            // A plate that cannot be kept is drawn again when it is next needed.
            let _ = self.common.light_plates().keep(self.number, plate);
        }
        Ok(())
    }

    /// Gathers the plate's layers and anchors. Returns `None` if it has no plate and is to get none.
    fn open(
        &mut self,
        stored: &Stored,
        span: Range<usize>,
        is_first: bool,
    ) -> Result<Option<PlateLayers<'a>>> {
        let plan = self.plan;
        let mut is_wanted = vec![false; plan.frames.len()];
        plan.wanted.iter().for_each(|&frame| is_wanted[plan.position(frame)] = true);
        let later = Stored { is_replacing: false, edited: &[], ..*stored };
        let stored = if is_first { stored } else { &later };
        let existing = stored.read(plan, &is_wanted);
        let sound = existing.iter().find_map(|frame| Scenery::of(frame.with_sound_plate.as_ref()?));
        let tried = existing.iter().filter(|frame| frame.is_from_earlier_try);
        let tried =
            tried.filter_map(|frame| Some(frame.layered.as_ref()?.plate.as_ref()?.id())).next();
        self.visit.is_drawn |= tried.is_some() && stored.lacks_plate(plan);
        let current = self.visit.plate.or(tried).or_else(|| stored.current_plate(plan));
        let slot = |(existing, &is_wanted): (_, &bool)| {
            Slot::of(existing, current, is_wanted || !self.visit.is_drawn)
        };
        let mut slots = Vec::from_iter(existing.into_iter().zip(&is_wanted).map(slot));
        let scenery = match slots.iter().find_map(Scenery::shown_by).or(sound) {
            Some(scenery) => {
                self.anchor(&mut slots, span, is_first)?;
                scenery
            }
            None if span.is_empty() => return Ok(None),
            None => {
                let Some(scenery) = self.draw_scenery(&mut slots, span)? else { return Ok(None) };
                // After an edit, every frame moves to the new plate.
                self.visit.is_drawn |= plan.frames.iter().all(|&it| stored.change_of(it).is_none());
                scenery
            }
        };
        self.visit.plate = Some(scenery.plate.id());
        Ok(Some(PlateLayers::new(plan, scenery, slots, self.common.size)))
    }

    /// Asks for the anchors that this turn needs. The tier's are not trusted on a job's first turn at the plate,
    /// since a rebuild keeps frames whose states have changed.
    fn anchor(&mut self, slots: &mut [Slot], span: Range<usize>, is_first: bool) -> Result<()> {
        let started = Instant::now();
        let plan = self.plan;
        let mut is_needed = Vec::from_iter(slots.iter().map(|slot| !slot.keeps_picture));
        plan.wanted[span].iter().for_each(|&frame| is_needed[plan.position(frame)] = true);
        let lacking =
            (0..slots.len()).filter(|&at| is_needed[at] && (is_first || slots[at].map.is_none()));
        let frames = Vec::from_iter(lacking.map(|at| plan.frames[at]));
        let Common { source, anchor_pace, .. } = self.common;
        let maps = self.crew.share(self.worker, &frames, anchor_pace, |worker, frames| {
            source.anchors(worker, frames)
        })?;
        let bytes = maps.iter().map(|map| map.to_bytes().len()).sum();
        self.costs.anchors.add(maps.len(), bytes, started);
        for (&frame, map) in frames.iter().zip(maps) {
            slots[plan.position(frame)].map = Some(map);
        }
        Ok(())
    }

    /// Draws the plate, and then asks for its anchors, which say where its depth must be exact.
    fn draw_scenery(&mut self, slots: &mut [Slot], span: Range<usize>) -> Result<Option<Scenery>> {
        let Common { source, size, .. } = *self.common;
        let frame = self.plan.wanted[span.start];
        let started = Instant::now();
        let Some(DrawnPlate { original, distances }) = source.plate(self.worker, frame)? else {
            return if source.may_lack_plates() { Ok(None) } else { Err(NoPlates.into()) };
        };
        self.costs.plates.add(1, 0, started);
        self.anchor(slots, span, true)?;
        let started = Instant::now();
        let hero = hero_depths(slots);
        let (plate, depth) = rayon::join(
            || Backdrop::new(Samples::of(&original)?),
            || distances.map(|distances| Depth::encode(&distances, size, hero)).transpose(),
        );
        let name = || format!("the plate of frame {frame}");
        let scenery =
            Scenery { plate: plate.with_context(name)?.plate, depth: depth.with_context(name)? };
        self.costs.plates.add(0, bytes_of(scenery.depth.iter().chain([&scenery.plate])), started);
        Ok(Some(scenery))
    }

    /// Draws the figures of these slots and the lights that the plate then needs, and renews its frames.
    fn add(&mut self, layers: &mut PlateLayers, wanted: &[usize]) -> Result<()> {
        self.draw_figures(layers, wanted)?;
        self.draw_needed_lights(layers)?;
        self.crew.send(layers.settle(), wanted.len().min(1));
        Ok(())
    }

    /// Stores each figure as it comes, except the last. That one waits for the lights and the stand-ins, so that
    /// a job which is killed before then leaves the plate with work to do.
    fn draw_figures(&mut self, layers: &mut PlateLayers, wanted: &[usize]) -> Result<()> {
        let started = Instant::now();
        let Self { common, crew, plan, .. } = *self;
        let no_map = AnchorMap::default();
        let drawn = crew.share(self.worker, wanted, &common.figure_pace, |worker, batch| {
            let frames = Vec::from_iter(batch.iter().map(|&at| plan.frames[at]));
            let maps = Vec::from_iter(
                batch.iter().map(|&at| layers.slots[at].map.as_ref().unwrap_or(&no_map)),
            );
            let figures = common.source.figures(worker, &frames, &maps)?;
            let made = batch.iter().zip(&figures).map(|(at, figure)| {
                (Some(at) != wanted.last()).then(|| layers.frame(*at, figure, false))
            });
            let made: Vec<Option<StoredFrame>> = made.collect();
            let sent =
                frames.iter().zip(&made).filter_map(|(&frame, made)| Some((frame, made.clone()?)));
            crew.send(sent.collect(), made.iter().flatten().count());
            Ok(figures.into_iter().zip(made).collect())
        })?;
        let bytes = bytes_of(drawn.iter().map(|(figure, _)| figure));
        self.costs.figures.add(drawn.len(), bytes, started);
        for (&at, (figure, shown)) in wanted.iter().zip(drawn) {
            let slot = &mut layers.slots[at];
            *slot = Slot { figure: Some(figure), shown, is_unsent: false, ..std::mem::take(slot) };
        }
        Ok(())
    }
}

pub(super) fn bytes_of<'a>(layers: impl IntoIterator<Item = &'a Arc<Layer>>) -> usize {
    layers.into_iter().map(|layer| layer.bytes().len()).sum()
}
