//! Chooses the frames of a plate that get a light of their own.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use image::RgbImage;

use super::far_light::{Hero, differ_far_from, thumbnail_of};
use super::light_tree::IS_LIFTED;
use super::nearest::{Axis, Gap, Nearest};
use super::plate::PlateLayers;
use crate::codec::layers::{Figure, Light};
use crate::pack::Kind;

/// A plate has this many lights for each unit of the square root of its number of figures.
const LIGHTS_BY_ROOT: f64 = 0.75;
/// A light is drawn at half the tier's size, but with its longer side within these limits.
const LEAST_SIDE: u32 = 96;
const MOST_SIDE: u32 = 480;
/// The number of lights around a frame that must agree, among those most like it and among those nearest to it.
const NEIGHBOURS: usize = 3;
/// The most places that a job remembers as showing far light.
const MOST_FAR_PLACES: usize = 2;

/// The local variables of some frames, on any plate, whose light had a part far from the hero. A mirror may show
/// him in one lane alone, which a plate's few lights can miss. So each plate gets a light at these places too.
#[derive(Default)]
pub(super) struct FarPlaces(Mutex<Vec<Vec<f64>>>);

/// Finds the frames that no other frame's light can serve, because the lights around them differ far from the hero.
pub(super) struct FarLightSearch {
    plate: RgbImage,
    /// For a slot's light and another's, or none, whether they differ far from the hero.
    differences: HashMap<(usize, Option<usize>), bool>,
}

/// Returns the size of the renders that lights are worked out from.
pub(crate) fn light_size(tier: [u32; 2]) -> [u32; 2] {
    let longer = tier[0].max(tier[1]);
    let wanted = (longer / 2).clamp(LEAST_SIDE.min(longer), MOST_SIDE);
    tier.map(|side| ((side * wanted + longer / 2) / longer).max(1))
}

/// Returns the number of lights for a plate with this many figures, if all its light moves with the hero.
pub(crate) fn light_count(figures: usize) -> usize {
    (LIGHTS_BY_ROOT * (figures as f64).sqrt()).ceil() as usize
}

/// Chooses the slots that bring a plate up to `light_count`, and marks them in its tree of lights. A hero on the
/// ground and one in the air each get a light, whatever the count. `to_come` figures count as drawn.
pub(super) fn spread_lights(layers: &mut PlateLayers, to_come: usize) -> Vec<usize> {
    let candidates = layers.with_figures();
    let existing = layers.slots.iter().filter(|slot| slot.light.is_some()).count();
    let room = light_count(candidates.len() + to_come).saturating_sub(existing);
    let shares = &layers.plan.shares;
    let most_seen = shares.iter().copied().fold(0.0, f64::max);
    // How often a frame is seen counts little, since even a rare frame needs a light that is near.
    let usefulness = |at: usize, gap: Option<Gap>| {
        let weight = 1.0 + 2.0 * (shares[at] / most_seen).sqrt();
        weight
            * match gap.unwrap_or([1.0; _]) {
                [lifted, ..] if lifted > 0.0 => 100.0,
                [_, pose, _] if pose > 0.0 => 10.0,
                [.., place] => place.sqrt().min(1.0),
            }
    };
    let mut chosen = Vec::new();
    layers.lights.spread(candidates, usefulness, |at, gap, _| {
        let is_taken = chosen.len() < room || gap.is_none_or(|gap| gap[0] > 0.0);
        chosen.extend(is_taken.then_some(at));
        is_taken
    });
    chosen
}

impl FarLightSearch {
    /// `plate` may have any size.
    pub(super) fn new(plate: &RgbImage) -> Self {
        Self { plate: thumbnail_of(plate), differences: HashMap::new() }
    }

