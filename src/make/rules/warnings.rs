//! Warns of a pickup that no run can reach, and of a game that its rules make unwinnable.

use anyhow::Result;

use crate::make::rules::route::{Goal, Routes};
use crate::pack::{Outcome, Pack};
use crate::support::progress::Progress;
use crate::support::text::counted;

const LISTED: usize = 50;

/// Checks the pack's rules against its runs. `places` says how a message names each of the pack's pickups.
pub(crate) fn report(pack: &Pack, places: &[String], progress: &dyn Progress) -> Result<()> {
    let routes = Routes::of(pack, Goal::WinAndPickups, |_, _| true, progress)?;
    let missed = Vec::from_iter((0..places.len()).filter(|&at| !routes.is_reached[at]));
    for &at in missed.iter().take(LISTED) {
        let place = &places[at];
        progress.warning(&match (routes.is_in_graph[at], routes.is_complete) {
            (false, _) => format!("{place} lies where no run can reach it; check its ranges against `mutoscope export`"),
            (true, true) => format!("{place} lies where no run can reach it, since a tally ends each run first"),
            (true, false) => format!("{place} was not reached, but there are too many runs to try them all"),
        });
    }
    if missed.len() > LISTED {
        progress
            .warning(&format!("no run reached {}", counted(missed.len() - LISTED, "more pickup")));
    }
    let could_be_won =
        pack.rules()?.tallies.iter().any(|tally| tally.at_zero == Some(Outcome::Win))
            || pack.graph().outcome_counts()?.wins > 0;
    if could_be_won && routes.to_win().is_none() {
        let path = pack.path().display();
        progress.warning(&match routes.is_complete {
            true => format!("{path} can no longer be won: no run wins under these rules"),
            false => {
                format!("{path}: no winning run was found, but there are too many to try them all")
            }
        });
    }
    Ok(())
}
