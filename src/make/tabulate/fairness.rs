//! Checks a new pack against its game, and says what would make an unfair one fairer.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::options::Algorithm;
use super::simulator::Simulator;
use crate::make::game::Game;
use crate::make::tabulate::agreement;
use crate::make::tabulate::agreement::{Agreement, FAIR, USUAL_ATTEMPTS};
use crate::pack::{Outcome, Pack, limits};
use crate::support::progress::Progress;

/// The first attempts show how many more fit into the time.
const FIRST_ATTEMPTS: usize = 40;
const TIME: Duration = Duration::from_secs(5);

/// Warns if the pack is unfair, or cannot be lost although the game can.
pub(crate) fn check_fairness(
    game: &dyn Game,
    pack: &Pack,
    progress: &dyn Progress,
) -> Result<Agreement> {
    let game = Simulator::new(game, progress)?;
    progress.stage("Measuring agreement", None);
    let has_loss =
        pack.states().any(|state| matches!(pack.outcome(state), Ok(Some(Outcome::Lose))));
    if has_loss && !game.description.can_be_won {
        return Ok(Agreement::default());
    }
    // With the seed that `evaluate` uses, so that the two give one figure.
    let runs = agreement::winning_runs(&game, 0)?;
    let started = Instant::now();
    let mut attempts = agreement::attempts(&game, &runs, FIRST_ATTEMPTS, 0)?;
    let fitting = FIRST_ATTEMPTS as f64 * TIME.div_duration_f64(started.elapsed());
    if fitting > 2.0 * FIRST_ATTEMPTS as f64 {
        attempts = agreement::attempts(&game, &runs, USUAL_ATTEMPTS.min(fitting as usize), 0)?;
    }
    let found = Agreement::of(pack, pack.manifest().latch_ticks(), &attempts)?;
    if game.has_lost() && !has_loss {
        progress.warning(&format!(
            "the game can be lost, but this pack cannot; {}",
            remedy(&game, pack)
        ));
    }
    match found.agreement {
        Some(share) if share < FAIR => progress.warning(&format!(
            "only {:.0}% of attempts end as they do in the live game; {}",
            (100.0 * share).floor(),
            remedy(&game, pack)
        )),
        None if game.description.can_be_won => {
            progress.notice("random play found no win, so agreement is not measured");
        }
        _ => {}
    }
    Ok(found)
}

fn remedy(game: &Simulator, pack: &Pack) -> String {
    let about = pack.graph().about();
    let (states, frames) = (u64::from(about.states), about.frames);
    let made = about.tabulation.as_ref();
    let more = (4 * made.map_or(states, |made| made.budget)).min(limits::STATES as u64);
    let lattice = format!("--algorithm lattice --frame-budget {frames}");
    match made.filter(|made| made.algorithm == Algorithm::Lattice.to_string()) {
        Some(made) if made.shared_pace => format!(
            "all its players were given one forward speed, since that varies only slightly. Make the speed constant in the game; --budget {more} would help less"
        ),
        Some(_) => format!("a larger budget of states would help, such as --budget {more}"),
        None if game.description.local_variables().is_empty() => format!(
            "{lattice} would hear every press, but it looks smooth only if the player's variables are local. A larger --budget, such as {more}, or a shorter --chain helps a little"
        ),
        None => format!("{lattice}, with no --budget, would hear every press"),
    }
}
