//! Reads back what a tier has of a plate, and tells the current layers from the outdated.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::plan::PlatePlan;
use crate::pack::write::DetachedTier;
use crate::pack::{Change, FrameReader, Layer, LayerId, LayerKind, Pack, StoredFrame, Tier};

/// A reader searches the layers that it holds one by one, so it is made to forget them after this many frames.
const FRAMES_BEFORE_FORGETTING: usize = 64;

/// The layers that exist before a plate's turn.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub pack: &'a Pack,
    pub tier: &'a str,
    /// True if what the tier has of the wanted frames is outdated, although it may not be marked for redo.
    pub is_replacing: bool,
    /// The earlier tries at this job, which come before the tier. What is taken from them is stored again.
    pub earlier: &'a [DetachedTier],
    /// The frames that an edit of the scene has outdated, in rising order. The rest of their layers is kept.
    pub edited: &'a [(u32, Change)],
}

/// What exists of one frame.
#[derive(Default)]
pub(super) struct Existing {
    /// The frame, if it is layered and can be read, unless it is done and waits to be replaced.
    pub layered: Option<StoredFrame>,
    /// True if the tier has a picture of the frame that is no stand-in, even an outdated one.
    pub has_own_picture: bool,
    pub is_from_earlier_try: bool,
    /// The frame as it was before an edit of the scene, if its plate still looks the same.
    pub with_sound_plate: Option<StoredFrame>,
    /// Its own figure, if that still looks the same.
    pub sound_figure: Option<Arc<Layer>>,
}

impl<'a> Stored<'a> {
    /// Returns what the tier has, with no earlier tries and no edit.
    pub(crate) fn new(pack: &'a Pack, tier: &'a str, is_replacing: bool) -> Self {
        Self { pack, tier, is_replacing, earlier: &[], edited: &[] }
    }

    pub(crate) fn change_of(&self, frame: u32) -> Option<Change> {
        let at = self.edited.binary_search_by_key(&frame, |(frame, _)| *frame);
        at.ok().map(|at| self.edited[at].1)
    }

    /// True if a job would have to draw the plate.
    pub(crate) fn lacks_plate(&self, plan: &PlatePlan) -> bool {
        self.current_plate(plan).is_none()
    }

    /// Returns the tier's plate for new frames to share. That is the plate of the stand-ins, which are always
    /// renewed, or else that of any done frame. It is never one that is still to be redone.
    pub(super) fn current_plate(&self, plan: &PlatePlan) -> Option<LayerId> {
        let tier = self.tier()?;
        let plate = |&frame: &u32| tier.layer_of(frame, LayerKind::Plate);
        let marked = plan.frames.iter().filter(|&&frame| {
            self.change_of(frame).map_or(tier.is_marked_for_redo(frame), |change| change.plate)
        });
        let outdated: HashSet<LayerId> = marked.filter_map(plate).collect();
        if self.is_replacing && !plan.wanted.is_empty() {
            return None;
        }
        let layered = plan.frames.iter().filter(|&&frame| tier.is_layered(frame));
        let current =
            layered.filter(|frame| plate(frame).is_some_and(|id| !outdated.contains(&id)));
        current.min_by_key(|&&frame| !tier.is_stand_in(frame)).and_then(plate)
    }

    /// Counts the plate's frames whose own figure the tier has.
    pub(super) fn figure_count(&self, plan: &PlatePlan) -> usize {
        let has_figure = |tier: &Tier, frame| tier.is_layered(frame) && tier.is_done(frame);
        let is_counted = |&&frame: &&u32| self.tier().is_some_and(|tier| has_figure(tier, frame));
        plan.frames.iter().filter(is_counted).count()
    }

    /// Reads each of the plate's frames. `is_wanted` has an item for each.
    pub(super) fn read(&self, plan: &PlatePlan, is_wanted: &[bool]) -> Vec<Existing> {
        let mut reader = FrameReader::default();
        let mut layers = HashMap::new();
        let read = |(at, &frame): (usize, &u32)| {
            if at.is_multiple_of(FRAMES_BEFORE_FORGETTING) {
                reader.forget_layers();
            }
            let mut existing = self.read_frame(&mut reader, frame, is_wanted[at]);
            existing.layered.iter_mut().for_each(|stored| share_layers(stored, &mut layers));
            existing
        };
        plan.frames.iter().enumerate().map(read).collect()
    }

    fn read_frame(&self, reader: &mut FrameReader, frame: u32, is_wanted: bool) -> Existing {
        let none = Existing::default();
        let tier = self.tier().filter(|tier| tier.has(frame));
        let has_own_picture = tier.is_some_and(|tier| !tier.is_stand_in(frame));
        let tried = self.earlier.iter().filter_map(|tier| tier.read(frame));
        let is_stand_in = |stored: &StoredFrame| stored.hero.as_ref().map(|hero| hero.is_stand_in);
        if let Some(tried) = tried.filter(|stored| stored.hero.is_some()).min_by_key(is_stand_in) {
            let layered = Some(tried);
            return Existing { layered, has_own_picture, is_from_earlier_try: true, ..none };
        }
        // A damaged frame must not stop the job, since rendering is how it is mended.
        let read = || reader.read_from(self.pack, self.tier, frame).ok()?.cloned();
        // An edited frame gives way to a stand-in at once, so that the plate never shows two scenes.
        if let Some(change) = self.change_of(frame) {
            let old = (change != Change::ALL).then(read).flatten();
            let hero = old.as_ref().and_then(|old| old.hero.as_ref());
            let sound = hero.filter(|hero| !hero.is_stand_in && !change.figures);
            let sound_figure = sound.map(|hero| Arc::clone(&hero.figure));
            return Existing {
                sound_figure,
                with_sound_plate: old.filter(|_| !change.plate),
                ..none
            };
        }
        let is_outdated =
            |tier: &Tier| tier.is_marked_for_redo(frame) || (self.is_replacing && is_wanted);
        let is_of_use = tier
            .is_some_and(|tier| tier.is_layered(frame) && !(has_own_picture && is_outdated(tier)));
        Existing { layered: is_of_use.then(read).flatten(), has_own_picture, ..none }
    }

    pub(super) fn tier(&self) -> Option<&Tier> {
        self.pack.tier(self.tier)
    }
}

/// Makes the frame use the copies of its layers that have been read already, so that each is in memory once.
fn share_layers(stored: &mut StoredFrame, known: &mut HashMap<LayerId, Arc<Layer>>) {
    let StoredFrame { plate, depth, hero, .. } = stored;
    let of_hero =
        hero.iter_mut().flat_map(|hero| [&mut hero.figure].into_iter().chain(&mut hero.light));
    for layer in plate.iter_mut().chain(depth).chain(of_hero) {
        *layer = Arc::clone(known.entry(layer.id()).or_insert_with(|| Arc::clone(layer)));
    }
}
