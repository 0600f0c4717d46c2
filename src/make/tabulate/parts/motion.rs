//! Follows one part along the level: which cells it can be in on each tick, and where each control takes them.

use std::rc::Rc;

use anyhow::Result;
use hashbrown::HashMap;

use super::behaviour::{Behaviour, CellStep};
use super::cells::{Cells, START};
use super::grid::dithered;
use super::level::Level;
use super::split::{Batch, take};
use crate::pack::Part;

/// A part with no more cells than this takes all its steps on every tick.
pub(super) const FEW_CELLS: usize = 256;
/// The cells by whose steps a larger part's behaviours are told apart.
const SIGNATURE_CELLS: usize = 64;
const REMEMBERED_BEHAVIOURS: usize = 6;
/// A cell that loses is followed further if it did not lose on one of this many ticks before. So cells pass
/// through obstacles and do not depend on them, but are not followed over the edge of the level.
const GRACE_TICKS: usize = 64;

pub(super) struct Motion<'a> {
    level: &'a Level<'a>,
    pub part: &'a Part,
    pub cells: Cells,
    /// The cells that the part can be in on this tick, in order of rank.
    pub reached: Rc<[u32]>,
    /// Those of them that are followed further.
    sources: Rc<[u32]>,
    /// For each cell, the last tick on which some state with it had no outcome.
    last_alive: Vec<Option<usize>>,
    /// The behaviours that have been met, with this tick's last.
    behaviours: Vec<Behaviour>,
    signature_cells: Vec<Vec<f64>>,
    /// The last advance, if the same cells and behaviour would give it again.
    repeatable: Option<Rc<Advance>>,
}

/// What a part does from one tick to the next.
pub(super) struct Advance {
    pub sources: Rc<[u32]>,
    /// For each source, the cell that each of the part's own controls leads to.
    pub targets: Vec<u32>,
    /// The cells that are reached, in order of rank.
    pub reached: Rc<[u32]>,
    /// For each reached cell, the best way into it under each of the part's own controls.
    entries: Vec<Option<Entry>>,
}

/// A way into a cell.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub source: u32,
    /// How far the game's own arrival is from the cell, in the part's main variable.
    pub error: f64,
}

impl Advance {
    /// Returns the way into the reached cell at `position` under one of the part's own controls.
    pub(super) fn entry(&self, position: usize, control: u8) -> Option<Entry> {
        self.entries[position * (self.entries.len() / self.reached.len()) + usize::from(control)]
    }
}

impl<'a> Motion<'a> {
    pub(super) fn new(level: &'a Level<'a>, part: &'a Part, cells: Cells) -> Self {
        let samples = level.survey.samples.iter().flatten();
        let mut sampled = Vec::from_iter(samples.map(|step| take(&part.variables, &step.before)));
        sampled.sort_by(|a, b| a[cells.lines.along].total_cmp(&b[cells.lines.along]));
        sampled.dedup();
        let stride = sampled.len().div_ceil(SIGNATURE_CELLS).max(1);
        Self {
            level,
            part,
            cells,
            reached: Rc::new([START]),
            sources: Rc::new([START]),
            last_alive: vec![Some(0)],
            behaviours: Vec::new(),
            signature_cells: sampled.into_iter().step_by(stride).collect(),
            repeatable: None,
        }
    }

    /// Returns the behaviour of the last advance.
    pub(super) fn behaviour(&self) -> Option<&Behaviour> {
        self.behaviours.last()
    }

    /// Steps the part. `others` are states of this tick. If `is_new`, the part is known to behave as it has not yet.
    pub(super) fn advance(
        &mut self,
        tick: usize,
        others: &[Vec<f64>],
        is_new: bool,
    ) -> Result<Rc<Advance>> {
        let mut behaviour = self.recognise(&others[0], is_new)?;
        let advance = match self.repeatable.clone().filter(|last| last.sources == self.sources) {
            Some(last) => last,
            None => {
                let controls = 0..self.part.control_count();
                let of_cell =
                    |&cell| controls.clone().map(move |own| CellStep { cell, control: own as u8 });
                let steps = Vec::from_iter(self.sources.iter().flat_map(of_cell));
                behaviour.learn(self.level, self.part, &mut self.cells, steps.clone(), others)?;
                self.follow(&behaviour, &steps, tick)
            }
        };
        self.behaviours.push(behaviour);
        Ok(advance)
    }

