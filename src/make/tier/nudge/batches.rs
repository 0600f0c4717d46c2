//! Chooses a share of a lattice's frames so that the chosen patches can be nudged.
//!
//! A nudge is fitted from the other patches of its plate, and a plate is the median of frames in which the hero
//! stands in different places. A plate's most seen frames alone would be too few and too near together for both.

use std::collections::{BTreeMap, HashSet};

/// The fewest frames in a batch, unless its plate has fewer.
const LEAST_IN_BATCH: usize = 9;
/// One frame in this many of a batch is among its plate's least seen, which lie far from the others.
const ONE_SELDOM_SEEN_IN: usize = 3;

/// Returns at least `count` of the frames, in whole batches, so that raising `count` adds whole batches too.
/// `frames` and the result have the most seen first. `plates` has a number for each frame of the pack.
pub(crate) fn in_batches(
    frames: &[u32],
    plates: &[u32],
    share: impl Fn(u32) -> f64,
    count: usize,
) -> Vec<u32> {
    let mut by_plate = BTreeMap::<u32, Vec<u32>>::new();
    frames
        .iter()
        .for_each(|&frame| by_plate.entry(plates[frame as usize]).or_default().push(frame));
    let mut batches = Vec::new();
    for mut left in by_plate.values().map(Vec::as_slice) {
        while !left.is_empty() {
            let size = left.len() / (left.len() / LEAST_IN_BATCH).max(1);
            let (often, rest) = left.split_at(size - size / ONE_SELDOM_SEEN_IN);
            let (middle, seldom) = rest.split_at(rest.len() - size / ONE_SELDOM_SEEN_IN);
            let batch = [often, seldom].concat();
            batches
                .push((batch.iter().map(|&frame| share(frame)).sum::<f64>() / size as f64, batch));
            left = middle;
        }
    }
    batches.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let mut chosen = HashSet::new();
    for (_, batch) in batches {
        if chosen.len() < count {
            chosen.extend(batch);
        }
    }
    frames.iter().copied().filter(|frame| chosen.contains(frame)).collect()
}
