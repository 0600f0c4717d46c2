//! One filling of a tier, whether by a renderer, a larger tier, image files or a farm. It settles the
//! size, chooses the frames, checks the disk and makes the report.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{DecimalBytes, HumanDuration};

use super::fill::{Make, RenderPool};
use super::options::{Options, Report};
use super::plan::Frames;
use crate::make::tiers::check_room;
use crate::pack::write::{TierLock, TierWriter};
use crate::pack::{Pack, limits};
use crate::support::progress::Progress;
use crate::support::text::counted;

const DEFAULT_SIZE: [u32; 2] = [1280, 720];

pub(super) struct Task<'a> {
    pack: &'a Pack,
    options: &'a Options,
    progress: &'a dyn Progress,
    pub size: [u32; 2],
    pub frames: Frames<'a>,
}

impl<'a> Task<'a> {
    pub(super) fn new(
        pack: &'a Pack,
        options: &'a Options,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (name, path) = (&options.tier, pack.path().display());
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
        Ok(Self { pack, options, progress, size, frames: Frames::new(pack)? })
    }

    /// The chosen frames that are still to be made, the most seen first.
    pub(super) fn wanted(&self) -> Result<Vec<u32>> {
        let mut wanted = self.frames.select(self.pack, &self.options.selection)?;
        wanted.retain(|&frame| self.is_wanted(frame));
        Ok(wanted)
    }

    fn is_wanted(&self, frame: u32) -> bool {
        self.options.redo || !self.pack.is_done(&self.options.tier, frame)
    }

    /// Makes and stores the wanted frames. `is_possible` says which ones `make` can make.
    pub(super) fn run(
        &self,
        is_possible: impl Fn(u32) -> bool,
        backdrop: impl Fn(u32) -> Option<u64>,
        workers: usize,
        make: Make,
    ) -> Result<Report> {
        let Self { pack, options, progress, size, .. } = *self;
        let started = Instant::now();

        let mut wanted = self.frames.select(pack, &options.selection)?;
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
        wanted.retain(|&frame| self.is_wanted(frame));
        let pool =
            RenderPool { plan: self.frames.plan(wanted, backdrop), size, workers, make, progress };
        let mut report = Report { planned: pool.plan.frames.len(), ..Report::default() };
        if report.planned > 0 {
            // Before any frame is made, in case the pack cannot be written.
            let lock = (!options.estimate_only)
                .then(|| TierLock::shared(pack, &options.tier))
                .transpose()?;
            progress.stage("Estimating", None);
            let mut estimate = pool.estimate();
            let has_nothing_to_store = lock.is_none() || estimate.is_empty() || options.redo;
            if let Some(failure) = estimate.failure.take_if(|_| has_nothing_to_store) {
                return Err(failure);
            }
            (report.estimated_seconds, report.estimated_bytes) = (estimate.seconds, estimate.bytes);
            self.announce(&report)?;
            if let Some(lock) = &lock {
                let mut writer = TierWriter::extending(pack, lock, size)?;
                let old = pack.tier(&options.tier).filter(|_| options.redo);
                let frames = pool.plan.frames.iter().copied();
                writer.mark_for_redo(frames.filter(|&frame| old.is_some_and(|old| old.has(frame))));
                progress.stage("Rendering", Some(report.planned as u64));
                pool.run(estimate, writer).inspect_err(|_| {
                    lock.check().iter().for_each(|()| progress.notice(self.how_to_go_on()))
                })?;
                report.rendered = report.planned;
            }
        }
        report.seconds = started.elapsed().as_secs_f64();
        self.complete(report)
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
    fn announce(&self, report: &Report) -> Result<()> {
        let ([width, height], bytes) = (self.size, DecimalBytes(report.estimated_bytes));
        let time =
            HumanDuration(Duration::from_secs_f64(report.estimated_seconds.clamp(1.0, 1e12)));
        let frames = counted(report.planned, "frame");
        self.progress
            .notice(&format!("{frames} at {width}x{height} will take about {time} and {bytes}"));
        check_room(self.pack, report.estimated_bytes, self.options.most_bytes).map_err(
            |(room, cause)| {
                let fitting = report.planned as f64 * room as f64 / report.estimated_bytes as f64;
                anyhow::anyhow!(
                    "{cause}; about {} would fit, so lower --size or --fraction",
                    counted(fitting as u64, "frame")
                )
            },
        )
    }

    /// Adds what the tier holds now.
    pub(super) fn complete(&self, report: Report) -> Result<Report> {
        let pack = Pack::open(self.pack.path())?;
        let (tier, total_frames) = (pack.tier(&self.options.tier), pack.graph().about().frames);
        let (bytes, frames) = tier.map_or((0, 0), |tier| tier.measure(total_frames));
        Ok(Report {
            tier: self.options.tier.clone(),
            width: self.size[0],
            height: self.size[1],
            frames,
            total_frames,
            bytes,
            coverage: self.frames.coverage(tier.as_slice()),
            pack_coverage: self.frames.coverage(&Vec::from_iter(pack.tiers())),
            ..report
        })
    }
}
