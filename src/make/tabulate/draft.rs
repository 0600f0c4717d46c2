//! A graph while it is being made.

use super::space::{Space, Tag};
use crate::pack::Outcome;

/// The target of an edge that leads nowhere yet.
pub(super) const OPEN: u32 = u32::MAX;

/// An edge of the graph, named by its source state and its control.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Edge {
    pub from: u32,
    pub control: usize,
}

/// A graph's states and edges, end to end. State 0 is the start, and a state with an outcome leads to itself.
pub(super) struct Draft {
    pub width: usize,
    pub controls: usize,
    pub values: Vec<f64>,
    pub edges: Vec<u32>,
    pub tags: Vec<Tag>,
    pub hubs: Vec<bool>,
}

impl Draft {
    pub(super) fn new(space: &Space, start: &[f64]) -> Self {
        let mut draft = Self {
            width: space.width,
            controls: space.controls,
            values: Vec::new(),
            edges: Vec::new(),
            tags: Vec::new(),
            hubs: Vec::new(),
        };
        draft.push(start, space.first_tag(start), true);
        draft
    }

    pub(super) fn len(&self) -> usize {
        self.tags.len()
    }

    pub(super) fn states(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    pub(super) fn push(&mut self, values: &[f64], tag: Tag, hub: bool) -> u32 {
        let state = self.len() as u32;
        if self.len() == self.tags.capacity() {
            // Capacity grows by an eighth, since doubling would take address space that a limit may not allow.
            let more = (self.len() / 8).max(64);
            self.values.reserve_exact(more * self.width);
            self.edges.reserve_exact(more * self.controls);
            self.tags.reserve_exact(more);
        }
        self.values.extend(values);
        let target = if tag.outcome.is_some() { state } else { OPEN };
        self.edges.extend(std::iter::repeat_n(target, self.controls));
        self.tags.push(tag);
        self.hubs.push(hub);
        state
    }

    /// Adds a state that is not a hub, and leads `from` to it as `lead` does.
    pub(super) fn push_after(
        &mut self,
        from: u32,
        control: usize,
        values: &[f64],
        tag: Tag,
    ) -> u32 {
        let state = self.push(values, tag, false);
        self.lead(from, control, state);
        state
    }

    /// Leads a hub's edge for `control` to `to`. If `from` is not a hub, all its edges are led there.
    pub(super) fn lead(&mut self, from: u32, control: usize, to: u32) {
        match self.hubs[from as usize] {
            true => self.targets_mut(from)[control] = to,
            false => self.targets_mut(from).fill(to),
        }
    }

    pub(super) fn state(&self, state: u32) -> &[f64] {
        &self.values[state as usize * self.width..][..self.width]
    }

    pub(super) fn column(&self, variable: usize) -> Vec<f64> {
        self.values.iter().skip(variable).step_by(self.width).copied().collect()
    }

    pub(super) fn column_mut(&mut self, variable: usize) -> impl Iterator<Item = &mut f64> {
        self.values.iter_mut().skip(variable).step_by(self.width)
    }

    pub(super) fn tag(&self, state: u32) -> &Tag {
        &self.tags[state as usize]
    }

    pub(super) fn has_outcome(&self, outcome: Outcome) -> bool {
        self.tags.iter().any(|tag| tag.outcome == Some(outcome))
    }

    pub(super) fn is_live(&self, state: u32) -> bool {
        self.tag(state).outcome.is_none()
    }

    pub(super) fn targets(&self, state: u32) -> &[u32] {
        &self.edges[state as usize * self.controls..][..self.controls]
    }

    pub(super) fn targets_mut(&mut self, state: u32) -> &mut [u32] {
        &mut self.edges[state as usize * self.controls..][..self.controls]
    }

    /// Lists, for each state, the states that lead to it.
    pub(super) fn sources(&self) -> Sources {
        let mut ends = vec![0; self.len() + 1];
        let closed = || self.edges.iter().enumerate().filter(|(_, target)| **target != OPEN);
        closed().for_each(|(_, &target)| ends[target as usize + 1] += 1);
        (0..self.len()).for_each(|state| ends[state + 1] += ends[state]);
        let mut states = vec![0; ends[self.len()]];
        for (edge, &target) in closed() {
            states[ends[target as usize]] = (edge / self.controls) as u32;
            ends[target as usize] += 1;
        }
        Sources { ends, states }
    }

    /// Removes dead ends and unreachable states. An open edge, or one into a dead end, takes the target of
    /// another control. Returns None if the start itself is a dead end.
    pub(super) fn pruned(mut self) -> Option<Self> {
        if self.edges.contains(&OPEN) {
            self.open_edges_into_dead_ends();
            for targets in self.edges.chunks_exact_mut(self.controls) {
                let other = targets.iter().copied().find(|&target| target != OPEN).unwrap_or(OPEN);
                targets
                    .iter_mut()
                    .filter(|target| **target == OPEN)
                    .for_each(|target| *target = other);
            }
        }
        (self.edges[0] != OPEN).then(|| self.without_unreachable())
    }

    fn open_edges_into_dead_ends(&mut self) {
        let sources = self.sources();
        let is_dead =
            |draft: &Self, state| draft.targets(state).iter().all(|&target| target == OPEN);
        let mut dead: Vec<u32> = self.states().filter(|&state| is_dead(self, state)).collect();
        while let Some(state) = dead.pop() {
            for &source in sources.of(state) {
                if let Some(target) =
                    self.targets_mut(source).iter_mut().find(|target| **target == state)
                {
                    *target = OPEN;
                    dead.extend(is_dead(self, source).then_some(source));
                }
            }
        }
    }

    fn without_unreachable(mut self) -> Self {
        let mut numbers = vec![OPEN; self.len()];
        numbers[0] = 0;
        let mut stack = vec![0];
        while let Some(state) = stack.pop() {
            for &target in self.targets(state) {
                if std::mem::replace(&mut numbers[target as usize], 0) == OPEN {
                    stack.push(target);
                }
            }
        }
        let Self { width, controls, .. } = self;
        let mut kept = 0;
        for (old, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number != OPEN) {
            self.values.copy_within(old * width..(old + 1) * width, kept * width);
            self.edges.copy_within(old * controls..(old + 1) * controls, kept * controls);
            self.tags[kept] = self.tags[old];
            self.hubs[kept] = self.hubs[old];
            *number = kept as u32;
            kept += 1;
        }
        self.values.truncate(kept * width);
        self.edges.truncate(kept * controls);
        self.tags.truncate(kept);
        self.hubs.truncate(kept);
        self.values.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.tags.shrink_to_fit();
        self.edges.iter_mut().for_each(|target| *target = numbers[*target as usize]);
        self
    }
}

pub(super) struct Sources {
    ends: Vec<usize>,
    states: Vec<u32>,
}

impl Sources {
    /// Returns the states that lead to `state`, each once for every such edge.
    pub(super) fn of(&self, state: u32) -> &[u32] {
        let start = state.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.states[start..self.ends[state as usize]]
    }
}
