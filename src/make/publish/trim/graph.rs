//! Writes a trimmed level's graph. States keep their numbers, since a log's ids and users' saved runs hold them
//! and must outlast a new version of the game. So the graph ends at the last state that is needed, and any
//! unreachable state before that is left blank.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use super::{Reach, parts};
use crate::pack::write::{GraphWriter, PackedGraph, StateRow};
use crate::pack::{Cues, Description, Graph, LoopGain, Overlay, Pack, State, TrackPosition};
use crate::playback::rules::JumpTest;

pub(super) fn write(pack: &Pack, reach: &Reach, folder: &Path) -> Result<()> {
    let graph = pack.graph();
    if let Some(stored) = graph.parts() {
        return parts::write(graph, &stored, reach, description(graph, reach), folder);
    }
    let trimmed = Trimmed::of(graph, reach)?;
    if graph.has_drawn_states() {
        trimmed.write_packed(folder)
    } else {
        trimmed.write_plain(folder)
    }
}

/// Builds the published description key by key, so that a key which is added later stays private.
fn description(graph: &Graph, reach: &Reach) -> Description {
    let old = graph.about();
    let Reach { sounds, variables, .. } = reach;
    let loops = old.loops.iter().filter(|&&sound| sounds.has(sound));
    // JSON has no infinity.
    let longest_step = |&at: &u32| JumpTest::of(graph, at as usize).longest_step().min(f64::MAX);
    let mut kept = variables.select(&old.variables);
    for (number, (variable, &at)) in kept.iter_mut().zip(variables.old_numbers()).enumerate() {
        if !reach.is_named[at as usize] {
            variable.name = format!("unnamed_{number}");
        }
    }
    Description {
        source_hash: Some(old.id().to_owned()),
        sounds: sounds.new_number(old.sounds),
        loops: loops.map(|&sound| sounds.new_number(sound)).collect(),
        variables: kept,
        longest_steps: variables.old_numbers().iter().map(longest_step).collect(),
        nudged: old.nudged.iter().map(|&at| variables.new_number(at as u32) as usize).collect(),
        story: old.story,
        ..Description::default()
    }
}

struct Trimmed<'a> {
    graph: &'a Graph,
    reach: &'a Reach,
    /// For each state of the new graph, whether it keeps its frame and its variables.
    has_picture: Vec<bool>,
    /// In a packed graph, the state that each new frame is a picture of. A run need not reach it.
    drawn: Vec<u32>,
}

impl<'a> Trimmed<'a> {
    fn of(graph: &'a Graph, reach: &'a Reach) -> Result<Self> {
        let mut has_picture = reach.states.clone();
        let mut drawn = Vec::new();
        for &frame in reach.frames.old_numbers().iter().filter(|_| graph.has_drawn_states()) {
            let state = graph.drawn(frame)?;
            has_picture[state.index()] = true;
            drawn.push(state.0);
        }
        has_picture.truncate(has_picture.iter().rposition(|has| *has).map_or(1, |last| last + 1));
        Ok(Self { graph, reach, has_picture, drawn })
    }

    fn states(&self) -> impl Iterator<Item = State> + use<> {
        self.graph.states().take(self.has_picture.len())
    }

    /// Returns the state's edges. A blank state leads to itself.
    fn edges(&self, state: State) -> Result<Vec<u32>> {
        let next = |control| match self.reach.has(state) {
            true => Ok(self.graph.next(state, control)?.0),
            false => Ok(state.0),
        };
        (0..self.graph.control_count()).map(next).collect()
    }

    fn frames(&self) -> Result<Vec<u32>> {
        let frame = |state: State| {
            let shown = if self.has_picture[state.index()] { state } else { State::START };
            Ok(self.reach.frames.new_number(self.graph.frame(shown)?))
        };
        self.states().map(frame).collect()
    }

    fn values(&self, state: State) -> Result<Vec<f64>> {
        let value = |&at: &u32| match self.has_picture[state.index()] {
            true => Ok(self.graph.value(state, at as usize)?),
            false => Ok(f64::NAN),
        };
        self.reach.variables.old_numbers().iter().map(value).collect()
    }

    fn shots(&self, old: &[u32]) -> Vec<u32> {
        old.iter().map(|&sound| self.reach.sounds.new_number(sound)).collect()
    }

