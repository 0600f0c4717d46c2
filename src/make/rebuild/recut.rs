//! Keeps a layered tier although its game's states now share frames in another way. Each new frame of an unchanged
//! plate takes the layers of the nearest old frame, as a stand-in, with anchors that are read off that frame's map.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::same_frames::{self, Side};
use crate::make::tier::alike;
use crate::pack::limits::NUDGED;
use crate::pack::write::Renumbering;
use crate::pack::{AnchorMap, Description, Kind, Knot, Offset, OffsetRanges, StoredFrame, Tier};

/// A map still serves states that lie outside its range by this share of that range.
const SLACK: f32 = 0.05;
/// The same, for a frame that is kept for being near. Its drawn state may lie at the edge of its new states, and the
/// map goes on in straight lines.
const NEAR_SLACK: f32 = 0.5;
/// The most old frames that a new one is compared with, which bounds the time for a plate of very many.
const MOST_COMPARED: usize = 512;

/// The frames of both packs, described so that they can be compared.
pub(super) struct Recut {
    old: Vec<Look>,
    new: Vec<Look>,
    /// The weight of each visible variable in a distance.
    weights: Vec<f64>,
    /// For each of the old graph's nudged variables, its position among the visible ones.
    old_nudged: [Option<usize>; NUDGED],
    /// For each of the new graph's nudged variables, its position among those of the old graph.
    old_places: [Option<usize>; NUDGED],
}

/// What a frame shows. Frames of either pack have equal `plate` if they share a backdrop.
#[derive(Clone, Default)]
struct Look {
    plate: u32,
    pose: u32,
    /// The values of the visible variables. There are none if no state has the frame.
    values: Vec<f64>,
    ranges: OffsetRanges,
    /// True for a new frame that an old one is near enough to serve.
    is_near: bool,
}

/// A new frame that is to show an old frame's layers.
pub(super) struct StandIn {
    pub frames: Renumbering,
    /// True if the plate may be outdated, so that the next render must draw it again.
    pub is_to_redo: bool,
    /// The new frame's drawn state, as an offset from the old one's.
    offset: Offset,
    ranges: OffsetRanges,
    old_places: [Option<usize>; NUDGED],
}

impl Recut {
    /// Returns `None` if the packs have different visible variables, so that nothing can be kept.
    pub(super) fn new(old: Side, new: Side, near: &[Renumbering]) -> Result<Option<Self>> {
        let names = same_frames::visible_names(new.pack);
        if same_frames::difference(old.pack, &names).is_some() {
            return Ok(None);
        }
        let [was, is] = [old, new].map(|side| side.pack.graph().about());
        let mut subjects = same_frames::subjects_of(old.pack, &names)?;
        let old_count = subjects.len();
        subjects.extend(same_frames::subjects_of(new.pack, &names)?);
        let places = Vec::from_iter(names.iter().flat_map(|name| is.variable(name)));
        let kind = |at: usize| is.variables[places[at]].kind;
        let classes = |is_compared: &dyn Fn(&usize) -> bool| {
            let compared = Vec::from_iter((0..places.len()).filter(is_compared));
            let kinds = Vec::from_iter(compared.iter().map(|&at| kind(at)));
            alike::classes(subjects.len(), &kinds, |row, at| subjects[row].values[compared[at]])
        };
        let plates = classes(&|&at| !is_local(names[at], [was, is]));
        let poses = classes(&|&at| matches!(kind(at), Kind::Timer | Kind::Discrete));

        let ranges = [old.pack.graph().offset_ranges()?, new.pack.graph().offset_ranges()?];
        let mut looks = [was, is].map(|about| vec![Look::default(); about.frames as usize]);
        for (row, subject) in subjects.into_iter().enumerate() {
            let side = usize::from(row >= old_count);
            let frame = subject.frame as usize;
            let ranges = ranges[side][frame];
            looks[side][frame] = Look {
                plate: plates[row],
                pose: poses[row],
                values: subject.values,
                ranges,
                is_near: false,
            };
        }
        near.iter().for_each(|frames| looks[1][frames.new as usize].is_near = true);
        let weights = is.tabulation.as_ref().map_or(&[][..], |made| &made.weights);
        let weight = |&at: &usize| weights.get(at).copied().filter(|&it| it > 0.0).unwrap_or(1.0);
        let nudged = |about: &Description| {
            std::array::from_fn(|place| {
                let name = &about.variables[*about.nudged.get(place)?].name;
                names.iter().position(|visible| visible == name)
            })
        };
        let old_nudged: [Option<usize>; NUDGED] = nudged(was);
        let old_place =
            |at: Option<usize>| old_nudged.iter().position(|old| at.is_some() && *old == at);
        let [old, new] = looks;
        let weights = places.iter().map(weight).collect();
        Ok(Some(Self { old, new, weights, old_nudged, old_places: nudged(is).map(old_place) }))
    }

