//! Sorts states into classes that agree in some of their variables, but for rounding errors.

use crate::pack::{Graph, Kind, Result};

/// Values count as equal within this share of their variable's range. Two routes to one place differ by
/// rounding, and smoothing solves its equations only approximately.
pub(crate) const TOLERANCE: f64 = 1e-7;

/// Gives each of `count` states a number, which is equal for those that agree. `value` takes a state
/// and a position in `kinds`.
pub(crate) fn classes(
    count: usize,
    kinds: &[Kind],
    value: impl Fn(usize, usize) -> f64,
) -> Vec<u32> {
    let mut classes = vec![0; count];
    for (variable, &kind) in kinds.iter().enumerate() {
        // Adding zero makes -0 and 0 the same.
        let row = |state: usize| (classes[state], value(state, variable) + 0.0, state as u32);
        let mut rows = Vec::from_iter((0..count).map(row));
        let finite = rows.iter().map(|row| row.1).filter(|value| value.is_finite());
        let range = finite.clone().fold(f64::MIN, f64::max) - finite.fold(f64::MAX, f64::min);
        let is_exact = kind == Kind::Discrete || !range.is_finite();
        let tolerance = if is_exact { 0.0 } else { TOLERANCE * range };
        rows.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut first = 0;
        let mut number = 0;
        for (at, &(class, value, state)) in rows.iter().enumerate() {
            let (first_class, least, _) = rows[first];
            if class != first_class
                || !(value.total_cmp(&least).is_eq() || value - least <= tolerance)
            {
                first = at;
                number += 1;
            }
            classes[state as usize] = number;
        }
    }
    classes
}

/// Gives each of a packed graph's frames a number, which is equal for those that show one pose.
pub(crate) fn poses(graph: &Graph, frames: &[u32]) -> Result<Vec<u32>> {
    let variables = &graph.about().variables;
    let sets_pose = |&at: &usize| {
        variables[at].visible && matches!(variables[at].kind, Kind::Discrete | Kind::Timer)
    };
    let posing = Vec::from_iter((0..variables.len()).filter(sets_pose));
    let mut values = Vec::new();
    for &frame in frames {
        let state = graph.drawn(frame)?;
        for &at in &posing {
            values.push(graph.value(state, at)?);
        }
    }
    let kinds = Vec::from_iter(posing.iter().map(|&at| variables[at].kind));
    Ok(classes(frames.len(), &kinds, |frame, at| values[frame * posing.len() + at]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_errors_do_not_count_in_any_unit_and_discrete_values_are_exact() {
        for unit in [1e-12, 1.0, 1e12] {
            let values = [0.3, 0.1 + 0.2, 0.301, 9.0, -0.0, 0.0, f64::NAN, f64::NAN]
                .map(|value| value * unit);
            let found = classes(8, &[Kind::Continuous], |at, _| values[at]);
            assert_eq!(found, [1, 1, 2, 3, 0, 0, 4, 4]);
        }
        let rows = [[1.0, 0.0], [1.0, 1e9], [1.0, 1e9 + 1.0], [2.0, 0.0], [1.0, 1e9]];
        let kinds = [Kind::Clock, Kind::Discrete];
        assert_eq!(classes(5, &kinds, |at, variable| rows[at][variable]), [0, 1, 2, 3, 1]);
    }
}
