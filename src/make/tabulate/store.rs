//! Writes a finished graph into a pack, with its frame numbers and sound cues.

use std::path::Path;

use anyhow::{Context as _, Result};
use indexmap::IndexSet;

use super::candidate::Candidate;
use super::context::Context;
use super::graph::{Graph, Packing};
use super::options::{Algorithm, Options};
use super::probes;
use super::simulator::Simulator;
use super::space::Tag;
use crate::make::game::soundtrack::Soundtrack;
use crate::make::game::{Description, Sound};
use crate::make::media::sound;
use crate::pack::write::{GraphWriter, PackedGraph, SoundWriter, StateRow};
use crate::pack::{self, Cues, GameName, SoundListing, Tabulation};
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

pub(super) fn store_graph(context: &Context, chosen: &Candidate, folder: &Path) -> Result<()> {
    let Simulator { description: game, progress, .. } = &context.simulator;
    let graph @ Graph { draft, .. } = &chosen.graph;
    let soundtrack = Soundtrack::new(game);
    let mut about = pack::Description {
        loops: soundtrack.loops().collect(),
        probes: probes::choose(context, draft, &chosen.unsmoothed)?,
        ..describe(game, chosen.algorithm, &context.options)
    };
    if let Some(made) = &mut about.tabulation {
        made.budget = chosen.budget as u64;
        made.smoothed = graph.is_smoothed;
        made.chain = graph.chain.map(|chain| chain as u32);
        made.shared_pace = graph.shares_pace;
    }
    progress.stage("Writing the graph", Some(draft.len() as u64));
    if let Some(packing) = &graph.packing {
        return store_packed(graph, packing, &soundtrack, about, folder);
    }
    let mut writer = GraphWriter::new(folder)?;
    for state in draft.states() {
        let values = draft.state(state);
        let tag = draft.tag(state);
        let shots = soundtrack.shots(tag.started, tag.outcome);
        let gains = soundtrack.gains(values);
        let cues = Cues { shots: &shots, gains: &gains[..], track: None };
        writer.push(&StateRow {
            edges: draft.targets(state),
            outcome: tag.outcome,
            values,
            cues,
            ..StateRow::default()
        })?;
        progress.advance(1)?;
    }
    writer.mark(&draft.hubs, &graph.exact);
    Ok(writer.finish(about, &graph.frames)?)
}

/// Describes the game, and a graph that took the user's budget and was not smoothed.
pub(super) fn describe(
    game: &Description,
    algorithm: Algorithm,
    options: &Options,
) -> pack::Description {
    let tabulation = Tabulation {
        algorithm: algorithm.to_string(),
        budget: options.budget as u64,
        frame_budget: options.frame_budget.map(|frames| frames as u64),
        seed: options.seed,
        smoothed: false,
        chain: None,
        shared_pace: false,
        weights: game.variables.iter().map(|variable| variable.weight).collect(),
    };
    let variable = |v: &crate::make::game::Variable| pack::Variable {
        name: v.name.clone(),
        kind: v.kind,
        visible: v.visible,
        local: v.local,
    };
    pack::Description {
        sounds: game.sounds.len() as u32,
        variables: game.variables.iter().map(variable).collect(),
        game: Some(GameName { name: game.name.clone(), version: game.version.clone() }),
        tabulation: Some(tabulation),
        ..pack::Description::default()
    }
}

fn store_packed(
    Graph { draft, frames, exact, .. }: &Graph,
    packing: &Packing,
    soundtrack: &Soundtrack,
    mut about: pack::Description,
    folder: &Path,
) -> Result<()> {
    let mut sets = IndexSet::new();
    let set_of = |tag: &Tag| sets.insert_full(soundtrack.shots(tag.started, tag.outcome)).0 as u32;
    let shots = Vec::from_iter(draft.tags.iter().map(set_of));
    about.nudged.clone_from(&packing.nudged);
    about.shots = sets.into_iter().collect();
    let numbers = |state: u32, row: &mut Vec<f64>| {
        packing.precision.add_numbers(soundtrack, draft.state(state), row)
    };
    let graph = PackedGraph {
        steps: &packing.precision.steps(soundtrack),
        about,
        edges: &draft.edges,
        outcomes: &Vec::from_iter(draft.tags.iter().map(|tag| tag.outcome)),
        frames,
        drawn: &packing.drawn,
        shots: &shots,
        numbers: &numbers,
        hubs: &draft.hubs,
        exact,
    };
    Ok(graph.write(folder)?)
}
