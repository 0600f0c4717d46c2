//! Works with a renderer that speaks no protocol: a to-do list goes out, and image files come back.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde::Serialize;

use super::fill::{COMMIT_INTERVAL, largest_batch};
use super::group::Group;
use super::listed::Lists;
use super::options::{Options, Report};
use super::plan::FrameOrder;
use super::renderer::check_fits_tier;
use super::source::FrameSource;
use super::task::Task;
use crate::codec::rect::PixelRect;
use crate::make::media::picture;
use crate::make::media::picture::{Changes, Original};
use crate::make::media::sequence;
use crate::make::media::sequence::Sequence;
use crate::make::table::export::io_error;
use crate::pack::Pack;
use crate::pack::write::{HeldPack, TierLock, TierWriter};
use crate::support::progress::Progress;
use crate::support::text::{counted, spreadsheet};

const FRAME_COLUMN: &str = "frame";
const PLATE_COLUMN: &str = "plate";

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
    Lists::of(pack, &task.frames)?.record(&options.tier)?;
    let visible: Vec<usize> = (0..variables.len()).filter(|&at| variables[at].visible).collect();
    let plates = task.frames.plates(pack, &[]);
    let is_taken = |name: &str| {
        name.eq_ignore_ascii_case(FRAME_COLUMN)
            || (plates.is_some() && name.eq_ignore_ascii_case(PLATE_COLUMN))
    };
    let heading = |&at: &usize| match &variables[at].name {
        name if is_taken(name) => format!("{name} (variable)"),
        name => spreadsheet::guard(name).into_owned(),
    };
    let mut table = csv::Writer::from_writer(out);
    let mut write = |first: String, rest: &dyn Fn(&usize) -> String, last: Option<String>| {
        let cells = [first].into_iter().chain(visible.iter().map(rest)).chain(last);
        table.write_record(cells).map_err(io_error)
    };
    write(FRAME_COLUMN.to_owned(), &heading, plates.as_ref().map(|_| PLATE_COLUMN.to_owned()))?;
    for &frame in &wanted {
        let values = task.frames.values(frame);
        let cell = |&at: &usize| Some(values[at]).filter(|value| !value.is_nan());
        let plate = plates.as_ref().map(|plates| plates[frame as usize].to_string());
        write(
            frame.to_string(),
            &|at| cell(at).map_or(String::new(), |value| value.to_string()),
            plate,
        )?;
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
    let Sequence { files, unread } = sequence::find(sources)?;
    unread.iter().for_each(|unread| progress.warning(unread));
    let total = pack.graph().about().frames;
    let out_of_range = files.keys().copied().filter(|number| !(0..total.into()).contains(number));
    let (out_of_range, layer) = (Vec::from_iter(out_of_range), options.layer.as_deref());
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
    let size = if is_unsettled { usual_size(&files, layer) } else { options.size };
    let options = &Options { size, ..options.clone() };
    let task = Task::new(&pack, options, progress)?;
    let lists = Lists::of(&pack, &task.frames)?;
    lists.check(&options.tier).with_context(|| pack.path().display().to_string())?;
    let mut wanted = task.wanted()?;
    wanted.sort_unstable();
    let (found, missing): (Vec<u32>, Vec<u32>) =
        wanted.iter().partition(|&&frame| files.contains_key(&frame.into()));
    let (count, plan) = (found.len(), task.plan(found, &[], |_| None));

    let lock = TierLock::shared(&pack, &options.tier)?;
    let mut writer = TierWriter::extending(&pack, &lock, task.size)?;
    if options.redo {
        writer.mark_for_redo(
            plan.frames.iter().copied().filter(|&frame| pack.is_done(&options.tier, frame)),
        );
    }
    let images =
        ImageFiles { files: &files, options, lists, size: task.size, changes: Mutex::default() };
    let refused = images.store(&plan, &mut writer, progress);
    let finished = writer.finish();
    let refused = refused?;
    finished?;
    let report = Report {
        planned: wanted.len(),
        rendered: count - refused.len(),
        seconds: started.elapsed().as_secs_f64(),
        ..Report::default()
    };
    Ok(Imported {
        report: task.complete(report)?,
        missing: missing.into_iter().map(u64::from).collect(),
        refused,
    })
}

impl Imported {
    pub(crate) fn missing_ranges(&self) -> String {
        sequence::as_ranges(&self.missing)
    }
}

fn usual_size(files: &BTreeMap<i64, PathBuf>, layer: Option<&str>) -> Option<[u32; 2]> {
    let size = |path: &PathBuf| Some(picture::read(path, layer).ok()?.1);
    let sample = fastrand::Rng::with_seed(0).choose_multiple(files.values(), SAMPLED_IMAGES);
    let sizes: Vec<_> = sample.into_par_iter().filter_map(size).collect();
    let votes = |size: &[u32; 2]| (sizes.iter().filter(|other| *other == size).count(), *size);
    sizes.iter().copied().max_by_key(votes).or_else(|| files.values().find_map(size))
}

/// By frame number.
struct ImageFiles<'a> {
    files: &'a BTreeMap<i64, PathBuf>,
    options: &'a Options,
    lists: Lists,
    size: [u32; 2],
    changes: Mutex<Changes>,
}

impl ImageFiles<'_> {
    /// Unlike a render, it goes on past a frame that fails.
    fn store(
        self,
        plan: &FrameOrder,
        writer: &mut TierWriter,
        progress: &dyn Progress,
    ) -> Result<Vec<Refused>> {
        let (mut refused, mut committed, tally) = (Vec::new(), Instant::now(), Mutex::default());
        progress.stage("Storing frames", Some(plan.frames.len() as u64));
        let (all, mut start) = ([plan.frames.len()], 0);
        for &end in if plan.shares_plates { &plan.group_ends[..] } else { &all } {
            let frames = &plan.frames[std::mem::replace(&mut start, end)..end];
            let mut group = Group::new((&self, 0), frames, plan.shares_plates, self.size, &tally);
            while let Some(made) = group.step(largest_batch(self.size)).transpose()? {
                let count = made.len() as u64;
                for (frame, stored) in made {
                    match stored {
                        Ok(stored) => writer.store(frame, &stored)?,
                        Err(cause) => refused.push(Refused {
                            frame,
                            file: self.name(frame),
                            cause: format!("{cause:#}"),
                        }),
                    }
                }
                if committed.elapsed() >= COMMIT_INTERVAL {
                    writer.commit()?;
                    committed = Instant::now();
                }
                progress.advance(count)?;
            }
        }
        self.changes.into_inner().unwrap_or_else(PoisonError::into_inner).report(progress);
        refused.sort_by_key(|refused| refused.frame);
        Ok(refused)
    }

    fn name(&self, frame: u32) -> String {
        self.files[&frame.into()].display().to_string()
    }
}

impl FrameSource for ImageFiles<'_> {
    fn pictures(
        &self,
        _: usize,
        frames: &[u32],
        _: Option<&[PixelRect]>,
    ) -> Result<Vec<Result<Original>>> {
        let read = |&frame: &u32| {
            let file = &self.files[&frame.into()];
            self.lists.check_image(&self.options.tier, file)?;
            picture::read(file, self.options.layer.as_deref())
        };
        let read: Vec<_> = frames.par_iter().map(read).collect();
        let mut changes = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        let check = |(read, &frame): (Result<(Original, _, Vec<_>)>, &u32)| {
            let (original, size, changed) = read?;
            check_fits_tier(size, self.size)?;
            changes.note(&self.name(frame), &changed);
            Ok(original)
        };
        Ok(read.into_iter().zip(frames).map(check).collect())
    }
}
