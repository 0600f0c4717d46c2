//! A render job as a folder on shared storage, in chunks that any machine can run. docs/farms.md
//! describes the folder. Workers store their frames there, and a merge links them into the pack: locks are
//! unreliable on shared storage, and compaction would delete a shard in the pack that no index knew yet.

mod merge;
pub(crate) mod openjd;
mod plan;
pub(crate) mod slurm;
mod spec;
mod work;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub(crate) use plan::{Backdrop, JobRequest, begin};
use serde::{Deserialize, Serialize};
use spec::JobSpec;
pub(crate) use spec::{Engine, Program, SlurmSettings};

use super::task::Task;
use super::{Options, Report};
use crate::pack::write::{DetachedTier, HeldPack, reservation};
use crate::pack::{Pack, State};
use crate::support::progress::{Progress, Unwatched};

/// The format of every new job. Format 1 is read too: it has no `whole_frames`, and never has groups.
const JOB_FORMAT: u32 = 2;
const SETTINGS: &str = "job.json";
/// The file that has a little-endian u32 for each frame, in the plan's order: a state that shows the frame.
const STATES: &str = "states.bin";
/// The file that has, for each group of frames that share a plate, its end in `STATES` as a u32.
const GROUPS: &str = "groups.bin";
const LOCK: &str = "mutoscope.lock";
/// The file that a `--redo` job makes once it has marked the tier's old frames. From then on, the tier itself
/// tells which frames are new.
const WITHDRAWN: &str = "withdrawn";
/// The folder that holds a folder `CHUNK.RANDOM` for each try that is under way or was cut short.
const WORK: &str = "work";
/// The folder that holds a folder `CHUNK` for each finished chunk. The try that finishes first is moved there.
const DONE: &str = "done";
/// The file that marks a finished chunk's folder once its frames are in the pack.
const MERGED: &str = "merged";
/// The file that keeps a finished try's folder from being empty, since a rename may replace an empty folder.
const FINISHED: &str = "finished";

/// The contents of job.json.
#[derive(Serialize, Deserialize)]
struct JobFile {
    format: u32,
    /// The name that tells this job's tasks from all others in a queue.
    name: String,
    frames: u32,
    frames_in_chunk: u32,
    /// True if no frames share a plate, so that the job has no `GROUPS` file.
    #[serde(default)]
    whole_frames: bool,
    /// The variables that `Renderer::local_variables` gave, since a merge has no renderer to ask.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    local: Vec<usize>,
    #[serde(rename = "order")]
    spec: JobSpec,
}

pub(crate) struct Job {
    folder: PathBuf,
    settings: JobFile,
    /// Where each group of frames that share a plate ends. It is empty if frames are stored whole.
    group_ends: Vec<u32>,
    chunk_ends: Vec<u32>,
}

/// The lock of the one command that may submit, merge or replace a job. Workers take no lock.
pub(crate) struct JobLock {
    _lock: File,
}

#[derive(Serialize)]
pub(crate) struct Status {
    pub chunks: u32,
    pub finished_chunks: u32,
    pub merged_chunks: u32,
    pub frames: u32,
    /// The frames that have been rendered, including those of unfinished chunks.
    pub rendered_frames: u32,
}

impl JobLock {
    pub(crate) fn take(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK);
        let file = File::create(&path).with_context(|| path.display().to_string())?;
        // Some network file systems cannot lock. That is no reason to refuse the work.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("{}: another command is attached to this job; stop that first", folder.display());
        }
        Ok(Self { _lock: file })
    }
}

