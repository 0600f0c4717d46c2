//! Lets the states of a lattice share frames: a second, much coarser set of cells over what is visible.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;

use super::cells::{Cloud, cut_to_count};
use super::metric::ticks_of;
use crate::make::game::{Description, Kind, ROUNDING};
use crate::make::tabulate::appearance::{
    FRAMES_A_PLATE, LEAST_A_PLATE, budget_for_poses, too_few_frames, visible, weighted_axes,
};
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::space::mix;
use crate::pack::Outcome;

/// The usual number of states for each frame, in a game whose frames can be nudged.
pub(super) const STATES_A_FRAME: usize = 100;
/// Values look the same if they differ by less than this share of their variable's usual step.
const SAME: f64 = 1e-6;
/// The weight of a state in which no local timer runs. Play stays in that pose for many ticks, and in each other
/// for one, so its errors are seen the most.
const RESTING_WEIGHT: f32 = 8.0;

pub(super) struct SharedFrames {
    /// Each state's frame number.
    pub numbers: Vec<u32>,
    /// For each frame, the state that it is a picture of.
    pub drawn: Vec<u32>,
}

/// A hash of what a state's frame must agree in, and the state.
type Look = (u64, u32);

struct Grouped {
    /// Every state, sorted so that those which may share frames lie together.
    sorted: Vec<Look>,
    /// The number of frames.
    count: usize,
}

/// What the states of a frame must agree in. Each variant also requires those that are listed before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Agreeing {
    Events,
    Time,
    Backdrop,
}

/// Gives each state a frame, within the frame budget. `steps` has each variable's usual step.
pub(super) fn share(context: &Context, draft: &Draft, steps: &[f64]) -> Result<SharedFrames> {
    let game = &context.simulator.description;
    context.simulator.progress.stage("Sharing frames", None);
    let Grouped { sorted, count } = group(context, draft, steps)?;
    let timers = pose_timers(game);
    let axes = weighted_axes(game);
    let rounding = |&(at, weight): &(usize, f64)| {
        (SAME * steps[at] + ROUNDING * game.start[at].abs()) * weight
    };
    let rounding = axes.iter().map(rounding).fold(0.0, f64::max);
    let groups = Vec::from_iter(sorted.chunk_by(is_same));
    let cloud = |group: &&[Look]| {
        let states = group.iter().map(|&(_, state)| draft.state(state));
        let points = states.flat_map(|state| axes.iter().map(|&(at, weight)| state[at] * weight));
        let is_resting = |at: &usize| draft.state(group[0].1)[*at] <= 0.0;
        let has_more_weight = !timers.is_empty() && timers.iter().all(is_resting);
        let weight = if has_more_weight { RESTING_WEIGHT } else { 1.0 };
        Cloud::new(&Vec::from_iter(points), vec![weight; group.len()], rounding)
    };
    let clouds: Vec<Cloud> = groups.par_iter().map(cloud).collect();
    let least = if count >= LEAST_A_PLATE * groups.len() { LEAST_A_PLATE } else { 1 };
    let mut cells = cut_to_count(&clouds, least, count);
    cells.par_sort_by_key(|(group, _)| *group);
    cells.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|cells| clouds[cells[0].0].even_out(cells));
    context.simulator.progress.advance(0)?;

    let state = |group: usize, member: u32| groups[group][member as usize].1;
    let first =
        |(group, members): &(usize, Vec<u32>)| members.iter().map(|&at| state(*group, at)).min();
    cells.par_sort_by_cached_key(first);
    let mut numbers = vec![0; draft.len()];
    for (frame, (group, members)) in (0..).zip(&cells) {
        members.iter().for_each(|&member| numbers[state(*group, member) as usize] = frame);
    }
    let medoid = |(group, members): &(usize, Vec<u32>)| {
        state(*group, clouds[*group].medoid(members, |_| true))
    };
    Ok(SharedFrames { numbers, drawn: cells.par_iter().map(medoid).collect() })
}

