//! Bounds the work on a game that never ends. Work is counted in steps of the game and not in
//! seconds, so that the answer is the same on any machine.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::options::{Algorithm, Options};
use super::scout::{Runaway, find_runaway};
use super::simulator::Simulator;
use super::space::Space;

/// The work after which it is worth asking whether the game ends at all.
const BEFORE_SCOUTING: u64 = 100_000;
/// The work that goes into a search that may be in vain.
const ALLOWANCE: u64 = 400_000;
/// Unless the user says, a run is endless after twice the budget in ticks, within these bounds.
const HORIZON: [usize; 2] = [20_000, 50_000];
/// Growth has stalled if the work has grown by this factor since it last gained this share of its ground.
const STALL: (u64, f64) = (16, 0.05);

pub(super) struct Effort {
    /// The ticks after which a run counts as endless.
    horizon: usize,
    is_pq: bool,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// None until the scout has been sent.
    runaway: Option<Option<Runaway>>,
    /// The work that went before any growth, on sampling the game.
    prepared: Option<u64>,
    /// The most ground that a graph has gained, and the work that growth had taken by then.
    furthest: (f64, u64),
    has_stalled: bool,
    /// The work at which the search for a larger budget stops, unless some step has won.
    deadline: Option<u64>,
    has_given_up: bool,
}

impl Effort {
    pub(super) fn new(options: &Options) -> Self {
        let usual = options.budget.saturating_mul(2).min(HORIZON[1]);
        let horizon = options.longest_run.unwrap_or(usual).max(HORIZON[0]);
        Self { horizon, is_pq: options.algorithm == Some(Algorithm::Pq), known: Mutex::default() }
    }

    /// Whether growth should go on, now that it has reached so far along the level.
    pub(super) fn allows(&self, simulator: &Simulator, space: &Space, level: f64) -> Result<bool> {
        let (work, game) = (simulator.work(), &simulator.description);
        let is_runaway = work > BEFORE_SCOUTING && self.runaway(simulator, space)?.is_some();
        let mut known = self.known();
        let prepared = *known.prepared.get_or_insert(work);
        let gained = level - space.along(&game.start);
        if gained > known.furthest.0 * (1.0 + STALL.1) {
            known.furthest = (gained, work - prepared);
        }
        // With progress, every path needs an outcome. Without, a graph can close on itself.
        let may_close = simulator.has_ended() || (space.progress.is_none() && !game.can_be_won);
        let patience = ALLOWANCE.max(STALL.0 * known.furthest.1);
        known.has_stalled |= space.progress.is_some()
            && !may_close
            && work
                > patience.max((self.horizon as u64).saturating_mul(ALLOWANCE / HORIZON[1] as u64));
        // PQ leads a run that is out of budget back, where it may. Any other graph closes only by luck.
        let must_close = self.is_pq && space.progress.is_none();
        let is_hopeless = is_runaway && (!may_close || (!must_close && work > ALLOWANCE));
        let is_late = known.deadline.is_some_and(|last| work > last) && !simulator.has_won();
        known.has_given_up |= is_hopeless || known.has_stalled || is_late;
        Ok(!known.has_given_up)
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.known().has_given_up
    }

    /// From now on, only so much more work is done on a game that has never been seen to win.
    pub(super) fn limit(&self, simulator: &Simulator) {
        self.known().deadline = Some(simulator.work() + ALLOWANCE);
    }

    /// If the game seems never to end, says why and what to do.
    pub(super) fn endlessness(
        &self,
        simulator: &Simulator,
        space: &Space,
    ) -> Result<Option<String>> {
        const ENDING: &str = "check that every run ends in an outcome";
        let game = &simulator.description;
        if let Some(progress) = game.progress.as_ref().filter(|_| self.known().has_stalled) {
            let name = &progress.variable;
            return Ok(Some(format!(
                "this game seems never to end: no run has an outcome, and {name} has stopped gaining ground. If play goes round in circles, declare no progress; otherwise {ENDING}"
            )));
        }
        let Some(Runaway { variable, ticks }) = self.runaway(simulator, space)? else {
            return Ok(None);
        };
        let name = &game.variables[variable].name;
        let remedy = match space.progress {
            Some(_) => ENDING.to_owned(),
            None => format!(
                "end the run at some {name} and declare it as progress, or wrap {name} round, or give it a weight of 0"
            ),
        };
        Ok(Some(format!(
            "this game seems never to end: after {ticks} ticks a run is still going, and {name} is still reaching new values. If runs really are so long, raise --longest-run, and the budget to several times that; otherwise {remedy}"
        )))
    }

    fn runaway(&self, simulator: &Simulator, space: &Space) -> Result<Option<Runaway>> {
        let mut known = self.known();
        if known.runaway.is_none() {
            known.runaway = Some(find_runaway(simulator, space, self.horizon)?);
        }
        Ok(known.runaway.flatten())
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
