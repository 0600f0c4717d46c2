//! Simulates runs, to learn when each file is first needed and what bit rate play takes.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::bundles::Series;
use super::media::{CHUNK_SAMPLES, SiteSound};
use super::pictures::SiteTier;
use super::places::{Place, TierPlace};
use crate::pack::{Pack, SAMPLE_RATE, State};
use crate::playback::rules::Rulebook;

const RUNS: usize = 24;
const MOST_TICKS: u32 = 20_000;
/// The number of ticks after which a run that has come near no new state is stopped, as it is in a cycle.
const MOST_STALE_TICKS: u32 = 600;
/// The mean time for which a simulated run holds a control.
const HOLD_SECONDS: f64 = 0.3;
/// How far ahead on a branch a run needs the files. They could not be fetched in time once it has turned.
const BRANCH_SECONDS: f64 = 0.5;
const MOST_BRANCH_TICKS: usize = 30;

/// All of a level's series but its video's.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LevelFiles {
    pub graph: Series,
    /// Only a graph by parts has these. Any other has its tables of frames in its chunks.
    pub frame_tables: Series,
    pub sound_chunks: Series,
    pub images: Series,
    pub tiers: [SiteTier; 2],
}

/// A level, and where its frames and sounds are in the site.
pub(super) struct Contents<'a> {
    pub pack: &'a Pack,
    pub book: &'a Rulebook,
    pub places: &'a [Place],
    pub sounds: &'a [SiteSound],
}

/// What the simulated runs fetched together.
pub(super) struct Demand {
    /// The bytes with the best tier and with the smaller. The video is not among them.
    pub bytes: [u64; 2],
    pub gops: Vec<GopDemand>,
    seconds: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct GopDemand {
    /// The earliest tick on which a run needed the GOP.
    pub tick: Option<u32>,
    pub runs: u64,
}

impl Demand {
    /// Returns the mean rate of runs that fetch these bytes together.
    pub(super) fn megabits_per_second(&self, bytes: u64) -> f64 {
        8e-6 * bytes as f64 / self.seconds
    }
}

/// Names one series of `LevelFiles`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SeriesName {
    Graph,
    FrameTables,
    SoundChunks,
    Images,
    Frames { tier: usize },
    Layers { tier: usize, kind: usize },
}

/// Marks each bundle with the first tick that needs it.
pub(super) fn simulate(
    contents: &Contents,
    can_win: impl Fn(State) -> bool,
    gop_count: usize,
    files: &mut LevelFiles,
) -> Result<Demand> {
    let pack = contents.pack;
    let graph = pack.graph();
    let fps = pack.frame_rate().per_second();
    let reach = ((BRANCH_SECONDS * fps).ceil() as usize).min(MOST_BRANCH_TICKS);
    let mut random = fastrand::Rng::with_seed(1);
    let mut ticks = 0;
    let mut bytes = [0; 2];
    let mut gops = vec![GopDemand::default(); gop_count];
    for _ in 0..RUNS {
        // The map has each state that the run has had in reach, and the first tick that could show it.
        let mut in_reach = HashMap::new();
        let mut state = State::START;
        let mut control = 0;
        let mut last_new = 0;
        for tick in 0..MOST_TICKS {
            let mut ahead = state;
            let branch = random.usize(..pack.controls().len());
            for tick in (tick..).take(reach) {
                last_new = last_new.max(*in_reach.entry(ahead).or_insert(tick));
                ahead = graph.next(ahead, branch)?;
            }
            if graph.outcome(state)?.is_some() || tick > last_new + MOST_STALE_TICKS {
                break;
            }
            let keeps_chance = |&control: &usize| graph.next(state, control).is_ok_and(&can_win);
            control = if random.f64() * HOLD_SECONDS * fps < 1.0 { branch } else { control };
            let mut in_turn = (control..graph.control_count()).chain(0..control);
            control = in_turn.find(keeps_chance).unwrap_or(control);
            state = graph.next(state, control)?;
        }
        // Going round a cycle again fetches nothing, so those ticks are left out of the mean.
        ticks += last_new + 1;
        let mut fetched = BTreeSet::new();
        let mut fetched_gops = BTreeSet::new();
        for (state, tick) in in_reach {
            let in_video = contents.places[graph.frame(state)? as usize].video;
            if let Some(place) = in_video {
                let gop = &mut gops[place.gop as usize];
                gop.tick = Some(gop.tick.unwrap_or(tick).min(tick));
                gop.runs += u64::from(fetched_gops.insert(place.gop));
            }
            for (name, item) in needs(contents, state)? {
                let series = files.series(name);
                let at = series.partition_point(|bundle| bundle.first <= item);
                let Some(bundle) = series[..at].last_mut() else { continue };
                let is_still =
                    matches!(name, SeriesName::Frames { .. } | SeriesName::Layers { .. });
                bundle.is_fallback =
                    is_still && in_video.is_some() && (bundle.is_fallback || bundle.tick.is_none());
                bundle.tick = Some(bundle.tick.unwrap_or(tick).min(tick));
                let tiers = match name {
                    _ if !fetched.insert((name, at)) => 0..0,
                    SeriesName::Frames { tier } | SeriesName::Layers { tier, .. } => tier..tier + 1,
                    _ => 0..2,
                };
                bytes[tiers].iter_mut().for_each(|sum| *sum += bundle.bytes as u64);
            }
        }
    }
    Ok(Demand { bytes, gops, seconds: f64::from(ticks) / fps })
}