/// Sorts the states into groups that may share frames, and settles the number of frames. What they must agree in is
/// relaxed until the groups fit the budget, but a pose is never given up.
fn group(context: &Context, draft: &Draft, steps: &[f64]) -> Result<Grouped> {
    let game = &context.simulator.description;
    let has_poses = !pose_timers(game).is_empty();
    let sorted_by = |agreeing| sorted_by_look(context, draft, steps, agreeing);
    let mut sorted = sorted_by(Agreeing::Backdrop);
    let budget = context.options.frame_budget;
    let count = budget.unwrap_or_else(|| chosen_count(context, draft, steps, &sorted));
    let groups = |sorted: &[Look]| sorted.chunk_by(is_same).count();
    let looser: &[Agreeing] =
        if has_poses { &[Agreeing::Time] } else { &[Agreeing::Time, Agreeing::Events] };
    let fitting = if has_poses { count } else { count / 2 };
    for &agreeing in looser {
        if groups(&sorted) > fitting && count < draft.len() {
            sorted = sorted_by(agreeing);
        }
    }
    let needed = groups(&sorted);
    if needed > count && !has_poses {
        return Err(too_few_frames(count, needed));
    }
    Ok(Grouped { sorted, count: budget_for_poses(count, needed, context.simulator.progress)? })
}

/// Returns the number of frames where the user gave no budget for them.
fn chosen_count(context: &Context, draft: &Draft, steps: &[f64], sorted: &[Look]) -> usize {
    let game = &context.simulator.description;
    if game.local_variables().is_empty() {
        return draft.len();
    }
    let shared = Vec::from_iter(visible(game).filter(|&at| !game.variables[at].local));
    let groups = sorted.chunk_by(is_same);
    let plate =
        |group: &[Look]| look(context, draft, steps, Agreeing::Backdrop, &shared, group[0].1);
    let plates = HashSet::<u64>::from_iter(groups.clone().map(plate)).len();
    (FRAMES_A_PLATE * plates).max(LEAST_A_PLATE * groups.count()).max(draft.len() / STATES_A_FRAME)
}

/// Returns the timers that change the hero's pose.
fn pose_timers(game: &Description) -> Vec<usize> {
    let is_of_pose =
        |&at: &usize| game.variables[at].local && game.variables[at].kind == Kind::Timer;
    visible(game).filter(is_of_pose).collect()
}

fn is_same(a: &Look, b: &Look) -> bool {
    a.0 == b.0
}

fn sorted_by_look(
    context: &Context,
    draft: &Draft,
    steps: &[f64],
    agreeing: Agreeing,
) -> Vec<Look> {
    let visible = Vec::from_iter(visible(&context.simulator.description));
    let look = |state| (look(context, draft, steps, agreeing, &visible, state), state);
    let mut sorted: Vec<_> = draft.states().into_par_iter().map(look).collect();
    sorted.par_sort_unstable();
    sorted
}

/// Hashes a state's outcome, and what its frame must agree in of the given variables.
fn look(
    context: &Context,
    draft: &Draft,
    steps: &[f64],
    agreeing: Agreeing,
    variables: &[usize],
    state: u32,
) -> u64 {
    let game = &context.simulator.description;
    let values = draft.state(state);
    let word = |&at: &usize| {
        let is_progress = context.space.progress.is_some_and(|(progress, _)| progress == at);
        let least = if is_progress { Agreeing::Time } else { Agreeing::Backdrop };
        match game.variables[at].kind {
            Kind::Discrete => (values[at] + 0.0).to_bits(),
            Kind::Timer | Kind::Clock if agreeing >= Agreeing::Time => {
                ticks_of(values[at], steps[at])
            }
            Kind::Timer => u64::from(values[at] > 0.0),
            Kind::Continuous if agreeing >= least && !game.variables[at].local => {
                ticks_of(values[at], 100.0 * SAME * steps[at])
            }
            _ => 0,
        }
    };
    let outcome = u64::from(Outcome::code(draft.tag(state).outcome));
    variables.iter().map(word).fold(outcome, |hash, word| mix(mix(hash) ^ word))
}
