//! What a new pack takes over from the one that it replaces: the manifest's edits, the rules, and perhaps frames.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use indicatif::DecimalBytes;

use super::candidate::Candidate;
use super::options::Options;
use crate::make::alike;
use crate::make::game::Description;
use crate::pack::write::{DetachedTier, TierWriter, carry_rules};
use crate::pack::{Manifest, Pack, TIERS, Tier, limits};
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};

/// The start nearly always looks as it did, so a few frames that can be kept mean little.
const LEAST_KEPT_ONE_IN: usize = 10;

/// Call its methods while the pack is staged, so that nothing else writes to it.
pub(super) struct Replaced {
    manifest: Option<Manifest>,
    /// The title that the pack had of its game, and not of a person.
    default_title: Option<String>,
    was_lattice: bool,
    /// Only if frames are to be kept. It comes with the position in it of each of the game's visible variables.
    pack: Option<(Pack, Vec<usize>)>,
    may_lose_most: bool,
}

impl Replaced {
    pub(super) fn open(
        path: &Path,
        game: &Description,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let pack = match Pack::open(path) {
            Err(error) if options.keep_frames && path.exists() => {
                return Err(error).context("the frames cannot be kept");
            }
            Err(error) if path.join(TIERS).exists() => {
                let edits = Manifest::of_pack(path).map_or(", and its manifest's edits", |_| "");
                progress.warning(&format!(
                    "this will discard all the frames of a pack that does not open{edits}: {error}"
                ));
                None
            }
            pack => pack.ok(),
        };
        let default_title = pack.as_ref().and_then(|pack| pack.graph().about().game.clone()?.name);
        let was_lattice = pack.as_ref().is_some_and(|pack| pack.graph().is_packed());
        let manifest = Manifest::of_pack(path).ok();
        let mut replaced =
            Self { manifest, default_title, was_lattice, pack: None, may_lose_most: options.force };
        let Some(pack) = pack.filter(|pack| !pack.tiers().is_empty()) else { return Ok(replaced) };
        match (options.keep_frames, visible_in(&pack, game)) {
            (true, Ok(places)) => {
                pack.check_graph()?;
                replaced.pack = Some((pack, places));
            }
            (true, Err(cause)) if !options.force => bail!(
                "{}: no frame can be kept, since {cause}; add --force to discard {}",
                path.display(),
                contents(&pack)
            ),
            (_, can_keep) => progress.warning(&format!(
                "{}: this will discard {}{}",
                path.display(),
                contents(&pack),
                can_keep.map_or("", |_| "; --keep-frames would keep the frames that are unchanged")
            )),
        }
        Ok(replaced)
    }

    /// A lattice hears every tick, so a latch would only make presses that the live game ignores. One
    /// that a person has set stays.
    pub(super) fn latch_ms(&self, is_lattice: bool) -> u16 {
        let usual = |is_lattice: bool| if is_lattice { 0 } else { Manifest::USUAL_LATCH_MS };
        let old = self.manifest.as_ref().map(|old| old.latch_ms);
        old.filter(|&old| old != usual(self.was_lattice)).unwrap_or(usual(is_lattice))
    }

    pub(super) fn keep_edits(&self, manifest: &mut Manifest, progress: &dyn Progress) {
        let Some(old) = self.manifest.clone() else { return };
        if old.title.is_some() && old.title != self.default_title {
            manifest.title = old.title;
        }
        (manifest.credits, manifest.pixelated, manifest.unknown) =
            (old.credits, old.pixelated, old.unknown);
        let is_gone = |control: &&String| !manifest.controls.contains(control);
        for control in old.controls.iter().filter(is_gone) {
            if old.keys.contains_key(control) || old.labels.contains_key(control) {
                progress.notice(&format!(
                    "the control {} is gone, and so are its keys and label",
                    quoted(control)
                ));
            }
        }
        manifest.keys = old.keys.into_iter().filter(|(control, _)| !is_gone(&control)).collect();
        manifest.labels =
            old.labels.into_iter().filter(|(control, _)| !is_gone(&control)).collect();
    }

    /// Links the old shards into the new pack.
    pub(super) fn keep_frames(
        self,
        game: &Description,
        new: &Candidate,
        (folder, manifest): (&Path, &mut Manifest),
        progress: &dyn Progress,
    ) -> Result<()> {
        let Some((pack, places)) = self.pack else { return Ok(()) };
        progress.stage("Keeping frames", None);
        let (olds_of, mut notices) = (same_frames(&pack, &places, game, new)?, Vec::new());
        let (mut all_kept, mut all_before) = (0, 0);
        for tier in pack.tiers() {
            let name = &tier.listing.name;
            if tier.has_unknown_codec() {
                bail!(
                    "{}: tier {name} has frames in a later release's codec; update Mutoscope",
                    pack.path().display()
                );
            }
            let old_of = |olds: &Vec<u32>| olds.iter().copied().find(|&old| tier.has(old));
            let kept = Vec::from_iter(
                (0..).zip(&olds_of).filter_map(|(new, olds)| Some((new, old_of(olds)?))),
            );
            let to_redo = Vec::from_iter(
                kept.iter().filter(|(_, old)| !tier.is_done(*old)).map(|(new, _)| *new),
            );
            all_kept += kept.len();
            all_before += tier.measure(0..pack.graph().about().frames).frames as usize;
            notices.push(summary(&pack, tier, &kept, olds_of.len() - kept.len() + to_redo.len()));
            if !kept.is_empty() {
                let mut writer = TierWriter::new(folder, name, tier.size())?;
                writer.adopt(&DetachedTier::renumbered(&pack, tier, &kept)?)?;
                writer.mark_for_redo(to_redo);
                manifest.tiers.push(writer.into_listing()?);
            }
            if kept.iter().any(|(_, old)| tier.plate_of(*old).is_some()) {
                manifest.format = manifest.format.max(limits::PATCHES_VERSION);
            }
        }
        if all_kept * LEAST_KEPT_ONE_IN < all_before && !self.may_lose_most {
            bail!(
                "{}: {} can be kept, since no other state looks as one did; add --force to discard the rest of {}",
                pack.path().display(),
                counted(all_kept, "frame"),
                contents(&pack)
            );
        }
        notices.iter().for_each(|notice| progress.notice(notice));
        Ok(())
    }
}

