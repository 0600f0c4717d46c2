//! How a game's variables affect its picture, for the algorithms whose states share frames.

use anyhow::Result;

use super::limits::refusal::Refusal;
use crate::make::game::{Description, Kind};
use crate::pack::limits;
use crate::support::progress::Progress;

/// The weights of a variable that moves the backdrop, and of a velocity, relative to a nudged variable's weight of
/// 1. A velocity affects the picture far less than its weight in the game suggests.
const BACKDROP_WEIGHT: f64 = 16.0;
const RATE_WEIGHT: f64 = 0.1;
/// The frames per plate in a game with local variables and no frame budget.
pub(super) const FRAMES_A_PLATE: usize = 48;
/// The fewest frames for each plate. Fewer would not be stored as patches, or show how to nudge them.
pub(super) const LEAST_A_PLATE: usize = 4;
/// The most by which a frame budget is multiplied, so that each pose has a frame.
const MOST_RAISE: usize = 10;

/// Returns the variables that a patch may be shifted by. A game with no local variables gets the position's,
/// since `tier derive --patches` may yet find that the position is local.
pub(super) fn nudged_variables(game: &Description) -> Vec<usize> {
    let position = game.places(&game.position);
    let local = game.local_variables();
    let mut nudged = if local.is_empty() { position.clone() } else { local };
    nudged.retain(|&at| {
        let variable = &game.variables[at];
        variable.visible && variable.kind == Kind::Continuous && variable.rate_of.is_none()
    });
    nudged.sort_by_key(|at| !position.contains(at));
    nudged.truncate(limits::NUDGED);
    nudged
}

pub(super) fn visible(game: &Description) -> impl Iterator<Item = usize> {
    (0..game.variables.len()).filter(|&at| game.variables[at].visible)
}

/// Returns the visible variables, with their weights.
pub(super) fn weighted_axes(game: &Description) -> Vec<(usize, f64)> {
    let nudged = nudged_variables(game);
    let has_local = !game.local_variables().is_empty();
    let weight = |at: usize| match game.variables[at].local {
        _ if nudged.contains(&at) => 1.0,
        _ if game.variables[at].rate_of.is_some() => RATE_WEIGHT,
        false if has_local => BACKDROP_WEIGHT,
        _ => 1.0,
    };
    visible(game).map(|at| (at, game.unit(at) * weight(at))).collect()
}

/// Returns a budget of frames, raised with a warning if the hero's poses need more.
pub(super) fn budget_for_poses(
    budget: usize,
    needed: usize,
    progress: &dyn Progress,
) -> Result<usize> {
    if needed > budget.saturating_mul(MOST_RAISE) {
        return Err(too_few_frames(budget, needed));
    } else if needed > budget {
        progress.warning(&format!(
            "the hero's poses take {needed} frames, so the pack has that many and not {budget}; `render --fraction` draws fewer"
        ));
    }
    Ok(budget.max(needed))
}

pub(super) fn too_few_frames(budget: usize, needed: usize) -> anyhow::Error {
    Refusal::Unsuitable(format!(
        "a budget of {budget} frames is too small to tell this game's events apart; about {} would do",
        2 * needed
    ))
    .into()
}
