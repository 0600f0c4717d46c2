//! Gives every pose of every tick frames at a few places. The places are even shares of the way, so they come from
//! the handling. An obstacle only moves a frame that would be drawn inside it.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::joint::{Link, choose, digits};
use super::level::Level;
use super::looks::{Looks, Pose, bin};
use super::stretches::Stretches;
use crate::make::tabulate::appearance::{FRAMES_A_PLATE, LEAST_A_PLATE, budget_for_poses};
use crate::pack::parts::{Interval, JointState, Parts};
use crate::pack::write::{JointTableBuilder, ListBuilder};

/// The weight of the pose in which no timer runs. Play stays in it for many ticks, and in each other for one.
const RESTING_WEIGHT: f64 = 24.0;

pub(super) struct Frames {
    pub table: ListBuilder<Interval>,
    /// For each frame, the state that it is a picture of.
    pub drawn: Vec<u32>,
}

/// A pose of one part that a tick can show, with the places at which it can.
struct Shown<'a> {
    number: u32,
    pose: &'a Pose,
    places: Vec<usize>,
}

/// Walks the ticks of one part, and says which poses each can show.
struct Showing<'a> {
    stretches: &'a Stretches,
    looks: &'a [Looks],
    /// The first and last tick of each place of each pose, in the stretch that was last asked about.
    spans: Vec<Vec<[usize; 2]>>,
}

/// `graph` lacks only its frames. `looks` has an item for each set of each part.
pub(super) fn share(
    level: &Level,
    graph: &Parts,
    stretches: &[Stretches],
    looks: &[Vec<Looks>],
    budget: Option<usize>,
) -> Result<Frames> {
    level.game.progress.stage("Sharing frames", Some(graph.tick_count() as u64));
    let showing = stretches.iter().zip(looks).map(|(stretches, looks)| Showing {
        stretches,
        looks,
        spans: Vec::new(),
    });
    let mut showing = Vec::from_iter(showing);
    let ticks = 0..graph.tick_count();
    let poses_on = |tick| showing.iter_mut().map(|part| part.on(tick).len()).product();
    let poses: Vec<usize> = ticks.clone().map(poses_on).collect();
    let usual = || poses.iter().map(|poses| FRAMES_A_PLATE.max(LEAST_A_PLATE * poses)).sum();
    let budget =
        budget_for_poses(budget.unwrap_or_else(usual), poses.iter().sum(), level.game.progress)?;
    let fits = |each: usize| poses.iter().map(|&poses| poses.max(each)).sum::<usize>() <= budget;
    let each = (0..=budget / poses.len()).rev().find(|&each| fits(each)).unwrap_or_default();

    let mut table = JointTableBuilder::default();
    let mut drawn = Vec::new();
    let mut firsts = Vec::new();
    for tick in ticks {
        let shown = Vec::from_iter(showing.iter_mut().map(|part| part.on(tick)));
        let counts = Vec::from_iter(shown.iter().map(Vec::len));
        let combination = |at| {
            Vec::from_iter(
                digits(at, &counts).into_iter().zip(&shown).map(|(pose, part)| &part[pose]),
            )
        };
        let combinations = Vec::from_iter((0..poses[tick]).map(combination));
        let first = drawn.len() as u32;
        let mut links = Vec::new();
        for (poses, cuts) in combinations.iter().zip(cuts(&combinations, each)) {
            let add = drawn.len() as u32 - first;
            let regions =
                Vec::from_iter(poses.iter().zip(cuts).map(|(shown, cuts)| shown.regions(&cuts)));
            links.push(Link { add, next: place_rows(&mut table, &regions) });
            drawn.extend(drawn_states(graph, tick, poses, &regions));
        }
        let numbers = Vec::from_iter(
            shown.iter().map(|part| part.iter().map(|shown| shown.number).collect()),
        );
        firsts.push(Link { add: first, ..choose(&mut table, &numbers, links) }.at_key(tick as u32));
        level.game.progress.advance(1)?;
    }
    Ok(Frames { table: table.finish(firsts), drawn })
}

impl<'a> Showing<'a> {
    /// The ticks must be asked for in order, from the first.
    fn on(&mut self, tick: usize) -> Vec<Shown<'a>> {
        let ticks = &self.stretches.ticks;
        let looks = &self.looks[ticks[tick].set];
        if tick == 0 || !Rc::ptr_eq(&ticks[tick].spans, &ticks[tick - 1].spans) {
            self.spans = looks.spans(&ticks[tick].spans);
        }
        let shown = (0..).zip(&looks.poses).zip(&self.spans).map(|((number, pose), spans)| {
            let is_shown = |&place: &usize| (spans[place][0]..=spans[place][1]).contains(&tick);
            Shown { number, pose, places: (0..spans.len()).filter(is_shown).collect() }
        });
        shown.filter(|shown| !shown.places.is_empty()).collect()
    }
}

