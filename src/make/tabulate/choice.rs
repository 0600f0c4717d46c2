//! Makes the graph by the algorithm that was asked for, or else by whichever a trial favours.

use anyhow::{Result, bail};

use super::budget::is_full;
use super::candidate::Candidate;
use super::context::Context;
use super::held_messages::HeldMessages;
use super::options::{Algorithm, MOST_CHOSEN, Options};
use super::plan::Plan;
use super::refusal::Refusal;
use super::trial::{Trial, Verdict};
use crate::make::game::{Description, Game};
use crate::pack::Outcome;
use crate::support::progress::Progress;

/// A lattice grows until it has this agreement.
const VERY_FAIR: f64 = 0.95;
/// The factor by which its budget of states grows each time.
const GROWTH: usize = 4;
/// Jerk decides only between graphs whose agreements are this near.
const CLOSE: f64 = 0.05;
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
struct Entrant<'a> {
    graph: Candidate,
    verdict: Verdict,
    said: HeldMessages<'a>,
}

/// An entrant, or the reason why the options do not suit its algorithm.
type Entry<'a> = std::result::Result<Entrant<'a>, Refusal>;

impl<'a> Chooser<'a> {
    pub(super) fn choose(&self) -> Result<Candidate> {
        let simulator = &self.context.simulator;
        let (game, progress) = (&simulator.description, simulator.progress);
        let chained =
            if game.progress.is_some() { Algorithm::Sections } else { Algorithm::BfsPlus };
        let mut trial = None;
        match self.options.algorithm.or(self.options.chain.map(|_| chained)) {
            Some(Algorithm::Lattice) if self.options.budget == 0 => {
                return Ok(self.fair_lattice(&mut trial)??.accept());
            }
            Some(named) => return self.make(&self.options.settled(named, game), true, progress),
            None => {}
        }
        let (winner, reason) = match self.fair_lattice(&mut trial)? {
            Ok(lattice) if self.is_as_good_as_live(&lattice) => lattice.alone(),
            lattice => {
                // A budget that would do is worth a search only if the lattice cannot stand in.
                let stands_in = lattice.as_ref().is_ok_and(|lattice| {
                    !game.can_be_won || lattice.graph.has_outcome(Outcome::Win)
                });
                let options = self.options.settled(chained, game);
                match (lattice, self.enter(&options, !stands_in, &mut trial)?) {
                    (Ok(lattice), Ok(other)) => self.decide(lattice, other),
                    (Ok(lattice), Err(_)) if stands_in => {
                        let reason = format!("{chained} does not fit. In a trial, ");
                        let reason = reason + &lattice.figures();
                        (lattice, reason)
                    }
                    (Err(_), Ok(other)) => (other, "no lattice of this game fits".to_owned()),
                    (_, Err(refusal)) => bail!(refusal),
                }
            }
        };
        if let Some(outcome) = self.lost_outcome(&winner) {
            let ended = if outcome == Outcome::Win { "won" } else { "lost" };
            let budget = winner.graph.budget;
            bail!(
                "the game can be {ended}, but its graph at a budget of {budget} states cannot; raise the budget, or give --frame-budget alone"
            );
        }
        let graph = winner.accept();
        progress.notice(&format!("chose {}: {reason}", graph.plan.algorithm));
        Ok(graph)
    }

    /// With no budget of states given, the lattice grows until it is fair or has the most states allowed.
    fn fair_lattice(&self, trial: &mut Option<Trial<'a>>) -> Result<Entry<'a>> {
        let simulator = &self.context.simulator;
        let mut options = self.options.settled(Algorithm::Lattice, &simulator.description);
        let mut fairest: Option<Entrant> = None;
        loop {
            let may_grow = self.options.budget == 0 && options.budget < MOST_CHOSEN;
            match self.enter(&options, false, trial)? {
                Ok(entrant) => {
                    let is_exhausted = !is_full(&entrant.graph.draft, options.budget);
                    let is_last = self.is_fair(&entrant) || is_exhausted || !may_grow;
                    let best =
                        fairest.filter(|last| self.is_fairer(last, &entrant)).unwrap_or(entrant);
                    if is_last {
                        return Ok(Ok(best));
                    }
                    fairest = Some(best);
                }
                Err(Refusal::TooFewStates(_)) if may_grow => {}
                Err(refusal) => return Ok(fairest.ok_or(refusal)),
            }
            options.budget = (GROWTH * options.budget).min(MOST_CHOSEN);
        }
    }

    /// Each has a context of its own, since that counts the work that it may do.
    fn make(
        &self,
        options: &Options,
        seeks_advice: bool,
        progress: &dyn Progress,
    ) -> Result<Candidate> {
        let context = Context::new(self.game, options, progress)?;
        Candidate::make(&context, Plan { seeks_advice, ..Plan::new(&context, options)? }, options)
    }

    /// A game that fails stops the trial, but a budget that does not suit one algorithm does not.
    fn enter(
        &self,
        options: &Options,
        seeks_advice: bool,
        trial: &mut Option<Trial<'a>>,
    ) -> Result<Entry<'a>> {
        let simulator = &self.context.simulator;
        let said = HeldMessages::new(simulator.progress);
        let graph = match self.make(options, seeks_advice, &said) {
            Ok(graph) => graph,
            Err(error) => return error.downcast().map(Err),
        };
        let trial = match trial {
            Some(trial) => trial,
            None => trial.insert(Trial::new(simulator, self.options.seed)?),
        };
        let latch_ticks = self.latch_ticks[usize::from(graph.lattice.is_some())];
        Ok(Ok(Entrant { verdict: trial.judge(&graph, latch_ticks)?, graph, said }))
    }

