//! Finds the nearest of a plate's frames that has a figure or a light, and chooses the frames to draw next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The number of ranks that an axis can have.
const RANKS: usize = 3;

/// How far apart two points are along the axes of each rank. Gaps compare as arrays do, so any difference in one
/// rank counts for more than all those in the later ranks.
pub(super) type Gap = [f64; RANKS];

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub rank: usize,
    /// True if any difference along the axis adds 1 to a gap. Otherwise its square is added.
    pub is_exact: bool,
}

/// A k-d tree over fixed points, of which some are *marked*. A search finds only marked points.
pub(super) struct Nearest {
    axes: Vec<Axis>,
    /// Each point's value on each axis.
    values: Vec<f64>,
    /// The points in the tree's order. The node for a range of this list is the point in its middle.
    order: Vec<usize>,
    /// Each point's position in `order`.
    positions: Vec<usize>,
    is_marked: Vec<bool>,
    /// For each node and axis, the least and greatest value of the marked points in the node's range.
    boxes: Vec<[f64; 2]>,
    /// For each node, true if its range has a marked point.
    has_marks: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Found {
    pub point: usize,
    pub gap: Gap,
}

impl Nearest {
    /// Makes a tree of `count` points, none of them marked. `value` takes a point and a position in `axes`.
    pub(super) fn new(count: usize, axes: Vec<Axis>, value: impl Fn(usize, usize) -> f64) -> Self {
        let width = axes.len();
        let values = (0..count * width).map(|at| value(at / width, at % width));
        let mut tree = Self {
            axes,
            values: values.map(|value| if value.is_finite() { value } else { 0.0 }).collect(),
            order: Vec::new(),
            positions: vec![0; count],
            is_marked: vec![false; count],
            boxes: vec![[f64::INFINITY, f64::NEG_INFINITY]; count * width],
            has_marks: vec![false; count],
        };
        let mut order = Vec::from_iter(0..count);
        tree.arrange(&mut order);
        order.iter().enumerate().for_each(|(position, &point)| tree.positions[point] = position);
        Self { order, ..tree }
    }

