//! Plans a new job and makes its folder, or resumes the job that is already there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{
    DONE, Engine, GROUPS, JOB_FORMAT, Job, JobFile, JobLock, JobSpec, LOCK, Program, SETTINGS,
    STATES, WITHDRAWN, WORK, delete_try, numbered, openjd, slurm,
};
use crate::make::render::Options;
use crate::make::render::task::Task;
use crate::make::tier::fill::FrameOrder;
use crate::pack::write::{HeldPack, TierLock};
use crate::pack::{Pack, Tier};
use crate::support::atomic::write_file;
use crate::support::own_files::{self, is_numbered};
use crate::support::paths::check_outside_packs;
use crate::support::progress::Progress;
use crate::support::text::counted;

/// The most chunks unless `--chunk` is given. Each chunk starts the renderer and makes a shard.
const USUAL_CHUNKS: u32 = 1000;
const LEAST_USUAL_FRAMES: u32 = 50;
/// The limit on a job's chunks, since each is a folder and a task in the farm's queue.
const MOST_CHUNKS: u32 = 100_000;

/// A function that does what `Renderer::backdrop` does, on a machine that may not have the renderer.
pub(crate) type Backdrop = fn(&[f64]) -> Option<u64>;

pub(crate) struct JobRequest {
    pub folder: Option<PathBuf>,
    pub program: Program,
    pub engine: Engine,
    /// The path of Mutoscope on the workers. None means this program.
    pub worker: Option<PathBuf>,
    pub chunk: Option<u32>,
    pub backdrop: Backdrop,
    /// The variables that `Renderer::local_variables` gives.
    pub local: Vec<usize>,
    /// Whether the renderer offers figures, or `None` if it was not asked.
    pub offers_figures: Option<bool>,
}

/// Resumes the folder's job if it is unfinished and has the same spec. Any other job there has its frames
/// merged, and is replaced by a new one.
pub(crate) fn begin(
    pack: &Path,
    options: &Options,
    request: JobRequest,
    progress: &dyn Progress,
) -> Result<(Job, JobLock)> {
    let JobRequest { folder, program, engine, worker, chunk, backdrop, local, offers_figures } =
        request;
    let worker = match worker {
        // A bare name is looked for on each worker's PATH.
        Some(name) if name.components().count() == 1 => name,
        Some(path) => std::path::absolute(path)?,
        None => std::env::current_exe()?,
    };
    let pack = HeldPack::open(pack, &[&options.tier])?;
    pack.check_graph()?;
    let path = std::path::absolute(pack.path())?.components().collect::<PathBuf>();
    let folder = folder.unwrap_or_else(|| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{}.farm", options.tier));
        path.with_file_name(name)
    });
    check_outside_packs(&folder.join(SETTINGS))?;
    let mut task = Task::new(&pack, options, progress)?;
    let mut wanted = wanted_frames(&task, &local, offers_figures)?;
    let spec = JobSpec {
        pack: path,
        graph: pack.graph().fingerprint(),
        tier: options.tier.clone(),
        size: task.size,
        selection: options.selection.clone(),
        redo: options.redo,
        quality: options.quality,
        no_patches: !options.patches,
        layer: options.exr_layer.clone(),
        program,
        engine,
        worker,
        chunk,
    };
    // Locking the tier shows whether the pack can be written, before any frame is rendered.
    drop(TierLock::shared(&pack, &options.tier)?);
    let lock = take_folder(&folder)?;
    let salvaged;
    if folder.join(SETTINGS).exists() {
        let old = Job::open(&folder)?;
        if *old.spec() == spec && old.status().merged_chunks < old.chunk_count() {
            progress.notice(&format!("going on with the job in {}", folder.display()));
            old.reopen_lost(progress)?;
            old.reserve(progress);
            return Ok((old, lock));
        }
        retire(&old, &spec, &lock, progress)?;
        old.release();
        salvaged = Pack::open(pack.path())?;
        task = Task::new(&salvaged, options, progress)?;
        wanted = wanted_frames(&task, &local, offers_figures)?;
    }
    clear(&folder)?;
    let FrameOrder { frames, group_ends, shares_plates } = task.plan(wanted, &local, backdrop);
    // A job with no groups stores whole frames, but a lattice gets layers even if each plate has one frame.
    let has_groups = shares_plates
        || (options.patches
            && offers_figures == Some(true)
            && task.frames.facts(task.pack, &local).is_some());
    let groups = Vec::from_iter(group_ends.iter().filter(|_| has_groups).map(|&end| end as u32));
    let states: Vec<u32> = frames.iter().map(|&frame| task.frames.state(frame).0).collect();
    create(&folder, spec, &states, &groups, local, progress).map(|job| (job, lock))
}

/// Returns the frames that the job is to make. `--fraction` chooses other frames for layers than for patches. If
/// the renderer could not be asked, layers are expected unless the tier has only other frames.
fn wanted_frames(task: &Task, local: &[usize], offers_figures: Option<bool>) -> Result<Vec<u32>> {
    let tier = task.pack.tier(&task.options.tier);
    let is_layered =
        |tier: &Tier| (0..task.pack.graph().about().frames).any(|frame| tier.is_layered(frame));
    if task.options.selection.fraction.is_some()
        && offers_figures.unwrap_or_else(|| tier.is_none_or(is_layered))
        && let Some(plan) = task.layer_plan(local)?
    {
        return Ok(plan.wanted().collect());
    }
    task.wanted()
}

