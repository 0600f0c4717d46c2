//! Plans one job that adds frames to a tier of a finished pack, whether from a renderer, another tier, image
//! files or a farm. It settles the size, chooses the frames, checks the disk and makes the report.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Result, bail};

use super::options::{Options, Report, Sample};
use super::plan::{Frames, Sharing};
use crate::make::tier::fill::{Estimate, Filler, FrameOrder, FrameSource, Measurements, Pool};
use crate::make::tier::layers::Stored;
use crate::make::tier::listing::{DiskSpace, disk_space};
use crate::pack::write::TierLock;
use crate::pack::{Change, Pack, StoredFrame, limits};
use crate::support::progress::Progress;
use crate::support::text::{bytes_text, counted, duration_text};

const DEFAULT_SIZE: [u32; 2] = [1280, 720];

pub(super) struct Task<'a> {
    pub pack: &'a Pack,
    pub options: &'a Options,
    pub progress: &'a dyn Progress,
    pub size: [u32; 2],
    pub frames: Frames<'a>,
    /// The frames that an edit of the scene has outdated, in rising order.
    pub edited: Vec<(u32, Change)>,
    measurements: Mutex<Measurements>,
    started: Instant,
}

/// What a job sets out to make.
pub(super) struct Work {
    /// The number of things to make, and what one of them is called.
    pub planned: usize,
    pub noun: &'static str,
    /// The steps of progress. There are none if there is nothing to store.
    pub steps: usize,
    /// The frames whose pictures are to be replaced.
    pub replaced: Vec<u32>,
}

impl<'a> Task<'a> {
    pub(super) fn new(
        pack: &'a Pack,
        options: &'a Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let name = &options.tier;
        let path = pack.path().display();
        let size = match (pack.tier(name).map(|tier| tier.size()), options.size) {
            (Some(held @ [width, height]), Some(size)) if held != size => {
                bail!(
                    "tier {name} of {path} is {width}x{height}; leave out --size, name another tier, or drop this one"
                )
            }
            (None, _) if pack.tiers().len() >= limits::TIERS => {
                bail!("{path} is at the limit of {} tiers", limits::TIERS)
            }
            (held, size) => held.or(size).unwrap_or(DEFAULT_SIZE),
        };
        pack.tiers().iter().try_for_each(|tier| tier.check_index())?;
        let frames = Frames::new(pack)?;
        let measurements = Mutex::default();
        let edited = Vec::new();
        let started = Instant::now();
        Ok(Self { pack, options, progress, size, frames, edited, measurements, started })
    }

    /// Returns the task for the same pack as it is now, with these frames outdated by an edit of the scene.
    pub(super) fn after_edit(self, pack: &'a Pack, edited: Vec<(u32, Change)>) -> Self {
        Self { pack, edited, ..self }
    }

