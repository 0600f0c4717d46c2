//! Fills a tier, from a renderer or from a larger tier. docs/rendering.md is the manual.

mod fill;
mod plan;
mod visits;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use image::imageops::{self, FilterType};
use indicatif::{DecimalBytes, HumanDuration};
pub(crate) use plan::Selection;
use rayon::prelude::*;
use serde::Serialize;

use super::picture;
use super::tiers::{check_room, named_tier};
use crate::game::check_made_from;
use crate::game::renderer::{Picture, Renderer};
use crate::job::Progress;
use crate::media::jpeg;
use crate::media::planes::Planes;
use crate::pack::write::{TierLock, TierWriter};
use crate::pack::{FrameReader, Pack, limits};
use crate::text::counted;
use fill::{Job, Make};
use plan::Frames;

pub(crate) const DEFAULT_QUALITY: u8 = 90;
const DEFAULT_SIZE: [u32; 2] = [1280, 720];

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub tier: String,
    /// None keeps the tier's.
    pub size: Option<[u32; 2]>,
    pub selection: Selection,
    /// Whether to make frames that the tier has already.
    pub redo: bool,
    /// For pictures that come as pixels. A renderer's own JPEGs are stored as they are.
    pub quality: u8,
    /// The most bytes that the job may add.
    pub most_bytes: Option<u64>,
    /// Stop after the estimate, and store nothing.
    pub estimate_only: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct Report {
    pub tier: String,
    pub width: u32,
    pub height: u32,
    /// The frames that the job set out to make, and those that it stored.
    pub planned: usize,
    pub rendered: usize,
    pub estimated_seconds: f64,
    pub estimated_bytes: u64,
    pub seconds: f64,
    /// What the tier holds now, of the pack's `total_frames`.
    pub frames: u32,
    pub total_frames: u32,
    pub bytes: u64,
    /// The share of played frames that this tier has, and that any tier has.
    pub coverage: f64,
    pub pack_coverage: f64,
}

pub(crate) fn render(
    pack: &Path,
    renderer: &dyn Renderer,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let pack = Pack::open(pack)?;
    check_made_from(&pack, &renderer.description())?;
    let task = Task::new(&pack, options, progress)?;
    let make = |worker: usize, batch: &[u32]| {
        let states: Vec<&[f64]> = batch.iter().map(|&frame| task.frames.values(frame)).collect();
        let pictures = renderer.render(worker, task.size, &states)?;
        let encode = |(picture, frame): (Picture, &u32)| {
            encode(&picture, task.size, options.quality)
                .with_context(|| format!("the picture rendered for frame {frame}"))
        };
        Ok(pictures.into_par_iter().zip(batch).map(encode).collect())
    };
    task.run(
        |_| true,
        |frame| renderer.backdrop(task.frames.values(frame)),
        renderer.copies(),
        &make,
    )
}

/// Shrinks the frames that the tier `source` has.
pub(crate) fn derive(
    pack: &Path,
    source: &str,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let pack = Pack::open(pack)?;
    pack.check_graph()?;
    let from = named_tier(&pack, source)?;
    let task = Task::new(&pack, options, progress)?;
    let ([width, height], [from_width, from_height]) = (task.size, from.size());
    let fitting_height = (width * from_height + from_width / 2) / from_width;
    if source == options.tier {
        bail!("tier {source} cannot be derived from itself; name a new one");
    } else if width > from_width || height > from_height {
        bail!("tier {source} is {from_width}x{from_height}, so {width}x{height} is not smaller");
    } else if height.abs_diff(fitting_height) > 1 + height / 100 {
        bail!(
            "{width}x{height} would distort tier {source}, which is {from_width}x{from_height}; try {width}x{}",
            fitting_height.max(1)
        );
    }
    // Keeps compaction from moving the source.
    let _lock = TierLock::shared(&pack, source)?;
    let make = |_, batch: &[u32]| {
        let (mut reader, mut planes) = (FrameReader::default(), Planes::default());
        let shrink = |&frame: &u32| {
            let jpeg = reader.read_from(&pack, source, frame)?.unwrap_or_default();
            jpeg::decode_frame(jpeg, &mut planes)
                .with_context(|| format!("frame {frame} of tier {source}"))?;
            let smaller = imageops::resize(&planes.to_rgb(), width, height, FilterType::CatmullRom);
            jpeg::encode_compactly(&smaller, options.quality)
        };
        Ok(batch.iter().map(shrink).collect())
    };
    task.run(|frame| from.has(frame), |_| None, rayon::current_num_threads(), &make)
}

fn encode(picture: &Picture, [width, height]: [u32; 2], quality: u8) -> Result<Vec<u8>> {
    match picture {
        Picture::Pixels(pixels) => jpeg::encode_compactly(pixels, quality),
        Picture::File { path, .. } => match picture::prepare(path)? {
            prepared if prepared.size == [width, height] => Ok(prepared.jpeg),
            picture::Prepared { size: [across, down], .. } => {
                bail!("it is {across}x{down}, but {width}x{height} was asked for")
            }
        },
    }
}

struct Task<'a> {
    pack: &'a Pack,
    options: &'a Options,
    progress: &'a dyn Progress,
    size: [u32; 2],
    frames: Frames<'a>,
}

impl<'a> Task<'a> {
    fn new(pack: &'a Pack, options: &'a Options, progress: &'a dyn Progress) -> Result<Self> {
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

    fn run(
        &self,
        is_possible: impl Fn(u32) -> bool,
        backdrop: impl Fn(u32) -> Option<u64>,
        workers: usize,
        make: Make,
    ) -> Result<Report> {
        let Self { pack, options, progress, size, .. } = *self;
        let started = Instant::now();
        let is_held = |frame: u32| pack.tier(&options.tier).is_some_and(|tier| tier.has(frame));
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
        wanted.retain(|&frame| options.redo || !is_held(frame));
        let job = Job { plan: self.frames.plan(wanted, backdrop), size, workers, make, progress };
        let mut report = Report { planned: job.plan.frames.len(), ..Report::default() };
        if report.planned > 0 {
            // Before any frame is made, in case the pack cannot be written.
            let lock = (!options.estimate_only)
                .then(|| TierLock::shared(pack, &options.tier))
                .transpose()?;
            progress.stage("Estimating", None);
            let mut trial = job.trial();
            let has_nothing_to_store = lock.is_none() || trial.is_empty() || options.redo;
            if let Some(failure) = trial.failure.take_if(|_| has_nothing_to_store) {
                return Err(failure);
            }
            (report.estimated_seconds, report.estimated_bytes) = (trial.seconds, trial.bytes);
            self.announce(&report)?;
            if let Some(lock) = &lock {
                let mut writer = TierWriter::extending(pack, lock, size)?;
                // Old frames go only now that the renderer is known to work. If the job is then
                // cut short, what it has yet to redo is simply missing, and any render finishes it.
                job.plan
                    .frames
                    .iter()
                    .filter(|&&frame| is_held(frame))
                    .for_each(|&frame| writer.withdraw(frame));
                progress.stage("Rendering", Some(report.planned as u64));
                let hint =
                    if options.redo { "run it again without --redo" } else { "run it again" };
                job.run(trial, writer).inspect_err(|_| {
                    progress.notice(&format!("the frames made so far are stored; {hint} to go on"))
                })?;
                report.rendered = report.planned;
            }
        }
        report.seconds = started.elapsed().as_secs_f64();
        self.complete(report)
    }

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
    fn complete(&self, report: Report) -> Result<Report> {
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
