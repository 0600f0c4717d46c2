//! Writes a finished draft into a pack, with its frame numbers and sound cues.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::{Context as _, Result};
use hashbrown::HashTable;

use super::context::Context;
use super::draft::Draft;
use crate::author::sound;
use crate::game::{Description, Sound};
use crate::job::Progress;
use crate::pack::write::{GraphWriter, SoundWriter, StateRow};
use crate::pack::{self, Cues, GameName, LoopGain, SoundListing, Tabulation};

/// Before the long work, so that a missing file is found at once.
pub(super) fn store_sounds(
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
            return Ok(writer.finish(&name.to_string_lossy())?);
        }
        sound::store(&sound.file, &name.to_string_lossy(), looped, number, folder, progress)
            .map(|(listing, _)| listing)
            .with_context(|| format!("the game's sound {}", sound.file.display()))
    };
    (0..).zip(&game.sounds).map(store).collect()
}

pub(super) fn store_graph(
    context: &Context,
    draft: &Draft,
    exact: &[bool],
    tabulation: Tabulation,
    folder: &Path,
) -> Result<()> {
    let (game, progress) = (&context.simulator.description, context.simulator.progress);
    progress.stage("Writing the graph", Some(draft.len() as u64));
    let timer_bit = |name: &String| {
        context.space.timers.iter().position(|&at| game.variables[at].name == *name)
    };
    let events: Vec<u64> = game
        .sounds
        .iter()
        .map(|sound| sound.event.as_ref().and_then(timer_bit).map_or(0, |bit| 1 << bit))
        .collect();
    let loops: Vec<(u32, Vec<usize>)> = (0..)
        .zip(&game.sounds)
        .filter_map(|(at, sound)| Some((at, game.places(sound.follows.as_ref()?))))
        .collect();
    let mut writer = GraphWriter::new(folder)?;
    for state in draft.states() {
        let (values, tag) = (draft.state(state), draft.tag(state));
        let plays = |&at: &u32| {
            tag.started & events[at as usize] != 0
                || (tag.outcome.is_some() && tag.outcome == game.sounds[at as usize].outcome)
        };
        let shots: Vec<u32> = (0..events.len() as u32).filter(plays).collect();
        let gain = |(sound, follows): &(u32, Vec<usize>)| LoopGain {
            sound: *sound,
            gain: gain(&game.sounds[*sound as usize], follows, values),
        };
        let gains: Vec<LoopGain> = loops.iter().map(gain).collect();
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
    let variable = |v: &crate::game::Variable| pack::Variable {
        name: v.name.clone(),
        kind: v.kind,
        visible: v.visible,
    };
    let about = pack::Description {
        sounds: game.sounds.len() as u32,
        variables: game.variables.iter().map(variable).collect(),
        loops: loops.iter().map(|(sound, _)| *sound).collect(),
        game: Some(GameName { name: game.name.clone(), version: game.version.clone() }),
        tabulation: Some(tabulation),
        ..pack::Description::default()
    };
    Ok(writer.finish(about, &frame_numbers(game, draft))?)
}

/// With no points, the value itself is the gain, up to 1. A loop that follows nothing has the value 1.
fn gain(sound: &Sound, follows: &[usize], state: &[f64]) -> f32 {
    if let Some(gain) = sound.synthesis.as_ref().and_then(|synthesis| synthesis.gain.as_ref()) {
        return gain(state);
    }
    let value = match follows {
        [] => 1.0,
        [only] => state[*only],
        _ => follows.iter().map(|&at| state[at].powi(2)).sum::<f64>().sqrt(),
    };
    let points = if sound.gain.is_empty() { &[[0.0, 0.0], [1.0, 1.0]] } else { &sound.gain[..] };
    let after = points.partition_point(|point| point[0] <= value);
    let ([from, low], [to, high]) =
        (points[after.saturating_sub(1)], points[after.min(points.len() - 1)]);
    (if from == to { low } else { low + (high - low) * (value - from) / (to - from) }).max(0.0)
        as f32
}

/// States that differ only in invisible variables share a frame.
fn frame_numbers(game: &Description, draft: &Draft) -> Vec<u32> {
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
