//! Withdraws the frames that were derived from a picture, when a new picture replaces it.

use crate::pack::entry::Entry;
use crate::pack::tier::Tier;

/// False if the entry is a derived frame whose source has had a new picture since it was read.
pub(super) fn is_current(entry: &Entry, tiers: &[Tier]) -> bool {
    let Some(origin) = entry.origin else { return true };
    let source = tiers.iter().find(|tier| origin.is_in(&tier.listing.name));
    source.is_none_or(|source| source.picture_of(entry.record.frame) == Some(origin.picture))
}

/// Returns, for each of `tiers`, the entries that withdraw its outdated frames. A frame is outdated if it was
/// derived from a picture that the `new` entries of the tier `changed` replace.
pub(super) fn withdrawals(changed: &str, new: &[Entry], tiers: &[Tier]) -> Vec<Vec<Entry>> {
    let mut withdrawals = vec![Vec::new(); tiers.len()];
    let old_tier = tiers.iter().find(|tier| tier.listing.name == changed);
    for entry in new {
        let frame = entry.record.frame;
        // The old picture identifies a derived frame even if a tier between the two has been dropped.
        let old_picture =
            old_tier.filter(|tier| !tier.is_derived(frame)).and_then(|tier| tier.picture_of(frame));
        let mut sources = vec![changed];
        loop {
            let is_outdated = |tier: &Tier| {
                let origin = tier.find(frame).and_then(|derived| derived.origin);
                !sources.contains(&&*tier.listing.name)
                    && tier.is_derived(frame)
                    && origin.is_some_and(|origin| {
                        let is_from_changed = Some(origin.picture) == old_picture
                            || sources.iter().any(|source| origin.is_in(source));
                        is_from_changed && origin.picture != entry.picture()
                    })
            };
            let Some(at) = tiers.iter().position(is_outdated) else { break };
            withdrawals[at].push(Entry::withdrawal(frame));
            sources.push(&tiers[at].listing.name);
        }
    }
    withdrawals
}
