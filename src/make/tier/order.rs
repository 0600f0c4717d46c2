//! Chooses the order of frames on disk, so that play reads mostly straight ahead.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;

use crate::pack::{Pack, State, Tier};

/// Lists every frame of a pack, in the order of `in_play_order`. In a graph by parts every tick has its own frames,
/// whose numbers are in the order of play already.
pub(crate) fn frames_in_play_order(pack: &Pack) -> Result<Vec<u32>> {
    let graph = pack.graph();
    if graph.parts().is_some() {
        return Ok((0..graph.about().frames).collect());
    }
    let edges = graph.checked_edges()?;
    let edges =
        |state: u32| &edges[state as usize * graph.control_count()..][..graph.control_count()];
    let frame = |state| graph.frame(State(state)).ok();
    Ok(in_play_order(graph.states().len(), edges, graph.about().frames as usize, frame))
}

/// Moves all the frames of a plate to the place of the first of them, so that play can read them at once.
pub(crate) fn keep_plates_together(frames: &mut [u32], tier: &Tier) {
    let mut places = HashMap::new();
    let mut place = 0;
    frames.sort_by_cached_key(|&frame| {
        place += 1;
        tier.plate_of(frame).map_or(place, |plate| *places.entry(plate).or_insert(place))
    });
}

/// Lists each frame once: idle play as far as it goes, then the branches nearest the start, and so on.
pub(crate) fn in_play_order<'a>(
    states: usize,
    edges: impl Fn(u32) -> &'a [u32],
    frames: usize,
    frame: impl Fn(u32) -> Option<u32>,
) -> Vec<u32> {
    let mut order = Vec::new();
    let mut visited = vec![false; states];
    let mut listed = vec![false; frames];
    let mut branches = VecDeque::new();
    for root in 0..states as u32 {
        branches.push_back(root);
        while let Some(mut state) = branches.pop_front() {
            while !std::mem::replace(&mut visited[state as usize], true) {
                order.extend(
                    frame(state)
                        .filter(|&frame| !std::mem::replace(&mut listed[frame as usize], true)),
                );
                let edges = edges(state);
                branches.extend(
                    edges.iter().filter(|&&next| next != edges[0] && !visited[next as usize]),
                );
                state = edges[0];
            }
        }
    }
    order
}
