//! Finds the old frames that are near enough to serve in a lattice whose cells have been cut afresh.
//!
//! An old frame serves a new one if it shows, very nearly, one of the states that share the new frame. That state
//! becomes the new frame's drawn state, so that nudges and anchors are measured from what the picture shows.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::recut::is_local;
use super::same_frames::{self, Subject};
use crate::make::tier::alike::{self, TOLERANCE};
use crate::pack::write::Renumbering;
use crate::pack::{Graph, Kind, Pack, State, Tier};

/// In each variable, a state may differ from the old picture by this share of its own frame's range.
const MOST_GAP: f64 = 0.125;
/// The most old frames that a new one is compared with, which bounds the time for a class of very many.
const MOST_COMPARED: usize = 512;

#[derive(Default)]
pub(super) struct NearFrames {
    pub frames: Vec<Renumbering>,
    /// The drawn state of each of the new graph's frames, once those of `frames` have moved.
    pub drawn: Vec<u32>,
}

/// The least and the greatest value of each visible variable, among the states of one new frame.
#[derive(Clone)]
struct Extent(Vec<[f64; 2]>);

/// The old frame that is nearest to a new one, and the new frame's state that is nearest to it.
struct Candidate<'a> {
    old: &'a Subject,
    gap: f64,
    state: Option<State>,
}

struct Matcher<'a> {
    graph: &'a Graph,
    /// The positions of the visible variables in the new graph.
    places: Vec<usize>,
    /// True for each of them that must agree exactly, since it decides the pose or the plate.
    is_exact: Vec<bool>,
    /// The gap in each that counts as none.
    rounding: Vec<f64>,
}

pub(super) fn find(old: &Pack, new: &Pack) -> Result<NearFrames> {
    let graph = new.graph();
    let names = same_frames::visible_names(new);
    if !graph.has_drawn_states() || same_frames::difference(old, &names).is_some() {
        return Ok(NearFrames::default());
    }
    let has_own = |frame: u32, tier: &Tier| tier.has(frame) && !tier.is_stand_in(frame);
    let mut olds = same_frames::subjects_of(old, &names)?;
    olds.retain(|subject| old.tiers().iter().any(|tier| has_own(subject.frame, tier)));
    let news = same_frames::subjects_of(new, &names)?;
    let matcher = Matcher::new(old, graph, &names, &news);
    let extents = matcher.extents(&news)?;
    let mut candidates = matcher.candidates(&olds, &news, &extents);
    if candidates.is_empty() {
        return Ok(NearFrames::default());
    }
    for state in graph.all_or_sample() {
        let frame = graph.frame(state)?;
        let Some(candidate) = candidates.get_mut(&frame) else { continue };
        let gap =
            matcher.gap(&extents[frame as usize], &candidate.old.values, &matcher.read(state)?);
        if gap < candidate.gap {
            candidate.gap = gap;
            candidate.state = Some(state);
        }
    }
    let mut near = NearFrames::default();
    for &Subject { frame: new, state, .. } in &news {
        let served = candidates.get(&new).and_then(|found| Some((found.old.frame, found.state?)));
        near.drawn.push(served.map_or(state, |(_, state)| state).0);
        near.frames.extend(served.map(|(old, _)| Renumbering { old, new }));
    }
    Ok(near)
}

