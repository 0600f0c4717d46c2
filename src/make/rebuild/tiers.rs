//! Takes over each frame of the old pack's tiers that the new pack still shows, and names what is lost.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use indicatif::DecimalBytes;

use super::request::{BUILT_TIER, Consent, Source};
use super::same_frames::{self, Side};
use crate::pack::write::{DetachedTier, TierWriter};
use crate::pack::{Error, Manifest, Pack, TIERS, Tier, limits};
use crate::support::progress::Progress;
use crate::support::text::counted;

/// The frames that one of the old tiers keeps.
pub(super) struct KeptTier {
    name: String,
    /// Each frame's number in the new pack, rising, and its number in the old one.
    frames: Vec<(u32, u32)>,
}

/// Fails if any one tier would lose most of its rendered frames, unless the user has agreed to that.
pub(super) fn choose(
    old: Side,
    new: Side,
    source: Source,
    consent: Consent,
    progress: &dyn Progress,
) -> Result<Vec<KeptTier>> {
    let is_all_from_source = |tier: &Tier| {
        let mut frames = 0..old.pack.graph().about().frames;
        tier.listing.name == BUILT_TIER
            && frames.all(|frame| tier.picture_of(frame) == old.built.picture(frame))
    };
    // Most tables and stories have nothing to keep, and a million frames are slow to match.
    if source != Source::Game && old.pack.tiers().iter().all(is_all_from_source) {
        return Ok(Vec::new());
    }
    let matches = same_frames::find(old, new, source)?;
    let path = old.pack.path().display();
    let mut kept_tiers = Vec::new();
    let mut notices = Vec::new();
    let mut losses = Vec::new();
    let mut kept_of_losses = 0;
    for tier in old.pack.tiers() {
        let name = &tier.listing.name;
        if tier.has_unknown_codec() {
            bail!("{path}: tier {name} has frames in a later release's codec; update Mutoscope");
        }
        let is_from_source = |frame: u32| {
            source != Source::Game && tier.picture_of(frame) == old.built.picture(frame)
        };
        // The new build has stored the source's own pictures again.
        let is_rebuilt =
            |frame: u32| name == BUILT_TIER && is_from_source(frame) && !tier.is_derived(frame);
        let old_frame =
            |olds: &Vec<u32>| olds.iter().copied().find(|&old| tier.has(old) && !is_rebuilt(old));
        let mut frames = Vec::from_iter(
            (0..).zip(&matches).filter_map(|(new, olds)| Some((new, old_frame(olds)?))),
        );
        if let Err(damage) = DetachedTier::renumbered(old.pack, tier, &frames) {
            if !consent.force {
                bail!("{damage}; add --force to discard tier {name}");
            }
            frames.clear();
        }

        let is_rendered = |&frame: &u32| {
            tier.has(frame) && !is_from_source(frame) && !can_be_derived(old.pack, tier, frame)
        };
        let rendered =
            BTreeSet::from_iter((0..old.pack.graph().about().frames).filter(is_rendered));
        let used = BTreeSet::from_iter(frames.iter().map(|&(_, old)| old));
        let kept = rendered.intersection(&used).count();
        if 2 * kept < rendered.len() {
            losses.push(describe(old.pack, tier));
            kept_of_losses += kept;
        } else if name != BUILT_TIER || !rendered.is_empty() {
            notices.push(summary(old.pack, tier, &frames, matches.len()));
        }
        kept_tiers.push(KeptTier { name: name.clone(), frames });
    }
    let losses = losses.join(" and ");
    let kept = counted(kept_of_losses, "frame");
    if !losses.is_empty() && !consent.force {
        bail!(
            "{path}: add --force to discard {losses}; of those, {kept} can be kept, and the new pack shows no other"
        );
    } else if !losses.is_empty() {
        progress.warning(&format!(
            "{path}: this will discard {losses}, but for {kept} that the new pack still shows"
        ));
    }
    notices.iter().for_each(|notice| progress.notice(notice));
    Ok(kept_tiers)
}

