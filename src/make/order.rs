//! Chooses the order of frames on disk, so that play reads mostly straight ahead.

use std::collections::VecDeque;

/// Lists each frame once: idle play as far as it goes, then the branches nearest the
/// start, and so on.
pub(super) fn in_play_order<'a>(
    states: usize,
    edges: impl Fn(u32) -> &'a [u32],
    frames: usize,
    frame: impl Fn(u32) -> Option<u32>,
) -> Vec<u32> {
    let mut order = Vec::new();
    let (mut visited, mut listed) = (vec![false; states], vec![false; frames]);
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
