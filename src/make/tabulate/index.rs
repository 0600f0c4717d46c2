//! Finds nearest neighbours among points that keep arriving.
//!
//! Points arrive in order of progress, which unbalances a tree that grows by insertion. So the index is a few
//! balanced k-d trees that merge as they grow. An edge's search must also skip the points that are not further
//! along the course. No crate does both.

use std::ops::Range;

const LEAF: usize = 12;
/// Each tree is over this many times the size of the next. Few trees suit the many searches.
const GROWTH: usize = 6;

#[derive(Clone, Copy)]
struct Item {
    id: u32,
    along: f64,
}

/// The conditions that a point must meet to be found.
pub(crate) struct Search<'a, F> {
    pub point: &'a [f64],
    /// A point is found only if its progress is above this.
    pub beyond: f64,
    pub accept: F,
    /// The squared distance that a point must be within. It shrinks as points are found.
    pub within: f64,
}

#[derive(Default)]
pub(crate) struct Index {
    /// The trees, from the largest and oldest to the newest.
    trees: Vec<Tree>,
}

impl Index {
    pub(crate) fn insert(&mut self, id: u32, point: &[f64], along: f64) {
        let mut tree = self.trees.pop_if(|tree| tree.items.len() < LEAF).unwrap_or_default();
        tree.items.push(Item { id, along });
        tree.points.extend(point);
        if tree.items.len() == LEAF {
            while let Some(older) =
                self.trees.pop_if(|older| older.items.len() <= GROWTH * tree.items.len())
            {
                tree.items.extend(older.items);
                tree.points.extend(older.points);
            }
            tree.build();
        }
        self.trees.push(tree);
    }

    /// Returns the id and squared distance of the nearest point that meets the conditions.
    pub(crate) fn nearest(&self, mut search: Search<impl Fn(u32) -> bool>) -> Option<(u32, f64)> {
        let mut best = None;
        for tree in self.trees.iter().rev() {
            match tree.nodes.is_empty() {
                true => tree.scan(0..tree.items.len(), &mut search, &mut best),
                false => tree.search(0, tree.distance(0, search.point), &mut search, &mut best),
            }
        }
        best.map(|id| (id, search.within))
    }

    /// Returns the id and squared distance of the nearest accepted point, wherever it lies.
    pub(crate) fn closest(&self, to: &[f64], accept: impl Fn(u32) -> bool) -> Option<(u32, f64)> {
        self.nearest(Search { point: to, beyond: f64::NEG_INFINITY, accept, within: f64::INFINITY })
    }
}

/// A k-d tree. While it has no nodes, it is a short list that is still filling.
#[derive(Default)]
struct Tree {
    items: Vec<Item>,
    points: Vec<f64>,
    nodes: Vec<Node>,
    /// For each node, the least and greatest value on each axis.
    bounds: Vec<[f64; 2]>,
}

/// A node of a tree. Its first child is the next node, and a leaf's `second_child` is 0.
struct Node {
    items: Range<usize>,
    second_child: usize,
    furthest: f64,
}

impl Tree {
    fn build(&mut self) {
        let axes = self.points.len() / self.items.len();
        let mut order: Vec<u32> = (0..self.items.len() as u32).collect();
        self.split(&mut order, 0, axes);
        self.items = order.iter().map(|&at| self.items[at as usize]).collect();
        self.points = order
            .iter()
            .flat_map(|&at| &self.points[at as usize * axes..][..axes])
            .copied()
            .collect();
    }

    fn split(&mut self, order: &mut [u32], first: usize, axes: usize) {
        let node = self.nodes.len();
        let mut furthest = f64::NEG_INFINITY;
        self.bounds.resize((node + 1) * axes, [f64::INFINITY, f64::NEG_INFINITY]);
        let bounds = &mut self.bounds[node * axes..];
        for &at in order.iter() {
            furthest = furthest.max(self.items[at as usize].along);
            for ([least, most], &value) in bounds.iter_mut().zip(&self.points[at as usize * axes..])
            {
                *least = least.min(value);
                *most = most.max(value);
            }
        }
        self.nodes.push(Node { items: first..first + order.len(), second_child: 0, furthest });
        if order.len() > LEAF {
            let extent = |axis: usize| bounds[axis][1] - bounds[axis][0];
            let widest = (0..axes).max_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or(0);
            let middle = order.len() / 2;
            let value = |at: u32| self.points[at as usize * axes + widest];
            order.select_nth_unstable_by(middle, |&a, &b| {
                value(a).total_cmp(&value(b)).then(a.cmp(&b))
            });
            let (low, high) = order.split_at_mut(middle);
            self.split(low, first, axes);
            self.nodes[node].second_child = self.nodes.len();
            self.split(high, first + middle, axes);
        }
    }

    fn distance(&self, node: usize, point: &[f64]) -> f64 {
        let gap = |([least, most], value): (&[f64; 2], &f64)| {
            (least - value).max(value - most).max(0.0).powi(2)
        };
        self.bounds[node * point.len()..].iter().zip(point).map(gap).sum()
    }

    fn search(
        &self,
        at: usize,
        distance: f64,
        search: &mut Search<impl Fn(u32) -> bool>,
        best: &mut Option<u32>,
    ) {
        let node = &self.nodes[at];
        if distance >= search.within || node.furthest <= search.beyond {
            return;
        }
        if node.second_child == 0 {
            return self.scan(node.items.clone(), search, best);
        }
        let measured = |child| (child, self.distance(child, search.point));
        let mut children = [measured(at + 1), measured(node.second_child)];
        if children[1].1 < children[0].1 {
            children.reverse();
        }
        for (child, distance) in children {
            self.search(child, distance, search, best);
        }
    }

    fn scan(
        &self,
        items: Range<usize>,
        search: &mut Search<impl Fn(u32) -> bool>,
        best: &mut Option<u32>,
    ) {
        let axes = search.point.len();
        for (item, point) in self.items[items.clone()]
            .iter()
            .zip(self.points[items.start * axes..].chunks_exact(axes))
        {
            let distance: f64 = point.iter().zip(search.point).map(|(a, b)| (a - b).powi(2)).sum();
            if distance < search.within && item.along > search.beyond && (search.accept)(item.id) {
                search.within = distance;
                *best = Some(item.id);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_full_scan_finds_even_where_points_share_coordinates() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let axes = random.usize(1..6);
            let point = |random: &mut fastrand::Rng| {
                Vec::from_iter((0..axes).map(|_| f64::from(random.u8(..12))))
            };
            let mut index = Index::default();
            let mut points = Vec::new();
            for id in 0..600 {
                points.push(point(&mut random));
                index.insert(id, &points[id as usize], points[id as usize][0]);
                let query = point(&mut random);
                let beyond = random.f64() * 14.0 - 2.0;
                let within = random.f64() * 60.0;
                let distance = |other: &Vec<f64>| {
                    other.iter().zip(&query).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
                };
                let allowed = points.iter().step_by(2).filter(|other| other[0] > beyond);
                let expected =
                    allowed.map(distance).filter(|&found| found < within).min_by(f64::total_cmp);
                let found = index.nearest(Search {
                    point: &query,
                    beyond,
                    accept: |id: u32| id.is_multiple_of(2),
                    within,
                });
                assert_eq!(
                    found.map(|(id, _)| distance(&points[id as usize])),
                    expected,
                    "seed {seed}"
                );
            }
        }
    }
}
