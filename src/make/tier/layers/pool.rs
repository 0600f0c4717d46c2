//! Gives each plate its turns on a pool of worker threads, round by round. The first few turns are taken alone
//! and timed, to estimate the whole.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;

use super::costs::Costs;
use super::lights::light_count;
use super::plan::{LayerPlan, ROUNDS};
use super::source::{LayerSource, NoPlates};
use super::stored::Stored;
use super::turn::{Common, Turn, Visit};
use crate::make::tier::fill::{
    Crew, ESTIMATE_GROUPS, Estimate, Filler, is_estimate_over, work_together,
};
use crate::pack::{Pack, limits};
use crate::support::progress::Progress;

/// The most figures that the estimate draws for one plate, and the most if it should finish the plate.
const SAMPLED_FIGURES: usize = 8;
const SAMPLED_TO_FINISH: usize = 256;

pub(crate) struct LayerPool<'a> {
    plan: &'a LayerPlan,
    workers: usize,
    progress: &'a dyn Progress,
    common: Common<'a>,
    /// An item for each of the plan's plates.
    visits: Vec<Mutex<Visit>>,
    costs: Mutex<Costs>,
}

impl<'a> LayerPool<'a> {
    pub(crate) fn new(
        plan: &'a LayerPlan,
        size: [u32; 2],
        workers: usize,
        source: &'a dyn LayerSource,
        progress: &'a dyn Progress,
    ) -> Self {
        let visits = plan.plates.iter().map(|_| Mutex::default()).collect();
        let common = Common::new(source, size);
        Self { plan, workers, progress, common, visits, costs: Mutex::default() }
    }

    /// Returns what has been drawn so far.
    pub(crate) fn costs(&self) -> Costs {
        *self.costs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the first turns of some plates from all over the plan. It fails with `NoPlates` if the source draws
    /// none.
    pub(crate) fn estimate(&self, stored: &Stored) -> Estimate<'a> {
        let plates = &self.plan.plates;
        // A plate that must be drawn shows the cost of every kind of layer.
        let mut candidates =
            Vec::from_iter((0..plates.len()).filter(|&at| stored.lacks_plate(&plates[at])));
        if candidates.is_empty() {
            candidates.extend((0..plates.len()).filter(|&at| !plates[at].wanted.is_empty()));
        }
        let stride = candidates.len().div_ceil(ESTIMATE_GROUPS).max(1);
        let source = self.common.source;
        let most = if source.wants_one_round() || source.keeps_backdrop() {
            SAMPLED_TO_FINISH
        } else {
            SAMPLED_FIGURES
        };
        let started = Instant::now();
        let mut estimate = Estimate::default();
        let mut samples = Vec::new();
        let mut sampled = Costs::default();
        for &number in candidates.iter().skip(stride / 2).step_by(stride) {
            let end = plates[number].wanted.len().min(most);
            let sample = Mutex::new(Costs::default());
            let outcome = work_together(1, &mut estimate, self.progress, |worker, crew| {
                let costs = self.turn(worker, crew, stored, number, end)?;
                *sample.lock().unwrap_or_else(PoisonError::into_inner) = costs;
                Ok(())
            });
            estimate.failure = outcome.err();
            samples.push(sample.into_inner().unwrap_or_else(PoisonError::into_inner));
            self.count_planned(&mut sampled, stored, number, end);
            if estimate.failure.is_some() || is_estimate_over(samples.len(), started) {
                break;
            }
        }
        let mut planned = Costs::default();
        for (number, plate) in plates.iter().enumerate() {
            self.count_planned(&mut planned, stored, number, plate.wanted.len());
        }
        // Light that does not move with the hero takes more lights than are planned.
        planned.lights.count =
            planned.lights.count * self.costs().lights.count / sampled.lights.count.max(1);
        let total = planned.forecast(&samples);
        estimate.seconds = total.seconds / self.workers as f64;
        estimate.bytes = total.bytes as u64;
        estimate
    }

    /// Counts what a plate takes up to `end` of its wanted frames.
    fn count_planned(&self, planned: &mut Costs, stored: &Stored, number: usize, end: usize) {
        let plate = &self.plan.plates[number];
        let lacks_plate = stored.lacks_plate(plate);
        let figures = if lacks_plate { 0 } else { stored.figure_count(plate) };
        let lights = light_count(figures + end) - light_count(figures);
        planned.anchors.count += plate.frames.len();
        planned.plates.count += usize::from(lacks_plate);
        planned.figures.count += end;
        planned.light_plates.count += lights.min(1);
        planned.lights.count += lights;
    }

    /// Stores the estimate's frames, and then draws and stores the rest of the plan in rounds. `filler` must fill
    /// the tier of `stored`, since each round reads back what the last one stored. `room` is the most bytes that
    /// the job may take on its way.
    pub(crate) fn run(
        &self,
        estimate: Estimate,
        stored: &Stored,
        room: u64,
        filler: &mut Filler,
    ) -> Result<()> {
        // Each round writes the layers that it reuses into its own shards, unless one shard holds them all.
        let has_room = estimate.bytes < u64::from(limits::SHARD_BYTES) / 2
            || estimate.bytes.saturating_mul(ROUNDS as u64) <= room;
        let has_rounds = has_room && !self.common.source.wants_one_round();
        estimate.store_in(filler, self.progress)?;
        for round in if has_rounds { 0 } else { ROUNDS - 1 }..ROUNDS {
            filler.commit()?;
            let pack = &Pack::open(stored.pack.path())?;
            self.round(round, &Stored { pack, ..*stored }, filler)?;
        }
        Ok(())
    }

    /// Draws and stores the whole plan in one round, with no estimate. Returns false if the source draws no plates.
    pub(crate) fn run_once(&self, stored: &Stored, filler: &mut Filler) -> Result<bool> {
        match self.round(ROUNDS - 1, stored, filler) {
            Err(error) if error.is::<NoPlates>() => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn round(&self, round: usize, stored: &Stored, filler: &mut Filler) -> Result<()> {
        let next = AtomicUsize::new(0);
        work_together(self.workers, filler, self.progress, |worker, crew| {
            loop {
                let number = next.fetch_add(1, Relaxed);
                let Some(plate) = self.plan.plates.get(number) else { return Ok(()) };
                let visit = *self.visit(number);
                let mut end = plate.round_ends[round];
                // Each light needs a figure, and all the plate's lights are drawn while its backdrop is kept.
                if end > 0 && self.common.source.keeps_backdrop() {
                    end = end.max(light_count(plate.wanted.len()));
                }
                if end > visit.reached || (plate.wanted.is_empty() && !visit.has_had_turn) {
                    crew.go_on()?;
                    self.turn(worker, crew, stored, number, end)?;
                }
            }
        })
    }

    fn turn(
        &self,
        worker: usize,
        crew: &Crew,
        stored: &Stored,
        number: usize,
        end: usize,
    ) -> Result<Costs> {
        let mut costs = Costs::default();
        let turn = Turn {
            common: &self.common,
            crew,
            worker,
            number,
            plan: &self.plan.plates[number],
            visit: &mut self.visit(number),
            costs: &mut costs,
            light_plate: None,
        };
        turn.take(stored, end)?;
        self.costs.lock().unwrap_or_else(PoisonError::into_inner).join(costs);
        Ok(costs)
    }

    fn visit(&self, number: usize) -> MutexGuard<'_, Visit> {
        self.visits[number].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