/// Links the old pack's rules into the new one, unless they use a variable that has gone.
pub(super) fn keep_rules(
    path: &Path,
    game: &Description,
    (folder, manifest): (&Path, &mut Manifest),
    progress: &dyn Progress,
) -> Result<()> {
    let Some(pack) = Pack::open(path).ok().filter(|pack| pack.manifest().rules) else {
        crate::make::rules::warn_of_loss(path, progress);
        return Ok(());
    };
    let check = || {
        pack.check_rules()?;
        match pack.rules()?.variables().find(|name| game.find(name).is_err()) {
            Some(name) => bail!("the game no longer has the variable {}", quoted(name)),
            None => Ok(()),
        }
    };
    match check() {
        Ok(()) => carry_rules(&pack, folder, manifest)?,
        Err(cause) => progress.warning(&format!(
            "{}: this discards its rules, since {cause}; run `mutoscope rules` again",
            path.display()
        )),
    }
    Ok(())
}

/// The position in the pack of each of the game's visible variables, unless the two differ in those.
fn visible_in(pack: &Pack, game: &Description) -> Result<Vec<usize>, String> {
    let old = &pack.graph().about().variables;
    let is_shown =
        |name: &String| game.variables.iter().any(|new| new.visible && new.name == *name);
    if let Some(gone) = old.iter().find(|old| old.visible && !is_shown(&old.name)) {
        return Err(format!("the game no longer has the visible variable {}", quoted(&gone.name)));
    }
    let place = |name: &String| {
        let found = old.iter().position(|old| old.visible && old.name == *name);
        found.ok_or_else(|| format!("the pack has no visible variable {}", quoted(name)))
    };
    game.variables.iter().filter(|new| new.visible).map(|new| place(&new.name)).collect()
}

/// For each new frame, the old ones that look the same.
fn same_frames(
    pack: &Pack,
    places: &[usize],
    game: &Description,
    new: &Candidate,
) -> Result<Vec<Vec<u32>>> {
    let (graph, mut rows) = (pack.graph(), Vec::<(u32, Cow<[f64]>)>::new());
    for (state, &frame) in (0..).zip(&new.frames) {
        let row = || (frame, new.draft.state(new.drawn_for(state)).into());
        rows.extend((frame as usize == rows.len()).then(row));
    }
    let (new_count, mut seen) = (rows.len(), vec![false; graph.about().frames as usize]);
    for state in graph.states() {
        let frame = graph.frame(state)?;
        if !std::mem::replace(&mut seen[frame as usize], true) {
            rows.push((frame, graph.values(graph.drawn_for(state)?)?));
        }
    }
    let visible =
        Vec::from_iter((0..game.variables.len()).filter(|&at| game.variables[at].visible));
    let kinds = Vec::from_iter(visible.iter().map(|&at| game.variables[at].kind));
    let value =
        |row: usize, at: usize| rows[row].1[if row < new_count { visible[at] } else { places[at] }];
    let classes = alike::classes(rows.len(), &kinds, value);
    let mut olds: HashMap<u32, Vec<u32>> = HashMap::new();
    for (&class, &(frame, _)) in classes.iter().zip(&rows).skip(new_count) {
        olds.entry(class).or_default().push(frame);
    }
    Ok(classes[..new_count]
        .iter()
        .map(|class| olds.get(class).cloned().unwrap_or_default())
        .collect())
}

fn summary(pack: &Pack, tier: &Tier, kept: &[(u32, u32)], left: usize) -> String {
    let used = std::collections::BTreeSet::from_iter(kept.iter().map(|(_, old)| *old));
    let (all, used) = (tier.measure(0..pack.graph().about().frames), tier.measure(used));
    let discarded = match all.frames - used.frames {
        0 => String::new(),
        count if kept.is_empty() => format!(", and loses {count}, so it is dropped"),
        count => format!(
            ", and loses {count}, whose {} `compact` frees",
            DecimalBytes(all.bytes - used.bytes)
        ),
    };
    format!(
        "tier {} keeps {}, with {left} left to render{discarded}",
        tier.listing.name,
        counted(kept.len(), "frame")
    )
}

fn contents(pack: &Pack) -> String {
    let tier = |tier: &Tier| {
        let size = tier.measure(0..pack.graph().about().frames);
        format!(
            "tier {} ({}, {})",
            tier.listing.name,
            counted(size.frames, "frame"),
            DecimalBytes(size.bytes)
        )
    };
    Vec::from_iter(pack.tiers().iter().map(tier)).join(" and ")
}
