//! Cuts a cloud of weighted points into cells, as a k-d tree does: across the axis of most variance.
//!
//! A fixed grid would spend as much on empty and unlikely places as on busy ones, and its lines would
//! ignore the game's own steps. These cuts fall between the clusters that the steps make.

use std::collections::BinaryHeap;

use rayon::prelude::*;

/// The fewest points in a cell that is worth handing to another thread.
const LEAST_SHARED: usize = 2048;
/// Coordinates are held in groups of this size, which the processor works on at once.
const LANES: usize = 4;
/// Coordinates are clamped to this size, so that their squares stay within single precision.
const FURTHEST: f64 = 1e15;
/// The most cells of a cloud that are evened out, and how many times.
const MOST_EVENED: usize = 16;
const EVENING_ROUNDS: usize = 6;

type Lanes = [f32; LANES];

pub(super) struct Cloud {
    /// Each point's offset from the first point, in units of `rounding`.
    rows: Vec<Lanes>,
    width: usize,
    weights: Vec<f32>,
    /// Coordinates that differ by no more than this count as the same.
    rounding: f64,
}

/// A cell's best cut.
#[derive(Clone, Copy)]
struct Cut {
    /// The weighted squared distances of the cell's points from their mean.
    error: f64,
    axis: usize,
    at: f32,
}

impl Cloud {
    /// Takes points that lie end to end. Axes on which all agree within `rounding` are left out.
    pub(super) fn new(points: &[f64], weights: Vec<f32>, rounding: f64) -> Self {
        let axes = points.len() / weights.len().max(1);
        let rounding = rounding.max(f64::MIN_POSITIVE);
        let varies = |&axis: &usize| {
            points[axis..].iter().step_by(axes).any(|value| (value - points[axis]).abs() > rounding)
        };
        let kept = Vec::from_iter((0..axes).filter(varies));
        let width = kept.len().div_ceil(LANES);
        let scale = rounding.recip();
        let mut rows = vec![Lanes::default(); weights.len() * width];
        for (row, point) in rows.chunks_mut(width.max(1)).zip(points.chunks(axes.max(1))) {
            for (to, &axis) in row.as_flattened_mut().iter_mut().zip(&kept) {
                *to = ((point[axis] - points[axis]) * scale).clamp(-FURTHEST, FURTHEST) as f32;
            }
        }
        Self { rows, width, weights, rounding }
    }

    /// Cuts until `is_small` accepts each cell, given its points and its error. Sorts `members` by cell, and
    /// returns the cells' sizes.
    pub(super) fn cut_until(
        &self,
        members: &mut [u32],
        is_small: &(impl Fn(&[u32], f64) -> bool + Sync),
    ) -> Vec<usize> {
        let mut sizes = Vec::new();
        self.cut_into(members, is_small, &mut sizes);
        sizes
    }

    fn cut_into(
        &self,
        members: &mut [u32],
        is_small: &(impl Fn(&[u32], f64) -> bool + Sync),
        sizes: &mut Vec<usize>,
    ) {
        let cut = self.best_cut(members).filter(|cut| !is_small(members, cut.error));
        let Some(cut) = cut else { return sizes.push(members.len()) };
        let is_large = members.len() >= LEAST_SHARED;
        let lower = self.apply(cut, members);
        let (lower, upper) = members.split_at_mut(lower);
        if is_large {
            let ((), rest) = rayon::join(
                || self.cut_into(lower, is_small, sizes),
                || self.cut_until(upper, is_small),
            );
            sizes.extend(rest);
        } else {
            self.cut_into(lower, is_small, sizes);
            self.cut_into(upper, is_small, sizes);
        }
    }

    /// Returns the member nearest to the cell's weighted mean, among those that `is_allowed` accepts.
    pub(super) fn medoid(&self, members: &[u32], is_allowed: impl Fn(u32) -> bool) -> u32 {
        if let [only] = members {
            return *only;
        }
        let mean = self.mean(members);
        let distance = |member: u32| self.squared_distance(member, &mean);
        let allowed = members.iter().copied().filter(|&member| is_allowed(member));
        allowed.min_by_key(|&member| (distance(member).to_bits(), member)).unwrap_or(members[0])
    }

    /// Moves each point of the cloud's cells to the cell whose mean is nearest, a few times over. Cuts alone leave
    /// three cells as a half and two quarters. Many cells are left as they are, since this would take too long.
    pub(super) fn even_out(&self, cells: &mut [(usize, Vec<u32>)]) {
        if !(3..=MOST_EVENED).contains(&cells.len()) {
            return;
        }
        for _ in 0..EVENING_ROUNDS {
            let means = Vec::from_iter(cells.iter().map(|(_, members)| self.mean(members)));
            let mut evened = vec![Vec::new(); cells.len()];
            for &member in cells.iter().flat_map(|(_, members)| members) {
                let distance = |&at: &usize| self.squared_distance(member, &means[at]).to_bits();
                evened[(0..means.len()).min_by_key(distance).unwrap_or(0)].push(member);
            }
            if evened.iter().any(Vec::is_empty) {
                return;
            }
            cells.iter_mut().zip(evened).for_each(|((_, members), evened)| *members = evened);
        }
    }

