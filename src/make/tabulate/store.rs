//! Writes a finished draft into a pack, with its frame numbers and sound cues.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::{Context as _, Result};
use hashbrown::HashTable;

use super::context::Context;
use super::draft::Draft;
use crate::make::game::soundtrack::Soundtrack;
use crate::make::game::{Description, Sound};
use crate::make::sound;
use crate::pack::write::{GraphWriter, SoundWriter, StateRow};
use crate::pack::{self, Cues, GameName, Probe, SoundListing, Tabulation};
use crate::support::progress::Progress;

/// Converts the game's sounds into the pack. Call it before the long work, so that a missing file is
/// found at once.
pub(crate) fn store_sounds(
    game: &Description,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<Vec<SoundListing>> {
    let store = |(number, sound): (u32, &Sound)| {
        let looped = sound.follows.is_some();
        // A state table names a loop without its extension.
        let name = if looped {
            sound.file.file_stem().unwrap_or_default()
        } else {
            sound.file.as_os_str()
        };
        if let Some(synthesis) = &sound.synthesis {
            let samples = (synthesis.samples)();
            let mut writer = SoundWriter::new(folder, number, 2, samples.len() as u64)?;
            writer.write(samples.as_flattened())?;
            progress.advance(1)?;
            return Ok(writer.finish(&name.to_string_lossy())?);
        }
        sound::store(&sound.file, &name.to_string_lossy(), looped, number, folder, progress)
            .map(|(listing, _)| listing)
            .with_context(|| format!("the game's sound {}", sound.file.display()))
    };
    progress.stage("Storing sounds", Some(game.sounds.len() as u64));
    (0..).zip(&game.sounds).map(store).collect()
}

pub(super) fn store_graph(
    context: &Context,
    draft: &Draft,
    exact: &[bool],
    tabulation: Tabulation,
    probes: Vec<Probe>,
    frames: &[u32],
    folder: &Path,
) -> Result<()> {
    let (game, progress) = (&context.simulator.description, context.simulator.progress);
    progress.stage("Writing the graph", Some(draft.len() as u64));
    let soundtrack = Soundtrack::new(game);
    let mut writer = GraphWriter::new(folder)?;
    for state in draft.states() {
        let (values, tag) = (draft.state(state), draft.tag(state));
        let (shots, gains) = (soundtrack.shots(tag.started, tag.outcome), soundtrack.gains(values));
        let cues = Cues { shots: &shots, gains: &gains, track: None };
        writer.push(&StateRow {
            edges: draft.targets(state),
            outcome: tag.outcome,
            values,
            cues,
            ..StateRow::default()
        })?;
        progress.advance(1)?;
    }
    writer.mark(&draft.hubs, exact);
    let variable = |v: &crate::make::game::Variable| pack::Variable {
        name: v.name.clone(),
        kind: v.kind,
        visible: v.visible,
        local: v.local,
    };
    let about = pack::Description {
        sounds: game.sounds.len() as u32,
        variables: game.variables.iter().map(variable).collect(),
        loops: soundtrack.loops().collect(),
        probes,
        game: Some(GameName { name: game.name.clone(), version: game.version.clone() }),
        tabulation: Some(tabulation),
        ..pack::Description::default()
    };
    Ok(writer.finish(about, frames)?)
}

/// States that differ only in invisible variables share a frame.
pub(super) fn frame_numbers(game: &Description, draft: &Draft) -> Vec<u32> {
    let visible: Vec<usize> = (0..draft.width).filter(|&at| game.variables[at].visible).collect();
    // Adding zero makes -0 and 0 the same.
    let look = |state: u32| {
        Vec::from_iter(visible.iter().map(|&at| (draft.state(state)[at] + 0.0).to_bits()))
    };
    let hasher = RandomState::new();
    // Each frame's first state.
    let mut firsts = HashTable::with_capacity(draft.len());
    let mut frames: Vec<u32> = Vec::with_capacity(draft.len());
    for state in draft.states() {
        let (own, new_frame) = (look(state), firsts.len() as u32);
        let entry = firsts.entry(
            hasher.hash_one(&own),
            |&other| look(other) == own,
            |&other| hasher.hash_one(look(other)),
        );
        let first = *entry.or_insert(state).get();
        frames.push(if first == state { new_frame } else { frames[first as usize] });
    }
    frames
}