    /// An outcome that the trial has seen in the live game, and that no state of the graph has.
    fn lost_outcome(&self, entrant: &Entrant) -> Option<Outcome> {
        let live = &self.context.simulator;
        let seen =
            [live.has_won().then_some(Outcome::Win), live.has_lost().then_some(Outcome::Lose)];
        seen.into_iter().flatten().find(|&outcome| !entrant.graph.has_outcome(outcome))
    }

    fn is_fairer(&self, own: &Entrant, rival: &Entrant) -> bool {
        let rank = |each: &Entrant| (self.lost_outcome(each).is_none(), each.verdict.agreement);
        rank(own) > rank(rival)
    }

    /// Where no win was found, agreement cannot be measured, and only the outcomes are judged.
    fn is_fair(&self, entrant: &Entrant) -> bool {
        self.lost_outcome(entrant).is_none()
            && entrant.verdict.agreement.is_none_or(|share| share >= VERY_FAIR)
    }

    fn is_as_good_as_live(&self, entrant: &Entrant) -> bool {
        let Verdict { agreement, jerk } = entrant.verdict;
        self.is_fair(entrant) && agreement.is_some() && jerk <= STEPPING
    }

    fn decide(&self, lattice: Entrant<'a>, other: Entrant<'a>) -> (Entrant<'a>, String) {
        let figures = format!("In a trial, {} and {}", lattice.figures(), other.figures());
        let lacks_outcome = |own: &Entrant, rival: &Entrant| {
            let is_lacking =
                |outcome| !own.graph.has_outcome(outcome) && rival.graph.has_outcome(outcome);
            self.lost_outcome(own).is_some()
                || is_lacking(Outcome::Win)
                || is_lacking(Outcome::Lose)
        };
        let every_outcome = "it can end in every way that the game can";
        let (is_lattice, why) =
            match (lacks_outcome(&lattice, &other), lacks_outcome(&other, &lattice)) {
                (false, true) => (true, every_outcome),
                (true, false) => (false, every_outcome),
                _ => favours_lattice(
                    &self.context.simulator.description,
                    lattice.verdict,
                    other.verdict,
                ),
            };
        (if is_lattice { lattice } else { other }, format!("{why}. {figures}"))
    }
}

/// Whether the lattice is the better of two graphs that have the same outcomes, and why the winner wins.
pub(super) fn favours_lattice(
    game: &Description,
    lattice: Verdict,
    other: Verdict,
) -> (bool, &'static str) {
    let steps = |own: Verdict, rival: Verdict| own.jerk > STEPPING * rival.jerk.max(1.0);
    let lead = lattice.agreement.zip(other.agreement).map_or(0.0, |(own, rival)| own - rival);
    let fairer = "it ends more as the game does";
    if lead.abs() > CLOSE {
        (lead > 0.0, fairer)
    } else if steps(lattice, other) && game.local_variables().is_empty() {
        (
            false,
            "the lattice would visibly step, as the game has no local variables to nudge its frames by",
        )
    } else if steps(lattice, other) {
        (false, "the lattice would visibly step, within these budgets")
    } else if steps(other, lattice) {
        (true, "it is much the smoother")
    } else if lead < -TIE {
        (false, fairer)
    } else {
        (true, "it answers on every tick, and is no less fair")
    }
}

impl Entrant<'_> {
    fn accept(self) -> Candidate {
        self.said.release();
        self.graph
    }

    fn alone(self) -> (Self, String) {
        let reason = match self.graph.is_exact() {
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
