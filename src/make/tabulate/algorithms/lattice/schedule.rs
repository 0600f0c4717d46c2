//! Steers a large lattice toward its budget while it grows.

use crate::make::tabulate::draft::Draft;

/// The number of parts into which a schedule cuts a lattice's states.
const PARTS: usize = 512;
/// The error doubles each time that this share of the states is spent ahead of the schedule.
const DOUBLING: f64 = 0.02;
const MOST_DOUBLINGS: f64 = 3.0;

/// The way in which a smaller lattice spread its states along the course. A larger lattice that keeps to the
/// schedule ends near its aim, so it need be grown only once.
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

    /// Returns the factor for the error, given that `spent` states lie before the progress `along`.
    pub(super) fn correction(&self, along: f64, spent: usize) -> f64 {
        if self.marks.is_empty() {
            return 1.0;
        }
        let planned = self.marks.partition_point(|&mark| mark < along) as f64 / PARTS as f64;
        let ahead = spent as f64 / self.states - planned;
        (ahead / DOUBLING).clamp(-MOST_DOUBLINGS, MOST_DOUBLINGS).exp2()
    }
}
