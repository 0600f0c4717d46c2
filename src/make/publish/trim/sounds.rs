//! Writes a trimmed level's sounds. They are named by number, since their names are the author's paths.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use super::Reach;
use crate::pack::write::SoundWriter;
use crate::pack::{Pack, SAMPLE_RATE, SoundListing};
use crate::support::progress::Progress;

/// The length of the blocks in which a track is kept or silenced, in samples of one channel.
const BLOCK: usize = 480;
/// The seconds by which a playing track may run ahead of its state, or behind it, before the mixer moves it.
const DRIFT_SECONDS: f64 = 0.2;

pub(super) fn write(
    pack: &Pack,
    reach: &Reach,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<Vec<SoundListing>> {
    let cut = cut_blocks(pack, reach)?;
    let mut listings = Vec::new();
    progress.stage("Copying sounds", Some(reach.sounds.old_numbers().len() as u64));
    for (new, &old) in (0..).zip(reach.sounds.old_numbers()) {
        let sound = pack.sound(old)?;
        let mut writer =
            SoundWriter::new(folder, new, sound.channels() as u16, sound.length() as u64)?;
        let is_cut = cut.get(&old).map_or(&[][..], Vec::as_slice);
        for (at, block) in sound.samples().chunks(BLOCK * sound.channels()).enumerate() {
            let silence = &[0.0; 2 * BLOCK][..block.len()];
            writer.write(if is_cut.get(at) == Some(&true) { silence } else { block })?;
        }
        let extension = if pack.graph().about().loops.contains(&old) { "" } else { ".wav" };
        listings.push(writer.finish(&format!("sound_{new}{extension}"))?);
        progress.advance(1)?;
    }
    Ok(listings)
}

/// Marks, for each track that is kept, the blocks that only unreachable states play.
fn cut_blocks(pack: &Pack, reach: &Reach) -> Result<HashMap<u32, Vec<bool>>> {
    let graph = pack.graph();
    let tick = pack.frame_rate().tick_seconds();
    let mut cut = HashMap::<u32, Vec<bool>>::new();
    // A graph by parts has no tracks.
    if graph.parts().is_some() {
        return Ok(cut);
    }
    for state in graph.states().filter(|&state| !reach.has(state)) {
        if let Some(track) = graph.cues(state)?.track.filter(|track| reach.sounds.has(track.sound))
        {
            let span = blocks(track.seconds..track.seconds + tick);
            let is_cut = cut.entry(track.sound).or_default();
            is_cut.resize(is_cut.len().max(span.end), false);
            is_cut[span].fill(true);
        }
    }
    if cut.is_empty() {
        return Ok(cut);
    }
    for state in graph.states().filter(|&state| reach.has(state)) {
        let cues = graph.cues(state)?;
        // A one-shot or a loop plays the whole sound.
        for sound in cues.shots.iter().chain(cues.gains.iter().map(|playing| &playing.sound)) {
            cut.remove(sound);
        }
        if let Some(track) = cues.track
            && let Some(is_cut) = cut.get_mut(&track.sound)
        {
            let span = blocks(track.seconds - DRIFT_SECONDS..track.seconds + tick + DRIFT_SECONDS);
            is_cut.iter_mut().take(span.end).skip(span.start).for_each(|is_cut| *is_cut = false);
        }
    }
    Ok(cut)
}

fn blocks(seconds: Range<f64>) -> Range<usize> {
    let per_second = f64::from(SAMPLE_RATE) / BLOCK as f64;
    (seconds.start * per_second) as usize..(seconds.end * per_second).ceil() as usize
}