impl Job {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        let path = folder.join(SETTINGS);
        if !path.exists() {
            bail!(
                "{}: is not a farm job, which is a folder with a {SETTINGS}; `mutoscope render --farm` makes one",
                folder.display()
            );
        }
        let read = || {
            let text = crate::support::text::read_all(File::open(&path)?)?;
            let Version { format } = serde_json::from_str(&text)?;
            if !(1..=JOB_FORMAT).contains(&format) {
                bail!(
                    "it has format {format}, but this Mutoscope reads up to {JOB_FORMAT}; update Mutoscope"
                );
            }
            let settings: JobFile = serde_json::from_str(&text)?;
            let JobSpec { size, quality, program, .. } = &settings.spec;
            if settings.frames_in_chunk == 0
                || settings.frames as usize > crate::pack::limits::STATES
                || !size.iter().all(|side| (1..=crate::pack::limits::FRAME_SIDE).contains(side))
                || !(1..=100).contains(quality)
                || !(1..=256).contains(&program.copies)
            {
                bail!("frames, frames_in_chunk, size, quality or copies is out of range");
            }
            Ok(settings)
        };
        let settings = read().with_context(|| path.display().to_string())?;
        let groups = folder.join(GROUPS);
        let group_ends = match settings.whole_frames || settings.format == 1 {
            true => Vec::new(),
            false => read_groups(&groups, settings.frames)
                .with_context(|| groups.display().to_string())?,
        };
        let chunk_ends = chunk_ends(settings.frames, settings.frames_in_chunk, &group_ends);
        Ok(Self { folder: std::path::absolute(folder)?, settings, group_ends, chunk_ends })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn spec(&self) -> &JobSpec {
        &self.settings.spec
    }

    pub(crate) fn chunk_count(&self) -> u32 {
        self.chunk_ends.len() as u32
    }

    pub(crate) fn status(&self) -> Status {
        let done = self.done();
        Status {
            chunks: self.chunk_count(),
            finished_chunks: done.len() as u32,
            merged_chunks: done.iter().filter(|&&chunk| self.is_merged(chunk)).count() as u32,
            frames: self.settings.frames,
            rendered_frames: self.rendered_frames(&done),
        }
    }

    /// Reports what the tier holds now, as a local render would.
    pub(crate) fn report(&self) -> Result<Report> {
        let merged = self.done().into_iter().filter(|&chunk| self.is_merged(chunk));
        let rendered = merged.map(|chunk| self.span(chunk).len()).sum();
        let report =
            Report { planned: self.settings.frames as usize, rendered, ..Report::default() };
        let options = Options { size: Some(self.spec().size), ..Options::new(&self.spec().tier) };
        Task::new(&*self.pack()?, &options, &Unwatched)?.complete(report)
    }

    /// Keeps `--force` from replacing the pack, even while no command is running, until `release`.
    fn reserve(&self, progress: &dyn Progress) {
        if let Err(cause) = reservation::reserve(&self.spec().pack, &self.folder.join(SETTINGS)) {
            let pack = self.spec().pack.display();
            progress.warning(&format!(
                "{pack} cannot be reserved, so do not replace it before the job ends: {cause:#}"
            ));
        }
    }

    fn release(&self) {
        reservation::release(&self.spec().pack, &self.folder.join(SETTINGS));
    }

    /// Holds the pack, and fails if it is no longer the one that the job was planned for.
    fn pack(&self) -> Result<HeldPack> {
        let JobSpec { pack, graph, tier, size, .. } = self.spec();
        let pack = HeldPack::open(pack, &[])?;
        let folder = self.folder.display();
        let path = pack.path().display();
        if pack.graph().fingerprint() != *graph {
            bail!(
                "{path} has been made anew since {folder} was planned; run `render --farm` again"
            );
        } else if pack.tier(tier).is_some_and(|tier| tier.size() != *size) {
            bail!("tier {tier} of {path} is no longer the size that {folder} renders");
        }
        Ok(pack)
    }

    /// True if the pack has been built again, so that the job's frames are of no use.
    fn is_stale(&self) -> bool {
        Pack::open(&self.spec().pack)
            .is_ok_and(|pack| pack.graph().fingerprint() != self.spec().graph)
    }

    /// True if the job is to replace the tier's frames, but has not yet marked them for redoing.
    fn is_replacing(&self) -> bool {
        self.spec().redo && !self.folder.join(WITHDRAWN).exists()
    }

    /// The positions of the chunk's frames in `STATES`.
    fn span(&self, chunk: u32) -> Range<u32> {
        let end = |chunk: u32| {
            self.chunk_ends.get(chunk as usize).copied().unwrap_or(self.settings.frames)
        };
        chunk.checked_sub(1).map_or(0, end)..end(chunk)
    }