/// Lists the items that a state shows or starts to play, each with its series.
fn needs(contents: &Contents, state: State) -> Result<Vec<(SeriesName, u32)>> {
    let Contents { pack, book, places, sounds } = contents;
    let graph = pack.graph();
    let frame = graph.frame(state)?;
    let place = places[frame as usize];
    let cues = graph.cues(state)?;
    let mut items = vec![(SeriesName::Graph, state.0), (SeriesName::FrameTables, frame)];
    for (tier, TierPlace { frame, layers }) in place.tiers.into_iter().enumerate() {
        items.extend(frame.map(|item| (SeriesName::Frames { tier }, item)));
        for (kind, layer) in layers.into_iter().enumerate() {
            items.extend(layer.map(|item| (SeriesName::Layers { tier, kind }, item)));
        }
    }
    let loops = cues.gains.iter().filter(|playing| playing.gain > 0.0).map(|playing| playing.sound);
    let starts = loops.chain(cues.shots.iter().copied()).map(|sound| (sound, 0.0));
    for (sound, seconds) in starts.chain(cues.track.map(|track| (track.sound, track.seconds))) {
        let chunk = (seconds * f64::from(SAMPLE_RATE)) as usize / CHUNK_SAMPLES;
        items.push((SeriesName::SoundChunks, (sounds[sound as usize].first + chunk) as u32));
    }
    let mut values = book.blank_row();
    book.read(graph, state, &mut values)?;
    let in_view = book.sprites_at(&values).into_iter().map(|sprite| sprite.pickup);
    for sprite in BTreeSet::from_iter(in_view.filter_map(|at| book.rules.pickups[at].sprite)) {
        items.extend(book.rules.sprites[sprite].iter().map(|&image| (SeriesName::Images, image)));
    }
    Ok(items)
}

impl LevelFiles {
    fn series(&mut self, name: SeriesName) -> &mut Series {
        match name {
            SeriesName::Graph => &mut self.graph,
            SeriesName::FrameTables => &mut self.frame_tables,
            SeriesName::SoundChunks => &mut self.sound_chunks,
            SeriesName::Images => &mut self.images,
            SeriesName::Frames { tier } => &mut self.tiers[tier].frames,
            SeriesName::Layers { tier, kind } => &mut self.tiers[tier].layers[kind],
        }
    }
}
