//! Forecasts the bytes of a level's video. They depend most on how much its picture moves, so a few consecutive
//! ticks are drawn small and encoded.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::h264::{Encoding, HOW_TO_GET_FFMPEG};
use super::ladder::{self, Rungs};
use super::stretches::{self, Backdrop, Gop};
use crate::codec::encode::encode_compactly;
use crate::make::publish::grouping::FrameGraph;
use crate::make::render::SmallRenderer;
use crate::pack::Pack;

const SAMPLED_GOPS: usize = 3;
const SAMPLED_PICTURES: usize = 4;
/// The samples are drawn with at most this many pixels along their longer side.
const SAMPLE_SIDE: u32 = 480;
/// No further GOP is sampled after this time.
const SAMPLING_TIME: Duration = Duration::from_secs(30);
/// The share of its most rate that a GOP takes if it is held to that.
const FULL_GOP: f64 = 1.2;
/// The shares of their bytes in the pack that cutouts, and depths and lights, usually take on the first rung.
const CUTOUT_SHARE: f64 = 0.2;
const LAYER_SHARE: f64 = 0.4;

/// What is known of the frames that the video will be made of. The bytes are those of one picture.
pub(in crate::make::publish) struct Footage {
    pub size: [u32; 2],
    /// The JPEG quality at which a backdrop takes `backdrop_bytes`.
    pub quality: u8,
    pub backdrop_bytes: f64,
    /// The bytes of its figures or patches, and of its depth and lights, in the pack.
    pub cutout_bytes: f64,
    pub layer_bytes: f64,
}

#[derive(Default)]
pub(in crate::make::publish) struct Forecast {
    pub pictures: usize,
    /// The bytes of one picture.
    pub first_rung: f64,
    pub all_rungs: f64,
}

pub(in crate::make::publish) fn of(
    pack: &Pack,
    graph: &FrameGraph,
    plate_of: impl Fn(u32) -> Option<u32>,
    footage: &Footage,
    draw: SmallRenderer,
) -> Result<Forecast> {
    let &Footage { size, backdrop_bytes, cutout_bytes, layer_bytes, .. } = footage;
    let backdrop_of =
        |frame| plate_of(frame).map_or(Backdrop::Whole, |it| Backdrop::Plate(it.into()));
    let gops = stretches::of_pack(pack, size, graph, backdrop_of);
    if gops.is_empty() {
        return Ok(Forecast::default());
    }
    let fps = pack.frame_rate().per_second();
    let started = Instant::now();
    let stride = gops.len().div_ceil(SAMPLED_GOPS);
    let sampled = gops.iter().skip(stride / 2).step_by(stride);
    let in_time = sampled.take_while(|_| started.elapsed() < SAMPLING_TIME);
    let shares =
        in_time.map(|gop| share_of_jpeg(gop, footage, fps, draw)).collect::<Result<Vec<_>>>()?;
    let share = shares.iter().sum::<f64>() / shares.len() as f64;
    let most = |encoding: Encoding| FULL_GOP * encoding.outputs[0].most_rate / 8.0 / fps;
    let rungs = Rungs::of(size, size, fps);
    let first_rung = (share * backdrop_bytes).min(most(rungs.backdrops()))
        + (CUTOUT_SHARE * cutout_bytes).min(most(rungs.atlases(size, cutout_bytes)))
        + LAYER_SHARE * layer_bytes;
    let weights =
        ladder::scales(size).into_iter().map(|it| ladder::weight(ladder::scaled(size, it), fps));
    Ok(Forecast {
        pictures: gops.iter().map(|gop| gop.pictures.len()).sum(),
        first_rung,
        all_rungs: first_rung * weights.sum::<f64>() / ladder::weight(size, fps),
    })
}

/// Returns the bytes that a GOP's pictures take as video, over those that they take as JPEGs.
fn share_of_jpeg(gop: &Gop, footage: &Footage, fps: f64, draw: SmallRenderer) -> Result<f64> {
    let longer = footage.size[0].max(footage.size[1]);
    let size = ladder::scaled(footage.size, (SAMPLE_SIDE as f32 / longer as f32).min(1.0));
    let middle = &gop.pictures[(gop.pictures.len() - SAMPLED_PICTURES) / 2..];
    let frames = middle[..SAMPLED_PICTURES].iter().map(|frames| frames[frames.len() / 2]);
    let pictures = draw(&Vec::from_iter(frames), size)?;
    let jpeg = encode_compactly(&pictures[0], footage.quality)?.len();
    let mut encoding = Rungs::of(size, size, fps).backdrops();
    encoding.outputs.truncate(1);
    let tracks = encoding.run(pictures.into_iter().map(Ok));
    let tracks = tracks.map_err(|cause| anyhow!("{cause:#}. {HOW_TO_GET_FFMPEG}"))?;
    let bytes = Vec::from_iter(tracks[0].chunks.iter().map(|chunk| chunk.len() as f64));
    let later = bytes[1..].iter().sum::<f64>() / (SAMPLED_PICTURES - 1) as f64;
    let count = gop.pictures.len() as f64;
    Ok((bytes[0] + (count - 1.0) * later) / count / jpeg as f64)
}
