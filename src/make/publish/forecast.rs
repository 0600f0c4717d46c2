//! Forecasts a site's size, and the link that it needs, from a few frames of a pack that is not yet rendered.

use std::collections::{HashMap, VecDeque};

use anyhow::{Result, ensure};

use super::grouping::FrameGraph;
use super::source::{SMALL_QUALITY, small_divisor};
use super::video::forecast::{self, Footage};
use super::{media, page, routing};
use crate::make::render::{Sample, SiteForecast, SmallRenderer};
use crate::make::tier::layers::light_count;
use crate::make::tier::shrink::shrunk_jpeg;
use crate::pack::{LayerKind, Pack, StoredFrame};

/// The bits that a state takes in a site: for its frame, place and sounds, and for each control's edge.
const STATE_BITS: f64 = 6.0;
const EDGE_BITS: f64 = 4.2;
/// The bytes that a frame of a graph by parts takes in the tables of frames, with its share of the parts.
const FRAME_BYTES: f64 = 80.0;

/// The mean bytes of each part of a sample's frames.
struct Means {
    /// A plate, or a whole frame.
    backdrop: f64,
    small_backdrop: f64,
    depth: f64,
    /// A figure, or a patch.
    cutout: f64,
    light: f64,
}

pub(crate) fn of(pack: &Pack, sample: &Sample, draw: SmallRenderer) -> Result<SiteForecast> {
    ensure!(!sample.frames.is_empty(), "no frame was drawn");
    let graph = routing::frame_graph(pack.graph())?;
    let has_plates = sample.frames.iter().any(|frame| frame.plate.is_some());
    let plate_of =
        |frame: u32| Some(sample.plates.as_ref().filter(|_| has_plates)?[frame as usize]);
    let mut sharers = HashMap::<_, usize>::new();
    for &frame in &graph.frames {
        *sharers.entry(plate_of(frame).unwrap_or(frame)).or_default() += 1;
    }
    let backdrops = sharers.len() as f64;
    let means = Means::of(&sample.frames, sample.size)?;
    let cutouts = means.cutout * graph.frames.len() as f64;
    let lights = sharers.values().map(|&frames| light_count(frames) as f64).sum::<f64>();
    let layers = means.depth * backdrops + means.light * lights;
    let stills = means.backdrop * backdrops + cutouts + layers;
    let shrinking = means.small_backdrop / means.backdrop;
    let small = shrinking * (stills - layers) + layers / f64::from(small_divisor(sample.size));

    let footage = Footage {
        size: sample.size,
        quality: sample.quality,
        backdrop_bytes: means.backdrop,
        cutout_bytes: cutouts / backdrops,
        layer_bytes: layers / backdrops,
    };
    let video = forecast::of(pack, &graph, plate_of, &footage, draw)?;
    let stills = stills * (1.0 - video.pictures as f64 / backdrops);
    let others = graph_bytes(pack) + media::estimated_bytes(pack)? as f64;
    let ticks = longest_way(&graph) as f64;
    // A run takes one way through the video, but comes near all the stills.
    let bytes_a_tick =
        video.first_rung * (video.pictures as f64 / ticks).min(1.0) + (stills + others) / ticks;
    let in_video = video.all_rungs * video.pictures as f64;
    let cover = means.small_backdrop;
    Ok(SiteForecast {
        bytes: (in_video + stills + small + others + cover) as u64 + page::player_bytes()?,
        megabits_per_second: 8e-6 * bytes_a_tick * pack.frame_rate().per_second(),
    })
}

impl Means {
    fn of(frames: &[StoredFrame], size: [u32; 2]) -> Result<Self> {
        let mean = |bytes: &dyn Fn(&StoredFrame) -> Option<usize>| {
            let all = Vec::from_iter(frames.iter().filter_map(bytes));
            all.iter().sum::<usize>() as f64 / all.len().max(1) as f64
        };
        let layer = |frame: &StoredFrame, kind| Some(frame.layer(kind)?.bytes().len());
        let backdrop = mean(&|frame| Some(backdrop_of(frame).len()));
        let middle = backdrop_of(&frames[frames.len() / 2]);
        let small = shrunk_jpeg(middle, small_divisor(size), SMALL_QUALITY)?;
        let patch = |frame: &StoredFrame| frame.plate.as_ref().map(|_| frame.bytes.len());
        Ok(Self {
            backdrop,
            small_backdrop: backdrop * small.len() as f64 / middle.len() as f64,
            depth: mean(&|frame| layer(frame, LayerKind::Depth)),
            cutout: mean(&|frame| layer(frame, LayerKind::Figure).or_else(|| patch(frame))),
            light: mean(&|frame| layer(frame, LayerKind::Light)),
        })
    }
}

fn backdrop_of(frame: &StoredFrame) -> &[u8] {
    frame.plate.as_ref().map_or(&frame.bytes, |plate| plate.bytes())
}

fn graph_bytes(pack: &Pack) -> f64 {
    let graph = pack.graph();
    let state_bytes = (STATE_BITS + EDGE_BITS * graph.control_count() as f64) / 8.0;
    match graph.parts() {
        Some(_) => FRAME_BYTES * f64::from(graph.about().frames),
        None => state_bytes * f64::from(graph.about().states),
    }
}

/// Returns the number of frames on the shortest way to the one that is furthest from the start.
fn longest_way(graph: &FrameGraph) -> usize {
    let mut is_reached = vec![false; graph.frames.len()];
    let mut queue = VecDeque::from([(0, 1)]);
    let mut longest = 1;
    while let Some((member, length)) = queue.pop_front() {
        if !std::mem::replace(&mut is_reached[member as usize], true) {
            longest = length;
            queue.extend(graph.successors[member as usize].iter().map(|&(to, _)| (to, length + 1)));
        }
    }
    longest
}
