//! Puts a part's cells in lines, along which outcomes are searched for and stored.
//!
//! A *line* is the cells that differ only in the part's main variable and in what outcomes are taken not to
//! depend on, such as a speed. Along a line an obstacle is one interval.

use super::level::Level;
use crate::make::game::Kind;
use crate::pack::Part;

/// The default size of the smallest obstacle is the widest part's range, divided by this.
const OBSTACLES_ACROSS: f64 = 48.0;
/// A main variable that is not in the position is tried at this many values at least.
const OTHER_SPACINGS: f64 = 8.0;
/// The lines among which cells are shared out by their speeds, if outcomes depend on those.
const BANDS: f64 = 12.0;

/// Each `at` is a position among the part's variables.
pub(super) struct Lines {
    /// The main variable.
    pub along: usize,
    /// The longest gap in the main variable that a search may leave.
    pub spacing: f64,
    criteria: Vec<Criterion>,
}

/// Something in which the cells of a line agree.
enum Criterion {
    Value { at: usize },
    Running { at: usize },
    Band { at: usize, width: f64 },
}

/// Returns the default size of the smallest obstacle, in the unit of the position's first variable.
pub(super) fn usual_obstacle(level: &Level) -> f64 {
    let axes = level.game.description.measured_axes().into_iter();
    let in_parts = axes.filter(|(at, _)| !level.rail.contains(at));
    in_parts.map(|(at, factor)| factor * level.survey.bounds.range(at)).fold(0.0, f64::max)
        / OBSTACLES_ACROSS
}

impl Lines {
    /// If `is_banded`, cells are also told apart by their speeds and by how far their timers have run.
    pub(super) fn new(level: &Level, part: &Part, obstacle: f64, is_banded: bool) -> Self {
        let variables = level.variables_of(part);
        let range = |at: usize| level.survey.bounds.range(part.variables[at]);
        let axes = level.game.description.measured_axes();
        let obstacle_in = |at: usize| {
            let axis = axes.iter().find(|(axis, _)| *axis == part.variables[at]);
            axis.map(|(_, factor)| obstacle / factor).filter(|&size| size > 0.0)
        };
        let importance = |at: usize| {
            let is_measure =
                variables[at].kind != Kind::Discrete && variables[at].rate_of.is_none();
            let size =
                obstacle_in(at).map_or(range(at) * variables[at].weight, |size| range(at) / size);
            (obstacle_in(at).is_some(), is_measure, size.to_bits())
        };
        let along = (0..variables.len()).max_by_key(|&at| importance(at)).unwrap_or_default();

        let mut criteria = Vec::new();
        let mut banded = Vec::new();
        for (at, variable) in variables.iter().enumerate() {
            match (variable.kind, obstacle_in(at)) {
                (Kind::Discrete, _) => criteria.push(Criterion::Value { at }),
                _ if at == along => {}
                (_, Some(width)) => criteria.push(Criterion::Band { at, width }),
                _ => banded.extend((is_banded && range(at) > 0.0).then_some(at)),
            }
            criteria.extend((variable.kind == Kind::Timer).then_some(Criterion::Running { at }));
        }
        let bands = BANDS.powf(1.0 / banded.len() as f64);
        criteria
            .extend(banded.into_iter().map(|at| Criterion::Band { at, width: range(at) / bands }));
        let spacing = obstacle_in(along).unwrap_or(range(along) / OTHER_SPACINGS);
        Self { along, spacing, criteria }
    }

    /// Returns a key that is equal for the cells of one line.
    pub(super) fn key(&self, values: &[f64]) -> Vec<u64> {
        let word = |criterion: &Criterion| match *criterion {
            Criterion::Value { at } => (values[at] + 0.0).to_bits(),
            Criterion::Running { at } => u64::from(values[at] > 0.0),
            Criterion::Band { at, width } => ((values[at] / width).round() + 0.0).to_bits(),
        };
        self.criteria.iter().map(word).collect()
    }
}
