//! Renders one chunk into a folder of its own. A worker reads the pack, and never writes to it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::{FINISHED, Job, JobSpec, Program, delete_try};
use crate::make::render::Renderer;
use crate::make::render::rendered::{self, Rendered};
use crate::make::tier::fill::{Estimate, Filler, FrameOrder, Pool};
use crate::pack::write::DetachedTier;
use crate::support::atomic::{self, write_file};
use crate::support::progress::Progress;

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
        let &JobSpec { ref tier, size, quality, ref layer, .. } = self.spec();
        let earlier: Vec<DetachedTier> = (self.tries().into_iter())
            .filter(|(tried, _)| *tried == chunk)
            .filter_map(|(_, folder)| DetachedTier::open(&folder).ok()?)
            .collect();
        // `tempfile` is not used, because its permissions would hide the folder from the user who merges.
        let folder = self.new_try(chunk);
        fs::create_dir(&folder).with_context(|| folder.display().to_string())?;
        let mut filler = Filler::detached(&folder)?;
        let mut frames = Vec::new();
        let mut groups = Vec::new();
        let mut values = HashMap::new();
        for (at, state) in self.span(chunk).zip(self.states(chunk, &pack)?) {
            let frame = pack.graph().frame(state)?;
            if !is_replacing && pack.is_done(tier, frame) {
                continue;
            }
            match earlier.iter().find_map(|tier| tier.read(frame)) {
                Some(stored) => filler.store(frame, &stored)?,
                None => {
                    values.insert(frame, pack.graph().values(state)?);
                    frames.push(frame);
                    groups.push(self.group_ends.partition_point(|&end| end <= at));
                }
            }
        }
        let count = frames.len();
        if count == 0 {
            filler.finish(Ok(()), progress)?;
        } else {
            let program = &self.spec().program;
            std::env::set_current_dir(&program.folder)
                .with_context(|| program.folder.display().to_string())?;
            let renderer = start(program)?;
            let warnings = rendered::prepare(&*renderer, &pack)?;
            warnings.iter().for_each(|warning| progress.warning(warning));
            let values = |frame| &*values[&frame];
            let measurements = &Mutex::default();
            let source = Rendered::new(&*renderer, size, quality, layer.as_deref(), &values);
            let group_ends =
                (1..=count).filter(|&end| groups.get(end) != groups.get(end - 1)).collect();
            let plan =
                FrameOrder { frames, group_ends, shares_plates: !self.group_ends.is_empty() };
            progress.stage(&format!("Rendering chunk {chunk}"), Some(count as u64));
            let workers = source.workers();
            let pool = Pool { plan, size, workers, source: &source, measurements, progress };
            let outcome = pool.run(Estimate::default(), &mut filler);
            if let Err(error) = filler.finish(outcome, progress) {
                // Another try has finished the chunk, and the merge has cleared this one away.
                return if self.done_folder(chunk).exists() { Ok(0) } else { Err(error) };
            }
            source.report(progress);
        }
        self.mark_done(chunk, &folder).map(|()| count)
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
