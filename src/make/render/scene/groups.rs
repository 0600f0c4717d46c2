//! Sorts frames and samples into *groups*: the frames of one plate, or else a frame by itself.

use anyhow::Result;
use indexmap::IndexMap;

use crate::make::render::plan::{Selection, visible_locals};
use crate::make::render::task::Task;
use crate::make::tier::alike;
use crate::pack::{Change, Sample, Tier};

/// One group is sampled for every this many frames, but all are if there are few, and never more than many.
const FRAMES_A_SAMPLE: usize = 8;
const FEW_GROUPS: usize = 64;
const MANY_GROUPS: usize = 2000;

pub(super) struct Groups {
    /// The groups in the order of their frames' numbers, which in a tabulated pack is that of the level.
    pub all: Vec<Group>,
    /// A sample speaks for the groups that are less than this far from its own.
    pub stride: usize,
}

#[derive(Default)]
pub(super) struct Group {
    /// The frames that the tier has, or that the task may draw.
    pub frames: Vec<u32>,
    /// The positions of its samples among all.
    pub samples: Vec<usize>,
}

impl Groups {
    /// Drops the samples that are of no group, as after a rebuild. `local` is what the renderer gives.
    pub(super) fn new(task: &Task, local: &[usize], samples: &mut Vec<Sample>) -> Result<Self> {
        let Task { pack, options, ref frames, .. } = *task;
        let about = pack.graph().about();
        let local = visible_locals(pack, local);
        let is_shared = |at: &usize| about.variables[*at].visible && !local.contains(at);
        let shared = Vec::from_iter((0..about.variables.len()).filter(is_shared));
        let kinds = Vec::from_iter(shared.iter().map(|&at| about.variables[at].kind));
        let of_frames = (0..about.frames).map(|frame| frames.values(frame));
        let rows = Vec::from_iter(of_frames.chain(samples.iter().map(|it| &it.values[..])));
        let value = |row: usize, at: usize| rows[row].get(shared[at]).copied().unwrap_or(f64::NAN);
        let classes = alike::classes(rows.len(), &kinds, value);
        let (of_frames, of_samples) = classes.split_at(about.frames as usize);

        let mut is_wanted = Vec::from_iter(
            (0..about.frames)
                .map(|frame| pack.tier(&options.tier).is_some_and(|tier| tier.has(frame))),
        );
        let chosen =
            frames.select(pack, &Selection { fraction: None, ..options.selection.clone() })?;
        chosen.into_iter().for_each(|frame| is_wanted[frame as usize] = true);
        let mut groups = IndexMap::<u32, Group>::new();
        for (frame, &class) in (0..).zip(of_frames) {
            let is_member = is_wanted[frame as usize] && !frames.values(frame).is_empty();
            groups.entry(class).or_default().frames.extend(is_member.then_some(frame));
        }
        for (sample, class) in std::mem::take(samples).into_iter().zip(of_samples) {
            if let Some(group) = groups.get_mut(class) {
                group.samples.push(samples.len());
                samples.push(sample);
            }
        }
        let sampled = (of_frames.len() / FRAMES_A_SAMPLE).clamp(FEW_GROUPS, MANY_GROUPS);
        Ok(Self { stride: groups.len().div_ceil(sampled), all: groups.into_values().collect() })
    }

    /// Returns the positions of the groups that are less than `distance` from one.
    pub(super) fn around(&self, at: usize, distance: usize) -> std::ops::Range<usize> {
        (at + 1).saturating_sub(distance)..self.all.len().min(at + distance)
    }

    /// Lists the tier's frames in each group that has changed, in rising order.
    pub(super) fn frames_in(&self, tier: &Tier, changes: &[Change]) -> Vec<(u32, Change)> {
        let changed = self.all.iter().zip(changes).filter(|(_, change)| change.is_any());
        let frames =
            changed.flat_map(|(group, &change)| group.frames.iter().map(move |&it| (it, change)));
        let mut frames = Vec::from_iter(frames.filter(|(frame, _)| tier.has(*frame)));
        frames.sort_by_key(|(frame, _)| *frame);
        frames
    }
}
