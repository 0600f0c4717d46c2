//! Works out, from how its samples have changed, which layers of each group look different.

use std::collections::HashSet;

use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

use super::difference::Difference;
use super::groups::{Group, Groups};
use super::samples::Sampler;
use crate::codec::layers::{Figure, Light};
use crate::make::render::task::Task;
use crate::pack::{AnchorMap, Change, FrameReader, Sample, Tier};

/// A JPEG spreads a change over this many pixels.
const BLOCK: u32 = 16;
/// A sample shows one pose, so a change to the hero is taken to hold for this many samples on each side.
const HERO_SPREAD: usize = 12;

/// What a group's own samples show.
#[derive(Clone, Copy, Default)]
struct Verdict {
    change: Change,
    /// True if the hero has changed where his backdrop has not.
    is_hero_edited: bool,
}

/// Returns a change for each group. The samples of the groups that have changed get their new pictures. The others
/// keep the old, so that many small edits add up.
pub(super) fn find(
    task: &Task,
    tier: &Tier,
    groups: &Groups,
    sampler: &Sampler,
    samples: &mut [Sample],
) -> Result<Vec<Change>> {
    let drawn = sampler.draw("Looking for changes", samples)?;
    let judge = |group: &Group| {
        (!group.samples.is_empty()).then(|| verdict(task, tier, group, samples, &drawn)).transpose()
    };
    let verdicts = groups.all.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let change = |at: usize| {
        let near = verdicts[groups.around(at, groups.stride)].iter().flatten();
        let own = near.map(|verdict| verdict.change).reduce(Change::and).unwrap_or(Change::ALL);
        let mut further = verdicts[groups.around(at, HERO_SPREAD * groups.stride)].iter().flatten();
        Change { figures: own.figures || further.any(|verdict| verdict.is_hero_edited), ..own }
    };
    let changes = Vec::from_iter((0..groups.all.len()).map(change));
    for (group, change) in groups.all.iter().zip(&changes).filter(|(_, change)| change.is_any()) {
        for &at in &group.samples {
            if let Some(jpeg) = drawn[at].as_ref().filter(|_| change.plate || !samples[at].is_plate)
            {
                samples[at].jpeg.clone_from(jpeg);
            }
        }
    }
    Ok(changes)
}

fn verdict(
    task: &Task,
    tier: &Tier,
    group: &Group,
    samples: &[Sample],
    drawn: &[Option<Vec<u8>>],
) -> Result<Verdict> {
    let pair = |at: usize| Some([&samples[at].jpeg[..], drawn[at].as_ref()?]);
    let of_kind = |is_plate| {
        let own = group.samples.iter().filter(move |&&at| samples[at].is_plate == is_plate);
        own.filter_map(|&at| pair(at))
    };
    let Some([old_plate, new_plate]) = of_kind(true).next() else {
        let mut differs = false;
        for [old, new] in of_kind(false) {
            differs |= Difference::between(old, new)?.cells().next().is_some();
        }
        let change = Change { plate: differs, figures: differs };
        return Ok(Verdict { change, is_hero_edited: false });
    };
    let backdrop = Difference::between(old_plate, new_plate)?;
    let mut is_hero_edited = false;
    for [old, new] in of_kind(false) {
        let hero = [Difference::between(old, old_plate)?, Difference::between(new, new_plate)?];
        is_hero_edited |= Difference::between(old, new)?.cells().any(|cell| {
            hero.iter().any(|hero| hero.is_near(cell, 0)) && !backdrop.is_near(cell, BLOCK)
        });
    }
    let places = backdrop.places();
    let plate = !places.is_empty();
    let figures = plate && may_reach_hero(task, tier, group, &places).unwrap_or(true);
    Ok(Verdict { change: Change { plate, figures }, is_hero_edited })
}

/// True if a change at one of these places may alter a figure. Whatever shades the hero also shades the ground
/// in his shadow, so those are the places around his feet and in his light. Returns `None` if the group's frames
/// are not layered, or cannot be read.
fn may_reach_hero(task: &Task, tier: &Tier, group: &Group, places: &[Vec2]) -> Option<bool> {
    let aspect = task.size[0] as f32 / task.size[1] as f32;
    let has_any = |least: Vec2, most: Vec2| {
        places.iter().any(|place| place.cmpge(least).all() && place.cmple(most).all())
    };
    let mut reader = FrameReader::default();
    let mut height = 0.0;
    let mut lights = HashSet::new();
    for &frame in group.frames.iter().filter(|&&frame| tier.has(frame)) {
        let stored = reader.read_from(task.pack, &tier.listing.name, frame).ok()??;
        let hero = stored.hero.as_ref()?;
        if height == 0.0 {
            height = Figure::decode(hero.figure.bytes()).ok()?.region.size[1];
        }
        let feet = Vec2::from(AnchorMap::from_bytes(&stored.bytes).ok()?.drawn.light);
        let reach = Vec2::new(height / aspect, height) / 2.0;
        let mut is_near = has_any(feet - reach, feet + reach);
        if let Some(light) = hero.light.as_ref().filter(|light| lights.insert(light.id())) {
            let region = Light::decode(light.bytes()).ok()?.region;
            is_near |= has_any(region.corner.into(), region.point_at([1.0; 2]).into());
        }
        if is_near {
            return Some(true);
        }
    }
    Some(false)
}
