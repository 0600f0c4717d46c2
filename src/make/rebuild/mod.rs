//! The one way in which `import`, `story` and `tabulate` replace a pack. It keeps the work that was done
//! on the old one: its id, the manifest's edits and comments, the rules, replaced sounds and rendered frames.

mod edits;
mod identity;
mod messages;
mod near_frames;
mod recut;
mod request;
mod same_frames;
mod sounds;
mod tiers;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub(crate) use edits::Given;
pub(crate) use request::{BUILT_TIER, Consent, Source};

use super::media::lettering;
use super::tier::nudge;
use crate::pack::write::{Renumbering, Staging, carry_rules, set_drawn_states};
use crate::pack::{BuildRecord, Manifest, Pack, TIERS, unlisted_tiers};
use crate::playback::bindings;
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};
use crate::support::typeset::Fonts;

pub(crate) struct Rebuild<'a> {
    pub staging: Staging,
    path: PathBuf,
    source: Source,
    consent: Consent,
    /// False only for `tabulate --force` by itself, which is the way to start a game's pictures afresh. A table
    /// or a story keeps its frames under either option.
    keeps_frames: bool,
    pub given: Given,
    /// The fonts that the new pack's text will be drawn with.
    pub fonts: Fonts,
    /// The old manifest, which may be readable although the rest of the pack is not.
    old_manifest: Option<Manifest>,
    old: Option<Pack>,
    /// What the old pack's source gave, before anything was changed by hand.
    old_built: Option<BuildRecord>,
    progress: &'a dyn Progress,
}

impl<'a> Rebuild<'a> {
    /// Locks the pack's place, and opens the pack that is there.
    pub(crate) fn begin(
        path: &Path,
        source: Source,
        consent: Consent,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let staging = Staging::new(path, consent.force || consent.keep_frames)?;
        let old_manifest = Manifest::of_pack(path).ok();
        if let Some(manifest) = &old_manifest
            && let Some((name, _)) =
                unlisted_tiers(path, manifest)?.iter().find(|(_, holds)| *holds)
        {
            bail!(
                "{}: the manifest does not list this folder, so it is never deleted with the pack; move it, or run `mutoscope tier drop`",
                path.join(TIERS).join(name).display()
            );
        }
        let opened = Pack::open(path).and_then(|pack| pack.check_graph().map(|()| pack));
        let old = match opened {
            Err(error) if !consent.force && path.exists() => {
                return Err(error)
                    .context("the frames cannot be kept; add --force to discard them");
            }
            Err(error) if path.exists() => {
                messages::warn_of_unreadable(path, old_manifest.as_ref(), &error, progress);
                None
            }
            opened => opened.ok(),
        };
        let record = match BuildRecord::read(path) {
            Err(damage) if old.is_some() => {
                let loss = "edits, and pictures that replaced the source's, may be lost";
                if !consent.force {
                    bail!("{damage}; without that file {loss}; add --force to go on");
                }
                progress.warning(&format!("{damage}; without that file {loss}"));
                None
            }
            record => record.ok().flatten(),
        };
        let old_built = old_manifest.as_ref().map(|manifest| {
            record.unwrap_or_else(|| edits::guess_built(manifest, old.as_ref(), source))
        });
        let keeps_frames = consent.keep_frames || source != Source::Game;
        if !keeps_frames && let Some(old) = &old {
            messages::warn_of_discard(old, progress);
        }
        Ok(Self {
            staging,
            path: path.to_owned(),
            source,
            consent,
            keeps_frames,
            given: Given::default(),
            fonts: Fonts::default(),
            old_manifest,
            old,
            old_built,
            progress,
        })
    }

    /// Returns the source's manifest, with the old manifest's edits and the command's options applied.
    pub(crate) fn with_edits(&self, built: &Manifest) -> Manifest {
        self.merge(built).0
    }

    /// Returns what `with_edits` does, and a notice for each edit that could not be kept.
    fn merge(&self, built: &Manifest) -> (Manifest, Vec<String>) {
        let (mut manifest, notices) = match self.old_manifest.as_ref().zip(self.old_built.as_ref())
        {
            Some((edited, old_built)) => edits::merge(&old_built.manifest, edited, built),
            None => (built.clone(), Vec::new()),
        };
        self.given.apply(&mut manifest);
        (manifest, notices)
    }

    /// Checks the manifest that the new pack will have. Call it before the long work.
    pub(crate) fn check_manifest(&self, built: &Manifest) -> Result<()> {
        let manifest = self.with_edits(built);
        self.staging.check_manifest(&manifest)?;
        lettering::check_manifest(&self.fonts, &manifest, self.progress);
        if let Err(cause) = bindings::check(&manifest) {
            let path = self.path.display();
            self.progress.warning(&format!("{path}: will not play until this is mended: {cause}"));
        }
        Ok(())
    }

