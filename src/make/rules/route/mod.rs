//! Searches a pack's runs breadth first, under its rules, for the shortest way to a win or to a state.

mod beam;
mod places;
mod routes;
mod standing;
#[cfg(test)]
mod tests;
mod touches;

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::pack::{Graph, Outcome, Pack, State};
use crate::playback::IDLE;
use crate::playback::controls_file::ControlSequence;
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;
use routes::Arrival;
pub(crate) use routes::{Goal, Routes};
use standing::Standings;
use touches::Touches;

/// The search stops after this many arrivals for each state of the graph, plus `SPARE_ARRIVALS`.
const ARRIVALS_PER_STATE: usize = 4;
const SPARE_ARRIVALS: usize = 4_000_000;
const BETWEEN_REPORTS: usize = 1 << 16;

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
}
