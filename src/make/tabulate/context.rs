//! What the algorithms share: stepping the live game from states of the draft, and finding the stored state
//! that best stands in for the result.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::draft::{Draft, Edge};
use super::index::{Index, Search};
use super::limits::work::{Closing, WorkLimit};
use super::options::Options;
use super::simulator::Simulator;
use super::space::{Space, Tag};
use crate::make::game::Game;
use crate::support::progress::Progress;

/// The most states whose successors are held in memory at one time.
pub(super) const BATCH_STATES: usize = 4096;

pub(super) struct Context<'a> {
    pub simulator: Simulator<'a>,
    pub space: Space,
    pub work_limit: WorkLimit,
    pub options: Options,
}

/// The result of one step of the live game from a state of the draft.
pub(super) struct Successor {
    pub from: u32,
    pub control: usize,
    pub values: Vec<f64>,
    pub tag: Tag,
}

impl Successor {
    pub(super) fn edge(&self) -> Edge {
        Edge { from: self.from, control: self.control }
    }
}

/// The steps of the live game from a state of the draft, while one control is held.
pub(super) struct Run {
    pub from: u32,
    pub control: usize,
    /// The values on each tick, end to end. Tick 0 is the state `from` itself.
    values: Vec<f64>,
    pub tags: Vec<Tag>,
}

impl Run {
    pub(super) fn new(draft: &Draft, from: u32, control: usize) -> Self {
        Self { from, control, values: draft.state(from).to_vec(), tags: vec![*draft.tag(from)] }
    }

    pub(super) fn for_each_control(draft: &Draft, from: u32) -> Vec<Self> {
        (0..draft.controls).map(|control| Self::new(draft, from, control)).collect()
    }

    pub(super) fn ticks(&self) -> usize {
        self.tags.len() - 1
    }

    pub(super) fn at(&self, tick: usize) -> &[f64] {
        let width = self.values.len() / self.tags.len();
        &self.values[tick * width..][..width]
    }

    pub(super) fn end(&self) -> &[f64] {
        self.at(self.ticks())
    }

    pub(super) fn end_tag(&self) -> Tag {
        self.tags[self.ticks()]
    }

    pub(super) fn has_ended(&self) -> bool {
        self.end_tag().outcome.is_some()
    }

    pub(super) fn truncate(&mut self, ticks: usize) {
        self.values.truncate((ticks + 1) * self.end().len());
        self.tags.truncate(ticks + 1);
    }

    /// Returns true if the two controls made no difference, so that one chain can serve both runs.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        self.from == other.from
            && self.values == other.values
            && self.end_tag().outcome == other.end_tag().outcome
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(
        game: &'a dyn Game,
        options: &Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let mut simulator = Simulator::new(game, progress)?;
        let description = &mut simulator.description;
        for (name, weight) in &options.weights {
            let at = description
                .find(name)
                .map_err(|cause| anyhow!("a weight cannot be set: {cause}"))?;
            description.variables[at].weight = *weight;
        }
        description.check().map_err(anyhow::Error::msg)?;
        Ok(Self {
            space: Space::new(description),
            simulator,
            work_limit: WorkLimit::new(options),
            options: options.clone(),
        })
    }

    pub(super) fn start(&self) -> Draft {
        Draft::new(&self.space, &self.simulator.description.start)
    }

    /// Reports that the draft has grown from `before` states. Returns false if growth must stop.
    pub(super) fn advance(&self, draft: &Draft, before: usize, closing: Closing) -> Result<bool> {
        self.simulator.progress.advance((draft.len() - before) as u64)?;
        let reached = draft.tags[before..].iter().map(|tag| tag.furthest);
        let furthest = reached.fold(f64::NEG_INFINITY, f64::max);
        self.work_limit.allows(&self.simulator, &self.space, furthest, closing)
    }

    /// Returns a message with the cause and a remedy, if the game seems never to end.
    pub(super) fn endlessness(&self) -> Result<Option<String>> {
        self.work_limit.endlessness(&self.simulator, &self.space)
    }