    /// Moves on to the tick that `advance` reaches. `is_alive` says which of its cells can have no outcome there.
    /// If `has_grace`, some of the others are followed too.
    pub(super) fn settle(
        &mut self,
        tick: usize,
        advance: &Advance,
        is_alive: &[bool],
        has_grace: bool,
    ) {
        self.last_alive.resize(self.cells.len(), None);
        let grace = if has_grace { GRACE_TICKS } else { 0 };
        let mut sources = Vec::new();
        for (&cell, &is_alive) in advance.reached.iter().zip(is_alive) {
            let last_alive = &mut self.last_alive[cell as usize];
            *last_alive = is_alive.then_some(tick).or(*last_alive);
            sources.extend(last_alive.filter(|last| tick - last <= grace).map(|_| cell));
        }
        self.sources = sources.into();
        self.reached = advance.reached.clone();
    }

    /// Takes this tick's behaviour out of those that are remembered, or begins a new one.
    fn recognise(&mut self, others: &[f64], is_new: bool) -> Result<Behaviour> {
        if self.sources.len() <= FEW_CELLS {
            self.behaviours.clear();
            self.repeatable = None;
            return Ok(Behaviour::default());
        }
        let mut batch = Batch::default();
        for values in &self.signature_cells {
            (0..self.part.control_count())
                .for_each(|own| batch.push_part(others, self.part, values, own));
        }
        let arrivals = batch.step(self.level.game)?;
        let living =
            arrivals.iter().map(|arrival| arrival.outcome.is_none().then_some(arrival.state));
        let is_same = |behaviour: &Behaviour| {
            let mut pairs = behaviour.signature.iter().zip(living.clone());
            !is_new
                && !behaviour.signature.is_empty()
                && pairs.all(|pair| match pair {
                    (Some(known), Some(state)) => {
                        self.level.mismatch(self.part, known, state).is_none()
                    }
                    _ => true,
                })
        };
        let found = self.behaviours.iter().rposition(is_same);
        if found.is_none_or(|at| at + 1 < self.behaviours.len()) {
            self.repeatable = None;
        }
        let mut behaviour = found.map(|at| self.behaviours.remove(at)).unwrap_or_default();
        if self.behaviours.len() >= REMEMBERED_BEHAVIOURS {
            // The oldest is how the part behaved at first, which is likely to come back.
            self.behaviours.remove(1);
        }
        behaviour.signature.resize(living.clone().count(), None);
        for (known, state) in
            behaviour.signature.iter_mut().zip(living).filter(|(known, _)| known.is_none())
        {
            *known = state.map(|state| take(&self.part.variables, state));
        }
        Ok(behaviour)
    }

    /// Looks up steps that the behaviour has learnt.
    fn follow(&mut self, behaviour: &Behaviour, steps: &[CellStep], tick: usize) -> Rc<Advance> {
        let controls = self.part.control_count();
        let mut targets = Vec::with_capacity(steps.len());
        let mut best = HashMap::<CellStep, Entry>::new();
        let mut is_repeatable = true;
        for (step, known) in steps.iter().filter_map(|&step| Some((step, behaviour.get(step)?))) {
            let cell = known.target.cells[dithered(known.target.share, tick)];
            is_repeatable &= known.is_settled() && known.target.cells[0] == known.target.cells[1];
            let error = (known.arrival[self.cells.lines.along] - self.cells.get(cell).along).abs();
            let entry = Entry { source: step.cell, error };
            let held = best.entry(CellStep { cell, ..step }).or_insert(entry);
            if error < held.error {
                *held = entry;
            }
            targets.push(cell);
        }
        let mut reached = targets.clone();
        reached.sort_unstable();
        reached.dedup();
        reached.sort_unstable_by(|&a, &b| self.cells.by_rank(a, b));
        let ways_into = |&cell| (0..controls).map(move |own| CellStep { cell, control: own as u8 });
        let entries =
            reached.iter().flat_map(ways_into).map(|way| best.get(&way).copied()).collect();
        let advance = Rc::new(Advance {
            sources: self.sources.clone(),
            targets,
            reached: reached.into(),
            entries,
        });
        self.repeatable = is_repeatable.then(|| advance.clone());
        advance
    }
}
