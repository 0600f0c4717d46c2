//! The states and frames that play may reach soon, the most urgent first.

use crate::pack::{Graph, State};
use crate::playback::IDLE;
use crate::playback::simulation::Position;

const MOST_STATES: usize = 48;
/// The most frames that are fetched ahead. Any further successor is fetched only if play reaches it.
pub(super) const MOST_FRAMES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Near {
    pub state: State,
    pub frame: u32,
    /// The number of ticks from the shown state.
    pub depth: usize,
}

/// Lists states breadth first: by the likely control, then idle, then the rest. Each state is read from the
/// graph only when it is asked for. A damaged state is skipped, and the loop reports it on reaching it.
pub(super) fn states(graph: &Graph, position: Position) -> impl Iterator<Item = Near> {
    let mut found = vec![(position.state, 0)];
    let mut given = 0;
    let mut expanded = 0;
    std::iter::from_fn(move || {
        while given == found.len() {
            let &(from, depth) = found.get(expanded)?;
            expanded += 1;
            let controls =
                [position.likely_control, IDLE].into_iter().chain(0..graph.control_count());
            for next in controls.filter_map(|control| graph.next(from, control).ok()) {
                if found.len() < MOST_STATES && found.iter().all(|(state, _)| *state != next) {
                    found.push((next, depth + 1));
                }
            }
        }
        given += 1;
        Some(found[given - 1])
    })
    .filter_map(|(state, depth)| Some(Near { state, frame: graph.frame(state).ok()?, depth }))
}

/// Lists the nearest state of each distinct frame.
pub(super) fn frames(graph: &Graph, position: Position) -> impl Iterator<Item = Near> {
    let mut seen = Vec::new();
    let is_new = move |near: &Near| {
        let is_new = !seen.contains(&near.frame);
        seen.push(near.frame);
        is_new
    };
    states(graph, position).filter(is_new).take(MOST_FRAMES)
}

/// Lists the new frames that have to be ready one tick after this state is shown.
pub(crate) fn successors(graph: &Graph, state: State) -> impl Iterator<Item = u32> {
    let frames = frames(graph, Position { state, likely_control: IDLE });
    frames.take_while(|near| near.depth <= 1).filter(|near| near.depth == 1).map(|near| near.frame)
}