    /// Splits the points across the widest axis of the first rank in which they differ, and then each half.
    fn arrange(&self, points: &mut [usize]) {
        if points.len() < 2 {
            return;
        }
        let width = |axis: usize| {
            let values = points.iter().map(|&point| self.point(point)[axis]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let widths = (0..self.axes.len()).map(|axis| (axis, width(axis)));
        let key = |&(axis, width): &(usize, f64)| (Reverse(self.axes[axis].rank), width.to_bits());
        let Some((axis, _)) = widths.filter(|(_, width)| *width > 0.0).max_by_key(key) else {
            return;
        };
        let (before, _, after) = points.select_nth_unstable_by(points.len() / 2, |&a, &b| {
            self.point(a)[axis].total_cmp(&self.point(b)[axis])
        });
        self.arrange(before);
        self.arrange(after);
    }

    pub(super) fn point(&self, point: usize) -> &[f64] {
        &self.values[point * self.axes.len()..][..self.axes.len()]
    }

    pub(super) fn mark(&mut self, point: usize) {
        self.is_marked[point] = true;
        let width = self.axes.len();
        let position = self.positions[point];
        let mut range = 0..self.order.len();
        loop {
            let node = range.start.midpoint(range.end);
            self.has_marks[node] = true;
            let sides = self.boxes[node * width..][..width].iter_mut();
            for ([least, most], value) in sides.zip(&self.values[point * width..]) {
                *least = least.min(*value);
                *most = most.max(*value);
            }
            if node == position {
                return;
            }
            range = if position < node { range.start..node } else { node + 1..range.end };
        }
    }

    /// Returns the marked point that is nearest to one of the tree's points. A marked point finds itself.
    pub(super) fn to(&self, point: usize) -> Option<Found> {
        if self.is_marked[point] {
            return Some(Found { point, gap: Gap::default() });
        }
        self.several(self.point(point), 1).pop()
    }

    /// Returns up to `count` marked points, the nearest to `values` first.
    pub(super) fn several(&self, values: &[f64], count: usize) -> Vec<Found> {
        let mut found = Vec::new();
        self.search(0..self.order.len(), values, count, &mut found);
        found
    }

    fn search(&self, range: Range<usize>, to: &[f64], count: usize, found: &mut Vec<Found>) {
        let is_near =
            |gap: Gap, found: &[Found]| found.get(count - 1).is_none_or(|last| gap < last.gap);
        if !self.least_gap(&range, to).is_some_and(|gap| is_near(gap, found)) {
            return;
        }
        let node = range.start.midpoint(range.end);
        let point = self.order[node];
        let gap = self.gap(|axis| (self.point(point)[axis] - to[axis]).abs());
        if self.is_marked[point] && is_near(gap, found) {
            found.insert(found.partition_point(|other| other.gap <= gap), Found { point, gap });
            found.truncate(count);
        }
        let mut halves = [range.start..node, node + 1..range.end];
        if self.least_gap(&halves[1], to) < self.least_gap(&halves[0], to) {
            halves.reverse();
        }
        halves.into_iter().for_each(|half| self.search(half, to, count, found));
    }

    /// Returns a gap that no marked point in the range is nearer than, or `None` if the range has no such point.
    fn least_gap(&self, range: &Range<usize>, to: &[f64]) -> Option<Gap> {
        let node = range.start.midpoint(range.end);
        (!range.is_empty() && self.has_marks[node]).then(|| {
            self.gap(|axis| {
                let [least, most] = self.boxes[node * self.axes.len() + axis];
                (least - to[axis]).max(to[axis] - most).max(0.0)
            })
        })
    }

    fn gap(&self, along: impl Fn(usize) -> f64) -> Gap {
        let mut gap = Gap::default();
        for (at, axis) in self.axes.iter().enumerate() {
            let length = along(at);
            gap[axis.rank] += if axis.is_exact { f64::from(length > 0.0) } else { length * length };
        }
        gap
    }

    /// Marks the candidates one by one, the most useful first, for as long as `accept` returns true. A point's
    /// `usefulness` is given its gap to the nearest marked point, if any is marked. It must not be negative, nor
    /// rise as that gap shrinks. `accept` is given the point, that gap and its usefulness.
    pub(super) fn spread(
        &mut self,
        candidates: impl IntoIterator<Item = usize>,
        usefulness: impl Fn(usize, Option<Gap>) -> f64,
        mut accept: impl FnMut(usize, Option<Gap>, f64) -> bool,
    ) {
        let gap = |tree: &Self, point| tree.to(point).map(|found| found.gap);
        // Floats that are not negative have the order of their bits.
        let key = |point, gap| (usefulness(point, gap).to_bits(), Reverse(point));
        let unmarked = candidates.into_iter().filter(|&point| !self.is_marked[point]);
        let mut queue = BinaryHeap::from_iter(unmarked.map(|point| key(point, gap(self, point))));
        // A usefulness in the queue may be too high by now, so each is worked out again when it comes first.
        while let Some(queued @ (bits, Reverse(point))) = queue.pop() {
            let gap = gap(self, point);
            let now = key(point, gap);
            if now < queued {
                queue.push(now);
            } else if accept(point, gap, f64::from_bits(bits)) {
                self.mark(point);
            } else {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_trying_every_marked_point_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        let axes = [(0, true), (1, false), (2, false), (2, false)];
        let axes = Vec::from(axes.map(|(rank, is_exact)| Axis { rank, is_exact }));
        for count in [1, 2, 7, 90] {
            let mut row =
                |_| [random.u8(..3).into(), random.u8(..5).into(), random.f64(), random.f64()];
            let rows = Vec::from_iter((0..count).map(&mut row));
            let mut tree = Nearest::new(count, axes.clone(), |point, axis| rows[point][axis]);
            assert_eq!(tree.to(0), None);
            for marked in 0..count {
                tree.mark(marked);
                let to = row(0);
                let gap = |from: &[f64; 4]| tree.gap(|axis| (from[axis] - to[axis]).abs());
                let mut gaps = Vec::from_iter(rows[..=marked].iter().map(gap));
                gaps.sort_by(|a, b| a.partial_cmp(b).unwrap());
                gaps.truncate(3);
                assert_eq!(
                    Vec::from_iter(tree.several(&to, 3).iter().map(|found| found.gap)),
                    gaps
                );
            }
        }
    }

    #[test]
    fn spreading_many_points_weighs_each_only_a_few_times() {
        let count = 4096;
        let axes = vec![Axis { rank: 2, is_exact: false }];
        let mut tree = Nearest::new(count, axes, |point, _| point as f64);
        let weighings = std::cell::Cell::new(0);
        let usefulness = |_, gap: Option<Gap>| {
            weighings.set(weighings.get() + 1);
            gap.map_or(f64::MAX, |gap| gap[2])
        };
        let mut order = Vec::new();
        tree.spread(0..count, usefulness, |point, _, _| {
            order.push(point);
            true
        });
        assert_eq!((&order[..3], order.len()), (&[0, 4095, 2047][..], count));
        assert!(weighings.get() < 24 * count, "{}", weighings.get());
    }
}
