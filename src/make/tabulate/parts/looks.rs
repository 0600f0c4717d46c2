//! Sorts a set of cells by how they look: into poses, and within each pose into places that are close together.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use indexmap::IndexMap;

use super::cells::{Cells, START};
use super::level::Level;
use crate::make::game::Kind;
use crate::make::tabulate::appearance::weighted_axes;
use crate::pack::Part;

/// The places along a pose's longest axis, and the most that it has in all.
const PLACES_ALONG: f64 = 240.0;
const MOST_PLACES: f64 = 1024.0;
/// Values look the same if they differ by less than this share of their variable's fast change.
const SAME: f64 = 1e-3;

pub(super) struct Looks {
    /// For each cell of the set, its pose and its place in that pose.
    pub of_cell: Vec<[u16; 2]>,
    pub poses: Vec<Pose>,
}

pub(super) struct Pose {
    /// True if no visible timer runs.
    pub is_resting: bool,
    /// The weighted range of each visible variable in which the pose's cells differ.
    pub extents: Vec<f64>,
    /// True for each of those variables that is a speed.
    pub is_speed: Vec<bool>,
    pub places: Vec<Place>,
}

pub(super) struct Place {
    /// Where the place's middle is along each extent, from 0 to 1.
    pub middle: Vec<f64>,
    /// The position in the set of the cell that a frame of this place is drawn for.
    pub drawn: u16,
}

/// A visible variable that is continuous. `at` is its position among the part's variables.
struct Axis {
    at: usize,
    weight: f64,
    least: f64,
    range: f64,
}

impl Looks {
    pub(super) fn new(level: &Level, part: &Part, cells: &Cells, set: &[u32]) -> Self {
        let game = &level.game.description;
        let variables = level.variables_of(part);
        let resolution = |at: usize| SAME * level.survey.tolerance.step(part.variables[at]);
        let visible = (0..variables.len()).filter(|&at| variables[at].visible);
        let of_pose = Vec::from_iter(visible.filter(|&at| variables[at].kind != Kind::Continuous));
        let word = |at: usize, value: f64| match resolution(at) > 0.0 && value != 0.0 {
            true => (value / resolution(at)).round().to_bits() | 1,
            false => (value + 0.0).to_bits(),
        };
        let mut by_pose = IndexMap::<Vec<u64>, Vec<u16>>::new();
        for (&cell, position) in set.iter().zip(0..=u16::MAX) {
            let key = of_pose.iter().map(|&at| word(at, cells.values(cell)[at])).collect();
            by_pose.entry(key).or_default().push(position);
        }

        let weights =
            Vec::from_iter(weighted_axes(game).into_iter().filter_map(|(variable, weight)| {
                let at = part.variables.iter().position(|&own| own == variable)?;
                (variables[at].kind == Kind::Continuous).then_some((at, weight))
            }));
        let values = |position: u16| cells.values(set[usize::from(position)]);
        // A frame is drawn for a cell whose unseen variables are as they are at the start, such as one at rest.
        let unrest = |position: u16| {
            let unseen = (0..variables.len()).filter(|&at| !variables[at].visible);
            let gap =
                |at: usize| (values(position)[at] - cells.values(START)[at]) * variables[at].weight;
            unseen.map(|at| gap(at).powi(2)).sum::<f64>()
        };
        let mut looks = Self { of_cell: vec![[0; 2]; set.len()], poses: Vec::new() };
        for members in by_pose.values() {
            let axis = |&(at, weight): &(usize, f64)| {
                let all = members.iter().map(|&position| values(position)[at]);
                let least = all.clone().fold(f64::MAX, f64::min);
                let range = all.fold(f64::MIN, f64::max) - least;
                (range > resolution(at)).then_some(Axis { at, weight, least, range })
            };
            let axes = Vec::from_iter(weights.iter().filter_map(axis));
            let extents = Vec::from_iter(axes.iter().map(|axis| axis.weight * axis.range));
            let counts = place_counts(&extents);
            let mut by_place = BTreeMap::<Vec<usize>, Vec<u16>>::new();
            for &position in members {
                let share = |axis: &Axis| (values(position)[axis.at] - axis.least) / axis.range;
                let key = axes.iter().zip(&counts).map(|(axis, &count)| bin(share(axis), count));
                by_place.entry(key.collect()).or_default().push(position);
            }
            let is_running =
                |&at: &usize| variables[at].kind == Kind::Timer && values(members[0])[at] > 0.0;
            let mut pose = Pose {
                is_resting: !of_pose.iter().any(is_running),
                extents,
                is_speed: axes.iter().map(|axis| variables[axis.at].rate_of.is_some()).collect(),
                places: Vec::new(),
            };
            for (key, members) in by_place {
                let look = [looks.poses.len() as u16, pose.places.len() as u16];
                members.iter().for_each(|&position| looks.of_cell[usize::from(position)] = look);
                let middle =
                    key.iter().zip(&counts).map(|(&bin, &count)| (bin as f64 + 0.5) / count as f64);
                let calmest =
                    members.iter().copied().min_by(|&a, &b| unrest(a).total_cmp(&unrest(b)));
                pose.places
                    .push(Place { middle: middle.collect(), drawn: calmest.unwrap_or_default() });
            }
            looks.poses.push(pose);
        }
        looks
    }

    /// Returns, for each place of each pose, the ticks from the first to the last of those of its cells.
    pub(super) fn spans(&self, of_cells: &[RangeInclusive<usize>]) -> Vec<Vec<[usize; 2]>> {
        let never = |pose: &Pose| vec![[usize::MAX, 0]; pose.places.len()];
        let mut spans = Vec::from_iter(self.poses.iter().map(never));
        for (&[pose, place], span) in self.of_cell.iter().zip(of_cells) {
            let [first, last] = &mut spans[usize::from(pose)][usize::from(place)];
            *first = (*first).min(*span.start());
            *last = (*last).max(*span.end());
        }
        spans
    }
}

/// Returns which of `count` equal bins a share from 0 to 1 lies in.
pub(super) fn bin(share: f64, count: usize) -> usize {
    ((share * count as f64) as usize).min(count - 1)
}

/// Returns the number of places along each extent, so that all are about equally long.
fn place_counts(extents: &[f64]) -> Vec<usize> {
    let mut length = extents.iter().copied().fold(0.0, f64::max) / PLACES_ALONG;
    let count = |extent: f64, length: f64| (extent / length).round().max(1.0);
    while extents.iter().map(|&extent| count(extent, length)).product::<f64>() > MOST_PLACES {
        length *= 1.1;
    }
    extents.iter().map(|&extent| count(extent, length) as usize).collect()
}