impl Shown<'_> {
    /// Cuts each extent into equal lengths. Returns the places in each region that has any, from its middle outward.
    fn regions(&self, cuts: &[usize]) -> Vec<Vec<usize>> {
        let mut regions = BTreeMap::<Vec<usize>, Vec<(f64, usize)>>::new();
        for &place in &self.places {
            let middle = &self.pose.places[place].middle;
            let region =
                Vec::from_iter(middle.iter().zip(cuts).map(|(&share, &cuts)| bin(share, cuts)));
            let gap = |axis: usize| {
                (middle[axis] - (region[axis] as f64 + 0.5) / cuts[axis] as f64)
                    * self.pose.extents[axis]
            };
            // The distance is rounded, so that the last bits of an extent do not decide between two places.
            let distance =
                f64::from((0..cuts.len()).map(|axis| gap(axis).powi(2)).sum::<f64>() as f32);
            regions.entry(region).or_default().push((distance, place));
        }
        let outward = |mut places: Vec<(f64, usize)>| {
            places.sort_by(|a, b| a.0.total_cmp(&b.0));
            places.into_iter().map(|(_, place)| place).collect()
        };
        regions.into_values().map(outward).collect()
    }
}

/// Spends a tick's frames where they cut the squared error most. Returns the number of lengths into which to cut each
/// extent of each part, for each combination of poses.
fn cuts(combinations: &[Vec<&Shown>], frames: usize) -> Vec<Vec<Vec<usize>>> {
    let whole = |poses: &Vec<&Shown>| {
        Vec::from_iter(poses.iter().map(|shown| vec![1; shown.pose.extents.len()]))
    };
    let mut cuts = Vec::from_iter(combinations.iter().map(whole));
    let mut spare = frames.saturating_sub(combinations.len());
    loop {
        let mut best = None;
        let mut best_gain = 0.0;
        for (at, poses) in combinations.iter().enumerate() {
            let weight =
                if poses.iter().all(|shown| shown.pose.is_resting) { RESTING_WEIGHT } else { 1.0 };
            let regions: usize = cuts[at].iter().flatten().product();
            for (part, shown) in poses.iter().enumerate() {
                for (axis, (extent, &count)) in
                    shown.pose.extents.iter().zip(&cuts[at][part]).enumerate()
                {
                    // A speed is cut into an odd number of lengths, so that one frame shows the hero at rest.
                    let more = 1 + usize::from(shown.pose.is_speed[axis]);
                    let cost = regions / count * more;
                    let error = |count: usize| (extent / count as f64).powi(2);
                    let gain = weight * (error(count) - error(count + more)) / cost as f64;
                    if gain > best_gain && cost <= spare && count < shown.pose.places.len() {
                        best = Some(([at, part, axis], more, cost));
                        best_gain = gain;
                    }
                }
            }
        }
        let Some(([at, part, axis], more, cost)) = best else { return cuts };
        cuts[at][part][axis] += more;
        spare -= cost;
    }
}

/// Returns the row that takes each part's place in turn, and sums up the number of the combination of their regions.
fn place_rows(table: &mut JointTableBuilder, regions: &[Vec<Vec<usize>>]) -> u32 {
    let mut next = 0;
    let mut stride = 1;
    for regions in regions.iter().rev() {
        let mut intervals = Vec::new();
        for (region, places) in (0..).zip(regions) {
            intervals.extend(places.iter().map(|&place| Interval {
                first: place as u32,
                add: region * stride,
                next,
            }));
        }
        intervals.sort_unstable_by_key(|interval| interval.first);
        next = table.row(intervals);
        stride *= regions.len() as u32;
    }
    next
}

/// Returns a state for each combination of regions: the one nearest to its middle that has no outcome, if any has none.
fn drawn_states(
    graph: &Parts,
    tick: usize,
    poses: &[&Shown],
    regions: &[Vec<Vec<usize>>],
) -> Vec<u32> {
    let counts = Vec::from_iter(regions.iter().map(Vec::len));
    let last = poses.len() - 1;
    let drawn = |combination: usize| {
        let chosen = digits(combination, &counts);
        let cell = |part: usize, place: usize| poses[part].pose.places[place].drawn;
        let cells =
            (0..poses.len()).map(|part| cell(part, regions[part][chosen[part]][0])).collect();
        let middle = JointState { tick, cells };
        let mut outward = regions[last][chosen[last]].iter().map(|&place| {
            let mut joint = middle.clone();
            joint.cells[last] = cell(last, place);
            joint
        });
        let alive = outward.find(|joint| graph.outcome_code(joint) == Some(0));
        graph.join(&alive.unwrap_or(middle)).map_or(0, |state| state.0)
    };
    (0..counts.iter().product()).map(drawn).collect()
}
