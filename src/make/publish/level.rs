//! Writes one level of a site: its pictures, graph, sounds and sprites, and the index that lists them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::billboards::has_layers;
use super::bundles::{Bundle, Series, write_series};
use super::demand::{self, Contents, Demand, LevelFiles};
use super::grouping::FrameGraph;
use super::media::{self, CHUNK_SAMPLES, SiteSound};
use super::parts::{self, SiteParts};
use super::places::shift_steps;
use super::site_files::SiteFiles;
use super::video::segments::{Fit, RungReport};
use super::video::{Encoder, Video};
use super::{graph, pictures, routing};
use crate::pack::rules::Tally;
use crate::pack::{Chords, Pack};
use crate::playback::bindings;
use crate::playback::layout::Halves;
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;

/// How finely a level is cut into files.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    pub chunk_rows: usize,
    pub bundle_bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct LevelReport {
    pub title: String,
    /// The rungs of the level's video, the largest first. There are none if the level is all stills.
    pub video: Vec<RungReport>,
    /// The numbers of frames that a run can reach, and of those that are in the video.
    pub frames: usize,
    pub frames_in_video: usize,
    /// The numbers of the video's GOPs, and of those that an earlier `publish` had not left in the cache.
    pub gops: usize,
    pub encoded_gops: usize,
    /// The stills: the best tier, which leaves out the frames in the video, and then the smaller one.
    pub tiers: [TierReport; 2],
    /// The pack's tier that serves as the smaller one. `None` if that was made for the site.
    pub smaller_tier: Option<String>,
    /// The size of the graph's chunks.
    pub graph_bytes: u64,
    /// The size of the tables of frames, which only a graph by parts has outside its chunks.
    pub frame_table_bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct TierReport {
    pub width: u32,
    pub height: u32,
    /// The size of the tier's frames and layers.
    pub bytes: u64,
    /// The mean rate at which a first run fetches this tier, the graph and the sounds.
    pub megabits_per_second: f64,
}

/// A level's frames, and the video that has been encoded of them.
pub(super) struct Footage {
    pub frames: FrameGraph,
    pub video: Video,
}

/// A level whose files are all written, but for its video and its index.
pub(super) struct OpenLevel {
    /// The level's `Index`, whose keys are sorted so that its hash does not depend on the order of the fields.
    index: serde_json::Value,
    demand: Demand,
    report: LevelReport,
}

/// Everything that the browser player reads first of a level, but for the key `video`. assets/web/level.js has the
/// same type.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    fps: f64,
    states: u32,
    controls: &'a [String],
    /// The label of each control.
    labels: Vec<&'a String>,
    /// The keys of each control.
    keys: Vec<Vec<String>>,
    chords: Chords,
    halves: Option<Halves>,
    latch_ticks: u32,
    pixelated: bool,
    /// True if figures, depths or a view need a canvas with the screen's pixels, and not just the picture's.
    draws_finely: bool,
    shift_steps: [u32; 2],
    view: SiteView,
    has_subtitles: bool,
    /// True for a story, even one whose prompts are painted.
    has_overlays: bool,
    endings: &'a [String],
    tallies: &'a [Tally],
    pickups: Vec<SitePickup<'a>>,
    /// For each sprite, the number of its image on each tick of its animation.
    sprites: &'a [Vec<u32>],
    /// The number of each loop's sound.
    loops: &'a [u32],
    sounds: &'a [SiteSound],
    chunk_samples: usize,
    files: &'a LevelFiles,
    /// The hash by which a controls file names the graph that it was recorded on.
    graph: &'a str,
    story: Option<SiteStory>,
    /// Present if the graph is stored by parts.
    parts: Option<SiteParts<'a>>,
    /// The name of the file of the level's own font.
    font: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SiteStory {
    has_prompts: bool,
    most_prompts: u32,
}

#[derive(Serialize)]
struct SiteView {
    ratio: Option<f64>,
    zoom: f64,
    upright: bool,
}

#[derive(Serialize)]
struct SitePickup<'a> {
    /// Each pair is a tally's number and the amount to add to it.
    add: &'a [(usize, i64)],
    sound: Option<u32>,
    sprite: Option<usize>,
}

