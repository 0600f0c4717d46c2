//! Searches the runs of a graph by parts, whose states are too many to try them all.
//!
//! A sweep says exactly from which states a win can be reached if no tally ends the run. Guided by it, the search
//! follows a limited number of runs on each tick, which is its *width*. They are chosen to differ in their tallies
//! and in their places.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::places::Places;
use super::routes::{Arrival, Goal, Routes};
use super::standing::Standings;
use crate::pack::parts::{StateSet, Sweep};
use crate::pack::{Graph, Outcome, State};
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;

/// The arrivals that a first search may make over all ticks, and those of a second if the first settles too little.
const BUDGETS: [usize; 2] = [1 << 16, 1 << 21];
const LEAST_WIDTH: usize = 32;
/// Runs are at different places if a variable differs by about its range among them over this number.
const BINS: f64 = 8.0;

struct Beam<'a> {
    graph: &'a Graph,
    book: &'a Rulebook,
    goal: Goal,
    places: Places<'a>,
    winnable: StateSet<'a>,
    /// True if a run is of no use once it has left `winnable`.
    needs_winnable: bool,
}

pub(super) fn search(
    graph: &Graph,
    sweep: &Sweep,
    book: &Rulebook,
    goal: Goal,
    progress: &dyn Progress,
) -> Result<Routes> {
    let can_end_run = Standings::new(book).can_end_run();
    let tally_can_win = book.rules.tallies.iter().any(|tally| tally.at_zero == Some(Outcome::Win));
    let last_tick = sweep.first_win.filter(|_| !can_end_run).unwrap_or(usize::MAX);
    let beam = Beam {
        graph,
        book,
        goal,
        places: Places::of(graph, sweep, book)?,
        winnable: sweep.winnable(last_tick),
        needs_winnable: goal == Goal::Win && !tally_can_win && sweep.first_win.is_some(),
    };
    let ticks = sweep.parts().tick_count();
    let [narrow, wide] = BUDGETS.map(|budget| (budget / ticks).max(LEAST_WIDTH));
    let wants_only_win = goal == Goal::Win || book.rules.pickups.is_empty();
    let is_guide_enough = wants_only_win && !can_end_run && sweep.first_win.is_some();
    let mut routes = beam.run(if is_guide_enough { 1 } else { narrow }, progress)?;

    let mut is_in_graph = routes.is_reached.clone();
    let missed = (0..is_in_graph.len()).filter(|&at| goal != Goal::Win && !routes.is_reached[at]);
    for pickup in Vec::from_iter(missed) {
        progress.advance(0)?;
        let is_met = beam.places.is_met(pickup)?;
        is_in_graph[pickup] = is_met != Some(false);
        routes.is_reached[pickup] = is_met == Some(true) && !can_end_run && !routes.is_complete;
    }
    let is_settled = |routes: &Routes| {
        let win = routes.to_win().map(|controls| controls.ticks() as usize);
        let is_shortest = !(tally_can_win && can_end_run) && win == sweep.first_win;
        routes.is_complete
            || (is_shortest && (goal == Goal::Win || routes.is_reached == is_in_graph))
    };
    if can_end_run && !is_settled(&routes) {
        let mut earlier = std::mem::replace(&mut routes, beam.run(wide, progress)?);
        let length = |routes: &Routes| routes.to_win().map_or(u64::MAX, |run| run.ticks());
        if length(&earlier) < length(&routes) {
            std::mem::swap(&mut earlier, &mut routes);
        }
        routes.is_reached.iter_mut().zip(earlier.is_reached).for_each(|(own, other)| *own |= other);
    }
    Ok(Routes { is_complete: is_settled(&routes), is_in_graph, ..routes })
}

