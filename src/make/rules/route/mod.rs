//! Searches a pack's runs breadth first, under its rules, for the shortest way to a win or to a state.

mod beam;
mod places;
mod standing;
#[cfg(test)]
mod tests;
mod touches;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use crate::pack::{Graph, Outcome, Pack, State};
use crate::playback::IDLE;
use crate::playback::controls_file::ControlSequence;
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;
use standing::Standings;
use touches::Touches;

/// The most earlier arrivals at a state that a new one is compared with. A state can have many, since runs differ
/// in tallies and taken pickups. Past this count, each set of tallies gets `ARRIVALS_ALIKE` more.
const ARRIVALS_COMPARED: usize = 32;
const ARRIVALS_ALIKE: u8 = 4;
/// The search stops after this many arrivals for each state of the graph, plus `SPARE_ARRIVALS`.
const ARRIVALS_PER_STATE: usize = 4;
const SPARE_ARRIVALS: usize = 4_000_000;
const BETWEEN_REPORTS: usize = 1 << 16;
const NONE: u32 = u32::MAX;

/// Finds the shortest winning run. If `is_exact`, only edges that lead just where the live game does are taken.
pub(crate) fn shortest_win(
    pack: &Pack,
    is_exact: bool,
    progress: &dyn Progress,
) -> Result<ControlSequence> {
    pack.check_graph()?;
    let path = pack.path().display();
    if is_exact && pack.graph().parts().is_some() {
        bail!("{path}: a graph by parts does not record which edges are exact; bfs+ does");
    }
    let is_open =
        |state, control| !is_exact || pack.graph().was_exact(state, control) != Some(false);
    let routes = Routes::of(pack, Goal::Win, is_open, progress)?;
    let too_many = "its pickups can be taken in too many ways to try them all";
    let has_win = || pack.graph().outcome_counts().is_ok_and(|counts| counts.wins > 0);
    match routes.to_win() {
        Some(controls) if routes.is_complete => Ok(controls),
        Some(controls) => {
            progress.notice(&format!("a shorter win may exist, since {too_many}"));
            Ok(controls)
        }
        None if !routes.is_complete => bail!("{path}: no win was found, but {too_many}"),
        None if is_exact && has_win() => {
            bail!("{path}: no run wins by exact edges alone; bfs+ keeps such runs")
        }
        None if pack.manifest().rules && has_win() => bail!("{path}: no run wins under its rules"),
        None => bail!("{path}: no run wins"),
    }
}

/// Finds a step whose pickups have more than `limit` different sounds, and returns the first pickup too many.
pub(crate) fn pickup_among_too_many_sounds(
    graph: &Graph,
    book: &Rulebook,
    limit: usize,
    progress: &dyn Progress,
) -> Result<Option<usize>> {
    let pickups = &book.rules.pickups;
    if HashSet::<u32>::from_iter(pickups.iter().filter_map(|pickup| pickup.sound)).len() <= limit {
        return Ok(None);
    }
    let first_past_limit = |set: &[u32]| {
        let mut sounds = HashSet::new();
        let is_new = |&at: &usize| pickups[at].sound.is_some_and(|sound| sounds.insert(sound));
        set.iter().map(|&pickup| pickup as usize).filter(is_new).nth(limit)
    };
    let touches = match graph.parts() {
        Some(_) => Touches::sampled(graph, book)?,
        None => Touches::of(graph, book, progress)?,
    };
    Ok(touches.sets().find_map(first_past_limit))
}

/// What a search must find before it stops.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Win,
    WinAndPickups,
    EveryState,
}

/// One way to reach a state. Arrivals are numbered in the order of their ticks.
#[derive(Clone, Copy)]
struct Arrival {
    state: State,
    standing: u32,
    /// The arrival a tick earlier, and the control that led from it.
    parent: u32,
    control: u8,
    /// The previous arrival at the same state.
    earlier: u32,
}

impl Arrival {
    const START: Self =
        Self { state: State::START, standing: 0, parent: NONE, control: 0, earlier: NONE };
}

pub(crate) struct Routes {
    arrivals: Vec<Arrival>,
    /// The number of each state's last arrival. It is empty for a graph by parts.
    latest: Vec<u32>,
    /// The count of arrivals past `ARRIVALS_COMPARED`, for each state and set of tallies.
    alike: HashMap<(State, u32), u8>,
    win: Option<Arrival>,
    /// False if runs were left out that might have done better.
    pub is_complete: bool,
    /// True for each pickup that some run takes. It is complete only for `Goal::WinAndPickups`.
    pub is_reached: Vec<bool>,
    /// True for each pickup that some step of the graph meets, even if a tally would end every run before it.
    pub is_in_graph: Vec<bool>,
}

