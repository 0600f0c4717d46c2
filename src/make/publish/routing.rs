//! What a site's files are arranged by: which frames follow each other in play, and where a run can still win.

use anyhow::Result;
use hashbrown::HashMap;

use super::grouping::FrameGraph;
use crate::make::render::can_win;
use crate::pack::{Graph, Pack, State};

/// The number of ticks for which each control is held from a frame's drawn state, to find the frames after it.
const HELD_TICKS: usize = 8;

pub(super) struct Routing<'a> {
    pub frames: FrameGraph,
    /// Tells whether a win can be reached from a state that a run can reach.
    pub can_win: Box<dyn Fn(State) -> bool + 'a>,
}

impl<'a> Routing<'a> {
    pub(super) fn of(pack: &'a Pack) -> Result<Self> {
        let graph = pack.graph();
        if let Some(sweep) = graph.sweep()? {
            let winnable = sweep.winnable(usize::MAX);
            let frames = sampled_frames(graph, &sweep.frames())?;
            return Ok(Self { frames, can_win: Box::new(move |state| winnable.contains(state)) });
        }
        let stored = graph.checked_edges()?;
        let outcomes = graph.states().map(|state| graph.outcome(state));
        let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
        let shown =
            graph.states().map(|state| graph.frame(state)).collect::<Result<Vec<_>, _>>()?;
        let edges = |state: u32| match outcomes[state as usize] {
            Some(_) => &[][..],
            None => &stored[state as usize * graph.control_count()..][..graph.control_count()],
        };
        let wins = can_win(&outcomes, edges);
        Ok(Self {
            frames: FrameGraph::new(&shown, edges),
            can_win: Box::new(move |state| wins[state.index()]),
        })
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
                *counts.entry([from.min(to), from.max(to)]).or_default() += 1;
                from = to;
            }
        }
    }
    Ok(FrameGraph::of_counts(frames, counts))
}