    fn states(&self, chunk: u32, pack: &Pack) -> Result<Vec<State>> {
        let path = self.folder.join(STATES);
        let span = self.span(chunk);
        let read = || {
            let mut file = File::open(&path)?;
            let mut states = vec![0_u32; span.len()];
            file.seek(SeekFrom::Start(u64::from(span.start) * 4))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut states))?;
            if states.iter().any(|&state| state >= pack.graph().about().states) {
                bail!("it is damaged");
            }
            Ok(states.into_iter().map(State).collect())
        };
        read().with_context(|| path.display().to_string())
    }

    fn frames(&self, chunk: u32, pack: &Pack) -> Result<Vec<u32>> {
        self.states(chunk, pack)?.into_iter().map(|state| Ok(pack.graph().frame(state)?)).collect()
    }

    fn done_folder(&self, chunk: u32) -> PathBuf {
        self.folder.join(DONE).join(chunk.to_string())
    }

    fn new_try(&self, chunk: u32) -> PathBuf {
        self.folder.join(WORK).join(format!("{chunk}.{:016x}", fastrand::u64(..)))
    }

    fn is_merged(&self, chunk: u32) -> bool {
        self.done_folder(chunk).join(MERGED).exists()
    }

    fn done(&self) -> BTreeSet<u32> {
        let chunks = numbered(&self.folder.join(DONE)).into_iter().map(|(chunk, _)| chunk);
        chunks.filter(|&chunk| chunk < self.chunk_count()).collect()
    }

    /// The folder of each unfinished try, with its chunk.
    fn tries(&self) -> Vec<(u32, PathBuf)> {
        numbered(&self.folder.join(WORK))
    }

    fn rendered_frames(&self, done: &BTreeSet<u32>) -> u32 {
        let tries = self.tries();
        let count = |(chunk, folder): &(u32, PathBuf)| {
            // A try also stores earlier frames again, if it has found them a nearer light.
            let tier = DetachedTier::open(folder).ok().flatten();
            tier.map_or(0, |tier| tier.frame_count().min(self.span(*chunk).len()))
        };
        let unfinished =
            tries.chunk_by(|a, b| a.0 == b.0).filter(|same| !done.contains(&same[0].0));
        let partial: usize = unfinished.filter_map(|same| same.iter().map(count).max()).sum();
        (partial + done.iter().map(|&chunk| self.span(chunk).len()).sum::<usize>()) as u32
    }
}

fn read_groups(path: &Path, frames: u32) -> Result<Vec<u32>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(4 * u64::from(frames) + 1).read_to_end(&mut bytes)?;
    let (words, rest) = bytes.as_chunks();
    let ends = Vec::from_iter(words.iter().copied().map(u32::from_le_bytes));
    if !rest.is_empty() || !ends.is_sorted_by(|a, b| a < b) || ends.last() != Some(&frames) {
        bail!("it is damaged");
    }
    Ok(ends)
}

/// Returns where each chunk ends. All but the last have `least` frames or more, and end with a group.
fn chunk_ends(frames: u32, least: u32, group_ends: &[u32]) -> Vec<u32> {
    let next = |&start: &u32| {
        let end = start.saturating_add(least).min(frames);
        let end = group_ends.get(group_ends.partition_point(|&group| group < end)).unwrap_or(&end);
        (start < frames).then_some(*end)
    };
    std::iter::successors(Some(0), next).skip(1).collect()
}

/// Deletes a try's folder, finished or not.
fn delete_try(folder: &Path) -> Result<()> {
    Ok(DetachedTier::delete(folder, &[FINISHED, MERGED])?)
}

/// Returns the folder's entries whose names begin with a number, each with that number, in rising order.
fn numbered(folder: &Path) -> Vec<(u32, PathBuf)> {
    let number = |entry: fs::DirEntry| {
        Some((entry.file_name().to_str()?.split('.').next()?.parse().ok()?, entry.path()))
    };
    let mut entries: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(number).collect();
    entries.sort();
    entries
}
