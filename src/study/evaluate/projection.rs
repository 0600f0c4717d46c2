//! The view from above, in which runs and states are plotted.

use super::dynamics::Path;
use crate::make::game::Description;
use crate::make::tabulate::space::Space;
use crate::study::plot::Axis;

/// The two variables that make a view from above, with their names.
pub(super) struct Projection([(usize, String); 2]);

impl Projection {
    /// Chooses a variable along the course and one across it. If the position has only one, any other is the
    /// second.
    pub(super) fn new(game: &Description) -> Self {
        let position = game.places(&game.position);
        let along = Space::new(game).progress.map_or(position[0], |(at, _)| at);
        let across = position
            .into_iter()
            .chain(0..game.variables.len())
            .find(|&at| at != along)
            .unwrap_or(along);
        Self([along, across].map(|at| (at, game.variables[at].name.clone())))
    }

    pub(super) fn point(&self, values: &[f64]) -> [f64; 2] {
        [values[self.0[0].0], values[self.0[1].0]]
    }

    pub(super) fn path(&self, path: &Path) -> Vec<[f64; 2]> {
        path.points.iter().map(|point| self.point(&point.values)).collect()
    }

    pub(super) fn axes(&self, points: impl Iterator<Item = [f64; 2]> + Clone) -> [Axis; 2] {
        [0, 1].map(|axis| Axis::covering(&self.0[axis].1, points.clone().map(|point| point[axis])))
    }
}
