//! Which frames to make, and in what order.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::visits;
use crate::make::tier::fill::FrameOrder;
use crate::make::tier::layers::FrameFacts;
use crate::make::tier::{alike, nudge};
use crate::pack::{Pack, State, Tier};
use crate::support::text::{one_line, quoted};

/// The number of groups from all over the list that are made first, for the estimate. The most seen groups are
/// at the start of play and are smaller than most, so they would spoil it.
const SAMPLED_GROUPS: usize = 8;

/// A frame is chosen if it passes every test that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Selection {
    /// The share to keep of the frames that pass the other tests. The most seen are kept.
    pub fraction: Option<f64>,
    pub frames: Vec<RangeInclusive<u32>>,
    /// Variables by name, with the values that they may have.
    pub bounds: Vec<(String, RangeInclusive<f64>)>,
}

/// For each frame of a pack, how often it is seen and a state that shows it.
pub(super) struct Frames<'a> {
    shares: Vec<f64>,
    /// The state that each frame is drawn from, with its variables, or `None` if no state has the frame.
    firsts: Vec<Option<(State, Cow<'a, [f64]>)>>,
}

/// The way to tell which frames share a backdrop.
pub(super) enum Sharing<'a> {
    /// Frames with equal keys are made together, and stored whole. If any frame has no key, none are grouped.
    Backdrops(&'a dyn Fn(u32) -> Option<u64>),
    /// A number for each frame of the pack, which is equal for those that are to share a plate.
    Plates(Vec<u32>),
}

impl Selection {
    /// Returns how many to keep of the `count` frames that pass the other tests.
    pub(super) fn share_of(&self, count: usize) -> usize {
        // Subtracting a little keeps 0.07 of 100 from rounding up to 8.
        let kept = (self.fraction.unwrap_or(1.0) * count as f64 - 1e-6).ceil();
        (kept as usize).max(1)
    }
}

impl<'a> Frames<'a> {
    pub(super) fn new(pack: &'a Pack) -> Result<Self> {
        let graph = pack.graph();
        let with_values = |state: State| graph.values(state).map(|values| (state, values));
        let firsts =
            graph.drawn_states()?.into_iter().map(|state| state.map(with_values).transpose());
        let firsts = firsts.collect::<Result<_, _>>()?;
        Ok(Self { shares: visits::shares(graph)?, firsts })
    }

    pub(super) fn values(&self, frame: u32) -> &[f64] {
        self.firsts[frame as usize].as_ref().map_or(&[], |(_, values)| values)
    }

    pub(super) fn state(&self, frame: u32) -> State {
        self.firsts[frame as usize].as_ref().map_or(State::START, |(state, _)| *state)
    }

    /// Returns the share of played frames that these tiers have between them.
    pub(super) fn coverage(&self, tiers: &[&Tier]) -> f64 {
        self.share_of(|frame| tiers.iter().any(|tier| tier.has(frame)))
    }

    /// Returns the share of played frames that pass the test.
    pub(super) fn share_of(&self, is_counted: impl Fn(u32) -> bool) -> f64 {
        let held = (0..).zip(&self.shares).filter(|(frame, _)| is_counted(*frame));
        held.fold(0.0, |sum, (_, share)| sum + share) / self.shares.iter().sum::<f64>()
    }

    /// False for a frame inside an obstacle of a graph by parts, which is made only if it is asked for by number.
    pub(super) fn is_needed(&self, pack: &Pack, frame: u32) -> bool {
        pack.graph().parts().is_none() || self.share(frame) > 0.0
    }

    /// Returns the selected frames, the most seen first.
    pub(super) fn select(&self, pack: &Pack, selection: &Selection) -> Result<Vec<u32>> {
        let count = self.shares.len() as u32;
        let path = pack.path().display();
        if let Some(range) = selection.frames.iter().find(|range| *range.end() >= count) {
            bail!("{path} has no frame {}; its frames are 0 to {}", range.end(), count - 1);
        }
        let mut bounds = Vec::new();
        for (name, range) in &selection.bounds {
            let Some(at) = pack.variables().position(|variable| variable == name) else {
                let names = one_line(&Vec::from_iter(pack.variables()).join(", "));
                bail!("{} is not a variable; {path} has {names}", quoted(name));
            };
            bounds.push((at, range));
        }
        let is_asked = |frame: &u32| match selection.frames.is_empty() {
            true => self.is_needed(pack, *frame),
            false => selection.frames.iter().any(|range| range.contains(frame)),
        };
        let is_chosen = |frame: &u32| {
            is_asked(frame)
                && self.firsts[*frame as usize].as_ref().is_some_and(|(_, values)| {
                    bounds.iter().all(|(at, range)| range.contains(&values[*at]))
                })
        };
        let mut frames: Vec<u32> = (0..count).filter(is_chosen).collect();
        if frames.is_empty() {
            bail!("no frame of {path} is within --frames and --where");
        }
        frames.sort_by(|&a, &b| self.shares[b as usize].total_cmp(&self.shares[a as usize]));
        frames.truncate(selection.share_of(frames.len()));
        Ok(frames)
    }

