//! Fills a tier, from a renderer or from a larger tier. docs/rendering.md is the manual.

pub(crate) mod exchange;
pub(crate) mod farm;
mod fill;
mod plan;
mod task;
mod visits;

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::imageops::{self, FilterType};

pub(crate) use plan::Selection;
use rayon::prelude::*;
use serde::Serialize;

use super::picture;
use super::tiers::named_tier;

use crate::make::game::renderer::{Picture, Renderer};
use crate::pack::write::TierLock;
use crate::pack::{FrameReader, Pack};
use crate::playback::jpeg;
use crate::playback::planes::Planes;
use crate::support::progress::Progress;
use task::Task;

pub(crate) const DEFAULT_QUALITY: u8 = 90;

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
    renderer.prepare(&pack)?.iter().for_each(|warning| progress.warning(warning));
    let task = Task::new(&pack, options, progress)?;
    let make = |worker: usize, batch: &[u32]| {
        draw(renderer, worker, batch, |frame| task.frames.values(frame), task.size, options.quality)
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

fn draw<'a>(
    renderer: &dyn Renderer,
    worker: usize,
    batch: &[u32],
    values: impl Fn(u32) -> &'a [f64],
    size: [u32; 2],
    quality: u8,
) -> Result<Vec<Result<Vec<u8>>>> {
    let states: Vec<&[f64]> = batch.iter().map(|&frame| values(frame)).collect();
    let pictures = renderer.render(worker, size, &states)?;
    let encode = |(picture, frame): (Picture, &u32)| {
        encode(&picture, size, quality)
            .with_context(|| format!("the picture rendered for frame {frame}"))
    };
    Ok(pictures.into_par_iter().zip(batch).map(encode).collect())
}

fn encode(picture: &Picture, size: [u32; 2], quality: u8) -> Result<Vec<u8>> {
    match picture {
        Picture::Pixels(pixels) => jpeg::encode_compactly(pixels, quality),
        Picture::File { path, .. } => Ok(prepare_sized(path, size)?.jpeg),
    }
}

fn prepare_sized(path: &Path, [width, height]: [u32; 2]) -> Result<picture::Prepared> {
    match picture::prepare(path)? {
        prepared if prepared.size == [width, height] => Ok(prepared),
        picture::Prepared { size: [across, down], .. } => {
            bail!("it is {across}x{down}, but the tier is {width}x{height}")
        }
    }
}
