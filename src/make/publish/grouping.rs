//! Groups frames by when they are needed: frames that follow each other in play go into one file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use indexmap::IndexSet;

/// The graph of which frames follow each other in play. Its members are numbered by how soon play reaches them.
pub(super) struct FrameGraph {
    /// The number that each member's frame has in the pack.
    pub frames: Vec<u32>,
    /// The other members that follow each member, in rising order, each with the weight of the edges to it.
    pub successors: Vec<Vec<(u32, u32)>>,
    /// The same for the members that it follows.
    pub predecessors: Vec<Vec<(u32, u32)>>,
}

/// Returns the weight of a control's edge. Doing nothing outweighs all the other controls together.
pub(super) fn weight(control: usize, controls: usize) -> u32 {
    if control == 0 { controls as u32 } else { 1 }
}

impl FrameGraph {
    /// Builds the graph from `shown`, which has each state's frame. A frame that no run can reach is left out.
    pub(super) fn new<'a>(shown: &[u32], edges: impl Fn(u32) -> &'a [u32]) -> Self {
        let mut numbers = HashMap::new();
        let mut frames = Vec::new();
        let mut number_of = |state: u32| {
            *numbers.entry(shown[state as usize]).or_insert_with_key(|&frame| {
                frames.push(frame);
                frames.len() as u32 - 1
            })
        };
        let mut queue = vec![0];
        let mut is_queued = vec![false; shown.len()];
        let mut counts = HashMap::<[u32; 2], u32>::new();
        let mut done = 0;
        is_queued[0] = true;
        while let Some(&state) = queue.get(done) {
            let from = number_of(state);
            for (control, &next) in edges(state).iter().enumerate() {
                let sum = counts.entry([from, number_of(next)]).or_default();
                *sum = sum.saturating_add(weight(control, edges(state).len()));
                if !std::mem::replace(&mut is_queued[next as usize], true) {
                    queue.push(next);
                }
            }
            done += 1;
        }
        Self::of_counts(frames, counts)
    }

    /// Returns the graph in which each frame is replaced by another that stands for it, or is left out.
    pub(super) fn merged(&self, replacement: impl Fn(u32) -> Option<u32>) -> Self {
        let mut frames = IndexSet::new();
        let number_of = |&frame: &u32| Some(frames.insert_full(replacement(frame)?).0 as u32);
        let numbers = Vec::from_iter(self.frames.iter().map(number_of));
        let mut counts = HashMap::<[u32; 2], u32>::new();
        for (&from, successors) in numbers.iter().zip(&self.successors) {
            for &(other, count) in successors {
                if let Some((from, to)) = from.zip(numbers[other as usize]) {
                    let sum = counts.entry([from, to]).or_default();
                    *sum = sum.saturating_add(count);
                }
            }
        }
        Self::of_counts(frames.into_iter().collect(), counts)
    }

    /// `counts` has the weight of the edges from one member to another.
    pub(super) fn of_counts(frames: Vec<u32>, counts: HashMap<[u32; 2], u32>) -> Self {
        let mut edges = Vec::from_iter(counts.into_iter().filter(|([from, to], _)| from != to));
        edges.sort_unstable();
        let mut successors = vec![Vec::new(); frames.len()];
        let mut predecessors = successors.clone();
        for ([from, to], count) in edges {
            successors[from as usize].push((to, count));
            predecessors[to as usize].push((from, count));
        }
        Self { frames, successors, predecessors }
    }

    pub(super) fn leads_to(&self, from: u32, to: u32) -> bool {
        self.successors[from as usize].binary_search_by_key(&to, |&(to, _)| to).is_ok()
    }

    /// `is_removed` is given the graph as it was, and an edge's two ends.
    pub(super) fn remove_edges(&mut self, is_removed: impl Fn(&Self, u32, u32) -> bool) {
        let mut counts = HashMap::new();
        for (from, successors) in (0..).zip(&self.successors) {
            let kept = successors.iter().filter(|&&(to, _)| !is_removed(self, from, to));
            counts.extend(kept.map(|&(to, count)| ([from, to], count)));
        }
        *self = Self::of_counts(std::mem::take(&mut self.frames), counts);
    }

    pub(super) fn members(&self) -> Vec<u32> {
        (0..self.frames.len() as u32).collect()
    }

    pub(super) fn in_pack(&self, members: &[u32]) -> Vec<u32> {
        members.iter().map(|&member| self.frames[member as usize]).collect()
    }

    /// Divides members into groups of about `bytes` each. A group starts with the earliest member that is left,
    /// and keeps taking the member with the most edges into it. So a group follows one scene of a story, and
    /// is a tile of time and place in a lattice.
    pub(super) fn grow(&self, sizes: &[u64], bytes: u64) -> Vec<Vec<u32>> {
        let seeds = self.members();
        // Each ungrouped member maps to the latest group that it has edges into, and the count of those edges.
        let mut left = HashMap::<u32, (usize, u64)>::from_iter(seeds.iter().map(|&m| (m, (0, 0))));
        let mut groups = Vec::new();
        let mut seeds = seeds.into_iter();
        while !left.is_empty() {
            let mut group = Vec::new();
            let mut size = 0;
            let mut nearest = BinaryHeap::new();
            while size < bytes
                && let Some(member) =
                    nearest.pop().map(|(_, Reverse(m))| m).or_else(|| seeds.next())
            {
                if left.remove(&member).is_none() {
                    continue;
                }
                group.push(member);
                size += sizes[member as usize];
                let both_ways = [&self.successors, &self.predecessors];
                for &(other, count) in both_ways.into_iter().flat_map(|all| &all[member as usize]) {
                    let Some(pull) = left.get_mut(&other) else { continue };
                    let before = if pull.0 == groups.len() { pull.1 } else { 0 };
                    *pull = (groups.len(), before + u64::from(count));
                    nearest.push((pull.1, Reverse(other)));
                }
            }
            // Sorting gives close numbers to frames that are close in the pack, so the graph compresses better.
            group.sort_unstable_by_key(|&member| self.frames[member as usize]);
            groups.push(group);
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(edges: &[[u32; 2]], sizes: &[u64], bytes: u64) -> Vec<Vec<u32>> {
        let shown = Vec::from_iter(0..edges.len() as u32);
        let graph = FrameGraph::new(&shown, |state| &edges[state as usize]);
        let groups = graph.grow(sizes, bytes).into_iter();
        groups.map(|group| graph.in_pack(&group)).collect()
    }

    #[test]
    fn each_branch_has_files_of_its_own_and_what_cannot_be_reached_has_none() {
        let edges = [[1, 2], [3; 2], [4; 2], [5; 2], [6; 2], [5; 2], [6; 2], [0; 2]];
        assert_eq!(groups(&edges, &[1; 8], 4), [vec![0, 1, 3, 5], vec![2, 4, 6]]);
    }

    #[test]
    fn merging_frames_gives_the_groups_of_a_graph_that_showed_the_merged_frames() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let edges = Vec::from_iter((1..=90).map(|at| [at % 90, random.u32(..90)]));
            let graph_of =
                |shown: Vec<u32>| FrameGraph::new(&shown, |state| &edges[state as usize]);
            let [merged, built] = [
                graph_of((0..90).collect()).merged(|frame| Some(frame / 3)),
                graph_of((0..90).map(|frame| frame / 3).collect()),
            ]
            .map(|graph| {
                let groups = graph.grow(&[1; 30], 4);
                Vec::from_iter(groups.iter().map(|group| graph.in_pack(group)))
            });
            assert_eq!(merged, built, "seed {seed}");
        }
    }

    #[test]
    fn each_frame_that_play_reaches_is_in_one_group_and_all_groups_but_the_last_are_full() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let states = random.u32(1..200);
            let edges = Vec::from_iter((1..=states).map(|at| [at % states, random.u32(..states)]));
            let groups = groups(&edges, &[3; 200], 20);
            assert!(groups.iter().rev().skip(1).all(|group| group.len() == 7), "seed {seed}");
            let mut all = groups.concat();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..states), "seed {seed}");
        }
    }
}
