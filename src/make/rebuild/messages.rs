//! Tells the user what a rebuild keeps and loses of the old pack's tiers.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::recut::StandIn;
use crate::pack::write::Renumbering;
use crate::pack::{Error, Manifest, Pack, TIERS, Tier};
use crate::support::progress::Progress;
use crate::support::text::{bytes_text, counted, quoted};

pub(super) fn warn_of_discard(pack: &Pack, progress: &dyn Progress) {
    if !pack.tiers().is_empty() {
        let path = pack.path().display();
        progress.warning(&format!(
            "{path}: this will discard {}; --keep-frames would keep the frames that are unchanged",
            contents(pack)
        ));
    }
}

/// Names what is lost with a pack that does not open. `manifest` is None if the manifest cannot be read either.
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
    let mut more = String::from(match manifest {
        None => ", and its manifest's edits, with any rules and replaced sounds",
        Some(manifest) if manifest.rules => ", and its rules",
        Some(_) => "",
    });
    let sounds = manifest.iter().flat_map(|manifest| &manifest.sounds);
    for sound in sounds.filter(|sound| sound.source_crc32.is_some()) {
        more += &format!(", and the replacement of the sound {}", quoted(&sound.name));
    }
    progress.warning(&format!(
        "this will discard all the frames of a pack that does not open{more}: {cause}{}",
        String::from_iter(tiers)
    ));
}

pub(super) fn contents(pack: &Pack) -> String {
    Vec::from_iter(pack.tiers().iter().map(|tier| describe(pack, tier))).join(" and ")
}

pub(super) fn describe(pack: &Pack, tier: &Tier) -> String {
    let size = tier.measure(0..pack.graph().about().frames);
    let frames = counted(size.frames, "frame");
    format!("tier {} ({frames}, {})", tier.listing.name, bytes_text(size.bytes))
}

/// Says what a tier keeps and loses. `total` is the number of frames that the new pack has.
pub(super) fn summary(pack: &Pack, tier: &Tier, kept: &[Renumbering], total: usize) -> String {
    let all = tier.measure(0..pack.graph().about().frames);
    let used = tier.measure(BTreeSet::from_iter(kept.iter().map(|frame| frame.old)));
    let left = total - kept.iter().filter(|frame| tier.is_done(frame.old)).count();
    let discarded = match all.frames - used.frames {
        0 => String::new(),
        count if kept.is_empty() => format!(", and loses {count}, so it is dropped"),
        count => format!(
            ", and loses {count}, whose {} `compact` frees",
            bytes_text(all.bytes - used.bytes)
        ),
    };
    let name = &tier.listing.name;
    let frames = counted(kept.len(), "frame");
    format!("tier {name} keeps {frames}, with {left} left to render{discarded}")
}

/// Says what a tier with new stand-ins keeps. `lost` counts the rendered frames that nothing shows any more.
pub(super) fn summary_of_layers(
    tier: &Tier,
    same: &[Renumbering],
    stand_ins: &[StandIn],
    lost: usize,
    total: usize,
) -> String {
    let used = same.iter().chain(stand_ins.iter().map(|stand_in| &stand_in.frames));
    let plates = HashSet::<u64>::from_iter(used.filter_map(|frame| tier.plate_of(frame.old)));
    let done = same.iter().filter(|frame| tier.is_done(frame.old)).count();
    format!(
        "tier {} keeps {} with their depths and lights, and {}, with {} left to render, and loses {lost}; old figures stand in for {} until then",
        tier.listing.name,
        counted(plates.len(), "plate"),
        counted(done, "finished frame"),
        total - done,
        counted(stand_ins.len(), "new frame"),
    )
}
