//! Makes the graph by the algorithm that was asked for, or else by whichever a trial favours.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::candidate::Candidate;
use super::context::Context;
use super::options::{Algorithm, Options};
use super::plan::Plan;
use super::refusal::Refusal;
use super::trial::{Trial, Verdict};
use crate::make::agreement::FAIR;
use crate::make::game::{Description, Game};
use crate::support::progress::{Interrupted, Progress};

/// A lattice with this agreement is not worth a second graph.
const VERY_FAIR: f64 = 0.95;
/// A graph visibly steps if its jerk is so many times both the game's and the other graph's.
const STEPPING: f64 = 2.0;
/// The lattice answers sooner, so it wins unless it is less fair by this much.
const TIE: f64 = 0.02;

pub(super) struct Chooser<'a> {
    pub game: &'a dyn Game,
    pub context: &'a Context<'a>,
    pub options: &'a Options,
    /// For a graph with chains, and for a lattice.
    pub latch_ticks: [u32; 2],
}

/// A candidate, with what was said while it was made.
struct Entrant {
    graph: Candidate,
    verdict: Verdict,
    said: Vec<(bool, String)>,
}

impl Chooser<'_> {
    pub(super) fn choose(&self) -> Result<Candidate> {
        let (game, progress) =
            (&self.context.simulator.description, self.context.simulator.progress);
        let chained =
            if game.progress.is_some() { Algorithm::Sections } else { Algorithm::BfsPlus };
        if let Some(algorithm) = self.options.algorithm.or(self.options.chain.map(|_| chained)) {
            return self.make(algorithm, true, progress);
        }
        let mut trial = None;
        let lattice = unless_refused(self.enter(Algorithm::Lattice, &mut trial))?;
        let (winner, reason) = match lattice {
            Ok(lattice) if lattice.is_as_good_as_live(VERY_FAIR) => lattice.alone(),
            Ok(lattice) => match unless_refused(self.enter(chained, &mut trial))? {
                Ok(other) => decide(game, lattice, other),
                Err(_) if lattice.is_as_good_as_live(FAIR) => lattice.alone(),
                Err(refusal) => return Err(refusal),
            },
            Err(_) => (self.enter(chained, &mut trial)?, "no lattice of this game fits".to_owned()),
        };
        for (is_warning, message) in &winner.said {
            if *is_warning { progress.warning(message) } else { progress.notice(message) }
        }
        progress.notice(&format!("chose {}: {reason}", winner.graph.plan.algorithm));
        Ok(winner.graph)
    }

    /// Each has a context of its own, since that counts the work that it may do.
    fn make(
        &self,
        algorithm: Algorithm,
        seeks_advice: bool,
        progress: &dyn Progress,
    ) -> Result<Candidate> {
        let options = self.options.settled(algorithm, &self.context.simulator.description);
        let context = Context::new(self.game, &options, progress)?;
        Candidate::make(&context, Plan { seeks_advice, ..Plan::new(&context, &options)? }, &options)
    }

    fn enter<'t>(&'t self, algorithm: Algorithm, trial: &mut Option<Trial<'t>>) -> Result<Entrant> {
        let simulator = &self.context.simulator;
        let held = HeldMessages { progress: simulator.progress, said: Mutex::default() };
        let graph = self.make(algorithm, algorithm != Algorithm::Lattice, &held)?;
        let trial = match trial {
            Some(trial) => trial,
            None => trial.insert(Trial::new(simulator, self.options.seed)?),
        };
        let latch_ticks = self.latch_ticks[usize::from(graph.lattice.is_some())];
        let said = held.said.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Entrant { verdict: trial.judge(&graph, latch_ticks)?, graph, said })
    }
}

/// A game that fails stops the trial, but a budget that does not suit one algorithm does not.
fn unless_refused(entered: Result<Entrant>) -> Result<Result<Entrant>> {
    match entered {
        Err(error) if !error.is::<Refusal>() => Err(error),
        entered => Ok(entered),
    }
}

fn decide(game: &Description, lattice: Entrant, other: Entrant) -> (Entrant, String) {
    let steps = |a: &Entrant, b: &Entrant| a.verdict.jerk > STEPPING * b.verdict.jerk.max(1.0);
    let is_less_fair = lattice.verdict.agreement < other.verdict.agreement.map(|share| share - TIE);
    let figures = format!("In a trial, {} and {}", lattice.figures(), other.figures());
    let (winner, why) = if steps(&lattice, &other) {
        let cause = match game.local_variables().is_empty() {
            true => "as the game has no local variables to nudge its frames by",
            false => "within these budgets",
        };
        (other, format!("the lattice would visibly step, {cause}"))
    } else if steps(&other, &lattice) {
        (lattice, "it is much the smoother".to_owned())
    } else if is_less_fair {
        (other, "it ends more as the game does".to_owned())
    } else {
        (lattice, "it answers on every tick, and is no less fair".to_owned())
    };
    (winner, format!("{why}. {figures}"))
}

impl Entrant {
    fn is_as_good_as_live(&self, agreement: f64) -> bool {
        self.verdict.agreement >= Some(agreement) && self.verdict.jerk <= STEPPING
    }

    fn alone(self) -> (Self, String) {
        let reason =
            match self.graph.lattice.as_ref().is_some_and(|lattice| lattice.record.is_exact) {
                true => "it holds the game exactly".to_owned(),
                false => format!("it follows the game closely. In a trial, {}", self.figures()),
            };
        (self, reason)
    }

    fn figures(&self) -> String {
        let Verdict { agreement, jerk } = self.verdict;
        let agreement = agreement.map(|share| format!("{:.0}% agreement at ", 100.0 * share));
        format!(
            "{} had {}{jerk:.1} times the live jerk",
            self.graph.plan.algorithm,
            agreement.unwrap_or_default()
        )
    }
}

/// Keeps back the messages about a graph that may not be used.
struct HeldMessages<'a> {
    progress: &'a dyn Progress,
    /// Each with whether it is a warning.
    said: Mutex<Vec<(bool, String)>>,
}

impl Progress for HeldMessages<'_> {
    fn stage(&self, name: &str, total: Option<u64>) {
        self.progress.stage(name, total);
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        self.progress.advance(steps)
    }

    fn notice(&self, message: &str) {
        self.said.lock().unwrap_or_else(PoisonError::into_inner).push((false, message.to_owned()));
    }

    fn warning(&self, message: &str) {
        self.said.lock().unwrap_or_else(PoisonError::into_inner).push((true, message.to_owned()));
    }
}
