//! Chooses the states to check.

use std::collections::HashMap;

use anyhow::Result;

use crate::make::tier::alike;
use crate::pack::{Graph, Offset, State};

/// A state that shows a frame which was drawn for another.
#[derive(Clone, Copy)]
pub(super) struct Sampled {
    pub state: State,
    pub frame: u32,
}

/// Returns up to `count` states of the given frames, of which each has one at most. A frame's chance is in part its
/// `share` of play, and in part equal for each pose, so that a jump is checked although it is seen less than a run.
pub(super) fn choose(
    graph: &Graph,
    frames: &[u32],
    share: impl Fn(u32) -> f64,
    count: usize,
    seed: u64,
) -> Result<Vec<Sampled>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let candidates = one_for_each_frame(graph, frames, &mut random)?;
    let frames = Vec::from_iter(candidates.iter().map(|candidate| candidate.frame));
    let poses = alike::poses(graph, &frames)?;
    // No weight is zero, so that frames which the model of play never reaches can be checked too.
    let shares = Vec::from_iter(frames.iter().map(|&frame| share(frame).max(f64::EPSILON)));
    let mut of_pose = HashMap::<u32, f64>::new();
    poses.iter().zip(&shares).for_each(|(&pose, share)| *of_pose.entry(pose).or_default() += share);
    let total: f64 = shares.iter().sum();
    let weight = |at: usize| {
        (2.0 * shares[at] / total + shares[at] / of_pose[&poses[at]] / of_pose.len() as f64) / 3.0
    };

    // Frames rise along the level, so picks at even steps of weight come from all over it. A frame that is due more
    // than one pick leaves the others to the frames after it.
    let mut due = random.f64();
    let mut chosen = Vec::new();
    for (at, &candidate) in candidates.iter().enumerate() {
        due += weight(at) * count as f64;
        let wanted = count - chosen.len();
        if wanted > 0 && (due >= 1.0 || wanted >= candidates.len() - at) {
            due -= 1.0;
            chosen.push(candidate);
        }
    }
    Ok(chosen)
}

/// Takes a state at random for each of the frames that has any between figures, in the order of the frames' numbers.
fn one_for_each_frame(
    graph: &Graph,
    frames: &[u32],
    random: &mut fastrand::Rng,
) -> Result<Vec<Sampled>> {
    let mut picks = vec![None; graph.about().frames as usize];
    // `met` counts the states that each wanted frame has had so far.
    let mut met = vec![None; picks.len()];
    frames.iter().for_each(|&frame| met[frame as usize] = Some(0_u32));
    for state in graph.all_or_sample() {
        let frame = graph.frame(state)?;
        let Some(met) = &mut met[frame as usize] else { continue };
        let is_between = match graph.about().nudged.is_empty() {
            true => graph.drawn_for(state)? != state,
            false => graph.offset(state)? != Offset::default(),
        };
        *met += u32::from(is_between);
        if is_between && random.u32(..*met) == 0 {
            picks[frame as usize] = Some(Sampled { state, frame });
        }
    }
    Ok(picks.into_iter().flatten().collect())
}