    /// Returns the slots whose lights are to be drawn next. For each two lights that differ, that is the slot
    /// between them which is furthest from a light. Drawing until none is returned leaves no frame between two that differ.
    pub(super) fn next(
        &mut self,
        layers: &PlateLayers,
        far_places: &FarPlaces,
    ) -> Result<Vec<usize>> {
        let PlateLayers { slots, lights, .. } = layers;
        let (lit, unlit): (Vec<usize>, Vec<usize>) =
            layers.with_figures().into_iter().partition(|&at| slots[at].light.is_some());
        let mut places = place_tree(layers);
        let mut has_far_light = false;
        for &at in &lit {
            places.mark(at);
            if self.differ(layers, at, None)? {
                has_far_light = true;
                far_places.add(places.point(at));
            }
        }
        if !has_far_light {
            unlit.iter().for_each(|&at| places.mark(at));
            let mut nearest = far_places.nearest_in(&places);
            nearest.retain(|&at| slots[at].light.is_none());
            return Ok(nearest);
        }
        let mut furthest = BTreeMap::<[usize; 2], (Gap, usize)>::new();
        for at in unlit {
            let alike = lights.several(lights.point(at), NEIGHBOURS);
            let near = places.several(places.point(at), NEIGHBOURS);
            let Some(shown) = alike.first() else { continue };
            for other in alike.iter().chain(&near).filter(|other| other.point != shown.point) {
                if self.differ(layers, shown.point, Some(other.point))? {
                    let claim = (shown.gap, at);
                    let best = furthest.entry([shown.point, other.point]).or_insert(claim);
                    *best = if claim > *best { claim } else { *best };
                    break;
                }
            }
        }
        let mut next = Vec::from_iter(furthest.into_values().map(|(_, at)| at));
        next.sort_unstable();
        Ok(next)
    }

    /// True if a slot's light differs far from the hero from another slot's, or from no light at all.
    fn differ(&mut self, layers: &PlateLayers, at: usize, other: Option<usize>) -> Result<bool> {
        if let Some(&known) = self.differences.get(&(at, other)) {
            return Ok(known);
        }
        let could_differ = match other {
            Some(other) => self.differ(layers, at, None)? || self.differ(layers, other, None)?,
            None => true,
        };
        let slot = &layers.slots[at];
        let Some(figure) = slot.figure.as_ref().filter(|_| could_differ) else { return Ok(false) };
        let is_lifted = |at: usize| layers.lights.point(at)[IS_LIFTED] > 0.0;
        let hero = Hero {
            region: Figure::decode(figure.bytes())?
                .placed(slot.anchors())
                .map(|placed| placed.region),
            anchors: slot.anchors(),
            slip: layers.slip,
            may_be_lifted: is_lifted(at) || other.is_some_and(is_lifted),
        };
        let light = |at: Option<usize>| match at.and_then(|at| layers.slots[at].light.as_ref()) {
            Some(light) => Light::decode(light.bytes()),
            None => Ok(Light::default()),
        };
        let differ = differ_far_from(&hero, [&light(Some(at))?, &light(other)?], &self.plate);
        self.differences.insert((at, other), differ);
        Ok(differ)
    }
}

impl FarPlaces {
    fn add(&self, place: &[f64]) {
        let mut places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if places.len() < MOST_FAR_PLACES && !places.iter().any(|known| known == place) {
            places.push(place.to_vec());
        }
    }

    /// Lists the marked points of a `place_tree` that are nearest to the places.
    fn nearest_in(&self, tree: &Nearest) -> Vec<usize> {
        let places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = places.iter().flat_map(|place| tree.several(place, 1));
        let mut points = Vec::from_iter(found.map(|found| found.point));
        points.sort_unstable();
        points.dedup();
        points
    }
}

/// Makes a tree of the plate's frames by their local variables alone, in which timers do not count.
fn place_tree(layers: &PlateLayers) -> Nearest {
    let poses = &layers.plan.poses;
    let axis = |kind: &Kind| Axis { rank: 2, is_exact: *kind == Kind::Discrete };
    Nearest::new(layers.slots.len(), poses.kinds.iter().map(axis).collect(), |at, variable| {
        if poses.kinds[variable] == Kind::Timer { 0.0 } else { poses.value(at, variable) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_light_is_half_the_size_of_a_middling_tier_and_never_larger_than_its_tier() {
        let tiers = [[640, 360], [1920, 1080], [128, 72], [64, 36], [1, 8192]];
        assert_eq!(tiers.map(light_size), [[320, 180], [480, 270], [96, 54], [64, 36], [1, 480]]);
    }
}
