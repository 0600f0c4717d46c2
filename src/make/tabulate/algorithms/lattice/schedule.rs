//! Steers a large lattice toward its budget while it grows.

use crate::make::tabulate::draft::Draft;

/// The parts into which a schedule cuts the level.
const PARTS: usize = 512;
/// The error doubles for each such share of the states that has been spent ahead of the schedule, up to a limit.
const DOUBLING: f64 = 0.02;
const MOST_DOUBLINGS: f64 = 3.0;

/// How a smaller lattice spread its states along the level. A larger one that keeps to it ends near
/// its aim, so that it need be grown only once.
#[derive(Default)]
pub(super) struct Schedule {
    /// The progress by which each part of the states had been spent.
    marks: Vec<f64>,
    states: f64,
}

impl Schedule {
    pub(super) fn like(draft: &Draft, states: f64) -> Self {
        let mut marks =
            Vec::from_iter((0..PARTS).map(|part| draft.tags[part * draft.len() / PARTS].furthest));
        marks.sort_by(f64::total_cmp);
        Self { marks, states }
    }

    /// The factor for the error, with so many states spent before this progress.
    pub(super) fn correction(&self, along: f64, spent: usize) -> f64 {
        if self.marks.is_empty() {
            return 1.0;
        }
        let planned = self.marks.partition_point(|&mark| mark < along) as f64 / PARTS as f64;
        let ahead = spent as f64 / self.states - planned;
        (ahead / DOUBLING).clamp(-MOST_DOUBLINGS, MOST_DOUBLINGS).exp2()
    }
}
