//! Renders one chunk into a folder of its own. A worker reads the pack, and never writes to it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::{FINISHED, Job, JobSpec, Program, delete_try};
use crate::make::render::rendered::{self, Rendered};
use crate::make::render::task::Task;
use crate::make::render::{Options, Renderer, layered, scene};
use crate::make::tier::fill::{Estimate, Filler, FrameOrder, Pool};
use crate::make::tier::layers::{LayerPool, Stored};
use crate::pack::LayerKind;
use crate::pack::write::DetachedTier;
use crate::support::atomic::{self, write_file};
use crate::support::progress::Progress;

/// The frames of a chunk that are still to be made.
#[derive(Default)]
struct Left<'a> {
    frames: Vec<u32>,
    /// The number of each frame's group.
    groups: Vec<usize>,
    values: HashMap<u32, Cow<'a, [f64]>>,
}

impl Job {
    /// Renders a chunk, and returns the number of frames drawn. `start` is called only if there are frames to
    /// draw, and only after this process has moved into the program's folder.
    pub(crate) fn work(
        &self,
        chunk: u32,
        start: impl FnOnce(&Program) -> Result<Box<dyn Renderer>>,
        progress: &dyn Progress,
    ) -> Result<usize> {
        if chunk >= self.chunk_count() {
            let chunks = crate::support::text::counted(self.chunk_count(), "chunk");
            bail!("{} has {chunks}, numbered from 0, so no chunk {chunk}", self.folder.display());
        } else if self.done_folder(chunk).exists() {
            return Ok(0);
        }
        // `is_replacing` must be read before the pack is opened, or old frames could pass for new ones.
        let is_replacing = self.is_replacing();
        let pack = self.pack()?;
        let tier = &self.spec().tier;
        let earlier: Vec<DetachedTier> = (self.tries().into_iter())
            .filter(|(tried, _)| *tried == chunk)
            .filter_map(|(_, folder)| DetachedTier::open(&folder).ok()?)
            .collect();
        // `tempfile` is not used, because its permissions would hide the folder from the user who merges.
        let folder = self.new_try(chunk);
        fs::create_dir(&folder).with_context(|| folder.display().to_string())?;
        let mut filler = Filler::detached(&folder)?;
        let mut left = Left::default();
        for (at, state) in self.span(chunk).zip(self.states(chunk, &pack)?) {
            let frame = pack.graph().frame(state)?;
            if !is_replacing && pack.is_done(tier, frame) {
                continue;
            }
            // An earlier try's layers are taken over plate by plate, with the stand-ins and lights that they need.
            let has_picture =
                |tier: &&DetachedTier| tier.layer_of(frame, LayerKind::Figure).is_none();
            match earlier.iter().filter(has_picture).find_map(|tier| tier.read(frame)) {
                Some(stored) => filler.store(frame, &stored)?,
                None => {
                    left.values.insert(frame, pack.graph().values(state)?);
                    left.frames.push(frame);
                    left.groups.push(self.group_ends.partition_point(|&end| end <= at));
                }
            }
        }
        if left.frames.is_empty() {
            filler.finish(Ok(()), progress)?;
            return self.mark_done(chunk, &folder).map(|()| 0);
        }
        let program = &self.spec().program;
        std::env::set_current_dir(&program.folder)
            .with_context(|| program.folder.display().to_string())?;
        let renderer = &*start(program)?;
        let warnings = rendered::prepare(renderer, &pack)?;
        warnings.iter().for_each(|warning| progress.warning(warning));
        progress.stage(&format!("Rendering chunk {chunk}"), Some(left.frames.len() as u64));
        let edited = if is_replacing { Vec::new() } else { scene::edited_frames(&pack, tier)? };
        let stored = Stored { pack: &pack, tier, is_replacing, earlier: &earlier, edited: &edited };
        let outcome = match self.draw_layers(&left, renderer, &stored, &mut filler, progress) {
            Ok(Some(count)) => Ok(count),
            Ok(None) => self.draw_frames(&left, renderer, &mut filler, progress),
            Err(error) => Err(error),
        };
        match filler.finish(outcome, progress) {
            Ok(count) => self.mark_done(chunk, &folder).map(|()| count),
            // Another try has finished the chunk, and the merge has cleared this one away.
            Err(_) if self.done_folder(chunk).exists() => Ok(0),
            Err(error) => Err(error),
        }
    }

    /// Draws the frames as layers, and counts the figures drawn. Returns `None`, having stored nothing, if the
    /// renderer offers no layers or the job's frames share no plates.
    fn draw_layers(
        &self,
        left: &Left,
        renderer: &dyn Renderer,
        stored: &Stored,
        filler: &mut Filler,
        progress: &dyn Progress,
    ) -> Result<Option<usize>> {
        let &JobSpec { ref tier, size, quality, ref layer, .. } = self.spec();
        // A task reads the whole graph, which a chunk of other frames has no need to do.
        if self.group_ends.is_empty() || !layered::offers_figures(renderer, stored.pack, size)? {
            return Ok(None);
        }
        let options = Options { size: Some(size), ..Options::new(tier) };
        let task = Task::new(stored.pack, &options, progress)?;
        let values = |frame| task.frames.values(frame);
        let rendered = Rendered::new(renderer, size, quality, layer.as_deref(), &values);
        let plan = task.layer_plan_of(&renderer.local_variables(), &left.frames)?;
        let Some((plan, source)) = plan.zip(layered::source(&rendered, &task)?) else {
            return Ok(None);
        };
        let pool = LayerPool::new(&plan, size, rendered.workers(), &source, progress);
        let has_plates = pool.run_once(stored, filler)?;
        rendered.report(progress);
        Ok(has_plates.then(|| pool.costs().figures.count))
    }

    /// Draws the frames whole or as patches, and counts them.
    fn draw_frames(
        &self,
        left: &Left,
        renderer: &dyn Renderer,
        filler: &mut Filler,
        progress: &dyn Progress,
    ) -> Result<usize> {
        let &JobSpec { size, quality, ref layer, .. } = self.spec();
        let Left { frames, groups, values } = left;
        let values = |frame| &*values[&frame];
        let source = Rendered::new(renderer, size, quality, layer.as_deref(), &values);
        let group_ends =
            (1..=frames.len()).filter(|&end| groups.get(end) != groups.get(end - 1)).collect();
        let plan = FrameOrder {
            frames: frames.clone(),
            group_ends,
            shares_plates: !self.group_ends.is_empty(),
        };
        let workers = source.workers();
        let measurements = &Mutex::default();
        let pool = Pool { plan, size, workers, source: &source, measurements, progress };
        pool.run(Estimate::default(), filler)?;
        source.report(progress);
        Ok(frames.len())
    }

    /// Marks the chunk as finished by renaming this try's folder. The first of two tries to finish counts.
    fn mark_done(&self, chunk: u32, folder: &Path) -> Result<()> {
        if Self::open(&self.folder)?.settings.name != self.settings.name {
            let _ = delete_try(folder);
            bail!("{}: another job has taken this one's place", self.folder.display());
        }
        let done = self.done_folder(chunk);
        let advice = || {
            format!(
                "its frames are kept in {}; close whatever has a file open there, and run the chunk again",
                folder.display()
            )
        };
        let renamed = write_file(&folder.join(FINISHED), b"")
            .and_then(|()| atomic::rename(folder, &done).with_context(advice));
        if renamed.is_err() && done.exists() {
            let _ = delete_try(folder);
            return Ok(());
        }
        renamed
    }
}
