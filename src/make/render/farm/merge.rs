//! Brings the chunks' frames into the pack: a link for each shard, and one segment of the index.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Job, JobLock, MERGED, WITHDRAWN, delete_try};
use crate::make::render::Options;
use crate::make::render::task::Task;
use crate::make::tier::fill::Filler;
use crate::make::tier::layers::{Stored, renewed_frames};
use crate::pack::write::{DetachedTier, TierLock};
use crate::pack::{LayerKind, Tier};
use crate::support::atomic::{self, write_file};
use crate::support::progress::{Progress, Unwatched};
use crate::support::text::counted;

impl Job {
    /// Brings the finished chunks into the pack. A damaged chunk is made unfinished again.
    pub(crate) fn merge(&self, _: &JobLock, progress: &dyn Progress) -> Result<()> {
        self.merge_finished(false, progress)
    }

    /// Works like `merge` for a caller that will merge again. The tier is finished only with the last chunk.
    pub(super) fn merge_while_running(&self, _: &JobLock, progress: &dyn Progress) -> Result<()> {
        self.merge_finished(true, progress)
    }

    fn merge_finished(&self, merges_again: bool, progress: &dyn Progress) -> Result<()> {
        let mut chunks = Vec::new();
        let mut tiers = Vec::new();
        let mut done = self.done();
        for chunk in done.clone().into_iter().filter(|&chunk| !self.is_merged(chunk)) {
            let folder = self.done_folder(chunk);
            match DetachedTier::open(&folder) {
                Ok(tier) => {
                    chunks.push(folder);
                    tiers.extend(tier);
                }
                Err(cause) if is_transient(&cause) => return Err(cause.into()),
                Err(cause) => {
                    progress.warning(&format!("chunk {chunk} must be rendered again: {cause}"));
                    self.reopen(chunk)?;
                    done.remove(&chunk);
                }
            }
        }
        let is_whole = done.len() as u32 == self.chunk_count();
        self.adopt(tiers, is_whole || !merges_again, progress)?;
        for folder in chunks {
            mark_merged(&folder)?;
        }
        for (_, folder) in self.tries().into_iter().filter(|(chunk, _)| done.contains(chunk)) {
            let _ = delete_try(&folder);
        }
        if is_whole {
            self.reopen_lost(progress)?;
            if self.done() == done {
                self.release();
            }
        }
        Ok(())
    }

    /// Makes each merged chunk unfinished again if its frames are gone, as they are when a tier is dropped.
    pub(super) fn reopen_lost(&self, progress: &dyn Progress) -> Result<()> {
        let pack = self.pack()?;
        let mut lost = 0;
        let tier = &self.spec().tier;
        for chunk in self.done().into_iter().filter(|&chunk| self.is_merged(chunk)) {
            if !self.frames(chunk, &pack)?.into_iter().all(|frame| pack.is_done(tier, frame)) {
                self.reopen(chunk)?;
                lost += 1;
            }
        }
        if lost > 0 {
            let lost = counted(lost, "chunk");
            progress.warning(&format!("the tier has lost frames of {lost}, to be rendered again"));
        }
        Ok(())
    }

    /// Makes a chunk unfinished. Its folder is moved before it is emptied, so the chunk does not look finished if
    /// the emptying is killed, or leaves a user's file behind.
    fn reopen(&self, chunk: u32) -> Result<()> {
        let done = self.done_folder(chunk);
        let aside = self.new_try(chunk);
        atomic::rename(&done, &aside).with_context(|| done.display().to_string())?;
        let _ = delete_try(&aside);
        Ok(())
    }

    /// Merges the finished chunks, and also what unfinished ones have made. No worker may be running.
    pub(crate) fn merge_all(&self, lock: &JobLock, progress: &dyn Progress) -> Result<()> {
        if self.is_stale() {
            return Ok(());
        }
        self.merge_while_running(lock, progress)?;
        let tries = self.tries();
        let fullest = |same: &[(u32, std::path::PathBuf)]| {
            let tiers = same.iter().filter_map(|(_, folder)| DetachedTier::open(folder).ok()?);
            tiers.max_by_key(DetachedTier::frame_count)
        };
        let tiers = tries.chunk_by(|a, b| a.0 == b.0).filter_map(fullest).collect();
        self.adopt(tiers, true, progress)?;
        for (_, folder) in tries {
            let _ = delete_try(&folder);
        }
        Ok(())
    }

