//! The lattice's states of one class, for play that stands still, goes back or has no direction.

use super::arrival::Arrival;
use super::model::Model;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::index::{Index, Search};

pub(super) struct KnownStates {
    index: Index,
    /// Most games never look back, so states are indexed only once an arrival needs them.
    unindexed: Vec<u32>,
    furthest: f64,
}

impl Default for KnownStates {
    fn default() -> Self {
        Self { index: Index::default(), unindexed: Vec::new(), furthest: f64::NEG_INFINITY }
    }
}

impl KnownStates {
    pub(super) fn add(&mut self, state: u32, along: f64) {
        self.unindexed.push(state);
        self.furthest = self.furthest.max(along);
    }

    /// Makes ready for arrivals from `along` on. Returns false if no state has got so far.
    pub(super) fn prepare(&mut self, model: &Model, draft: &Draft, along: f64) -> bool {
        let space = &model.context.space;
        let agrees = |(at, sign): (usize, f64)| {
            model.survey.tolerance.agree(at, sign * along, sign * self.furthest)
        };
        if along > self.furthest && !space.progress.is_some_and(agrees) {
            return false;
        }
        for state in std::mem::take(&mut self.unindexed) {
            let values = draft.state(state);
            self.index.insert(
                state,
                &Vec::from_iter(model.metric.point(values)),
                space.along(values),
            );
        }
        true
    }

    /// The nearest within a squared distance, or one that is the same.
    pub(super) fn nearest(
        &self,
        Model { context, metric, .. }: &Model,
        draft: &Draft,
        arrival: &Arrival,
        within: f64,
    ) -> Option<u32> {
        let floor = arrival.edge.tag.floor;
        // No event may have come and gone between the two places.
        let accept = |state: u32| match draft.tag(state).floor {
            other if other > floor => other < arrival.along,
            other => other == floor || floor < context.space.along(draft.state(state)),
        };
        let point = Vec::from_iter(metric.point(&arrival.edge.values));
        let within = within.max(metric.rounding.powi(2));
        let search = Search { point: &point, beyond: arrival.beyond(), accept, within };
        self.index.nearest(search).map(|(state, _)| state)
    }
}