    fn write_plain(&self, folder: &Path) -> Result<()> {
        let Self { graph, reach, .. } = self;
        let mut writer = GraphWriter::new(folder)?;
        let mut overlay_numbers = IndexSet::from([None]);
        let mut overlays = vec![Overlay::default()];
        let mut overlay_of_state = Vec::new();
        for state in self.states() {
            let edges = self.edges(state)?;
            let values = self.values(state)?;
            let blank = StateRow { edges: &edges, values: &values, ..StateRow::default() };
            if !reach.has(state) {
                writer.push(&blank)?;
                overlay_of_state.push(0);
                continue;
            }
            let cues = graph.cues(state)?;
            let heard = cues.gains.iter().filter(|playing| reach.sounds.has(playing.sound));
            let gains = Vec::from_iter(heard.map(|playing| LoopGain {
                sound: reach.sounds.new_number(playing.sound),
                gain: playing.gain,
            }));
            let track = cues.track.map(|track| {
                TrackPosition::new(reach.sounds.new_number(track.sound), track.seconds)
            });
            let name = graph.name(state)?;
            writer.push(&StateRow {
                name: if name == state.0.to_string() { "" } else { &name },
                outcome: graph.outcome(state)?,
                cues: Cues { shots: &self.shots(cues.shots), gains: &gains, track },
                ..blank
            })?;
            let (number, overlay) = graph.overlay(state)?;
            let (place, is_new) =
                overlay_numbers.insert_full((overlay != Overlay::EMPTY).then_some(number));
            overlays.extend(is_new.then(|| Overlay { notes: Vec::new(), ..overlay.clone() }));
            overlay_of_state.push(place as u32);
        }
        writer.set_overlays(&overlay_of_state, &overlays)?;
        if graph.about().story.is_some() {
            let tick = |state| if reach.has(state) { graph.scene_tick(state) } else { Ok(0) };
            writer.set_scene_ticks(&self.states().map(tick).collect::<Result<Vec<_>, _>>()?);
        }
        writer.set_font(graph.font()?);
        let reached =
            IndexSet::<&String>::from_iter(overlays.iter().flat_map(|overlay| &overlay.ending));
        let endings = graph.about().endings.iter().filter(|ending| reached.contains(ending));
        let about =
            Description { endings: endings.cloned().collect(), ..description(graph, reach) };
        Ok(writer.finish(about, &self.frames()?)?)
    }

    fn write_packed(&self, folder: &Path) -> Result<()> {
        let Self { graph, reach, .. } = self;
        let all_loops = &graph.about().loops;
        let loop_columns =
            Vec::from_iter((0..all_loops.len()).filter(|&at| reach.sounds.has(all_loops[at])));
        let mut edges = Vec::new();
        let mut outcomes = Vec::new();
        let mut shot_sets = IndexSet::new();
        let mut shots = Vec::new();
        // `numbers` holds the gains and then the variables of each state, row after row.
        let mut numbers = Vec::new();
        for state in self.states() {
            edges.extend(self.edges(state)?);
            let cues = reach.has(state).then(|| graph.cues(state)).transpose()?.unwrap_or_default();
            outcomes.push(graph.outcome(state)?.filter(|_| reach.has(state)));
            shots.push(shot_sets.insert_full(self.shots(cues.shots)).0 as u32);
            let gain =
                |&at: &usize| cues.gains.get(at).map_or(0.0, |playing| f64::from(playing.gain));
            numbers.extend(loop_columns.iter().map(gain));
            numbers.extend(self.values(state)?);
        }
        let variable_columns =
            reach.variables.old_numbers().iter().map(|&at| all_loops.len() + at as usize);
        let columns = loop_columns.iter().copied().chain(variable_columns);
        let steps = Vec::from_iter(columns.map(|column| graph.steps()[column]));
        let packed = PackedGraph {
            about: Description {
                shots: shot_sets.into_iter().collect(),
                ..description(graph, reach)
            },
            edges: &edges,
            outcomes: &outcomes,
            frames: &self.frames()?,
            drawn: &self.drawn,
            shots: &shots,
            numbers: &|state, row| {
                row.extend(&numbers[state as usize * steps.len()..][..steps.len()])
            },
            steps: &steps,
            hubs: &[],
            exact: &[],
        };
        Ok(packed.write(folder)?)
    }
}