    fn mean(&self, members: &[u32]) -> Vec<Lanes> {
        let first = self.row(members[0]);
        let of_group = |group: usize| {
            let Moments { total, sums, .. } = self.moments(members, group);
            std::array::from_fn(|lane| first[group][lane] + sums[lane] / total)
        };
        (0..self.width).map(of_group).collect()
    }

    fn squared_distance(&self, member: u32, point: &[Lanes]) -> f32 {
        let gaps = self.row(member).as_flattened().iter().zip(point.as_flattened());
        gaps.map(|(value, other)| (value - other).powi(2)).sum()
    }

    fn row(&self, member: u32) -> &[Lanes] {
        &self.rows[member as usize * self.width..][..self.width]
    }

    fn coordinate(&self, member: u32, axis: usize) -> f32 {
        self.rows[member as usize * self.width + axis / LANES][axis % LANES]
    }

    fn moments(&self, members: &[u32], group: usize) -> Moments {
        let first = self.row(members[0])[group];
        let mut moments = Moments::default();
        for &member in members {
            let weight = self.weights[member as usize];
            let row = self.rows[member as usize * self.width + group];
            moments.total += weight;
            for lane in 0..LANES {
                let gap = row[lane] - first[lane];
                moments.sums[lane] += weight * gap;
                moments.squares[lane] += weight * gap * gap;
                moments.plain_squares[lane] += gap * gap;
            }
        }
        moments
    }

    /// Returns the cut across the axis of most variance, or None if the points differ only by rounding.
    fn best_cut(&self, members: &[u32]) -> Option<Cut> {
        let [first, _, ..] = members else { return None };
        let mut error = 0.0;
        let mut best = None::<(f32, usize, f32)>;
        for group in 0..self.width {
            let Moments { total, sums, squares, plain_squares } = self.moments(members, group);
            for lane in (0..LANES).filter(|&lane| plain_squares[lane] > members.len() as f32) {
                let axis = group * LANES + lane;
                let mean = sums[lane] / total;
                let spread = (squares[lane] - mean * sums[lane]).max(f32::MIN_POSITIVE);
                error += f64::from(spread);
                if best.is_none_or(|(most, ..)| spread > most) {
                    best = Some((spread, axis, self.coordinate(*first, axis) + mean));
                }
            }
        }
        // The cut lies a little to one side of the mean, so as not to split points that differ only by rounding.
        let (_, axis, mean) = best?;
        let is_above = |&member: &u32| self.coordinate(member, axis) > mean + 0.5;
        let at = if members.iter().any(is_above) { mean + 0.5 } else { (mean - 0.5).next_down() };
        Some(Cut {
            error: (error * self.rounding * self.rounding).max(f64::MIN_POSITIVE),
            axis,
            at,
        })
    }

    /// Moves the members below the cut to the front, and returns their number. Neither side is empty.
    fn apply(&self, cut: Cut, members: &mut [u32]) -> usize {
        let mut lower = 0;
        for at in 0..members.len() {
            let is_lower = self.coordinate(members[at], cut.axis) <= cut.at;
            members.swap(lower, at);
            lower += usize::from(is_lower);
        }
        lower.clamp(1, members.len() - 1)
    }
}

/// Sums over a cell of each point's offset from the first point. All but `plain_squares` are weighted.
#[derive(Default)]
struct Moments {
    total: f32,
    sums: Lanes,
    squares: Lanes,
    plain_squares: Lanes,
}

/// Cuts each cloud into `least` cells, and then whichever cell has most error, until there are `count`
/// in all. Returns each cell's cloud and members.
pub(super) fn cut_to_count(clouds: &[Cloud], least: usize, count: usize) -> Vec<(usize, Vec<u32>)> {
    let whole = |(at, cloud): (usize, &Cloud)| (at, Vec::from_iter(0..cloud.weights.len() as u32));
    let mut cells = Vec::from_iter(clouds.iter().enumerate().map(whole));
    let cut_of = |(cloud, members): &(usize, Vec<u32>)| clouds[*cloud].best_cut(members);
    let mut cuts: Vec<Option<Cut>> = cells.par_iter().map(cut_of).collect();
    // Non-negative floats sort in the same order as their bits.
    let rank = |cuts: &[Option<Cut>], at: usize, depth: u32| {
        Some((1 << depth < least, cuts[at]?.error.to_bits(), at, depth))
    };
    let mut queue = BinaryHeap::from_iter((0..cells.len()).filter_map(|at| rank(&cuts, at, 0)));
    while cells.len() < count
        && let Some((.., at, depth)) = queue.pop()
        && let Some(cut) = cuts[at]
    {
        let (cloud, members) = &mut cells[at];
        let lower = clouds[*cloud].apply(cut, members);
        let upper = (*cloud, members.split_off(lower));
        members.shrink_to_fit();
        cuts[at] = cut_of(&cells[at]);
        cuts.push(cut_of(&upper));
        cells.push(upper);
        let depth = (depth + 1).min(least as u32);
        queue.extend([at, cells.len() - 1].into_iter().filter_map(|at| rank(&cuts, at, depth)));
    }
    cells
}