pub(super) fn write(
    pack: &Pack,
    Footage { frames, video }: &Footage,
    Cuts { chunk_rows, bundle_bytes }: Cuts,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<OpenLevel> {
    let graph = pack.graph();
    let book = Rulebook::of(pack)?;
    let largest = video.sizes.first().copied().unwrap_or(pack.picture_size());
    let pictures =
        pictures::write(pack, frames, &video.places, largest, bundle_bytes, files, progress)?;
    let source = graph::Chunks::of(pack, &book, &pictures.places)?;
    let mut frame_tables = Series::new();
    let chunks = if let Some(stored) = graph.parts() {
        frame_tables = parts::write_frame_tables(&source, chunk_rows, files, progress)?;
        parts::write_chunks(pack, &stored, chunk_rows, files, progress)?
    } else {
        let states = Vec::from_iter(pack.states());
        let groups = Vec::from_iter(states.chunks(chunk_rows));
        progress.stage("Packing the graph", Some(states.len() as u64));
        write_series(&groups, |states| source.items(states), files, progress)?
    };
    let media::Sounds { sounds, chunks: sound_chunks } =
        media::write_sounds(pack, bundle_bytes, files, progress)?;
    let images = media::write_sprites(pack, bundle_bytes, files, progress)?;

    progress.stage("Simulating runs", None);
    let mut listed =
        LevelFiles { graph: chunks, frame_tables, sound_chunks, images, tiers: pictures.tiers };
    let contents = Contents { pack, book: &book, places: &pictures.places, sounds: &sounds };
    let demand =
        demand::simulate(&contents, routing::winnable(graph)?, video.gop_count(), &mut listed)?;
    let font = graph.font()?.map(|font| files.add(font, "bin")).transpose()?;
    let index = serde_json::to_value(Index::of(&contents, &listed, font))?;
    let bytes_of = |series: &Series| series.iter().map(|file| file.bytes as u64).sum::<u64>();
    let tiers = [0, 1].map(|at| {
        let tier = &listed.tiers[at];
        TierReport {
            width: tier.size[0],
            height: tier.size[1],
            bytes: tier.layers.iter().chain([&tier.frames]).map(bytes_of).sum(),
            megabits_per_second: demand.megabits_per_second(demand.bytes[at]),
        }
    });
    let report = LevelReport {
        title: pack.title().to_owned(),
        video: Vec::new(),
        frames: frames.frames.len(),
        frames_in_video: video.places.len(),
        gops: video.gop_count(),
        encoded_gops: video.newly_encoded,
        tiers,
        smaller_tier: pictures.smaller,
        graph_bytes: bytes_of(&listed.graph),
        frame_table_bytes: bytes_of(&listed.frame_tables),
    };
    Ok(OpenLevel { index, demand, report })
}

impl OpenLevel {
    /// Writes the video and the index, and returns the index's bundle.
    pub(super) fn finish(
        mut self,
        encoder: &Encoder,
        video: &Video,
        fit: Fit,
        files: &mut SiteFiles,
    ) -> Result<(Bundle, LevelReport)> {
        let (listed, rungs) = encoder.write(video, fit, &self.demand, files)?;
        self.index["video"] = serde_json::to_value(listed)?;
        let index = Bundle::write(0, &[serde_json::to_vec(&self.index)?], files)?;
        Ok((Bundle { tick: Some(0), ..index }, LevelReport { video: rungs, ..self.report }))
    }
}

impl<'a> Index<'a> {
    fn of(
        &Contents { pack, book, sounds, .. }: &Contents<'a>,
        files: &'a LevelFiles,
        font: Option<String>,
    ) -> Self {
        let manifest = pack.manifest();
        let about = pack.graph().about();
        let label = |control| manifest.labels.get(control).unwrap_or(control);
        let pickups = book.rules.pickups.iter().map(|pickup| SitePickup {
            add: &pickup.add,
            sound: pickup.sound.map(|sound| book.first_sound + sound),
            sprite: pickup.sprite,
        });
        let has_overlays = pack.graph().has_overlays();
        let mut overlays = pack.states().flat_map(|state| pack.graph().overlay(state));
        Self {
            fps: pack.frame_rate().per_second(),
            states: about.states,
            controls: &manifest.controls,
            labels: manifest.controls.iter().map(label).collect(),
            keys: bindings::keys(manifest, &BTreeMap::new()),
            chords: Chords::of(&manifest.controls),
            halves: Halves::of(pack),
            latch_ticks: manifest.latch_ticks(),
            pixelated: manifest.pixelated,
            draws_finely: has_layers(pack) || manifest.view.variables().next().is_some(),
            shift_steps: shift_steps(pack),
            view: SiteView {
                ratio: manifest.view.ratio(),
                zoom: manifest.view.zoom.0,
                upright: manifest.view.upright,
            },
            has_subtitles: has_overlays
                && overlays.any(|(_, overlay)| !overlay.subtitle.is_empty()),
            has_overlays,
            endings: &about.endings,
            tallies: &book.rules.tallies,
            pickups: pickups.collect(),
            sprites: &book.rules.sprites,
            loops: &about.loops,
            sounds,
            chunk_samples: CHUNK_SAMPLES,
            files,
            graph: about.id(),
            story: about.story.map(|story| SiteStory {
                has_prompts: story.has_prompts,
                most_prompts: story.most_prompts,
            }),
            parts: SiteParts::of(pack),
            font,
        }
    }
}
