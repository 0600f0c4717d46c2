//! Finds the boxes, among many, that a step passes through.
//!
//! The index is a bounding-volume hierarchy, so a step is tested only against the boxes near it. Unlike a
//! table by state, the index also serves a step of a live game, which has no state number.

use std::collections::BTreeMap;
use std::ops::Range;

use super::jumps::JumpTest;

/// A box, as the least and greatest value of each of its variables, in rising order of their numbers.
pub(super) type Bounds = Vec<(usize, [f64; 2])>;

pub(super) struct RangeIndex {
    /// One tree for each set of variables that some box has.
    trees: Vec<Tree>,
}

/// Marks a node's own box as taken, and likewise all the boxes of its subtree.
#[derive(Clone, Copy, Default)]
pub(super) struct Taken {
    own: bool,
    all: bool,
}

/// An implicit binary tree: the root of any range of its nodes is the middle node.
struct Tree {
    axes: Vec<(usize, JumpTest)>,
    /// For each node, the number of its box.
    boxes: Vec<usize>,
    /// These three hold a range for each node and axis: `own` for the node's box, `around` for the bounds of
    /// its subtree, and `common` for the intersection of its subtree's boxes.
    own: Vec<[f64; 2]>,
    around: Vec<[f64; 2]>,
    common: Vec<[f64; 2]>,
}

impl RangeIndex {
    /// `jumps` has a test for each of the graph's variables.
    pub(super) fn new(boxes: &[Bounds], jumps: &[JumpTest]) -> Self {
        let mut groups = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (number, bounds) in boxes.iter().enumerate() {
            groups.entry(bounds.iter().map(|(at, _)| *at).collect()).or_default().push(number);
        }
        let tree = |(axes, mut numbers): (Vec<usize>, Vec<usize>)| {
            arrange(&mut numbers, boxes);
            let own = Vec::from_iter(numbers.iter().flat_map(|&at| &boxes[at]).map(|axis| axis.1));
            let axes = axes.into_iter().map(|at| (at, jumps[at])).collect();
            let mut tree =
                Tree { axes, boxes: numbers, around: own.clone(), common: own.clone(), own };
            tree.enclose(0..tree.boxes.len());
            tree
        };
        Self { trees: groups.into_iter().map(tree).collect() }
    }

    /// Gives `found` each box that the step from one row of values to the next passes through or ends in.
    /// `taken` is empty, or has an item for each box; a box is then found only once.
    pub(super) fn find(
        &self,
        step: [&[f64]; 2],
        mut taken: &mut [Taken],
        found: &mut impl FnMut(usize),
    ) {
        for tree in &self.trees {
            let taken = taken.split_off_mut(..tree.boxes.len()).unwrap_or_default();
            tree.find(0..tree.boxes.len(), tree.path_of(step), taken, found);
        }
    }

    /// Works like `find`, but skips the boxes that the step begins in, which may be most of the open-ended
    /// ones.
    pub(super) fn find_entered(&self, step: [&[f64]; 2], found: &mut impl FnMut(usize)) {
        for tree in &self.trees {
            tree.find_entered(0..tree.boxes.len(), step[0], tree.path_of(step), found);
        }
    }
}

