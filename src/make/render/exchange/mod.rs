//! Works with a renderer that speaks no protocol: a to-do list goes out, and image files come back.

mod anchors_file;
mod layer_files;
mod layers;
mod list;
mod parts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail};
pub(crate) use layers::import_layers;
pub(crate) use list::{write_layers_to_do, write_to_do};
pub(crate) use parts::OptionalLayer;
use rayon::prelude::*;
use serde::Serialize;

use super::listed::Lists;
use super::options::{Options, Report};
use super::picture::check_fits_tier;
use super::task::Task;
use crate::codec::original::Original;
use crate::codec::rect::PixelRect;
use crate::make::media::picture::{self, Changes, Loaded};
use crate::make::media::sequence::{self, Sequence};
use crate::make::tier::fill::{Filler, FrameSource};
use crate::pack::Pack;
use crate::pack::write::HeldPack;
use crate::support::progress::Progress;
use crate::support::text::counted;

/// The number of images, picked at random, that decide the size of a new tier.
const SAMPLED_IMAGES: usize = 63;

#[derive(Serialize)]
pub(crate) struct Imported {
    #[serde(flatten)]
    pub report: Report,
    /// Frames that are wanted and have no file.
    pub missing: Vec<u32>,
    pub refused: Vec<Refused>,
}

#[derive(Serialize)]
pub(crate) struct Refused {
    pub frame: u32,
    pub file: String,
    pub cause: String,
}

/// Stores the wanted frames that have a usable image among the sources.
pub(crate) fn import_images(
    pack: &Path,
    sources: &[PathBuf],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Imported> {
    let pack = HeldPack::open(pack, &[&options.tier])?;
    let started = Instant::now();
    pack.check_graph()?;
    let files = frame_files(sources, &pack, progress)?;
    let options = &with_size_of(&files, &pack, options);
    let task = Task::new(&pack, options, progress)?;
    let lists = Lists::of(&pack, &task.frames)?;
    lists.check(&options.tier).with_context(|| pack.path().display().to_string())?;
    let mut wanted = task.wanted()?;
    wanted.sort_unstable();
    let (found, missing): (Vec<u32>, Vec<u32>) =
        wanted.iter().partition(|&&frame| files.contains_key(&frame.into()));
    let plan = task.plan(found, &[], |_| None);

    let mut filler = Filler::in_pack(&pack, &options.tier, task.size);
    let is_redone = |frame: &u32| options.redo && pack.is_done(&options.tier, *frame);
    filler.mark_for_redo(plan.frames.iter().copied().filter(is_redone))?;
    let images =
        ImageFiles { files: &files, options, lists, size: task.size, changes: Mutex::default() };
    let mut refused = Vec::new();
    // Unlike a render, an import goes on past a frame that fails.
    let refuse = |frame, cause| {
        refused.push(Refused { frame, file: images.name(frame), cause: format!("{cause:#}") });
        Ok(())
    };
    progress.stage("Storing frames", Some(plan.frames.len() as u64));
    let stored = filler.store_from(&images, &plan, task.size, refuse, progress);
    filler.finish(stored.inspect(|()| images.changes().report(progress)), progress)?;
    refused.sort_by_key(|refused| refused.frame);
    let report = Report {
        planned: wanted.len(),
        rendered: plan.frames.len() - refused.len(),
        seconds: started.elapsed().as_secs_f64(),
        ..Report::default()
    };
    Ok(Imported { report: task.complete(report)?, missing, refused })
}

impl Imported {
    pub(crate) fn missing_ranges(&self) -> String {
        sequence::as_ranges(&self.missing)
    }
}

/// Finds the numbered images of the sources, and warns of those that the pack has no use for.
fn frame_files(
    sources: &[PathBuf],
    pack: &Pack,
    progress: &dyn Progress,
) -> Result<BTreeMap<i64, PathBuf>> {
    let Sequence { files, unread } = sequence::find(sources)?;
    unread.iter().for_each(|unread| progress.warning(unread));
    let total = pack.graph().about().frames;
    let out_of_range = files.keys().copied().filter(|number| !(0..total.into()).contains(number));
    let out_of_range = Vec::from_iter(out_of_range);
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
    Ok(files)
}

/// Returns the options, with the images' usual size if the tier is new and no size is given.
fn with_size_of(files: &BTreeMap<i64, PathBuf>, pack: &Pack, options: &Options) -> Options {
    let is_unsettled = options.size.is_none() && pack.tier(&options.tier).is_none();
    let size =
        if is_unsettled { usual_size(files, options.exr_layer.as_deref()) } else { options.size };
    Options { size, ..options.clone() }
}

fn usual_size(files: &BTreeMap<i64, PathBuf>, layer: Option<&str>) -> Option<[u32; 2]> {
    let size = |path: &PathBuf| Some(picture::read(path, layer).ok()?.size);
    let sample = fastrand::Rng::with_seed(0).choose_multiple(files.values(), SAMPLED_IMAGES);
    let sizes: Vec<_> = sample.into_par_iter().filter_map(size).collect();
    let votes = |size: &[u32; 2]| (sizes.iter().filter(|other| *other == size).count(), *size);
    sizes.iter().copied().max_by_key(votes).or_else(|| files.values().find_map(size))
}

/// Image files as a source of pictures. `files` is keyed by frame number.
struct ImageFiles<'a> {
    files: &'a BTreeMap<i64, PathBuf>,
    options: &'a Options,
    lists: Lists,
    size: [u32; 2],
    changes: Mutex<Changes>,
}

impl ImageFiles<'_> {
    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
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
            picture::read(file, self.options.exr_layer.as_deref())
        };
        let read: Vec<_> = frames.par_iter().map(read).collect();
        let mut changes = self.changes();
        let check = |(read, &frame): (Result<Loaded>, &u32)| {
            let Loaded { original, size, changes: changed } = read?;
            check_fits_tier(size, self.size)?;
            changes.note(&self.name(frame), &changed);
            Ok(original)
        };
        Ok(read.into_iter().zip(frames).map(check).collect())
    }
}
