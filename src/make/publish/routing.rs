//! What a site's files are arranged by: which frames follow each other in play, and where a run can still win.

use anyhow::Result;
use hashbrown::HashMap;

use super::grouping::{FrameGraph, weight};
use crate::make::render::can_win;
use crate::pack::{Graph, Outcome, State};

/// The number of ticks for which each control is held from a frame's drawn state, to find the frames after it.
const HELD_TICKS: usize = 8;

pub(super) fn frame_graph(graph: &Graph) -> Result<FrameGraph> {
    if let Some(sweep) = graph.sweep()? {
        return sampled_frames(graph, &sweep.frames());
    }
    let stored = graph.checked_edges()?;
    let outcomes = outcomes(graph)?;
    let shown = graph.states().map(|state| graph.frame(state)).collect::<Result<Vec<_>, _>>()?;
    Ok(FrameGraph::new(&shown, edges(graph, &stored, &outcomes)))
}

/// Returns the function that tells whether a win can be reached from a state that a run can reach.
pub(super) fn winnable(graph: &Graph) -> Result<Box<dyn Fn(State) -> bool + '_>> {
    if let Some(sweep) = graph.sweep()? {
        let winnable = sweep.winnable(usize::MAX);
        return Ok(Box::new(move |state| winnable.contains(state)));
    }
    let outcomes = outcomes(graph)?;
    let wins = can_win(&outcomes, edges(graph, &graph.checked_edges()?, &outcomes));
    Ok(Box::new(move |state| wins[state.index()]))
}

fn outcomes(graph: &Graph) -> Result<Vec<Option<Outcome>>> {
    Ok(graph.states().map(|state| graph.outcome(state)).collect::<Result<_, _>>()?)
}

/// Returns the function that gives a state's edges. A state that ends the run has none.
fn edges<'a>(
    graph: &Graph,
    stored: &'a [u32],
    outcomes: &'a [Option<Outcome>],
) -> impl Fn(u32) -> &'a [u32] + use<'a> {
    let controls = graph.control_count();
    move |state| match outcomes[state as usize] {
        Some(_) => &[],
        None => &stored[state as usize * controls..][..controls],
    }
}

/// Links the frames of a graph by parts by a few steps from each. Their numbers rise with the tick already.
fn sampled_frames(graph: &Graph, is_reached: &[bool]) -> Result<FrameGraph> {
    let frames = Vec::from_iter((0..graph.about().frames).filter(|&at| is_reached[at as usize]));
    let mut counts = HashMap::<[u32; 2], u32>::new();
    for (first, &frame) in (0..).zip(&frames) {
        let drawn = graph.drawn(frame)?;
        for control in 0..graph.control_count() {
            let mut state = drawn;
            let mut from = first;
            for _ in 0..HELD_TICKS {
                // The drawn state may be a loss, while others of its frame go on.
                state = graph.edge(state, control)?;
                let Ok(to) = frames.binary_search(&graph.frame(state)?) else { break };
                let to = to as u32;
                *counts.entry([from, to]).or_default() += weight(control, graph.control_count());
                from = to;
            }
        }
    }
    Ok(FrameGraph::of_counts(frames, counts))
}