    /// Selects as `select` does, but widens a `fraction` of a lattice's frames to batches that can be nudged.
    pub(super) fn select_to_nudge(&self, pack: &Pack, selection: &Selection) -> Result<Vec<u32>> {
        let chosen = self.select(pack, selection)?;
        let about = pack.graph().about();
        let is_nudged = !about.nudged.is_empty() && about.frames < about.states;
        let plates = (is_nudged && selection.fraction.is_some()).then(|| self.plates(pack, &[]));
        let Some(plates) = plates.flatten() else { return Ok(chosen) };
        let all = self.select(pack, &Selection { fraction: None, ..selection.clone() })?;
        Ok(nudge::in_batches(&all, &plates, |frame| self.share(frame), chosen.len()))
    }

    /// Returns the frame's share of all the frames that are shown in play.
    pub(super) fn share(&self, frame: u32) -> f64 {
        self.shares[frame as usize]
    }

    /// Returns a number for each frame, which is equal for frames that agree in all visible variables that are
    /// not local. Returns `None` if no variable is local. `local` gives the local variables' positions; if it
    /// is empty, the pack says which they are.
    pub(super) fn plates(&self, pack: &Pack, local: &[usize]) -> Option<Vec<u32>> {
        let variables = &pack.graph().about().variables;
        let local = visible_locals(pack, local);
        let shared = Vec::from_iter(
            (0..variables.len()).filter(|at| variables[*at].visible && !local.contains(at)),
        );
        let kinds = Vec::from_iter(shared.iter().map(|&at| variables[at].kind));
        let value = |frame: usize, at: usize| {
            self.values(frame as u32).get(shared[at]).copied().unwrap_or(f64::NAN)
        };
        (!local.is_empty()).then(|| alike::classes(self.firsts.len(), &kinds, value))
    }

    /// Returns what layers are planned from, or `None` if no variable is local or layers would save no work.
    /// `local` is as for `plates`.
    pub(super) fn facts(&self, pack: &Pack, local: &[usize]) -> Option<FrameFacts<'_>> {
        let about = pack.graph().about();
        let plates = self.plates(pack, local)?;
        let frames_share_plates = plates.iter().max() < Some(&(about.frames - 1));
        let figures_move = !about.nudged.is_empty() && about.states > about.frames;
        let local = visible_locals(pack, local);
        (frames_share_plates || figures_move).then(|| FrameFacts {
            shares: &self.shares,
            values: (0..about.frames).map(|frame| self.values(frame)).collect(),
            plates,
            kinds: local.iter().map(|&at| about.variables[at].kind).collect(),
            local,
        })
    }

    /// Groups the frames that share a backdrop, and orders the groups by how often they are seen. `frames` must
    /// have the most seen first.
    pub(super) fn plan(&self, frames: Vec<u32>, sharing: &Sharing) -> FrameOrder {
        let shares_plates = matches!(sharing, Sharing::Plates(_));
        let backdrop = |frame: u32| match sharing {
            Sharing::Backdrops(key) => key(frame),
            Sharing::Plates(plates) => Some(plates[frame as usize].into()),
        };
        let mut groups = IndexMap::<u64, (f64, Vec<u32>)>::new();
        for &frame in &frames {
            let Some(backdrop) = backdrop(frame) else {
                let group_ends = (1..=frames.len()).collect();
                return FrameOrder { frames, group_ends, shares_plates };
            };
            let (share, members) = groups.entry(backdrop).or_default();
            *share += self.shares[frame as usize];
            members.push(frame);
        }
        groups.sort_by(|_, a, _, b| b.0.total_cmp(&a.0));
        let stride = groups.len().div_ceil(SAMPLED_GROUPS).max(1);
        let (sample, rest): (Vec<_>, Vec<_>) =
            groups.into_values().enumerate().partition(|(at, _)| at % stride == stride / 2);
        let groups = sample.into_iter().chain(rest).map(|(_, (_, members))| members);
        FrameOrder::of_groups(groups, shares_plates)
    }
}

/// Returns the positions of the visible variables that are in `local` or, if that is empty, that the pack marks.
pub(super) fn visible_locals(pack: &Pack, local: &[usize]) -> Vec<usize> {
    let variables = &pack.graph().about().variables;
    let is_local =
        |at: &usize| if local.is_empty() { variables[*at].local } else { local.contains(at) };
    (0..variables.len()).filter(|&at| variables[at].visible).filter(is_local).collect()
}