fn take_folder(folder: &Path) -> Result<JobLock> {
    let is_empty = || fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    if folder.join(SETTINGS).exists() {
        Job::open(folder)?;
    } else if !is_empty() && !folder.join(LOCK).exists() {
        bail!("{}: exists and is not a farm job; name another with --job", folder.display());
    }
    fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    JobLock::take(folder)
}

/// Saves the frames of a job that is about to be replaced, or fails if they would be lost.
fn retire(old: &Job, new: &JobSpec, lock: &JobLock, progress: &dyn Progress) -> Result<()> {
    let folder = old.folder.display();
    let is_finished = old.status().merged_chunks == old.chunk_count();
    if is_finished {
        return Ok(());
    } else if matches!(old.spec().engine, Engine::Slurm(_)) && slurm::queued_tasks(old)? > 0 {
        bail!(
            "{folder} is being rendered with other options; wait with `mutoscope farm attach`, or stop it with `mutoscope farm cancel`"
        );
    }
    let JobSpec { pack, graph, tier, size, .. } = old.spec();
    if *pack == new.pack && *graph != new.graph {
        progress.notice(&format!(
            "the job in {folder} was for the pack as it was before, and is dropped"
        ));
    } else if (pack, tier, size) == (&new.pack, &new.tier, &new.size) {
        let is_redone_anyway = new.redo && new.selection == old.spec().selection;
        if old.is_replacing() && old.status().finished_chunks > 0 && !is_redone_anyway {
            bail!(
                "{folder} has redone frames that are not in the pack yet; store them with `mutoscope farm merge`, or delete the folder"
            );
        }
        // The tier's frames may be newer than those that the old job made, so the merge must not replace them.
        old.stop_replacing()?;
        old.merge_all(lock, progress)?;
    } else if old.status().rendered_frames > 0 {
        bail!(
            "{folder} holds an unfinished job for another pack, tier or size; finish it, delete the folder, or name another with --job"
        );
    }
    Ok(())
}

/// Empties the folder for a new job. It deletes only what a job makes.
fn clear(folder: &Path) -> Result<()> {
    for name in [SETTINGS, GROUPS, WITHDRAWN, openjd::TEMPLATE, slurm::SCRIPT] {
        let _ = fs::remove_file(folder.join(name));
    }
    let is_list_or_log = |name: &str| {
        let name = name.replacen('-', "", 1);
        [".txt", ".old", ".log"].iter().any(|suffix| is_numbered(&name, 1, suffix))
    };
    let _ = own_files::delete(
        &folder.join(slurm::ARRAYS),
        &|path| matches!(path, [name] if is_list_or_log(name)),
    );
    // A try of the old job may stay, since it is refused when it ends. A finished chunk must go, or it would be
    // taken for one of the new job.
    numbered(&folder.join(WORK)).iter().for_each(|(_, folder)| drop(delete_try(folder)));
    numbered(&folder.join(DONE)).iter().try_for_each(|(_, folder)| delete_try(folder))?;
    for path in [WORK, DONE].map(|name| folder.join(name)) {
        fs::create_dir_all(&path).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

fn create(
    folder: &Path,
    spec: JobSpec,
    states: &[u32],
    group_ends: &[u32],
    local: Vec<usize>,
    progress: &dyn Progress,
) -> Result<Job> {
    let frames = states.len() as u32;
    let usual_chunks = match &spec.engine {
        Engine::Slurm(settings) => slurm::most_tasks(settings)?.min(USUAL_CHUNKS),
        Engine::Openjd => USUAL_CHUNKS,
    };
    // Each copy of the renderer draws whole groups, so a chunk needs a group for each copy.
    let usual_group = frames.checked_div(group_ends.len() as u32).unwrap_or(0);
    let least = LEAST_USUAL_FRAMES
        .max(usual_group * (u32::from(spec.program.copies).saturating_sub(1)) + 1);
    let frames_in_chunk = spec.chunk.unwrap_or(frames.div_ceil(usual_chunks).max(least));
    if frames.div_ceil(frames_in_chunk) > MOST_CHUNKS {
        let least = frames.div_ceil(MOST_CHUNKS);
        bail!("a job has at most {MOST_CHUNKS} chunks, so --chunk must be {least} or more");
    }
    let name = format!("mutoscope-{}-{:08x}", spec.tier, fastrand::u32(..));
    let whole_frames = group_ends.is_empty();
    let settings =
        JobFile { format: JOB_FORMAT, name, frames, frames_in_chunk, whole_frames, local, spec };
    let text = serde_json::to_string_pretty(&settings).context("a job's paths must be Unicode")?;
    write_file(&folder.join(STATES), bytemuck::cast_slice(states))?;
    if !whole_frames {
        write_file(&folder.join(GROUPS), bytemuck::cast_slice(group_ends))?;
    }
    write_file(&folder.join(SETTINGS), text.as_bytes())?;
    let job = Job::open(folder)?;
    if frames > 0 {
        job.reserve(progress);
        let frames = counted(frames, "frame");
        let chunks = counted(job.chunk_count(), "chunk");
        progress.notice(&format!("planned {frames} as {chunks} in {}", folder.display()));
    }
    Ok(job)
}