impl Routes {
    /// Searches until `goal` is reached, along only the edges that `is_open` allows. In a graph by parts all edges
    /// are open, and `Goal::EveryState` is not offered.
    pub(crate) fn of(
        pack: &Pack,
        goal: Goal,
        is_open: impl Fn(State, usize) -> bool,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let graph = pack.graph();
        let book = &Rulebook::of(pack)?;
        if let Some(sweep) = graph.sweep()? {
            return beam::search(graph, &sweep, book, goal, progress);
        }
        let mut standings = Standings::new(book);
        let touches = match goal == Goal::WinAndPickups || standings.can_end_run() {
            true => Touches::of(graph, book, progress)?,
            false => Touches::none(),
        };
        let mut routes = Self::none(graph.states().len(), book.rules.pickups.len());
        routes.is_in_graph = touches.is_met();
        let mut unreached = routes.is_in_graph.iter().filter(|is_met| **is_met).count();
        let limit = ARRIVALS_PER_STATE * graph.states().len() + SPARE_ARRIVALS;
        progress.stage("Trying every run", None);
        let mut steps = vec![(Arrival::START, touches.at_start())];
        for at in 0.. {
            for (mut arrival, touched) in steps.drain(..) {
                for &pickup in touched {
                    let is_reached = &mut routes.is_reached[pickup as usize];
                    unreached -= usize::from(!std::mem::replace(is_reached, true));
                }
                let is_ahead = |pickup| touches.may_meet(arrival.state, pickup);
                arrival.standing = standings.after(arrival.standing, touched, is_ahead);
                let of_state = graph.outcome(arrival.state)?;
                let outcome = book.outcome(standings.tallies(arrival.standing), of_state);
                routes.win = routes.win.or((outcome == Some(Outcome::Win)).then_some(arrival));
                if outcome == of_state {
                    routes.add(arrival, &standings);
                }
            }
            let is_done = routes.win.is_some()
                && (goal == Goal::Win || (goal == Goal::WinAndPickups && unreached == 0));
            let Some(&from) = routes.arrivals.get(at).filter(|_| !is_done) else { break };
            if routes.arrivals.len() + standings.size() > limit {
                routes.is_complete = false;
                break;
            } else if at % BETWEEN_REPORTS == 0 {
                progress.advance(BETWEEN_REPORTS as u64)?;
            }
            if graph.outcome(from.state)?.is_some() {
                continue;
            }
            // A tabulated chain ignores controls, but stands for holding the one that began it.
            let held = graph.about().tabulation.as_ref().map_or(IDLE, |_| from.control.into());
            let others = (0..graph.control_count()).filter(|&control| control != held);
            for control in [held].into_iter().chain(others).filter(|&c| is_open(from.state, c)) {
                let state = graph.edge(from.state, control)?;
                let parent = at as u32;
                let arrival = Arrival { state, parent, control: control as u8, ..from };
                steps.push((arrival, touches.on_edge(from.state, control)));
            }
        }
        Ok(routes)
    }

    fn none(states: usize, pickups: usize) -> Self {
        Self {
            arrivals: Vec::new(),
            latest: vec![NONE; states],
            alike: HashMap::new(),
            win: None,
            is_complete: true,
            is_reached: vec![false; pickups],
            is_in_graph: Vec::new(),
        }
    }

    /// Adds an arrival, unless an earlier one at its state is as good or the state has too many.
    fn add(&mut self, arrival: Arrival, standings: &Standings) {
        let mut compared = 0;
        for earlier in self.at(arrival.state).take(ARRIVALS_COMPARED) {
            if standings.is_as_good(earlier.standing, arrival.standing) {
                return;
            }
            compared += 1;
        }
        if compared == ARRIVALS_COMPARED {
            let key = (arrival.state, standings.tallies_number(arrival.standing));
            let count = self.alike.entry(key).or_default();
            if *count == ARRIVALS_ALIKE {
                self.is_complete = false;
                return;
            }
            *count += 1;
        }
        let latest = &mut self.latest[arrival.state.index()];
        let earlier = std::mem::replace(latest, self.arrivals.len() as u32);
        self.arrivals.push(Arrival { earlier, ..arrival });
    }

    /// Returns the arrivals at a state, the latest first.
    fn at(&self, state: State) -> impl Iterator<Item = &Arrival> {
        let arrival = |number: u32| self.arrivals.get(number as usize);
        let latest = self.latest.get(state.index()).copied();
        std::iter::successors(latest.and_then(arrival), move |at| arrival(at.earlier))
    }

    pub(crate) fn to_win(&self) -> Option<ControlSequence> {
        self.win.as_ref().map(|win| self.controls(Some(win)))
    }

    pub(crate) fn to(&self, goal: State) -> ControlSequence {
        self.controls(self.at(goal).last())
    }

    /// Returns the controls that lead to a state as far from the start as any that the search reached.
    pub(crate) fn to_furthest(&self) -> ControlSequence {
        self.controls(self.arrivals.last())
    }

    fn controls(&self, end: Option<&Arrival>) -> ControlSequence {
        let back = std::iter::successors(end, |arrival| self.arrivals.get(arrival.parent as usize));
        let steps = Vec::from_iter(back.filter(|arrival| arrival.parent != NONE));
        steps.iter().rev().map(|arrival| usize::from(arrival.control)).collect()
    }
}
