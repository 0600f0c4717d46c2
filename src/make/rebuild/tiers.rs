//! Takes over each frame of the old pack's tiers that the new pack still shows, and names what is lost.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};

use super::request::{BUILT_TIER, Consent, Source};
use super::same_frames::{self, Side};
use crate::pack::write::{DetachedTier, Renumbering, TierWriter};
use crate::pack::{Error, Manifest, Pack, TIERS, Tier};
use crate::support::progress::Progress;
use crate::support::text::{bytes_text, counted, quoted};

/// What the new pack takes over from one of the old tiers.
pub(super) struct KeptTier {
    name: String,
    size: [u32; 2],
    /// The frames, under their new numbers. None if the tier keeps no frame.
    frames: Option<DetachedTier>,
    /// The new numbers of the frames that a `--redo` has yet to replace.
    to_redo: Vec<u32>,
}

/// A tier of the old pack.
struct OldTier<'a> {
    tier: &'a Tier,
    side: Side<'a>,
    source: Source,
}

/// Chooses what each old tier keeps. Without `--force`, it fails if a tier is damaged or would lose most of
/// its rendered frames. With `--force`, it names each such tier in a warning.
pub(super) fn choose(
    old: Side,
    new: Side,
    source: Source,
    consent: Consent,
    progress: &dyn Progress,
) -> Result<Vec<KeptTier>> {
    let tiers =
        Vec::from_iter(old.pack.tiers().iter().map(|tier| OldTier { tier, side: old, source }));
    // Most tables and stories have nothing to keep, and a million frames are slow to match.
    if tiers.iter().all(OldTier::is_all_from_source) {
        return Ok(Vec::new());
    }
    let matches = same_frames::find(old, new, source)?;
    let mut kept_tiers = Vec::new();
    let mut notices = Vec::new();
    let mut losses = Losses::default();
    for tier in tiers {
        let frames = tier.still_shown(&matches);
        let detached = tier.detach(&frames, consent, progress)?;
        let name = &tier.tier.listing.name;
        if detached.is_some() {
            let rendered = tier.rendered();
            let used = BTreeSet::from_iter(frames.iter().map(|frame| frame.old));
            let kept = rendered.intersection(&used).count();
            if 2 * kept < rendered.len() {
                losses.tiers.push(describe(old.pack, tier.tier));
                losses.kept_frames += kept;
            } else if name != BUILT_TIER || !rendered.is_empty() {
                notices.push(summary(old.pack, tier.tier, &frames, matches.len()));
            }
        }
        let to_redo = frames.iter().filter(|frame| !tier.tier.is_done(frame.old));
        kept_tiers.push(KeptTier {
            name: name.clone(),
            size: tier.tier.size(),
            frames: detached.filter(|_| !frames.is_empty()),
            to_redo: to_redo.map(|frame| frame.new).collect(),
        });
    }
    losses.refuse_or_warn(old.pack, consent, progress)?;
    notices.iter().for_each(|notice| progress.notice(notice));
    Ok(kept_tiers)
}

