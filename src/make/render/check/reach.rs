//! Shortens the reach of nudges that a whole render has shown to do harm.

use std::collections::HashMap;

use anyhow::Result;

use crate::make::tier::nudge::Faults;
use crate::pack::write::{Commit, TierLock};
use crate::pack::{Pack, Shift, Tier};

/// If the backdrop shows through the hero in over one shifted state in this many, and in two at least, then it
/// is taken to do so on the plates that were not sampled too.
const STATES_FOR_ONE_STAIN: usize = 8;

/// What a whole render showed of a shifted patch.
#[derive(Clone, Copy)]
pub(super) struct Tried {
    pub frame: u32,
    pub shift: Shift,
    pub faults: Faults,
}

impl Tried {
    /// Returns the reach that the render allows, or `None` if it allows the whole shift.
    fn reach(&self) -> Option<f32> {
        let [across, down] = self.shift.by.map(f32::abs);
        let allowed = self.faults.share_allowed();
        (allowed < 1.0).then_some(allowed * across.max(down))
    }
}

/// Cuts the reach of each of `frames` to what was allowed on its plate. Returns true if that changed any.
pub(super) fn shorten(pack: &Pack, tier: &Tier, frames: &[u32], tried: &[Tried]) -> Result<bool> {
    let mut on_plate = HashMap::new();
    for (frame, reach) in tried.iter().filter_map(|each| Some((each.frame, each.reach()?))) {
        let least = on_plate.entry(tier.plate_of(frame)).or_insert(reach);
        *least = reach.min(*least);
    }
    let stained = tried.iter().filter(|each| each.faults.has_stain());
    let stained = Vec::from_iter(stained.filter_map(Tried::reach));
    let is_common = stained.len() > (tried.len() / STATES_FOR_ONE_STAIN).max(1);
    let everywhere = stained.into_iter().reduce(f32::min).filter(|_| is_common);
    let shortened = |&frame: &u32| {
        // A nudge with no reach was fitted by an earlier release, and plays as it did.
        let nudge = tier.nudge_of(frame).filter(|nudge| nudge.reach != 0)?;
        let reaches = on_plate.get(&tier.plate_of(frame)).copied().into_iter().chain(everywhere);
        Some((frame, nudge.within(reaches.reduce(f32::min)?))).filter(|(_, new)| *new != nudge)
    };
    let nudges = Vec::from_iter(frames.iter().filter_map(shortened));
    if !nudges.is_empty() {
        Commit::begin(TierLock::shared(pack, &tier.listing.name)?)?.add_nudges(tier, &nudges)?;
    }
    Ok(!nudges.is_empty())
}