    /// Fails if a game with these variables would lose work without consent. Call it before the long work.
    pub(crate) fn check_variables(&self, all: &[&str], visible: &[&str]) -> Result<()> {
        let Some(old) = self.old.as_ref().filter(|_| !self.consent.force) else { return Ok(()) };
        let path = self.path.display();
        if let Some(cause) =
            same_frames::difference(old, visible).filter(|_| !old.tiers().is_empty())
        {
            let contents = messages::contents(old);
            bail!("{path}: no frame can be kept, since {cause}; add --force to discard {contents}");
        }
        self.can_keep_rules(old, all).map(drop)
    }

    /// Adds the old pack's work to the new pack, and puts the new pack in place. `built` is the manifest as the
    /// source gives it. The graph, the sounds and any pictures must be in the staging folder already.
    pub(crate) fn finish(mut self, built: &Manifest) -> Result<()> {
        let (mut manifest, mut notices) = self.merge(built);
        let near = self.adopt_near_frames(built)?;
        let new = self.staging.open_draft(built)?;
        let new_built = BuildRecord::of(&new, BUILT_TIER);
        let mut kept_tiers = Vec::new();
        let mut kept_sounds = Vec::new();
        let mut keeps_rules = false;
        if let Some((old, old_built)) = self.old.as_ref().zip(self.old_built.as_ref()) {
            if self.keeps_frames && !old.tiers().is_empty() {
                self.progress.stage("Keeping frames", None);
                let old = same_frames::Side { pack: old, built: old_built };
                let new = same_frames::Side { pack: &new, built: &new_built };
                kept_tiers =
                    tiers::choose(old, new, &near, self.source, self.consent, self.progress)?;
            }
            kept_sounds = sounds::choose(old, &new, &mut notices);
            keeps_rules = self.can_keep_rules(old, &Vec::from_iter(new.variables()))?;
        }
        // Windows cannot replace a file that is mapped.
        drop(new);

        let folder = self.staging.folder();
        new_built.write(folder)?;
        let old_id = self.old.as_ref().map(Pack::id).or(self.old_manifest.and_then(|old| old.id));
        manifest.id = Some(old_id.map_or_else(|| identity::first_id(folder, &manifest), Ok)?);
        if let Some(old) = self.old.take() {
            tiers::link(kept_tiers, &old, folder, &mut manifest, self.consent, self.progress)?;
            sounds::link(&old, &kept_sounds, folder, &mut manifest)?;
            keeps_rules.then(|| carry_rules(&old, folder, &mut manifest)).transpose()?;
        }
        self.staging.publish_edited(&manifest)?;
        notices.iter().for_each(|notice| self.progress.notice(notice));
        manifest
            .tiers
            .iter()
            .try_for_each(|tier| nudge::fit_tier(&self.path, &tier.name, self.progress))
    }

    /// Finds a game's old frames that are near enough to serve, and makes the new graph say what they show.
    fn adopt_near_frames(&self, built: &Manifest) -> Result<Vec<Renumbering>> {
        let is_wanted = |old: &&Pack| {
            self.keeps_frames && self.source == Source::Game && !old.tiers().is_empty()
        };
        let Some(old) = self.old.as_ref().filter(is_wanted) else { return Ok(Vec::new()) };
        self.progress.stage("Matching frames", None);
        let new = self.staging.open_draft(built)?;
        let near = near_frames::find(old, &new)?;
        if !near.frames.is_empty() {
            set_drawn_states(new, &near.drawn)?;
        }
        Ok(near.frames)
    }

    /// Returns true if the old pack has rules that the new one can keep. If they cannot be kept, this fails,
    /// unless `--force` is given. It then names them in a warning.
    fn can_keep_rules(&self, old: &Pack, variables: &[&str]) -> Result<bool> {
        let check = || {
            old.check_rules()?;
            match old.rules()?.variables().find(|name| !variables.contains(&name.as_str())) {
                Some(name) => bail!("the game no longer has the variable {}", quoted(name)),
                None => Ok(old.manifest().rules),
            }
        };
        let path = self.path.display();
        check().or_else(|cause| {
            let contents = old.rules().map_or(String::new(), |rules| {
                let tallies = rules.tallies.iter().map(|tally| format!("tally {}", quoted(&tally.name)));
                let all = Vec::from_iter(tallies.chain([counted(rules.pickups.len(), "pickup")]));
                format!(" ({})", all.join(", "))
            });
            if !self.consent.force {
                bail!(
                    "{path}: its rules{contents} cannot be kept, since {cause}; add --force to discard them"
                );
            }
            self.progress.warning(&format!(
                "{path}: this discards its rules{contents}, since {cause}; run `mutoscope rules` again"
            ));
            Ok(false)
        })
    }
}