/// True if the frame is derived, and the pack still has the picture that it was made from.
fn can_be_derived(pack: &Pack, tier: &Tier, frame: u32) -> bool {
    let has_original = |other: &Tier| {
        !other.is_derived(frame) && other.picture_of(frame) == tier.picture_of(frame)
    };
    tier.is_derived(frame) && pack.tiers().iter().any(has_original)
}

/// Links the old shards into the new pack, whose manifest lists only the tier of its own pictures so far.
pub(super) fn link(
    old: &Pack,
    kept: &[KeptTier],
    folder: &Path,
    manifest: &mut Manifest,
) -> Result<()> {
    let mut built = manifest.tiers.pop();
    for (tier, KeptTier { name, frames }) in old.tiers().iter().zip(kept) {
        let own = built.take_if(|built| built.name == *name);
        if frames.is_empty() {
            manifest.tiers.extend(own);
            continue;
        }
        let mut writer = TierWriter::new(folder, name, tier.size())?;
        writer.adopt(&DetachedTier::renumbered(old, tier, frames)?)?;
        writer.mark_for_redo(
            frames.iter().filter(|(_, old)| !tier.is_done(*old)).map(|(new, _)| *new),
        );
        manifest.tiers.push(match own {
            Some(own) => writer.add_to(own)?,
            None => writer.into_listing()?,
        });
        if frames.iter().any(|(_, old)| tier.plate_of(*old).is_some()) {
            manifest.format = manifest.format.max(limits::PATCHES_VERSION);
        }
    }
    if let Some(built) = built {
        let place = manifest
            .tiers
            .iter()
            .position(|tier| tier.width * tier.height < built.width * built.height);
        manifest.tiers.insert(place.unwrap_or(manifest.tiers.len()), built);
    }
    Ok(())
}

pub(super) fn warn_of_discard(pack: &Pack, progress: &dyn Progress) {
    if !pack.tiers().is_empty() {
        let path = pack.path().display();
        progress.warning(&format!(
            "{path}: this will discard {}; --keep-frames would keep the frames that are unchanged",
            contents(pack)
        ));
    }
}

/// `manifest` is None if that cannot be read either.
pub(super) fn warn_of_unreadable(
    path: &Path,
    manifest: Option<&Manifest>,
    cause: &Error,
    progress: &dyn Progress,
) {
    let folders = std::fs::read_dir(path.join(TIERS)).into_iter().flatten().flatten();
    let tiers = folders.filter(|entry| entry.path().is_dir());
    let tiers = BTreeSet::from_iter(
        tiers.map(|entry| format!("; it has tier {}", entry.file_name().display())),
    );
    let more = match manifest {
        None => ", and its manifest's edits",
        Some(manifest) if manifest.rules => ", and its rules",
        Some(_) => "",
    };
    progress.warning(&format!(
        "this will discard all the frames of a pack that does not open{more}: {cause}{}",
        String::from_iter(tiers)
    ));
}

pub(super) fn contents(pack: &Pack) -> String {
    Vec::from_iter(pack.tiers().iter().map(|tier| describe(pack, tier))).join(" and ")
}

fn describe(pack: &Pack, tier: &Tier) -> String {
    let size = tier.measure(0..pack.graph().about().frames);
    format!(
        "tier {} ({}, {})",
        tier.listing.name,
        counted(size.frames, "frame"),
        DecimalBytes(size.bytes)
    )
}

/// `total` is the number of frames that the new pack has.
fn summary(pack: &Pack, tier: &Tier, kept: &[(u32, u32)], total: usize) -> String {
    let all = tier.measure(0..pack.graph().about().frames);
    let used = tier.measure(BTreeSet::from_iter(kept.iter().map(|(_, old)| *old)));
    let left = total - kept.iter().filter(|(_, old)| tier.is_done(*old)).count();
    let discarded = match all.frames - used.frames {
        0 => String::new(),
        count if kept.is_empty() => format!(", and loses {count}, so it is dropped"),
        count => format!(
            ", and loses {count}, whose {} `compact` frees",
            DecimalBytes(all.bytes - used.bytes)
        ),
    };
    let name = &tier.listing.name;
    format!(
        "tier {name} keeps {}, with {left} left to render{discarded}",
        counted(kept.len(), "frame")
    )
}