    pub(super) fn stored(&self) -> Stored<'_> {
        let Options { tier, redo, .. } = self.options;
        Stored { edited: &self.edited, ..Stored::new(self.pack, tier, *redo) }
    }

    /// True if the frame is to be made, should it be chosen.
    pub(super) fn is_missing(&self, frame: u32) -> bool {
        self.options.redo
            || !self.pack.is_done(&self.options.tier, frame)
            || self.stored().change_of(frame).is_some()
    }

    /// Returns the chosen frames that are still to be made, the most seen first.
    pub(super) fn wanted(&self) -> Result<Vec<u32>> {
        self.wanted_from(|_| true)
    }

    /// Returns those of the `wanted` frames that a source tier has, and tells the user if it lacks some.
    pub(super) fn wanted_from(&self, is_possible: impl Fn(u32) -> bool) -> Result<Vec<u32>> {
        let Self { pack, options, progress, .. } = *self;
        let mut wanted = match options.patches {
            true => self.frames.select_to_nudge(pack, &options.selection)?,
            false => self.frames.select(pack, &options.selection)?,
        };
        let chosen = wanted.len();
        wanted.retain(|&frame| is_possible(frame));
        match chosen - wanted.len() {
            0 => {}
            lacking if lacking == chosen => bail!("the source tier has none of the chosen frames"),
            lacking => progress.notice(&format!(
                "the source tier lacks {} of those chosen",
                counted(lacking, "frame")
            )),
        }
        wanted.retain(|&frame| self.is_missing(frame));
        Ok(wanted)
    }

    /// Groups frames by their plates if some variables are local, and otherwise by `backdrop`.
    pub(super) fn plan(
        &self,
        frames: Vec<u32>,
        local: &[usize],
        backdrop: impl Fn(&[f64]) -> Option<u64>,
    ) -> FrameOrder {
        let key = |frame| backdrop(self.frames.values(frame));
        let mut plates =
            self.options.patches.then(|| self.frames.plates(self.pack, local)).flatten();
        let are_all_distinct = |plates: &mut Vec<u32>| {
            plates.len() > 1 && plates.iter().max() == Some(&(plates.len() as u32 - 1))
        };
        if plates.take_if(are_all_distinct).is_some() {
            self.progress.warning(
                "no two frames agree in all the visible variables that are not local, so none shares a plate",
            );
        }
        self.frames.plan(frames, &plates.map_or(Sharing::Backdrops(&key), Sharing::Plates))
    }

    /// Makes and stores the planned frames.
    pub(super) fn run(
        &self,
        plan: FrameOrder,
        workers: usize,
        source: &dyn FrameSource,
    ) -> Result<Report> {
        let Self { progress, size, .. } = *self;
        let pool = Pool { plan, size, workers, source, measurements: &self.measurements, progress };
        let frames = &pool.plan.frames;
        let work = Work {
            planned: frames.len(),
            noun: "frame",
            steps: frames.len(),
            replaced: self.to_replace(frames.iter().copied()),
        };
        self.fill(work, || pool.estimate(), |estimate, filler| pool.run(estimate, filler))
    }

    /// Lists those of the planned frames whose pictures the task replaces.
    pub(super) fn to_replace(&self, planned: impl Iterator<Item = u32>) -> Vec<u32> {
        let old = self.pack.tier(&self.options.tier).filter(|_| self.options.redo);
        planned.filter(|&frame| old.is_some_and(|old| old.has(frame))).collect()
    }

    /// Makes an estimate, refuses a job that would not fit, and then has `run` store the frames.
    pub(super) fn fill<'e>(
        &self,
        Work { planned, noun, steps, replaced }: Work,
        estimate: impl FnOnce() -> Estimate<'e>,
        run: impl FnOnce(Estimate<'e>, &mut Filler) -> Result<()>,
    ) -> Result<Report> {
        let Self { pack, options, progress, size, .. } = *self;
        let mut report = Report { planned, ..Report::default() };
        let mut filler = Filler::in_pack(pack, &options.tier, size);
        let mut lock = None;
        let mut outcome = Ok(());
        if steps > 0 {
            // The lock is taken before any frame is made, in case the pack cannot be written.
            lock = (!options.estimate_only)
                .then(|| TierLock::shared(pack, &options.tier))
                .transpose()?;
            progress.stage("Estimating", None);
            let mut estimate = estimate();
            let has_nothing_to_store = lock.is_none() || estimate.is_empty() || options.redo;
            if let Some(failure) = estimate.failure.take_if(|_| has_nothing_to_store) {
                return Err(failure);
            }
            report.estimated_seconds = estimate.seconds;
            report.estimated_bytes = estimate.bytes;
            report.sample =
                options.estimate_only.then(|| self.sample(estimate.frames().cloned().collect()));
            (planned > 0).then(|| self.announce(&report, noun)).transpose()?;
            if let Some(lock) = &lock {
                lock.check()?;
                filler.mark_for_redo(replaced)?;
                progress.stage("Rendering", Some(steps as u64));
                outcome = run(estimate, &mut filler);
                report.rendered = report.planned;
            }
        }
        report.seconds = self.started.elapsed().as_secs_f64();
        if !options.estimate_only {
            filler.finish(outcome, progress).inspect_err(|_| {
                if lock.is_some_and(|lock| lock.check().is_ok()) {
                    progress.notice(self.how_to_go_on());
                }
            })?;
        }
        self.complete(report)
    }

    pub(super) fn sample(&self, frames: Vec<StoredFrame>) -> Sample {
        Sample { size: self.size, quality: self.options.quality, frames, plates: None }
    }

    pub(super) fn measurements(&self) -> MutexGuard<'_, Measurements> {
        self.measurements.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn how_to_go_on(&self) -> &'static str {
        match self.pack.refreshed() {
            None => "no frame was stored, so the tier is as it was",
            Some(_) if self.options.redo => {
                "the frames made so far are stored, and the others keep their old pictures; run it again without --redo to go on"
            }
            Some(_) => "the frames made so far are stored; run it again to go on",
        }
    }

    /// Tells the user the estimate, and fails if the frames would not fit.
    fn announce(&self, report: &Report, noun: &str) -> Result<()> {
        let [width, height] = self.size;
        let bytes = bytes_text(report.estimated_bytes);
        let time = duration_text(report.estimated_seconds.max(1.0) as u64);
        let frames = counted(report.planned, noun);
        self.progress
            .notice(&format!("{frames} at {width}x{height} will take about {time} and {bytes}"));
        let DiskSpace { free, usable } = disk_space(self.pack);
        let limit = self.options.most_bytes.filter(|&limit| limit < usable);
        let allowed = limit.unwrap_or(usable);
        if report.estimated_bytes <= allowed {
            return Ok(());
        }
        let space = match limit {
            Some(limit) => format!("the limit of {}", bytes_text(limit)),
            None => {
                format!("the {} that its disk has free, with a tenth to spare", bytes_text(free))
            }
        };
        let fitting = report.planned as f64 * allowed as f64 / report.estimated_bytes as f64;
        bail!(
            "{}: about {bytes} will not fit in {space}; about {} would fit, so lower --size or --fraction",
            self.pack.path().display(),
            counted(fitting as u64, noun)
        )
    }

    /// Says which derived frames the new pictures have withdrawn, and which new pictures another tier hides.
    fn report_other_tiers(&self, now: &Pack) {
        let name = &self.options.tier;
        let Some(filled) = now.tier(name) else { return };
        let all_frames = 0..now.graph().about().frames;
        let before = self.pack.tier(name);
        let is_new = |&frame: &u32| {
            filled.picture_of(frame) != before.and_then(|tier| tier.picture_of(frame))
        };
        let new_frames = Vec::from_iter(all_frames.filter(is_new));
        for tier in now.tiers().iter().filter(|tier| tier.listing.name != *name) {
            let other = &tier.listing.name;
            let had = |frame: u32| self.pack.tier(other).is_some_and(|tier| tier.has(frame));
            let withdrawn =
                new_frames.iter().filter(|&&frame| had(frame) && !tier.has(frame)).count();
            if withdrawn > 0 {
                self.progress.notice(&format!(
                    "tier {other} has lost the {} that it had of the old pictures; `tier derive` makes them again",
                    counted(withdrawn, "derived frame")
                ));
            }
            let hides = |&&frame: &&u32| {
                now.best_tier(frame).is_some_and(|best| best.listing.name == *other)
                    && tier.picture_of(frame) != filled.picture_of(frame)
            };
            let hidden = new_frames.iter().filter(hides).count();
            if hidden > 0 && self.options.redo {
                self.progress.notice(&format!(
                    "tier {other} comes first, so play shows its own pictures for {}; `tier prefer --tier {name}` changes that",
                    counted(hidden, "redone frame")
                ));
            }
        }
    }

    /// Completes a report with what the tier holds now.
    pub(super) fn complete(&self, report: Report) -> Result<Report> {
        let pack = Pack::open(self.pack.path())?;
        self.report_other_tiers(&pack);
        let tier = pack.tier(&self.options.tier);
        let total_frames = pack.graph().about().frames;
        let has_figure =
            |frame| tier.is_some_and(|tier| tier.has(frame) && !tier.is_stand_in(frame));
        let awaits_figure = |&frame: &u32| {
            tier.is_some_and(|tier| tier.is_stand_in(frame)) && self.frames.is_needed(&pack, frame)
        };
        let report = Report {
            tier: self.options.tier.clone(),
            stand_ins: (0..total_frames).filter(awaits_figure).count() as u32,
            width: self.size[0],
            height: self.size[1],
            total_frames,
            coverage_without_stand_ins: self.frames.share_of(has_figure),
            coverage: self.frames.coverage(tier.as_slice()),
            pack_coverage: self.frames.coverage(&Vec::from_iter(pack.tiers())),
            ..report
        };
        Ok(report.measured(&pack))
    }
}