impl Tree {
    /// Returns the ends of the path that a step travels. A jump travels none, so both ends are its destination.
    fn path_of<'a>(&self, [from, to]: [&'a [f64]; 2]) -> [&'a [f64]; 2] {
        let jumps = |&(at, test): &(usize, JumpTest)| test.is_jump(from[at], to[at]);
        [if self.axes.iter().any(jumps) { to } else { from }, to]
    }

    fn enclose(&mut self, nodes: Range<usize>) -> Option<usize> {
        let root = root_of(&nodes)?;
        let width = self.axes.len();
        for side in [nodes.start..root, root + 1..nodes.end] {
            let Some(child) = self.enclose(side) else { continue };
            for axis in 0..width {
                let [least, most] = self.around[child * width + axis];
                let around = &mut self.around[root * width + axis];
                *around = [around[0].min(least), around[1].max(most)];
                let [least, most] = self.common[child * width + axis];
                let common = &mut self.common[root * width + axis];
                *common = [common[0].max(least), common[1].min(most)];
            }
        }
        Some(root)
    }

    /// Searches a subtree, and returns true if all its boxes are taken. Most calls end at the first test.
    #[inline(always)]
    fn find(
        &self,
        nodes: Range<usize>,
        step: [&[f64]; 2],
        taken: &mut [Taken],
        found: &mut impl FnMut(usize),
    ) -> bool {
        let Some(root) = root_of(&nodes) else { return true };
        let is_taken = taken.get(root).is_some_and(|mark| mark.all);
        is_taken
            || (self.is_near(&self.around, root, step)
                && self.descend(nodes, root, step, taken, found))
    }

    fn descend(
        &self,
        nodes: Range<usize>,
        root: usize,
        step: [&[f64]; 2],
        taken: &mut [Taken],
        found: &mut impl FnMut(usize),
    ) -> bool {
        let mut own = taken.get(root).is_some_and(|mark| mark.own);
        if !own && self.is_near(&self.own, root, step) && self.is_crossed(root, step) {
            found(self.boxes[root]);
            own = true;
        }
        let low = self.find(nodes.start..root, step, taken, found);
        let all = self.find(root + 1..nodes.end, step, taken, found) && low && own;
        taken.get_mut(root).into_iter().for_each(|mark| *mark = Taken { own, all });
        all
    }

    fn find_entered(
        &self,
        nodes: Range<usize>,
        from: &[f64],
        path: [&[f64]; 2],
        found: &mut impl FnMut(usize),
    ) {
        let Some(root) = root_of(&nodes) else { return };
        let may_enter =
            |outer, inner| self.is_near(outer, root, path) && !self.is_near(inner, root, [from; 2]);
        if may_enter(&self.around, &self.common) {
            if may_enter(&self.own, &self.own) && self.is_crossed(root, path) {
                found(self.boxes[root]);
            }
            self.find_entered(nodes.start..root, from, path, found);
            self.find_entered(root + 1..nodes.end, from, path, found);
        }
    }

    /// True if the step's bounding box meets the node's box in `ranges`. NaN meets nothing.
    fn is_near(&self, ranges: &[[f64; 2]], node: usize, [from, to]: [&[f64]; 2]) -> bool {
        self.axes.iter().zip(&ranges[node * self.axes.len()..]).all(|(&(at, _), &[least, most])| {
            let (from, to) = (from[at], to[at]);
            (from <= most || to <= most) && (from >= least || to >= least)
        })
    }

    /// The slab test, for a box that is near: the shares of the step within each axis's range must overlap.
    fn is_crossed(&self, node: usize, [from, to]: [&[f64]; 2]) -> bool {
        let (mut enters, mut leaves) = (0f64, 1f64);
        let ranges = self.axes.iter().zip(&self.own[node * self.axes.len()..]);
        for (&(at, _), range) in ranges.filter(|((at, _), _)| from[*at] != to[*at]) {
            let shares = range.map(|end| (end - from[at]) / (to[at] - from[at]));
            enters = enters.max(shares[0].min(shares[1]));
            leaves = leaves.min(shares[0].max(shares[1]));
        }
        enters <= leaves
    }
}

fn root_of(nodes: &Range<usize>) -> Option<usize> {
    (!nodes.is_empty()).then(|| nodes.start + nodes.len() / 2)
}

/// Orders the boxes as a tree, by halving them recursively along the axis on which they overlap least.
fn arrange(numbers: &mut [usize], boxes: &[Bounds]) {
    if numbers.len() < 2 {
        return;
    }
    let range = |number: usize, axis: usize| boxes[number][axis].1.map(|end| end / 4.0);
    let is_open = |end: f64| end.abs() >= f64::MAX / 4.0;
    // A range with an open end counts as centred on its other end, since the midpoint would be useless.
    let centre = |number: usize, axis: usize| match range(number, axis) {
        [open, end] | [end, open] if is_open(open) => end,
        [least, most] => least.midpoint(most),
    };
    let separation = |&axis: &usize| {
        let centres = numbers.iter().map(|&number| centre(number, axis));
        let spread = centres.clone().fold(f64::MIN, f64::max) - centres.fold(f64::MAX, f64::min);
        let width = |[a, b]: [f64; 2]| if is_open(a) || is_open(b) { spread } else { b - a };
        let widths = numbers.iter().map(|&number| width(range(number, axis)));
        (spread / widths.sum::<f64>()).max(0.0).to_bits()
    };
    let axis = (0..boxes[numbers[0]].len()).max_by_key(separation);
    let Some(axis) = axis else { return };
    let order = |a: &usize, b: &usize| centre(*a, axis).total_cmp(&centre(*b, axis));
    let (low, _, high) = numbers.select_nth_unstable_by(numbers.len() / 2, order);
    arrange(low, boxes);
    arrange(high, boxes);
}
