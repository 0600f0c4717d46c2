//! Plays a disagreement again in the game and in the graph, to find where they diverge.

use anyhow::Result;

use super::dynamics::{Dynamics, Path};
use super::metric::Metric;
use super::traces;
use crate::make::tabulate::agreement::{Agreement, Disagreement};
use crate::pack::Pack;

/// An attempt that ends differently in a graph and in the game.
pub(super) struct Divergence {
    pub live: Path,
    pub graph: Path,
    /// The last tick on which the two paths look alike.
    pub tick: usize,
}

impl Divergence {
    pub(super) fn of_each(
        live: Dynamics,
        pack: &Pack,
        found: &Agreement,
        metric: &Metric,
    ) -> Result<Vec<Self>> {
        let sequences = |of: fn(&Disagreement) -> &_| {
            Vec::from_iter(found.first_disagreements.iter().map(of).cloned())
        };
        let in_game = traces::play(live, &sequences(|each| &each.live))?;
        let in_graph = traces::play(Dynamics::Graph(pack), &sequences(|each| &each.graph))?;
        let divergence = |(live, graph): (Path, Path)| {
            let is_alike = |(a, b)| metric.distance(a, b) < metric.visible;
            let tick = live.points.iter().zip(&graph.points).rposition(is_alike).unwrap_or(0);
            Self { live, graph, tick }
        };
        Ok(in_game.into_iter().zip(in_graph).map(divergence).collect())
    }
}
