//! Says what runs can do at each spot of the *way*: the strip of ground that the hero is steered on.

use super::survey::Survey;
use crate::pack::parts::{StateSet, Sweep};

/// The number of spots across the way.
pub(super) const COLUMNS: usize = 97;
/// The hero's places lie on a grid, so a gap of up to this many spots between two of them is filled.
const WIDEST_GAP: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spot {
    /// Some winning run passes here.
    Open,
    /// An obstacle that some winning run jumps over or ducks under.
    Cleared,
    /// Runs come here, but none of them wins.
    DeadEnd,
    /// An obstacle. It is `Crash` if the level has no win and runs end on it.
    Blocked,
    Crash,
    Unreached,
}

/// Returns the spots of each tick, from the hero's left to his right.
pub(super) fn spots(survey: &Survey, sweep: &Sweep) -> Vec<[Spot; COLUMNS]> {
    let winnable = sweep.winnable(usize::MAX);
    let body = &survey.game.body;
    let of_tick = |tick: usize| {
        let can_win = columns(survey, sweep, &winnable, tick);
        let is_reached = columns(survey, sweep, &sweep.reached, tick);
        let blocked = &survey.game.blocked[tick];
        std::array::from_fn(|column| {
            let spans = blocked.get(column * blocked.len().saturating_sub(1) / (COLUMNS - 1));
            let spans = spans.map_or(&[][..], Vec::as_slice);
            let stops_runner =
                spans.iter().any(|&[low, high]| low <= body.top && body.bottom <= high);
            match (can_win[column], is_reached[column]) {
                (true, _) if stops_runner => Spot::Cleared,
                (true, _) => Spot::Open,
                (_, true) if stops_runner && sweep.first_win.is_none() => Spot::Crash,
                _ if stops_runner => Spot::Blocked,
                // The inside of an obstacle has only its top.
                _ if !spans.is_empty() => Spot::Blocked,
                (_, true) => Spot::DeadEnd,
                _ => Spot::Unreached,
            }
        })
    };
    (0..survey.ticks()).map(of_tick).collect()
}

/// Returns, for each spot of a tick, whether a state of the set is there. The first variable is the place across.
fn columns(survey: &Survey, sweep: &Sweep, states: &StateSet, tick: usize) -> [bool; COLUMNS] {
    let parts = sweep.parts();
    let mut has_state = [false; COLUMNS];
    let steering = parts.about.parts.iter().position(|part| part.variables.contains(&0));
    let Some(part) = steering.filter(|_| tick < parts.tick_count()) else { return has_state };
    let stage = parts.stage(tick, part);
    for values in
        states.cells(tick, part).into_iter().filter_map(|it| parts.values_of(part, &stage, it))
    {
        let share = values[0] / survey.game.width + 0.5;
        has_state[((share * (COLUMNS - 1) as f64).round() as usize).min(COLUMNS - 1)] = true;
    }
    let found = Vec::from_iter((0..COLUMNS).filter(|&column| has_state[column]));
    for pair in found.windows(2).filter(|pair| pair[1] - pair[0] <= WIDEST_GAP + 1) {
        has_state[pair[0]..pair[1]].fill(true);
    }
    has_state
}
