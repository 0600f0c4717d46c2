//! Chooses the frames that get their own figure, and the order. It needs only the graph, so a farm's job or a
//! to-do list is planned as a local render is.

use std::collections::BTreeMap;

use super::nearest::Gap;
use super::poses::{Poses, span, wrongness};
use crate::pack::{Kind, Tier};

/// The share of all the chosen frames that have their own figure after each round but the first and the last. The
/// first round draws one figure for each plate, and the last draws all that are left.
const ROUND_SHARES: [f64; 2] = [0.125, 0.375];
pub(super) const ROUNDS: usize = ROUND_SHARES.len() + 2;
/// The least share of play that a frame is taken to have, so that those never seen are still spread well.
const LEAST_SHARE: f64 = 1e-15;

/// What a plan must know of each frame of a pack, by the frame's number.
pub(crate) struct FrameFacts<'a> {
    /// How often the frame is seen.
    pub shares: &'a [f64],
    /// The variables of the frame's drawn state, which are none if no state has the frame.
    pub values: Vec<&'a [f64]>,
    /// A number that is equal for the frames that share a plate.
    pub plates: Vec<u32>,
    /// The positions in a state of the local variables, and their kinds.
    pub local: Vec<usize>,
    pub kinds: Vec<Kind>,
}

pub(crate) struct LayerPlan {
    /// The plates that have work to do, the most seen first.
    pub plates: Vec<PlatePlan>,
}

pub(crate) struct PlatePlan {
    /// All the plate's frames, in rising order.
    pub frames: Vec<u32>,
    /// The frames that are to get their own figure, the most useful first. There may be none, if only the
    /// plate's stand-ins are to be renewed.
    pub wanted: Vec<u32>,
    /// How many of `wanted` are drawn by the end of each round.
    pub(super) round_ends: [usize; ROUNDS],
    /// How often each of `frames` is seen.
    pub(super) shares: Vec<f64>,
    pub(super) poses: Poses,
}

/// A frame that may get its own figure.
struct Choice {
    /// The position of the frame's plate in the plan.
    plate: usize,
    frame: u32,
    is_first_of_plate: bool,
    usefulness: f64,
}

impl LayerPlan {
    /// Plans figures for the most useful `count` of the `chosen` frames, but for at least one of each plate that
    /// has a chosen frame. It then leaves out those that are not `is_wanted`, which is also told whether
    /// the frame is its plate's first. The order does not depend on what the tier has, so a larger count only adds frames.
    /// If it plans any figure, or if `renews_anchors`, it also has each plate of which `tier` has stand-ins.
    pub(crate) fn new(
        facts: &FrameFacts,
        chosen: &[u32],
        count: usize,
        is_wanted: impl Fn(u32, bool) -> bool,
        tier: Option<&Tier>,
        renews_anchors: bool,
    ) -> Self {
        let mut plates = plates_of(facts, chosen);
        let mut is_chosen = vec![false; facts.plates.len()];
        chosen.iter().for_each(|&frame| is_chosen[frame as usize] = true);
        let choices =
            plates.iter().enumerate().flat_map(|(at, plate)| plate.choices(at, &is_chosen));
        let mut choices = Vec::from_iter(choices);
        choices.sort_by(|a, b| {
            (b.is_first_of_plate.cmp(&a.is_first_of_plate))
                .then(b.usefulness.total_cmp(&a.usefulness))
        });
        choices.truncate(count.max(plates.len()));
        for (rank, choice) in choices
            .iter()
            .enumerate()
            .filter(|(_, choice)| is_wanted(choice.frame, choice.is_first_of_plate))
        {
            let passed =
                ROUND_SHARES.iter().filter(|&share| rank as f64 >= share * chosen.len() as f64);
            let round = if choice.is_first_of_plate { 0 } else { 1 + passed.count() };
            let plate = &mut plates[choice.plate];
            plate.wanted.push(choice.frame);
            plate.round_ends[round..].fill(plate.wanted.len());
        }
        // A rebuild can only guess its stand-ins' anchors, and a plate's turn asks for the true ones.
        let renews_anchors = renews_anchors || plates.iter().any(|plate| !plate.wanted.is_empty());
        let needs_turn = |plate: &PlatePlan, tier: &Tier| {
            plate.lacks_stand_ins(tier)
                || (renews_anchors && plate.frames.iter().any(|&frame| tier.is_stand_in(frame)))
        };
        plates.retain(|plate| {
            !plate.wanted.is_empty() || tier.is_some_and(|it| needs_turn(plate, it))
        });
        Self { plates }
    }

