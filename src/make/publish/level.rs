//! Writes one level of a site: its pictures, graph, sounds and sprites, and the index that lists them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::bundles::{bundle, write_series};
use super::demand::{self, LevelFiles};
use super::media::{self, SEGMENT_SAMPLES};
use super::site_files::SiteFiles;
use super::{graph, pictures};
use crate::pack::Pack;
use crate::playback::bindings;
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;

/// How finely a level is cut into files.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    pub chunk_states: usize,
    pub bundle_bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct LevelReport {
    pub title: String,
    /// The best, and the smaller one.
    pub tiers: [TierReport; 2],
    /// The pack's tier that serves as the smaller one. None if that was made for the site.
    pub smaller_tier: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct TierReport {
    pub width: u32,
    pub height: u32,
    /// Of its frames and plates.
    pub bytes: u64,
    /// What a first run fetches on it, with the graph and the sounds.
    pub megabits_per_second: f64,
}

/// Returns the name and the bytes of the level's index too.
pub(super) fn write(
    pack: &Pack,
    Cuts { chunk_states, bundle_bytes }: Cuts,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<((String, usize), LevelReport)> {
    progress.stage(&format!("Grouping the frames of {}", pack.title()), None);
    let (graph, book) = (pack.graph(), Rulebook::of(pack)?);
    let (states, stored) = (Vec::from_iter(pack.states()), graph.checked_edges()?);
    let outcomes: Vec<_> = states.iter().map(|&s| graph.outcome(s)).collect::<Result<_, _>>()?;
    let shown: Vec<_> = states.iter().map(|&s| graph.frame(s)).collect::<Result<_, _>>()?;
    let edges = |state: u32| match outcomes[state as usize] {
        Some(_) => &[][..],
        None => &stored[state as usize * graph.control_count()..][..graph.control_count()],
    };
    let pictures = pictures::write(pack, (&shown, edges), bundle_bytes, files, progress)?;
    progress.stage("Packing the graph", Some(states.len() as u64));
    let chunk = |states: &[_]| graph::chunk(pack, &book, &pictures.places, states);
    let chunks =
        write_series(&Vec::from_iter(states.chunks(chunk_states)), chunk, files, progress)?;
    let (sounds, segments) = media::write_sounds(pack, bundle_bytes, files, progress)?;
    let images = media::write_sprites(pack, bundle_bytes, files, progress)?;

    progress.stage("Simulating runs", None);
    let mut listed = LevelFiles { graph: chunks, segments, images, tiers: pictures.tiers };
    let contents = (&book, &*pictures.places, &*sounds);
    let rates = demand::simulate(pack, (&outcomes, edges), contents, &mut listed)?;
    let (manifest, about) = (pack.manifest(), graph.about());
    let label = |control| manifest.labels.get(control).unwrap_or(control);
    let pickups = book.rules.pickups.iter().map(|pickup| {
        let sound = pickup.sound.map(|sound| book.first_sound + sound);
        json!({ "add": pickup.add, "sound": sound, "sprite": pickup.sprite })
    });
    let index = json!({
        "fps": pack.frame_rate().per_second(),
        "states": about.states,
        "controls": manifest.controls,
        "labels": Vec::from_iter(manifest.controls.iter().map(label)),
        "keys": bindings::keys(manifest, &BTreeMap::new()),
        "latchTicks": manifest.latch_ticks(),
        "pixelated": manifest.pixelated,
        "hasSubtitles": states.iter().flat_map(|&s| graph.overlay(s)).any(|(_, o)| !o.subtitle.is_empty()),
        "endings": about.endings,
        "tallies": book.rules.tallies,
        "pickups": Vec::from_iter(pickups),
        "sprites": book.rules.sprites,
        "loops": about.loops,
        "sounds": sounds,
        "segmentSamples": SEGMENT_SAMPLES,
        "files": listed,
    });
    let index = bundle(&[serde_json::to_vec(&index)?])?;
    let tiers = [0, 1].map(|at| {
        let tier = &listed.tiers[at];
        TierReport {
            width: tier.size[0],
            height: tier.size[1],
            bytes: tier.frames.iter().chain(&tier.plates).map(|file| file.bytes as u64).sum(),
            megabits_per_second: rates[at] / 1e6,
        }
    });
    let report =
        LevelReport { title: pack.title().to_owned(), tiers, smaller_tier: pictures.smaller };
    Ok(((files.add(&index, "bin")?, index.len()), report))
}