    /// Links the frames of detached tiers into the pack, and finishes its tier if `is_last`. As in a local
    /// render, the frames to redo are marked only once the renderer is known to work. Later merges replace only
    /// marked frames, since any other that the tier has is as new as the job's, and frames that only get a nearer light
    /// or new anchors.
    fn adopt(
        &self,
        mut tiers: Vec<DetachedTier>,
        is_last: bool,
        progress: &dyn Progress,
    ) -> Result<()> {
        let spec = self.spec();
        let has_frames = !tiers.is_empty();
        if !has_frames && !is_last {
            return Ok(());
        }
        let is_replacing = has_frames && self.is_replacing();
        let _lock = has_frames
            .then(|| anyhow::Ok(TierLock::shared(&*self.pack()?, &spec.tier)?))
            .transpose()?;
        // The pack is opened under the lock, so that it cannot be compacted meanwhile.
        let pack = self.pack()?;
        let is_done = |frame: u32| pack.is_done(&spec.tier, frame);
        let mut filler = Filler::in_pack(&pack, &spec.tier, spec.size);
        let old = pack.tier(&spec.tier);
        if let Some(old) = old.filter(|_| is_replacing) {
            for chunk in 0..self.chunk_count() {
                let frames = self.frames(chunk, &pack)?;
                filler.mark_for_redo(frames.into_iter().filter(|&frame| old.has(frame)))?;
            }
        }
        for tier in &mut tiers {
            let is_renewed =
                |frame: &u32| old.is_some_and(|old| has_same_figure(tier, old, *frame));
            let renewed = HashSet::<u32>::from_iter(tier.frames().filter(is_renewed));
            tier.retain(|frame| is_replacing || !is_done(frame) || renewed.contains(&frame));
            filler.adopt(tier)?;
        }
        filler.commit()?;
        if is_replacing {
            self.stop_replacing()?;
        }
        if !is_last {
            return Ok(());
        }
        let outcome = self.renew_shared_plates(&mut filler);
        filler.finish(outcome, progress)
    }

    /// Chooses the stand-ins again on each plate that several chunks share, since each chunk had only its own
    /// figures to choose from.
    fn renew_shared_plates(&self, filler: &mut Filler) -> Result<()> {
        let pack = self.pack()?;
        let name = &self.spec().tier;
        let mut frames = 0..pack.graph().about().frames;
        let has_stand_ins =
            |tier: &Tier| tier.has_layers() && frames.any(|frame| tier.is_stand_in(frame));
        if self.chunk_count() < 2
            || self.is_replacing()
            || !pack.tier(name).is_some_and(has_stand_ins)
        {
            return Ok(());
        }
        let mut chunks = BTreeMap::new();
        for chunk in 0..self.chunk_count() {
            chunks.extend(self.frames(chunk, &pack)?.into_iter().map(|frame| (frame, chunk)));
        }
        let options = Options { size: Some(self.spec().size), ..Options::new(name) };
        let task = Task::new(&pack, &options, &Unwatched)?;
        let plan =
            task.layer_plan_of(&self.settings.local, &Vec::from_iter(chunks.keys().copied()))?;
        let stored = Stored::new(&pack, name, false);
        for plate in plan.iter().flat_map(|plan| &plan.plates) {
            if plate.wanted.windows(2).any(|pair| chunks[&pair[0]] != chunks[&pair[1]]) {
                for (frame, renewed) in renewed_frames(plate, &stored, task.size) {
                    filler.store(frame, &renewed)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn stop_replacing(&self) -> Result<()> {
        write_file(&self.folder.join(WITHDRAWN), b"")
    }
}

/// True if both tiers have the frame in layers, with one plate and one figure.
fn has_same_figure(new: &DetachedTier, old: &Tier, frame: u32) -> bool {
    let is_same = |kind| new.layer_of(frame, kind) == old.layer_of(frame, kind);
    old.is_layered(frame) && is_same(LayerKind::Plate) && is_same(LayerKind::Figure)
}

/// True if the storage or a permission is at fault, so that the chunk may well be undamaged.
fn is_transient(error: &crate::pack::Error) -> bool {
    matches!(error, crate::pack::Error::Io { cause, .. } if cause.kind() != std::io::ErrorKind::NotFound)
}

fn mark_merged(folder: &Path) -> Result<()> {
    let mark = folder.join(MERGED);
    fs::File::create(&mark).with_context(|| mark.display().to_string())?;
    DetachedTier::delete_frames(folder);
    Ok(())
}