    /// Counts the frames that are to get their own figure.
    pub(crate) fn figure_count(&self) -> usize {
        self.plates.iter().map(|plate| plate.wanted.len()).sum()
    }

    /// Lists the frames that are to get their own figure.
    pub(crate) fn wanted(&self) -> impl Iterator<Item = u32> {
        self.plates.iter().flat_map(|plate| &plate.wanted).copied()
    }
}

impl PlatePlan {
    /// Returns a frame's position in `frames`.
    pub(super) fn position(&self, frame: u32) -> usize {
        self.frames.partition_point(|&other| other < frame)
    }

    /// Orders the chosen frames, each by how often it is seen times how wrong the nearest figure before it is.
    fn choices(&self, plate: usize, is_chosen: &[bool]) -> Vec<Choice> {
        let mut choices = Vec::new();
        let chosen = (0..self.frames.len()).filter(|&at| is_chosen[self.frames[at] as usize]);
        let usefulness = |at: usize, gap: Option<Gap>| {
            self.shares[at] * wrongness(gap.unwrap_or([f64::INFINITY; _]))
        };
        self.poses.tree(&[]).spread(chosen, usefulness, |at, gap, usefulness| {
            let is_first_of_plate = gap.is_none();
            choices.push(Choice { plate, frame: self.frames[at], is_first_of_plate, usefulness });
            true
        });
        choices
    }

    /// True if the tier lacks some of the plate's frames, although it has a figure that could stand in for them.
    fn lacks_stand_ins(&self, tier: &Tier) -> bool {
        self.frames.iter().any(|&frame| !tier.has(frame))
            && self.frames.iter().any(|&frame| tier.is_layered(frame) && tier.is_done(frame))
    }
}

/// Returns the plates of the chosen frames, the most seen first, with no frame wanted yet.
fn plates_of(facts: &FrameFacts, chosen: &[u32]) -> Vec<PlatePlan> {
    let FrameFacts { shares, values, plates, local, kinds } = facts;
    let mut members =
        BTreeMap::from_iter(chosen.iter().map(|&frame| (plates[frame as usize], Vec::new())));
    for frame in (0..plates.len()).filter(|&frame| !values[frame].is_empty()) {
        members.entry(plates[frame]).and_modify(|frames| frames.push(frame as u32));
    }
    let span_of = |&at: &usize| span(values.iter().filter_map(|values| values.get(at).copied()));
    let spans = Vec::from_iter(local.iter().map(span_of));
    let plan = |frames: Vec<u32>| PlatePlan {
        wanted: Vec::new(),
        round_ends: [0; ROUNDS],
        shares: frames.iter().map(|&frame| shares[frame as usize].max(LEAST_SHARE)).collect(),
        poses: Poses::new(frames.len(), kinds, &spans, |at, variable| {
            values[frames[at] as usize][local[variable]]
        }),
        frames,
    };
    let mut plans = Vec::from_iter(members.into_values().map(plan));
    plans.sort_by_cached_key(|plan| std::cmp::Reverse(plan.shares.iter().sum::<f64>().to_bits()));
    plans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_plate_gets_a_figure_then_each_pose_and_a_larger_count_only_adds_frames() {
        // Each of 2 plates has 3 poses at 10 places. The first pose and the first plate are seen most.
        let rows = Vec::from_iter((0..60).map(|frame| [frame % 10, frame / 10 % 3].map(f64::from)));
        let shares =
            Vec::from_iter((0..60).map(|frame| [8.0, 1.0, 1.0, 6.0, 1.0, 1.0][frame / 10]));
        let facts = FrameFacts {
            shares: &shares,
            values: rows.iter().map(|row| &row[..]).collect(),
            plates: (0..60).map(|frame| frame / 30).collect(),
            local: vec![0, 1],
            kinds: vec![Kind::Continuous, Kind::Timer],
        };
        let all = Vec::from_iter(0..60);
        let wanted = |count| {
            let plan = LayerPlan::new(&facts, &all, count, |_, _| true, None, false);
            Vec::from_iter(plan.plates.into_iter().map(|plate| plate.wanted))
        };
        assert_eq!(wanted(1), [[0], [30]]);
        assert_eq!(wanted(8), [[0, 20, 10, 9], [30, 50, 40, 39]]);
        for count in 2..60 {
            assert_eq!(wanted(count).concat().len(), count);
            assert!(
                wanted(count + 1)
                    .iter()
                    .zip(wanted(count))
                    .all(|(more, less)| more.starts_with(&less))
            );
        }
    }
}