impl Beam<'_> {
    fn run(&self, width: usize, progress: &dyn Progress) -> Result<Routes> {
        let Self { graph, book, .. } = *self;
        let mut routes = Routes::none(0, book.rules.pickups.len());
        let mut standings = Standings::new(book);
        let mut random = fastrand::Rng::with_seed(1);
        let mut from = book.blank_row();
        let mut to = book.blank_row();
        book.read(graph, State::START, &mut from)?;
        let mut steps = vec![(Arrival::START, book.around(&from))];
        let ticks = self.places.tick_count();
        progress.stage("Trying runs", Some(ticks as u64));
        for tick in 0..ticks {
            progress.advance(1)?;
            let mut playing = Vec::new();
            let mut seen = HashSet::new();
            for (mut arrival, touched) in steps.drain(..) {
                touched.iter().for_each(|&pickup| routes.is_reached[pickup] = true);
                let touched = Vec::from_iter(touched.into_iter().map(|pickup| pickup as u32));
                let is_ahead = |pickup| self.places.may_meet(tick, pickup);
                arrival.standing = standings.after(arrival.standing, &touched, is_ahead);
                if !seen.insert((arrival.state, arrival.standing)) {
                    continue;
                }
                let of_state = graph.outcome(arrival.state)?;
                match book.outcome(standings.tallies(arrival.standing), of_state) {
                    Some(Outcome::Win) => routes.win = routes.win.or(Some(arrival)),
                    None if !self.needs_winnable || self.winnable.contains(arrival.state) => {
                        playing.push(arrival)
                    }
                    _ => {}
                }
            }
            let wants_pickups = self.goal != Goal::Win && routes.is_reached.contains(&false);
            if routes.win.is_some() && !wants_pickups {
                break;
            }
            if playing.len() > width {
                routes.is_complete = false;
                // A single run keeps to its control for as long as it can, which the first of them does.
                if width > 1 {
                    random.shuffle(&mut playing);
                }
                playing = self.most_varied(&playing, width, &standings)?;
            }
            for arrival in playing {
                let parent = routes.arrivals.len() as u32;
                routes.arrivals.push(arrival);
                book.read(graph, arrival.state, &mut from)?;
                let held = usize::from(arrival.control);
                let others = (0..graph.control_count()).filter(|&control| control != held);
                for control in [held].into_iter().chain(others) {
                    let state = graph.edge(arrival.state, control)?;
                    book.read(graph, state, &mut to)?;
                    let next = Arrival { state, parent, control: control as u8, ..arrival };
                    steps.push((next, book.entered([&from, &to])));
                }
            }
        }
        Ok(routes)
    }

    /// Keeps `width` of the arrivals. They fall into groups by their tallies and by whether they can still win. The
    /// groups take turns, the most promising first, and within a group the places do.
    fn most_varied(
        &self,
        arrivals: &[Arrival],
        width: usize,
        standings: &Standings,
    ) -> Result<Vec<Arrival>> {
        let group_of = |arrival: &Arrival| {
            (self.winnable.contains(arrival.state), standings.tallies_number(arrival.standing))
        };
        let groups = Vec::from_iter(arrivals.iter().map(group_of));
        let place_turns = turns(groups.iter().zip(self.places_of(arrivals)?));
        let mut order = Vec::from_iter(0..arrivals.len());
        order.sort_by_key(|&at| place_turns[at]);
        let group_turns = turns(order.iter().map(|&at| groups[at]));
        let mut order = Vec::from_iter(group_turns.into_iter().zip(order));
        order.sort_by_cached_key(|&(turn, at)| {
            (turn, Reverse(groups[at].0), Reverse(standings.promise(arrivals[at].standing)))
        });
        Ok(order.into_iter().take(width).map(|(_, at)| arrivals[at]).collect())
    }

    /// Gives each arrival a number, which is equal for those whose variables fall into the same bins.
    fn places_of(&self, arrivals: &[Arrival]) -> Result<Vec<u64>> {
        let mut places = vec![0_u64; arrivals.len()];
        for &at in self.graph.about().parts.iter().flat_map(|part| &part.variables) {
            let values = arrivals.iter().map(|arrival| self.graph.value(arrival.state, at));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            let least = values.iter().copied().fold(f64::MAX, f64::min);
            let most = values.iter().copied().fold(f64::MIN, f64::max);
            for (place, value) in places.iter_mut().zip(values) {
                let bin = (BINS * (value - least) / (most - least)).round() as u64;
                *place = place.wrapping_mul(BINS as u64 + 1).wrapping_add(bin);
            }
        }
        Ok(places)
    }
}

/// Returns, for each key, the number of equal keys that come before it.
fn turns<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut counts = HashMap::new();
    keys.map(|key| *counts.entry(key).and_modify(|count| *count += 1).or_insert(0)).collect()
}
