//! Checks a new pack against its game, and says what would make an unfair one fairer.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Agreement, FAIR, USUAL_ATTEMPTS};
use crate::make::game::{Description, Game};
use crate::make::tabulate::options::Algorithm;
use crate::make::tabulate::simulator::Simulator;
use crate::pack::{Pack, limits};
use crate::support::progress::Progress;

/// The number of attempts that are timed, to learn how many fit into `TIME`.
const FIRST_ATTEMPTS: usize = 40;
const TIME: Duration = Duration::from_secs(5);

/// Measures the pack's agreement. Warns if the pack is unfair, or cannot be lost although the game can.
pub(crate) fn check_fairness(
    game: &dyn Game,
    pack: &Pack,
    progress: &dyn Progress,
) -> Result<Agreement> {
    let game = Simulator::new(game, progress)?;
    progress.stage("Measuring agreement", None);
    let has_loss = pack.graph().outcome_counts()?.losses > 0;
    if has_loss && !game.description.can_be_won {
        return Ok(Agreement::default());
    }
    // The seed is the default of `evaluate`, so that the two commands give the same figure.
    let runs = super::winning_runs(&game, 0)?;
    let started = Instant::now();
    let mut attempts = super::attempts(&game, &runs, FIRST_ATTEMPTS, 0)?;
    let fitting = FIRST_ATTEMPTS as f64 * TIME.div_duration_f64(started.elapsed());
    if fitting > 2.0 * FIRST_ATTEMPTS as f64 {
        attempts = super::attempts(&game, &runs, USUAL_ATTEMPTS.min(fitting as usize), 0)?;
    }
    let found = Agreement::of(pack, pack.manifest().latch_ticks(), &attempts)?;
    if game.has_lost() && !has_loss {
        progress.warning(&format!(
            "the game can be lost, but this pack cannot; {}",
            remedy(&game.description, pack)?
        ));
    }
    match found.agreement {
        Some(share) if share < FAIR => progress.warning(&format!(
            "only {:.0}% of attempts end as they do in the live game; {}",
            (100.0 * share).floor(),
            remedy(&game.description, pack)?
        )),
        None if game.description.can_be_won => {
            progress.notice("random play found no win, so agreement is not measured");
        }
        _ => {}
    }
    Ok(found)
}

/// Says what would make the pack fairer, according to the algorithm that made it.
fn remedy(game: &Description, pack: &Pack) -> Result<String> {
    let about = pack.graph().about();
    let made = about.tabulation.as_ref().context("the pack was not tabulated")?;
    let algorithm = Algorithm::named(&made.algorithm).context("the pack's algorithm is unknown")?;
    let larger_budget = (4 * made.budget).min(limits::STATES as u64);
    if algorithm == Algorithm::Parts {
        return Ok("an outcome may depend on the control that is held, or on an obstacle that is smaller than --smallest-obstacle. Otherwise give a larger --budget or none, or try --algorithm lattice".to_owned());
    }
    Ok(algorithm.method().remedy(game, about, larger_budget))
}