impl OldTier<'_> {
    fn all_frames(&self) -> Range<u32> {
        0..self.side.pack.graph().about().frames
    }

    /// True if the frame shows the picture that the old table or story gave, or none if that gave none.
    fn is_from_source(&self, frame: u32) -> bool {
        self.source != Source::Game && self.tier.picture_of(frame) == self.side.built.picture(frame)
    }

    /// True if the tier holds only the source's pictures, and no damage to its index can hide others.
    fn is_all_from_source(&self) -> bool {
        self.tier.listing.name == BUILT_TIER
            && self.all_frames().all(|frame| self.is_from_source(frame))
            && self.side.pack.check_index(self.tier).is_ok()
    }

    /// Returns the tier's frames that the new pack shows too, in the order of their new numbers.
    fn still_shown(&self, matches: &[Vec<u32>]) -> Vec<Renumbering> {
        let tier = self.tier;
        // The new build has stored the source's own pictures again.
        let is_rebuilt = |frame: u32| {
            tier.listing.name == BUILT_TIER && self.is_from_source(frame) && !tier.is_derived(frame)
        };
        let renumber = |(new, olds): (u32, &Vec<u32>)| {
            let old = olds.iter().copied().find(|&old| tier.has(old) && !is_rebuilt(old))?;
            Some(Renumbering { old, new })
        };
        (0..).zip(matches).filter_map(renumber).collect()
    }

    /// Returns the frames that neither the source nor `tier derive` can make again.
    fn rendered(&self) -> BTreeSet<u32> {
        let is_rendered = |&frame: &u32| {
            let has_original = |other: &Tier| {
                !other.is_derived(frame) && other.picture_of(frame) == self.tier.picture_of(frame)
            };
            let can_be_derived =
                self.tier.is_derived(frame) && self.side.pack.tiers().iter().any(has_original);
            self.tier.has(frame) && !self.is_from_source(frame) && !can_be_derived
        };
        self.all_frames().filter(is_rendered).collect()
    }

    /// Returns the frames, ready to be linked, or None if the tier is damaged and `--force` discards it.
    fn detach(
        &self,
        frames: &[Renumbering],
        consent: Consent,
        progress: &dyn Progress,
    ) -> Result<Option<DetachedTier>> {
        let pack = self.side.pack;
        let name = &self.tier.listing.name;
        match DetachedTier::renumbered(pack, self.tier, frames) {
            Ok(detached) => Ok(pack.check_codecs(self.tier).map(|()| Some(detached))?),
            Err(damage) if consent.force => {
                let tier = describe(pack, self.tier);
                progress.warning(&format!("this will discard {tier}, which is damaged: {damage}"));
                Ok(None)
            }
            Err(damage) => bail!("{damage}; add --force to discard tier {name}"),
        }
    }
}

/// The tiers that would lose most of their rendered frames.
#[derive(Default)]
struct Losses {
    /// How a message names each tier.
    tiers: Vec<String>,
    /// The rendered frames that those tiers do keep.
    kept_frames: usize,
}

impl Losses {
    fn refuse_or_warn(&self, pack: &Pack, consent: Consent, progress: &dyn Progress) -> Result<()> {
        if self.tiers.is_empty() {
            return Ok(());
        }
        let path = pack.path().display();
        let tiers = self.tiers.join(" and ");
        let kept = counted(self.kept_frames, "frame");
        if !consent.force {
            bail!(
                "{path}: add --force to discard {tiers}; of those, {kept} can be kept, and the new pack shows no other"
            );
        }
        progress.warning(&format!(
            "{path}: this will discard {tiers}, but for {kept} that the new pack still shows"
        ));
        Ok(())
    }
}

/// Links the kept shards into the new pack, whose manifest so far lists at most the tier of its own pictures.
pub(super) fn link(kept: Vec<KeptTier>, folder: &Path, manifest: &mut Manifest) -> Result<()> {
    let mut built = manifest.tiers.pop();
    for KeptTier { name, size, frames, to_redo } in kept {
        let own = built.take_if(|built| built.name == name);
        let Some(frames) = frames else {
            manifest.tiers.extend(own);
            continue;
        };
        let mut writer = TierWriter::new(folder, &name, size)?;
        writer.adopt(&frames)?;
        writer.mark_for_redo(to_redo);
        manifest.tiers.push(match own {
            Some(own) => writer.add_to(own)?,
            None => writer.into_listing()?,
        });
    }
    if let Some(built) = built {
        // The source's pictures must not hide a rendered tier of the same size.
        built.insert_into(&mut manifest.tiers, false);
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

fn describe(pack: &Pack, tier: &Tier) -> String {
    let size = tier.measure(0..pack.graph().about().frames);
    let frames = counted(size.frames, "frame");
    format!("tier {} ({frames}, {})", tier.listing.name, bytes_text(size.bytes))
}

/// Says what a tier keeps and loses. `total` is the number of frames that the new pack has.
fn summary(pack: &Pack, tier: &Tier, kept: &[Renumbering], total: usize) -> String {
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