    /// Steps each of the states that has no outcome under every control, in order.
    pub(super) fn successors(
        &self,
        draft: &Draft,
        states: impl Iterator<Item = u32>,
    ) -> Result<Vec<Successor>> {
        let live = states.filter(|&state| draft.is_live(state));
        let (sources, controls): (Vec<u32>, Vec<usize>) =
            live.flat_map(|state| (0..draft.controls).map(move |control| (state, control))).unzip();
        let mut values: Vec<f64> =
            sources.iter().flat_map(|&state| draft.state(state)).copied().collect();
        let outcomes = self.simulator.step(&mut values, &controls)?;
        let successor = |(at, values): (usize, &[f64])| {
            let from = sources[at];
            let tag = self.space.next_tag(draft.tag(from), draft.state(from), values, outcomes[at]);
            Successor { from, control: controls[at], values: values.to_vec(), tag }
        };
        Ok(values.chunks_exact(draft.width).enumerate().map(successor).collect())
    }

    /// Steps the runs together, each until it has an outcome or `wants_more` refuses it.
    pub(super) fn extend<'r>(
        &self,
        runs: impl IntoIterator<Item = &'r mut Run>,
        wants_more: impl Fn(&Run) -> bool,
    ) -> Result<()> {
        let mut going = Vec::from_iter(runs);
        loop {
            going.retain(|run| !run.has_ended() && wants_more(run));
            if going.is_empty() {
                return Ok(());
            }
            let mut values: Vec<f64> = going.iter().flat_map(|run| run.end()).copied().collect();
            let outcomes = self
                .simulator
                .step(&mut values, &Vec::from_iter(going.iter().map(|run| run.control)))?;
            for ((run, values), outcome) in
                going.iter_mut().zip(values.chunks_exact(self.space.width)).zip(outcomes)
            {
                run.tags.push(self.space.next_tag(&run.end_tag(), run.end(), values, outcome));
                run.values.extend(values);
            }
        }
    }
}

/// The states that approximate edges may lead to.
pub(super) struct Targets<'a> {
    space: &'a Space,
    by_class: HashMap<u64, Index>,
}

impl<'a> Targets<'a> {
    /// Begins with the first `count` states of the draft.
    pub(super) fn new(space: &'a Space, draft: &Draft, count: u32) -> Self {
        let mut targets = Self { space, by_class: HashMap::new() };
        (0..count).for_each(|state| targets.insert(draft, state));
        targets
    }

    pub(super) fn insert(&mut self, draft: &Draft, state: u32) {
        let values = draft.state(state);
        let index = self.by_class.entry(draft.tag(state).class).or_default();
        index.insert(state, &self.space.point(values), self.space.along(values));
    }

    /// Returns the best stand-in for a true successor of `from` and its error, if that is below `within`.
    pub(super) fn best(
        &self,
        draft: &Draft,
        from: u32,
        values: &[f64],
        tag: &Tag,
        within: f64,
    ) -> Option<(u32, f64)> {
        let point = &self.space.point(values);
        let beyond = draft.tag(from).furthest;
        let accept = |target| draft.tag(target).floor < self.space.along(values);
        self.by_class.get(&tag.class)?.nearest(Search { point, beyond, accept, within })
    }
}

/// Detects a hero who has almost stopped, and who would otherwise use up states without end.
#[derive(Default)]
pub(super) struct StallDetector {
    gained: f64,
    ticks: f64,
}

impl StallDetector {
    /// A hero has stalled if a tick gains no more than this share of the usual progress.
    pub(super) const STALLED: f64 = 0.1;

    /// Takes note of a stretch of play, and returns true if it gained far less progress than is usual.
    pub(super) fn has_stalled(
        &mut self,
        space: &Space,
        from: &Tag,
        to: &Tag,
        ticks: usize,
    ) -> bool {
        if space.progress.is_none() || to.outcome.is_some() {
            return false;
        }
        let gain = to.furthest - from.furthest;
        let stalled = gain * self.ticks <= Self::STALLED * self.gained * ticks as f64
            && (self.ticks > 0.0 || gain == 0.0);
        if !stalled {
            self.gained += gain;
            self.ticks += ticks as f64;
        }
        stalled
    }
}
