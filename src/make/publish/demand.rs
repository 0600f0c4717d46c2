//! Simulates runs, to learn when each file is first needed and what bit rate play takes.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::bundles::Series;
use super::media::{SEGMENT_SAMPLES, SiteSound};
use super::pictures::SiteTier;
use super::places::Place;
use crate::make::render::can_win;
use crate::pack::{Outcome, Pack, SAMPLE_RATE, State};
use crate::playback::rules::Rulebook;

const RUNS: usize = 24;
const MOST_TICKS: u32 = 20_000;
/// A run that has come near no new state for so many ticks is going round in circles.
const MOST_STALE_TICKS: u32 = 600;
/// How long a control is held, on average.
const HOLD_SECONDS: f64 = 0.3;
/// A run needs what lies on a branch within this time, since it could not be fetched later.
const BRANCH_SECONDS: f64 = 0.5;
const MOST_BRANCH_TICKS: usize = 30;

/// All of a level's series.
#[derive(serde::Serialize)]
pub(super) struct LevelFiles {
    pub graph: Series,
    pub segments: Series,
    pub images: Series,
    pub tiers: [SiteTier; 2],
}

/// Those of `LevelFiles`. Frames and plates come with the number of their tier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SeriesName {
    Graph,
    Segments,
    Images,
    Frames(usize),
    Plates(usize),
}

/// Marks each bundle with its tick, and returns each tier's mean bit rate in bits a second.
pub(super) fn simulate<'a>(
    pack: &Pack,
    (outcomes, edges): (&[Option<Outcome>], impl Fn(u32) -> &'a [u32]),
    (book, places, sounds): (&Rulebook, &[Place], &[SiteSound]),
    files: &mut LevelFiles,
) -> Result<[f64; 2]> {
    let (can_win, fps) = (can_win(outcomes, &edges), pack.frame_rate().per_second());
    let reach = ((BRANCH_SECONDS * fps).ceil() as usize).min(MOST_BRANCH_TICKS);
    let (mut random, mut ticks, mut bytes) = (fastrand::Rng::with_seed(1), 0, [0; 2]);
    for _ in 0..RUNS {
        // Each state that the run has had in reach, with the tick on which it could first be shown.
        let (mut in_reach, mut state, mut control) = (HashMap::new(), 0, 0);
        let mut last_new = 0;
        for tick in 0..MOST_TICKS {
            let (targets, mut ahead) = (edges(state), state);
            let branch = random.usize(..pack.controls().len());
            for tick in (tick..).take(reach) {
                last_new = last_new.max(*in_reach.entry(ahead).or_insert(tick));
                ahead = edges(ahead).get(branch).copied().unwrap_or(ahead);
            }
            if targets.is_empty() || tick > last_new + MOST_STALE_TICKS {
                break;
            }
            let keeps_chance = |&control: &usize| can_win[targets[control] as usize];
            control = if random.f64() * HOLD_SECONDS * fps < 1.0 { branch } else { control };
            let mut in_turn = (control..targets.len()).chain(0..control);
            control = in_turn.find(keeps_chance).unwrap_or(control);
            state = targets[control];
        }
        // Going round a loop again fetches nothing, and must not thin the mean.
        ticks += last_new + 1;
        let mut fetched = BTreeSet::new();
        for (state, tick) in in_reach {
            for (name, item) in needs(pack, (book, places, sounds), State(state))? {
                let series = files.series(name);
                let at = series.partition_point(|bundle| bundle.first <= item);
                let Some(bundle) = series[..at].last_mut() else { continue };
                bundle.tick = Some(bundle.tick.unwrap_or(tick).min(tick));
                let tiers = match name {
                    _ if !fetched.insert((name, at)) => 0..0,
                    SeriesName::Frames(tier) | SeriesName::Plates(tier) => tier..tier + 1,
                    _ => 0..2,
                };
                bytes[tiers].iter_mut().for_each(|sum| *sum += bundle.bytes as u64);
            }
        }
    }
    Ok(bytes.map(|bytes| 8.0 * bytes as f64 * fps / f64::from(ticks)))
}

/// The items that a state shows and starts.
fn needs(
    pack: &Pack,
    (book, places, sounds): (&Rulebook, &[Place], &[SiteSound]),
    state: State,
) -> Result<Vec<(SeriesName, u32)>> {
    let (graph, mut values) = (pack.graph(), book.blank_row());
    let (place, cues) = (places[graph.frame(state)? as usize], graph.cues(state)?);
    let mut items = vec![(SeriesName::Graph, state.0)];
    for (tier, plate) in place.plates.into_iter().enumerate() {
        items.push((SeriesName::Frames(tier), place.frame));
        items.extend(plate.map(|plate| (SeriesName::Plates(tier), plate)));
    }
    let loops = cues.gains.iter().filter(|playing| playing.gain > 0.0).map(|playing| playing.sound);
    let starts = loops.chain(cues.shots.iter().copied()).map(|sound| (sound, 0.0));
    for (sound, seconds) in starts.chain(cues.track.map(|track| (track.sound, track.seconds))) {
        let segment = (seconds * f64::from(SAMPLE_RATE)) as usize / SEGMENT_SAMPLES;
        items.push((SeriesName::Segments, (sounds[sound as usize].first + segment) as u32));
    }
    book.read(graph, state, &mut values)?;
    let in_view = book.sprites_at(&values).into_iter();
    for sprite in BTreeSet::from_iter(in_view.filter_map(|(at, _)| book.rules.pickups[at].sprite)) {
        items.extend(book.rules.sprites[sprite].iter().map(|&image| (SeriesName::Images, image)));
    }
    Ok(items)
}

impl LevelFiles {
    fn series(&mut self, name: SeriesName) -> &mut Series {
        match name {
            SeriesName::Graph => &mut self.graph,
            SeriesName::Segments => &mut self.segments,
            SeriesName::Images => &mut self.images,
            SeriesName::Frames(tier) => &mut self.tiers[tier].frames,
            SeriesName::Plates(tier) => &mut self.tiers[tier].plates,
        }
    }
}
