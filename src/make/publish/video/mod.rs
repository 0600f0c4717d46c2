//! Turns a level's stretches into video. Whatever is pressed, a stretch's backdrops come in one order, and the
//! figures of one tick are much like those of the next. docs/video.md describes the method.

mod atlas;
mod cache;
mod chart;
mod contents;
mod cutout;
mod depths;
mod fidelity;
pub(super) mod forecast;
mod gop;
mod h264;
mod ladder;
pub(super) mod segments;
mod spool;
mod stretches;
mod ycbcr;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::cache::Cache;
use self::chart::Chart;
use self::depths::Sprites;
use self::gop::{GopSource, RungSummary, Summary};
use self::h264::HOW_TO_GET_FFMPEG;
use self::ladder::Rungs;
use self::spool::{Spool, Spooled};
use self::stretches::{Backdrop, Gop};
use super::bundles::split;
use super::grouping::FrameGraph;
use super::pictures::StillsSize;
use super::places::VideoPlace;
use super::source::Source;
use crate::codec::jpeg::size_of_jpeg;
use crate::pack::Pack;
use crate::support::progress::Progress;
use crate::support::text::one_line;

/// A GOP stays as stills unless its first rung takes less than this share of their bytes.
const MOST_SHARE_OF_STILLS: f64 = 0.8;

/// Encodes the levels of one game.
pub(super) struct Encoder<'a> {
    /// The folder in which the spool is made.
    folder: PathBuf,
    /// This is `None` until a level has had a stretch, and stays so if ffmpeg does not work.
    started: Option<Started>,
    is_wanted: bool,
    progress: &'a dyn Progress,
}

struct Started {
    chart: Chart,
    cache: Cache,
    spool: Spool,
}

/// The video of one level. It has no GOPs if the level is all stills.
#[derive(Default)]
pub(super) struct Video {
    /// The size of each rung's largest backdrops, the largest rung first.
    pub sizes: Vec<[u32; 2]>,
    gops: Vec<EncodedGop>,
    /// The place of each frame that is in a GOP.
    pub places: HashMap<u32, VideoPlace>,
    /// The number of GOPs that were not in the cache.
    pub newly_encoded: usize,
}

struct EncodedGop {
    pictures: usize,
    next: Option<usize>,
    exits: BTreeMap<usize, usize>,
    rungs: Vec<(Spooled, RungSummary)>,
}

impl<'a> Encoder<'a> {
    /// With `is_wanted` false, every level stays as stills.
    pub(super) fn new(folder: &Path, is_wanted: bool, progress: &'a dyn Progress) -> Self {
        Self { folder: folder.to_owned(), started: None, is_wanted, progress }
    }

    pub(super) fn encode(&mut self, pack: &Pack, graph: &FrameGraph) -> Result<Video> {
        let progress = self.progress;
        let size = pack.picture_size();
        if !self.is_wanted {
            return Ok(Video::default());
        }
        let backdrops = graph.frames.par_iter().map(|&it| Ok((it, backdrop_of(pack, it)?)));
        let backdrops = backdrops.collect::<Result<HashMap<_, _>>>()?;
        let gops = stretches::of_pack(pack, size, graph, |frame| backdrops[&frame]);
        let size_of = |gop: &Gop| gop.size.unwrap_or(size);
        let Some(largest) = gops.iter().map(size_of).max_by_key(|[width, height]| width * height)
        else {
            return Ok(Video::default());
        };
        let Some(started) = self.start()? else { return Ok(Video::default()) };
        let pictures = gops.iter().map(|gop| gop.pictures.len() as u64).sum();
        progress.stage(&format!("Encoding the video of {}", pack.title()), Some(pictures));
        let sprites = Sprites::of(pack)?;
        let newly_encoded = AtomicUsize::new(0);
        let encode = |gop: &Gop| {
            let rungs = Rungs::of(size_of(gop), largest, pack.frame_rate().per_second());
            let source = GopSource::read(pack, &gop.pictures, rungs, &sprites)?;
            let key = source.key();
            let encoded = started.cache.get(key).map(Ok).unwrap_or_else(|| {
                newly_encoded.fetch_add(1, Relaxed);
                source.encode(progress).inspect(|encoded| started.cache.put(key, encoded))
            });
            // Ctrl-C ends ffmpeg too, which is then not at fault.
            progress.advance(gop.pictures.len() as u64)?;
            let place = || format!("{}: frame {}", one_line(pack.title()), gop.pictures[0][0]);
            started.keep(pack, gop, &encoded.with_context(place)?)
        };
        let kept = gops.par_iter().with_max_len(1).map(encode).collect::<Result<Vec<_>>>()?;
        Ok(Video { newly_encoded: newly_encoded.into_inner(), ..Video::of(largest, &gops, kept) })
    }