impl<'a> Matcher<'a> {
    fn new(old: &Pack, graph: &'a Graph, names: &[&str], news: &[Subject]) -> Self {
        let about = graph.about();
        let places = Vec::from_iter(names.iter().flat_map(|name| about.variable(name)));
        let locals =
            Vec::from_iter(names.iter().map(|it| is_local(it, [old.graph().about(), about])));
        let has_plates = locals.contains(&true);
        let is_exact = |(&at, &is_local): (&usize, &bool)| {
            about.variables[at].kind == Kind::Discrete || (has_plates && !is_local)
        };
        let rounding = |at: usize| {
            let values = || news.iter().map(move |subject| subject.values[at]);
            TOLERANCE * (values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min))
        };
        let is_exact = places.iter().zip(&locals).map(is_exact).collect();
        Self { graph, is_exact, rounding: (0..places.len()).map(rounding).collect(), places }
    }

    fn read(&self, state: State) -> Result<Vec<f64>> {
        Ok(self.places.iter().map(|&at| self.graph.value(state, at)).collect::<Result<_, _>>()?)
    }

    /// Returns each new frame's extent. An exact variable has only the value of the drawn state.
    fn extents(&self, news: &[Subject]) -> Result<Vec<Extent>> {
        let of_drawn = |new: &Subject| Extent(new.values.iter().map(|&value| [value; 2]).collect());
        let mut extents = Vec::from_iter(news.iter().map(of_drawn));
        for state in self.graph.all_or_sample() {
            let Extent(ranges) = &mut extents[self.graph.frame(state)? as usize];
            for (at, [least, most]) in ranges.iter_mut().enumerate() {
                if !self.is_exact[at] {
                    let value = self.graph.value(state, self.places[at])?;
                    *least = least.min(value);
                    *most = most.max(value);
                }
            }
        }
        Ok(extents)
    }

    /// Finds the old frame within each new frame's extent that is nearest to its drawn state. A new frame that has an
    /// equal old one needs none. An old frame serves only once, so that a larger budget does give more pictures.
    fn candidates<'b>(
        &self,
        olds: &'b [Subject],
        news: &[Subject],
        extents: &[Extent],
    ) -> HashMap<u32, Candidate<'b>> {
        let Some(loose) = self.is_exact.iter().position(|is_exact| !is_exact) else {
            return HashMap::new();
        };
        let exact = Vec::from_iter((0..self.places.len()).filter(|&at| self.is_exact[at]));
        let kind = |&at: &usize| self.graph.about().variables[self.places[at]].kind;
        let all = Vec::from_iter(olds.iter().chain(news));
        let value = |row: usize, at: usize| all[row].values[exact[at]];
        let classes = alike::classes(all.len(), &Vec::from_iter(exact.iter().map(kind)), value);
        let mut sorted = Vec::from_iter(classes.iter().copied().zip(olds));
        sorted.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.values[loose].total_cmp(&b.1.values[loose])));

        let nearest = |at: usize, taken: &HashSet<u32>| {
            let extent = &extents[at];
            let class = classes[olds.len() + at];
            let [least, most] = extent.0[loose];
            let position = |value: f64| {
                sorted.partition_point(|(other, old)| (*other, old.values[loose]) < (class, value))
            };
            let first = position(least - self.rounding[loose]);
            let near = &sorted[first..position((most + self.rounding[loose]).next_up()).max(first)];
            let compared = near.iter().step_by(near.len().div_ceil(MOST_COMPARED).max(1));
            let free = compared.map(|&(_, old)| old).filter(|old| !taken.contains(&old.frame));
            let within = free.filter(|old| self.holds(extent, &old.values));
            let with_gap = within.map(|old| (self.gap(extent, &old.values, &news[at].values), old));
            with_gap.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let equal = |at| nearest(at, &HashSet::new()).filter(|(gap, _)| *gap == 0.0);
        let equals = Vec::from_iter((0..news.len()).map(equal));
        let mut taken = HashSet::from_iter(equals.iter().flatten().map(|(_, old)| old.frame));
        let mut candidates = HashMap::new();
        for at in (0..news.len()).filter(|&at| equals[at].is_none()) {
            if let Some((_, old)) = nearest(at, &taken) {
                taken.insert(old.frame);
                candidates.insert(news[at].frame, Candidate { old, gap: MOST_GAP, state: None });
            }
        }
        candidates
    }

    fn holds(&self, extent: &Extent, values: &[f64]) -> bool {
        let mut all = extent.0.iter().zip(values).zip(&self.rounding);
        all.all(|(([least, most], value), slack)| (least - slack..=most + slack).contains(value))
    }

    /// Returns the greatest difference in any variable, as a share of the extent's range in it.
    fn gap(&self, extent: &Extent, a: &[f64], b: &[f64]) -> f64 {
        let share = |(at, [least, most]): (usize, &[f64; 2])| match (a[at] - b[at]).abs() {
            gap if gap <= self.rounding[at] => 0.0,
            gap if gap.is_nan() => f64::INFINITY,
            gap => gap / (most - least),
        };
        extent.0.iter().enumerate().map(share).fold(0.0, f64::max)
    }
}
