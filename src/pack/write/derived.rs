//! Keeps derived frames in step with their sources: a new picture withdraws all that was made from the old one.

use crate::pack::entry::Entry;
use crate::pack::tier::Tier;

/// False if the entry is a derived frame whose source has had a new picture since it was read.
pub(super) fn is_current(entry: &Entry, tiers: &[Tier]) -> bool {
    let Some(origin) = entry.origin else { return true };
    let source = tiers.iter().find(|tier| origin.is_in(&tier.listing.name));
    source.is_none_or(|source| source.picture_of(entry.record.frame) == Some(origin.picture))
}

/// For each of `tiers`, the entries that withdraw the frames which `new` entries of the tier `changed` outdate.
pub(super) fn withdrawals(changed: &str, new: &[Entry], tiers: &[Tier]) -> Vec<Vec<Entry>> {
    let mut withdrawals = vec![Vec::new(); tiers.len()];
    let old_tier = tiers.iter().find(|tier| tier.listing.name == changed);
    for entry in new {
        let frame = entry.record.frame;
        // This finds a frame even if a tier between it and the changed one has been dropped.
        let old = old_tier.and_then(|tier| tier.find(frame));
        let old_picture = old.filter(|old| old.origin.is_none()).map(|old| old.picture());
        let mut sources = vec![changed];
        loop {
            let is_outdated = |tier: &Tier| {
                let origin = tier.find(frame).and_then(|derived| derived.origin);
                !sources.contains(&&*tier.listing.name)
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