    /// Returns a stand-in for each new frame that has none of the `same` frames, but whose plate the tier has. It
    /// also turns into a stand-in each of the `same` frames whose anchors do not reach all its new states. The
    /// stand-ins of a plate lie together.
    pub(super) fn stand_ins(&self, tier: &Tier, same: &mut Vec<Renumbering>) -> Vec<StandIn> {
        let mut of_plate = HashMap::<u32, Vec<u32>>::new();
        let mut of_pose = HashMap::<[u32; 2], Vec<u32>>::new();
        let mut stored_plates = HashMap::<u32, HashSet<Option<u64>>>::new();
        for (frame, look) in shown(&self.old).filter(|(frame, _)| tier.is_layered(*frame)) {
            of_plate.entry(look.plate).or_default().push(frame);
            of_pose.entry([look.plate, look.pose]).or_default().push(frame);
            stored_plates.entry(look.plate).or_default().insert(tier.plate_of(frame));
        }
        let is_same = HashSet::<u32>::from_iter(same.iter().map(|frames| frames.new));
        let is_outgrown =
            |frames: &mut Renumbering| tier.is_layered(frames.old) && !self.covers(frames);
        let outgrown = same.extract_if(.., is_outgrown);
        let mut stand_ins = Vec::from_iter(outgrown.map(|frames| self.stand_in(tier, frames)));
        for (new, look) in shown(&self.new).filter(|(frame, _)| !is_same.contains(frame)) {
            let olds = of_pose.get(&[look.plate, look.pose]).or(of_plate.get(&look.plate));
            let Some(old) = olds.and_then(|olds| self.nearest(olds, look)) else { continue };
            let mut stand_in = self.stand_in(tier, Renumbering { old, new });
            // Where the old frames have several plates, none is known to be this frame's.
            stand_in.is_to_redo |= stored_plates[&look.plate].len() > 1;
            stand_ins.push(stand_in);
        }
        stand_ins.sort_by_key(|stand_in| stand_in.frames.new);
        let mut firsts = HashMap::new();
        stand_ins.sort_by_cached_key(|StandIn { frames, .. }| {
            *firsts.entry(self.new[frames.new as usize].plate).or_insert(frames.new)
        });
        stand_ins
    }

    /// True if the old frame's anchors were asked for across all the states of the new frame.
    fn covers(&self, frames: &Renumbering) -> bool {
        let old = self.old[frames.old as usize].ranges;
        let new = &self.new[frames.new as usize];
        let is_covered = |(place, [least, most]): (usize, [f32; 2])| {
            let is_in_place = self.old_places[place] == Some(place);
            let [from, to] = if is_in_place { old[place] } else { [0.0; 2] };
            let slack = if new.is_near { NEAR_SLACK } else { SLACK } * (to - from);
            from - slack <= least && most <= to + slack
        };
        new.ranges.into_iter().enumerate().all(is_covered)
    }

    fn nearest(&self, olds: &[u32], new: &Look) -> Option<u32> {
        let distance = |&old: &u32| {
            let gaps = self.old[old as usize].values.iter().zip(&new.values).map(|(a, b)| a - b);
            let squares = gaps.zip(&self.weights).map(|(gap, weight)| (gap * weight).powi(2));
            // The bits of floats that are not negative are in the floats' own order.
            squares.filter(|square| !square.is_nan()).sum::<f64>().abs().to_bits()
        };
        olds.iter().copied().step_by(olds.len().div_ceil(MOST_COMPARED)).min_by_key(distance)
    }

