//! The layers of one plate during its turn, and the frames that are made of them.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::kept::KeptFigures;
use super::light_tree::light_tree;
use super::nearest::{Found, Nearest};
use super::plan::PlatePlan;
use super::slot::Slot;
use crate::codec::layers::{Figure, Light};
use crate::pack::{AnchorMap, Anchors, HeroLayers, Layer, StoredFrame};

/// A plate and its depth, as they are stored.
#[derive(Clone)]
pub(super) struct Scenery {
    pub plate: Arc<Layer>,
    pub depth: Option<Arc<Layer>>,
}

pub(super) struct PlateLayers<'a> {
    pub plan: &'a PlatePlan,
    pub scenery: Scenery,
    /// A slot for each of the plan's frames.
    pub slots: Vec<Slot>,
    pub slip: [f32; 2],
    /// The least `AnchorMap::light_share` of the plate's lights, if it has any.
    pub light_share: Option<u8>,
    /// A tree of the slots in which those with their own light are marked.
    pub lights: Nearest,
}

impl Scenery {
    pub(super) fn of(frame: &StoredFrame) -> Option<Self> {
        Some(Self { plate: frame.plate.clone()?, depth: frame.depth.clone() })
    }

    /// Returns the scenery of the frame that a slot shows.
    pub(super) fn shown_by(slot: &Slot) -> Option<Self> {
        Self::of(slot.shown.as_ref()?)
    }
}

impl<'a> PlateLayers<'a> {
    /// `size` is that of the tier.
    pub(super) fn new(
        plan: &'a PlatePlan,
        scenery: Scenery,
        mut slots: Vec<Slot>,
        size: [u32; 2],
    ) -> Self {
        give_back_lights(&mut slots);
        let anchors =
            Vec::from_iter(slots.iter().map(|slot| slot.map.as_ref().map(|map| map.drawn)));
        let mut lights = light_tree(&plan.poses, &anchors, size);
        (0..slots.len()).filter(|&at| slots[at].light.is_some()).for_each(|at| lights.mark(at));
        let slip = slots.iter().find_map(Slot::shown_map).unwrap_or_default().slip;
        let lit = slots.iter().filter(|slot| slot.light.is_some());
        let light_share = lit.filter_map(Slot::shown_map).map(|map| map.light_share).min();
        Self { plan, scenery, slots, slip, light_share, lights }
    }

    /// Lists the slots that have their own figure.
    pub(super) fn with_figures(&self) -> Vec<usize> {
        (0..self.slots.len()).filter(|&at| self.slots[at].figure.is_some()).collect()
    }

    /// Makes a slot's frame from a figure and the nearest light.
    pub(super) fn frame(&self, at: usize, figure: &Arc<Layer>, is_stand_in: bool) -> StoredFrame {
        let map = AnchorMap {
            slip: self.slip,
            light_share: self.light_share.unwrap_or(0),
            ..self.slots[at].map.clone().unwrap_or_default()
        };
        let light = self.lights.to(at).and_then(|found| self.slots[found.point].light.clone());
        StoredFrame {
            bytes: map.to_bytes(),
            plate: Some(Arc::clone(&self.scenery.plate)),
            depth: self.scenery.depth.clone(),
            hero: Some(HeroLayers { figure: Arc::clone(figure), light, is_stand_in }),
            ..StoredFrame::default()
        }
    }

    /// Gives each frame its own figure or else the nearest, and the nearest light. Returns those to be stored.
    pub(super) fn settle(&mut self) -> Vec<(u32, StoredFrame)> {
        let anchors = Vec::from_iter(self.slots.iter().map(Slot::anchors));
        let mut figures = self.plan.poses.tree(&anchors);
        // A figure that the picture's edge has cut must not stand in for a hero who is further inside.
        let mut uncut = self.plan.poses.tree(&anchors);
        let middle = Anchors { figure: [0.5; 2], ..Anchors::default() };
        for (at, slot) in self.slots.iter().enumerate() {
            let Some(figure) = &slot.figure else { continue };
            figures.mark(at);
            if !Figure::shows_cut(figure, middle) {
                uncut.mark(at);
            }
        }
        let kept = KeptFigures::of(&self.slots, &self.plan.poses);
        let mut changed = Vec::new();
        for (at, &now) in anchors.iter().enumerate() {
            let slot = &self.slots[at];
            let frame = match &slot.figure {
                Some(figure) => self.frame(at, figure, false),
                None if slot.keeps_picture => continue,
                None => {
                    let figure_of = |at: usize| self.slots[at].figure.as_ref();
                    let shows_cut = |found: &Found| {
                        figure_of(found.point).is_some_and(|figure| Figure::shows_cut(figure, now))
                    };
                    let Some(mut lender) = figures.to(at) else { continue };
                    if shows_cut(&lender) {
                        lender = uncut.to(at).unwrap_or(lender);
                    }
                    let Some(nearest) = figure_of(lender.point) else { continue };
                    let has_pose = self.plan.poses.are_same(at, lender.point);
                    self.frame(at, kept.better(slot, nearest, has_pose), true)
                }
            };
            if slot.is_unsent || !slot.shown.as_ref().is_some_and(|shown| are_same(shown, &frame)) {
                changed.push((self.plan.frames[at], frame.clone()));
                self.slots[at].shown = Some(frame);
                self.slots[at].is_unsent = false;
            }
        }
        changed
    }
}

/// Returns the depths at which the slots have the hero, or `None` if no anchors are known.
pub(super) fn hero_depths(slots: &[Slot]) -> Option<RangeInclusive<f32>> {
    let maps = slots.iter().filter_map(|slot| slot.map.as_ref());
    let depths = maps.flat_map(AnchorMap::depths);
    Some(depths.clone().reduce(f32::min)?..=depths.reduce(f32::max)?)
}

/// Gives each light that a slot shows to the slot that it was drawn for. A tier does not record that, but a light
/// has the anchors of its frame, and that frame shows it.
fn give_back_lights(slots: &mut [Slot]) {
    let light_of = |slot: &Slot| slot.shown.as_ref()?.hero.as_ref()?.light.clone();
    let mut owners = HashMap::new();
    for (at, slot) in slots.iter().enumerate() {
        let Some(light) = light_of(slot) else { continue };
        let Ok(drawn_at) = Light::anchors_of(&light) else { continue };
        let pairs = drawn_at.numbers().into_iter().zip(slot.anchors().numbers());
        let distance: f32 = pairs.map(|(a, b)| (a - b).abs()).sum();
        let claim = (distance.to_bits(), slot.figure.is_none(), at);
        let best = owners.entry(light.id()).or_insert(claim);
        *best = claim.min(*best);
    }
    owners.into_values().for_each(|(.., at)| slots[at].light = light_of(&slots[at]));
}

fn are_same(a: &StoredFrame, b: &StoredFrame) -> bool {
    let is_stand_in = |stored: &StoredFrame| stored.hero.as_ref().map(|hero| hero.is_stand_in);
    a.bytes == b.bytes
        && is_stand_in(a) == is_stand_in(b)
        && a.layers().map(|layer| layer.id()).eq(b.layers().map(|layer| layer.id()))
}
