//! Says which cells of a part to try first when outcomes are searched for, and which to try between two that differ.

use super::cells::Cells;

/// Two cells count as touching if their gap is below this share of the spacing.
const TOUCHING: f64 = 1.0 / 24.0;
/// In a part with no more cells than this, only neighbours touch.
const FEW_CELLS: usize = 256;

/// Cells in order of rank. A *position* is a cell's place in that order.
pub(super) struct Scan<'a> {
    cells: &'a Cells,
    ranked: Vec<u32>,
}

/// How a cell's outcomes are found.
#[derive(Clone, Copy)]
pub(super) struct Rung {
    /// Zero for a cell that is always tried. Any other has a higher depth than its neighbours.
    pub depth: usize,
    /// The positions of two cells that lie around this one. If they have the same outcomes, so has this.
    pub neighbours: [usize; 2],
}

impl<'a> Scan<'a> {
    pub(super) fn new(cells: &'a Cells, ranked: Vec<u32>) -> Self {
        Self { cells, ranked }
    }

    /// Returns the positions of each line's ends, and of enough cells between to leave no gap over the spacing.
    pub(super) fn coarse(&self) -> Vec<usize> {
        let mut positions: Vec<usize> = Vec::new();
        for position in 0..self.ranked.len() {
            let can_wait = |&last: &usize| {
                position + 1 < self.ranked.len()
                    && self.gap(last, position + 1) < self.cells.lines.spacing
            };
            if !positions.last().is_some_and(can_wait) {
                positions.push(position);
            }
        }
        positions
    }

    /// Returns a position between two whose outcomes differ, or None if the edge has been found.
    pub(super) fn between(&self, low: usize, high: usize) -> Option<usize> {
        let touches = self.ranked.len() > FEW_CELLS
            && self.gap(low, high) < TOUCHING * self.cells.lines.spacing;
        (high - low > 1 && !touches).then_some(low.midpoint(high))
    }

    /// Returns the nearest position on one side that is at least `gap` away in the same line.
    pub(super) fn beyond(&self, position: usize, gap: f64, is_higher: bool) -> Option<usize> {
        let is_far = |&other: &usize| self.gap(position, other) >= gap;
        let found = match is_higher {
            true => (position..self.ranked.len()).find(is_far),
            false => (0..position).rev().find(is_far),
        };
        found.filter(|&other| self.gap(position, other).is_finite())
    }

    /// Returns a rung for each position, by halving the gaps between those that are always tried.
    pub(super) fn ladder(&self, tries_all: bool) -> Vec<Rung> {
        let own = |position| Rung { depth: 0, neighbours: [position; 2] };
        let mut rungs = Vec::from_iter((0..self.ranked.len()).map(own));
        let coarse = if tries_all { Vec::new() } else { self.coarse() };
        let mut gaps = Vec::from_iter(coarse.windows(2).map(|pair| ([pair[0], pair[1]], 1)));
        while let Some(([low, high], depth)) = gaps.pop() {
            if let Some(middle) = self.between(low, high) {
                rungs[middle] = Rung { depth, neighbours: [low, high] };
                gaps.extend([([low, middle], depth + 1), ([middle, high], depth + 1)]);
            } else {
                rungs[low + 1..high].fill(Rung { depth, neighbours: [low; 2] });
            }
        }
        rungs
    }

    /// Returns the distance between two cells, which is infinite if they are in different lines.
    fn gap(&self, a: usize, b: usize) -> f64 {
        let [a, b] = [a, b].map(|position| self.cells.get(self.ranked[position]));
        if a.line == b.line { (a.along - b.along).abs() } else { f64::INFINITY }
    }
}