    fn stand_in(&self, tier: &Tier, frames: Renumbering) -> StandIn {
        let old = &self.old[frames.old as usize];
        let new = &self.new[frames.new as usize];
        let gap = |at: usize| {
            Some((new.values[at] - old.values[at]) as f32).filter(|gap| gap.is_finite())
        };
        StandIn {
            is_to_redo: tier.is_marked_for_redo(frames.old),
            frames,
            offset: self.old_nudged.map(|at| at.and_then(gap).unwrap_or(0.0)),
            ranges: new.ranges,
            old_places: self.old_places,
        }
    }
}

impl StandIn {
    /// Makes the new frame from the old one. A derived frame keeps its origin, so that it is withdrawn when its
    /// source is rendered.
    pub(super) fn made_from(&self, old: &StoredFrame) -> Result<StoredFrame> {
        let map = AnchorMap::from_bytes(&old.bytes).map_err(anyhow::Error::msg)?;
        let mut new = StoredFrame { bytes: self.rebased(&map).to_bytes(), ..old.clone() };
        new.hero.as_mut().context("it is not layered")?.is_stand_in = true;
        Ok(new)
    }

    fn rebased(&self, map: &AnchorMap) -> AnchorMap {
        let knots = std::array::from_fn(|place| {
            let knot = |offset: f32| {
                let mut in_old = self.offset;
                in_old[self.old_places[place]?] += offset;
                offset.is_normal().then(|| Knot { offset, anchors: map.at(in_old) })
            };
            self.ranges[place].into_iter().filter_map(knot).collect()
        });
        AnchorMap { drawn: map.at(self.offset), knots, ..*map }
    }
}

/// Lists the frames that some state shows.
fn shown(looks: &[Look]) -> impl Iterator<Item = (u32, &Look)> {
    (0..).zip(looks).filter(|(_, look)| !look.values.is_empty())
}

/// True if each pack that marks any variable as local marks this one, and one of them does.
pub(super) fn is_local(name: &str, packs: [&Description; 2]) -> bool {
    let marks_any = |about: &&Description| about.variables.iter().any(|variable| variable.local);
    let marks =
        |about: &Description| about.variable(name).is_some_and(|at| about.variables[at].local);
    packs.into_iter().filter(marks_any).map(marks).reduce(|a, b| a && b).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::layers::testing::{anchors, layered};

    #[test]
    fn a_frame_is_outgrown_if_its_states_reach_past_its_anchors_or_have_another_nudged_variable() {
        let covers = |range: [f32; 2], old_place: Option<usize>| {
            let looks =
                |range| vec![Look { ranges: [range, [0.0; 2], [0.0; 2]], ..Look::default() }];
            let recut = Recut {
                old: looks([-1.0, 3.0]),
                new: looks(range),
                weights: Vec::new(),
                old_nudged: [None; NUDGED],
                old_places: [old_place, None, None],
            };
            recut.covers(&Renumbering { old: 0, new: 0 })
        };
        assert!(covers([-1.1, 3.0], Some(0)) && covers([0.0; 2], None));
        assert!(!covers([-1.5, 0.0], Some(0)) && !covers([0.0, 3.5], Some(0)));
        assert!(!covers([-1.0, 3.0], Some(1)));
    }

    #[test]
    fn a_stand_in_has_each_state_where_the_old_map_had_it_although_its_variable_has_moved() {
        let stand_in = StandIn {
            frames: Renumbering { old: 0, new: 0 },
            is_to_redo: false,
            offset: [20.0, 0.0, 0.0],
            ranges: [[-1.0, 1.0], [-10.0, 0.0], [0.0; 2]],
            old_places: [None, Some(0), None],
        };
        let new = stand_in.made_from(&layered(40)).unwrap();
        assert!(new.hero.unwrap().is_stand_in);
        let map = AnchorMap::from_bytes(&new.bytes).unwrap();
        for (offset, x) in [([0.0; 3], 60), ([1.0, -10.0, 0.0], 50), ([0.0, -4.0, 0.0], 56)] {
            assert!((map.at(offset).figure[0] - anchors(x).figure[0]).abs() < 1e-5, "{x}");
        }
    }
}