    /// Tries ffmpeg when it is first needed. Returns `None` if there is to be no video.
    fn start(&mut self) -> Result<Option<&Started>> {
        if self.is_wanted && self.started.is_none() {
            let chart = Chart::encode();
            self.progress.advance(0)?;
            match chart {
                Ok(chart) => {
                    let spool = Spool::in_folder(&self.folder)?;
                    self.started = Some(Started { chart, cache: Cache::of_user(), spool });
                }
                Err(cause) => {
                    self.is_wanted = false;
                    self.progress.warning(&format!(
                        "the site gets only JPEGs, which need several times the link that video does: {cause:#}. {HOW_TO_GET_FFMPEG}"
                    ));
                }
            }
        }
        Ok(self.started.as_ref())
    }
}

fn backdrop_of(pack: &Pack, frame: u32) -> Result<Backdrop> {
    let Some(tier) = pack.best_tier(frame) else { return Ok(Backdrop::Unfit) };
    if let Some(plate) = tier.plate_of(frame) {
        return Ok(if tier.size() == pack.picture_size() {
            Backdrop::Plate(plate)
        } else {
            Backdrop::Unfit
        });
    }
    let size = Source::Best.convert(pack, [frame].iter(), |it| size_of_jpeg(&it.bytes))?[0];
    Ok(if size == pack.picture_size() { Backdrop::Whole } else { Backdrop::Sized(size) })
}

impl Drop for Started {
    fn drop(&mut self) {
        self.cache.prune();
    }
}

impl Started {
    /// Spools a GOP's items, and returns them with its frames' places. Returns `None` if it is better as stills.
    fn keep(
        &self,
        pack: &Pack,
        gop: &Gop,
        encoded: &[u8],
    ) -> Result<Option<(EncodedGop, Vec<VideoPlace>)>> {
        let parts = split(encoded).context("the cache of video is damaged")?;
        let Summary { places, rungs } = serde_json::from_slice(parts[0])?;
        let stills = StillsSize::of(pack, gop.pictures.iter().flatten().copied()).bytes as f64;
        if parts.get(1).is_none_or(|first| first.len() as f64 > MOST_SHARE_OF_STILLS * stills) {
            return Ok(None);
        }
        let spooled =
            parts[1..].iter().zip(rungs).map(|(item, rung)| Ok((self.spool.put(item)?, rung)));
        let rungs = spooled.collect::<Result<_>>()?;
        Ok(Some((
            EncodedGop {
                pictures: gop.pictures.len(),
                next: gop.next,
                exits: gop.exits.clone(),
                rungs,
            },
            places,
        )))
    }
}

impl Video {
    /// Numbers the GOPs that are kept.
    fn of(size: [u32; 2], found: &[Gop], kept: Vec<Option<(EncodedGop, Vec<VideoPlace>)>>) -> Self {
        let sizes = ladder::scales(size).into_iter().map(|scale| ladder::scaled(size, scale));
        let mut video = Self { sizes: sizes.collect(), ..Self::default() };
        let mut numbers = vec![None; found.len()];
        for ((found, kept), number) in found.iter().zip(kept).zip(&mut numbers) {
            let Some((encoded, places)) = kept else { continue };
            let gop = *number.insert(video.gops.len()) as u32;
            let places = places.into_iter().map(|place| VideoPlace { gop, ..place });
            video.places.extend(found.pictures.iter().flatten().copied().zip(places));
            video.gops.push(encoded);
        }
        for gop in &mut video.gops {
            gop.next = gop.next.and_then(|next| numbers[next]);
            gop.exits =
                gop.exits.iter().filter_map(|(&to, &at)| Some((numbers[to]?, at))).collect();
        }
        video
    }

    pub(super) fn gop_count(&self) -> usize {
        self.gops.len()
    }

    /// Returns the number of files that the video would have with one GOP in each.
    pub(super) fn most_files(&self) -> usize {
        self.gops.len() * self.sizes.len()
    }
}
