//! Finds what keeps a level from being published, unless it is published as a draft.

use std::collections::BTreeMap;

use crate::make::media::sequence::as_ranges;
use crate::make::rules::route::Routes;
use crate::pack::{Pack, Tier};
use crate::support::text::counted;

/// Describes each way in which the frames that a run can reach are unfinished, with its remedy.
pub(super) fn of_frames(pack: &Pack, frames: &[u32]) -> Vec<String> {
    let mut missing = Vec::new();
    let mut stand_ins = Vec::new();
    let mut to_redo = BTreeMap::<&str, usize>::new();
    for &frame in frames {
        let Some(best) = pack.best_tier(frame) else {
            missing.push(u64::from(frame));
            continue;
        };
        if best.is_stand_in(frame) {
            stand_ins.push(u64::from(frame));
        }
        // The picture that is shown may have been derived from the one that is to be redone.
        let awaits_redo = |tier: &&Tier| {
            tier.picture_of(frame) == best.picture_of(frame) && tier.is_marked_for_redo(frame)
        };
        if let Some(tier) = pack.tiers().iter().find(awaits_redo) {
            *to_redo.entry(&tier.listing.name).or_default() += 1;
        }
    }
    let mut causes = Vec::new();
    if !missing.is_empty() {
        causes.push(format!(
            "a placeholder stands for {} that play can reach ({}); `mutoscope render` makes them",
            counted(missing.len(), "frame"),
            as_ranges(&missing)
        ));
    }
    if !stand_ins.is_empty() {
        causes.push(format!(
            "another frame's figure stands in for {} that play can reach ({}), so the hero may have a wrong pose there; `mutoscope render` makes them",
            counted(stand_ins.len(), "frame"),
            as_ranges(&stand_ins)
        ));
    }
    for (tier, count) in to_redo {
        causes.push(format!(
            "a --redo of tier {tier} is half done, with {} to go; run that command again without --redo",
            counted(count, "frame")
        ));
    }
    let path = pack.path().display();
    causes.iter().map(|cause| format!("{path}: {cause}")).collect()
}

/// Says so if the level is certain to have no win.
pub(super) fn of_routes(pack: &Pack, routes: &Routes) -> Option<String> {
    let under_rules = if pack.manifest().rules { " under its rules" } else { "" };
    let path = pack.path().display();
    (routes.to_win().is_none() && routes.is_complete)
        .then(|| format!("{path}: it cannot be won: no run reaches a win{under_rules}"))
}
