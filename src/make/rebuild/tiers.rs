//! Takes over each frame of the old pack's tiers that the new pack still shows, and names what is lost.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::messages::{describe, summary, summary_of_layers};
use super::recut::{Recut, StandIn};
use super::request::{BUILT_TIER, Consent, Source};
use super::same_frames::{self, Side};
use crate::pack::write::{DetachedTier, Renumbering, TierWriter};
use crate::pack::{FrameReader, LayerKind, Manifest, Pack, SceneRecord, Tier};
use crate::support::progress::Progress;
use crate::support::text::counted;

/// What the new pack takes over from one of the old tiers.
pub(super) struct KeptTier {
    name: String,
    size: [u32; 2],
    /// The frames, under their new numbers. None if the tier keeps no frame.
    frames: Option<DetachedTier>,
    /// The new frames that show the layers of an old frame until they are rendered.
    stand_ins: Vec<StandIn>,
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
    near: &[Renumbering],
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
    let mut matches = same_frames::find(old, new, source)?;
    near.iter().for_each(|frames| matches[frames.new as usize].push(frames.old));
    let has_layers = source == Source::Game && old.pack.tiers().iter().any(Tier::has_layers);
    let recut = has_layers.then(|| Recut::new(old, new, near)).transpose()?.flatten();
    let graph = new.pack.graph();
    // `render` skips the frames of a graph by parts that no run shows, so they are not left to render.
    let is_shown = graph.parts().map(|_| graph.reachable_frames()).transpose()?.unwrap_or_default();
    let mut kept_tiers = Vec::new();
    let mut notices = Vec::new();
    let mut losses = Losses::default();
    for tier in tiers {
        let mut frames = tier.still_shown(&matches);
        let stand_ins = recut.as_ref().map(|recut| recut.stand_ins(tier.tier, &mut frames));
        let detached = tier.detach(&frames, consent, progress)?;
        let stand_ins = stand_ins.filter(|_| detached.is_some()).unwrap_or_default();
        let name = &tier.tier.listing.name;
        if detached.is_some() {
            let done = frames.iter().filter(|frame| tier.tier.is_done(frame.old));
            let unshown_done =
                done.filter(|it| is_shown.get(it.new as usize) == Some(&false)).count();
            let unshown = is_shown.iter().filter(|is_shown| !**is_shown).count();
            let total = matches.len() - (unshown - unshown_done);
            let rendered = tier.rendered();
            let used = frames.iter().chain(stand_ins.iter().map(|stand_in| &stand_in.frames));
            let kept = tier.count_kept(&rendered, used.map(|frame| frame.old).collect());
            if 2 * kept < rendered.len() {
                losses.tiers.push(describe(old.pack, tier.tier));
                losses.kept_frames += kept;
            } else if !stand_ins.is_empty() {
                let lost = rendered.len() - kept;
                notices.push(summary_of_layers(tier.tier, &frames, &stand_ins, lost, total));
            } else if name != BUILT_TIER || !rendered.is_empty() {
                notices.push(summary(old.pack, tier.tier, &frames, total));
            }
        }
        let to_redo = frames.iter().filter(|frame| tier.tier.is_marked_for_redo(frame.old));
        let outdated = stand_ins.iter().filter(|stand_in| stand_in.is_to_redo);
        let to_redo = to_redo.chain(outdated.map(|stand_in| &stand_in.frames));
        kept_tiers.push(KeptTier {
            name: name.clone(),
            size: tier.tier.size(),
            frames: detached.filter(|_| !frames.is_empty()),
            to_redo: to_redo.map(|frame| frame.new).collect(),
            stand_ins,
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

    /// Returns the frames that neither the source nor `tier derive` can make again. A stand-in took no render.
    fn rendered(&self) -> BTreeSet<u32> {
        let is_rendered = |&frame: &u32| {
            let has_original = |other: &Tier| {
                !other.is_derived(frame) && other.picture_of(frame) == self.tier.picture_of(frame)
            };
            let can_be_derived =
                self.tier.is_derived(frame) && self.side.pack.tiers().iter().any(has_original);
            self.tier.has(frame)
                && !self.tier.is_stand_in(frame)
                && !self.is_from_source(frame)
                && !can_be_derived
        };
        self.all_frames().filter(is_rendered).collect()
    }

    /// Counts the `rendered` frames that are `used`, or whose figure a used frame shows.
    fn count_kept(&self, rendered: &BTreeSet<u32>, used: BTreeSet<u32>) -> usize {
        let figure = |&frame: &u32| self.tier.layer_of(frame, LayerKind::Figure);
        let figures = HashSet::<_>::from_iter(used.iter().filter_map(figure));
        let is_kept = |frame: &&u32| {
            used.contains(frame) || figure(frame).is_some_and(|id| figures.contains(&id))
        };
        rendered.iter().filter(is_kept).count()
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
/// A stand-in has new anchors, which must lie in one shard with its layers, so those are copied.
pub(super) fn link(
    kept: Vec<KeptTier>,
    old: &Pack,
    folder: &Path,
    manifest: &mut Manifest,
    consent: Consent,
    progress: &dyn Progress,
) -> Result<()> {
    let mut built = manifest.tiers.pop();
    for KeptTier { name, size, frames, stand_ins, to_redo } in kept {
        let own = built.take_if(|built| built.name == name);
        if frames.is_none() && stand_ins.is_empty() {
            manifest.tiers.extend(own);
            continue;
        }
        let mut writer = TierWriter::new(folder, &name, size)?;
        frames.iter().try_for_each(|frames| writer.adopt(frames))?;
        copy_stand_ins(&stand_ins, old, &name, &mut writer, consent, progress)?;
        writer.mark_for_redo(to_redo);
        SceneRecord::carry(old, &name, folder)?;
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

fn copy_stand_ins(
    stand_ins: &[StandIn],
    old: &Pack,
    tier: &str,
    writer: &mut TierWriter,
    consent: Consent,
    progress: &dyn Progress,
) -> Result<()> {
    let mut reader = FrameReader::default();
    let mut damage = None;
    if !stand_ins.is_empty() {
        progress.stage("Keeping plates", Some(stand_ins.len() as u64));
    }
    for stand_in in stand_ins {
        let frame = stand_in.frames.old;
        let mut make =
            || stand_in.made_from(reader.read_from(old, tier, frame)?.context("it has gone")?);
        match make().with_context(|| format!("frame {frame} of tier {tier}")) {
            Ok(stored) => writer.store(stand_in.frames.new, &stored)?,
            Err(cause) if consent.force => damage = damage.or(Some(cause)),
            Err(cause) => bail!("{cause:#}; add --force to discard what is damaged"),
        }
        progress.advance(1)?;
    }
    if let Some(cause) = damage {
        progress.warning(&format!("this discards what is damaged, such as {cause:#}"));
    }
    Ok(())
}
