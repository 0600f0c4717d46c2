//! Works with a renderer that speaks no protocol: a to-do list goes out, and image files come back.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;

use super::options::{Options, Report};
use super::renderer::check_fits_tier;
use super::task::Task;
use crate::make::export::io_error;
use crate::make::picture::{self, BATCH_PER_THREAD, Changes};
use crate::make::sequence;
use crate::pack::Pack;
use crate::pack::write::{HeldPack, TierLock, TierWriter};
use crate::support::progress::Progress;
use crate::support::text::{counted, spreadsheet};

const FRAME_COLUMN: &str = "frame";

/// This many images, picked at random, decide the size of a new tier.
const SAMPLED_IMAGES: usize = 63;

#[derive(Serialize)]
pub(crate) struct Imported {
    #[serde(flatten)]
    pub report: Report,
    /// Frames that are wanted and have no file.
    pub missing: Vec<u64>,
    pub refused: Vec<Refused>,
}

#[derive(Serialize)]
pub(crate) struct Refused {
    pub frame: u32,
    pub file: String,
    pub cause: String,
}

/// Writes the frames that are still wanted as CSV, the most seen first, and counts them.
pub(crate) fn write_to_do(
    pack: &Pack,
    options: &Options,
    out: impl Write,
    progress: &dyn Progress,
) -> Result<usize> {
    pack.check_graph()?;
    let task = Task::new(pack, options, progress)?;
    let (wanted, variables) = (task.wanted()?, &pack.graph().about().variables);
    let visible: Vec<usize> = (0..variables.len()).filter(|&at| variables[at].visible).collect();
    let heading = |&at: &usize| match &variables[at].name {
        name if name.eq_ignore_ascii_case(FRAME_COLUMN) => format!("{name} (variable)"),
        name => spreadsheet::guard(name).into_owned(),
    };
    let mut table = csv::Writer::from_writer(out);
    let mut write = |first: String, rest: &dyn Fn(&usize) -> String| {
        table.write_record([first].into_iter().chain(visible.iter().map(rest))).map_err(io_error)
    };
    write(FRAME_COLUMN.to_owned(), &heading)?;
    for &frame in &wanted {
        let values = task.frames.values(frame);
        let cell = |&at: &usize| Some(values[at]).filter(|value| !value.is_nan());
        write(frame.to_string(), &|at| cell(at).map_or(String::new(), |value| value.to_string()))?;
    }
    table.flush()?;
    Ok(wanted.len())
}

/// Stores the wanted frames that have a usable image among the sources.
pub(crate) fn import_images(
    pack: &Path,
    sources: &[PathBuf],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Imported> {
    let (pack, started) = (HeldPack::open(pack, &[&options.tier])?, Instant::now());
    pack.check_graph()?;
    let files = sequence::find(sources)?;
    let total = pack.graph().about().frames;
    let out_of_range: Vec<u64> =
        files.range(u64::from(total)..).map(|(&number, _)| number).collect();
    if !out_of_range.is_empty() {
        let cause = format!(
            "{} has frames 0 to {}, so there is no use for {}: {}",
            pack.path().display(),
            total - 1,
            counted(out_of_range.len(), "image"),
            sequence::as_ranges(&out_of_range)
        );
        if out_of_range.len() == files.len() {
            bail!(cause);
        }
        progress.warning(&cause);
    }
    let is_unsettled = options.size.is_none() && pack.tier(&options.tier).is_none();
    let size = if is_unsettled { usual_size(&files) } else { options.size };
    let options = &Options { size, ..options.clone() };
    let task = Task::new(&pack, options, progress)?;
    let mut wanted = task.wanted()?;
    wanted.sort_unstable();
    let file_of = |&frame: &u32| Some((frame, files.get(&frame.into())?.as_path()));
    let found: Vec<_> = wanted.iter().filter_map(file_of).collect();
    let missing = wanted.iter().filter(|frame| file_of(frame).is_none()).map(|&frame| frame.into());

    let lock = TierLock::shared(&pack, &options.tier)?;
    let mut writer = TierWriter::extending(&pack, &lock, task.size)?;
    let refused = store(&found, task.size, &mut writer, progress);
    let finished = writer.finish();
    let refused = refused?;
    finished?;
    let report = Report {
        planned: wanted.len(),
        rendered: found.len() - refused.len(),
        seconds: started.elapsed().as_secs_f64(),
        ..Report::default()
    };
    Ok(Imported { report: task.complete(report)?, missing: missing.collect(), refused })
}

impl Imported {
    pub(crate) fn missing_ranges(&self) -> String {
        sequence::as_ranges(&self.missing)
    }
}

fn usual_size(files: &BTreeMap<u64, PathBuf>) -> Option<[u32; 2]> {
    let size = |path: &PathBuf| Some(picture::prepare(path).ok()?.size);
    let sample = fastrand::Rng::with_seed(0).choose_multiple(files.values(), SAMPLED_IMAGES);
    let sizes: Vec<_> = sample.into_par_iter().filter_map(size).collect();
    let votes = |size: &[u32; 2]| (sizes.iter().filter(|other| *other == size).count(), *size);
    sizes.iter().copied().max_by_key(votes).or_else(|| files.values().find_map(size))
}

fn store(
    files: &[(u32, &Path)],
    size: [u32; 2],
    writer: &mut TierWriter,
    progress: &dyn Progress,
) -> Result<Vec<Refused>> {
    let (mut refused, mut changes, mut committed) =
        (Vec::new(), Changes::default(), Instant::now());
    let prepare = |path: &Path| {
        let prepared = picture::prepare(path)?;
        check_fits_tier(prepared.size, size).map(|()| prepared)
    };
    progress.stage("Storing frames", Some(files.len() as u64));
    for batch in files.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
        let pictures: Vec<_> = batch.par_iter().map(|(_, path)| prepare(path)).collect();
        for (&(frame, path), picture) in batch.iter().zip(pictures) {
            let file = path.display().to_string();
            match picture {
                Ok(picture) => {
                    changes.note(&file, &picture);
                    writer.append(frame, &picture.jpeg)?;
                }
                Err(cause) => refused.push(Refused { frame, file, cause: format!("{cause:#}") }),
            }
        }
        if committed.elapsed() >= super::fill::COMMIT_INTERVAL {
            writer.commit()?;
            committed = Instant::now();
        }
        progress.advance(batch.len() as u64)?;
    }
    changes.report(progress);
    Ok(refused)
}
