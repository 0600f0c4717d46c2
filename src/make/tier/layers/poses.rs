//! Says how wrong one frame's figure is for another frame of its plate.

use super::nearest::{Axis, Gap, Nearest};
use crate::pack::{Anchors, Kind};

/// Timers are rounded to this share of their span, so that rounding errors do not tell two poses apart.
const TIMER_STEP: f64 = 1e-6;
/// How wrong a stand-in is if a discrete value differs, and the least if a timer does. The wrong place counts 1
/// at most.
const OTHER_DISCRETE: f64 = 64.0;
const OTHER_TIMER: f64 = 16.0;
/// Even a figure in the right pose and place is a little wrong, so that the most seen of such frames come first.
const LEAST_WRONG: f64 = 1e-3;

/// The local variables of a plate's frames. Each that is not discrete is divided by its span.
pub(super) struct Poses {
    pub kinds: Vec<Kind>,
    count: usize,
    values: Vec<f64>,
}

impl Poses {
    /// `value` takes one of `count` frames and a position in `kinds` and `spans`.
    pub(super) fn new(
        count: usize,
        kinds: &[Kind],
        spans: &[f64],
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let scaled = |frame: usize, variable: usize| {
            let value = value(frame, variable);
            match kinds[variable] {
                Kind::Discrete => value,
                Kind::Continuous => value / spans[variable],
                Kind::Timer | Kind::Clock => {
                    (value / spans[variable] / TIMER_STEP).round() * TIMER_STEP
                }
            }
        };
        let values = (0..count * kinds.len()).map(|at| scaled(at / kinds.len(), at % kinds.len()));
        Self { kinds: kinds.to_vec(), count, values: values.collect() }
    }

    pub(super) fn value(&self, frame: usize, variable: usize) -> f64 {
        self.values[frame * self.kinds.len() + variable]
    }

    /// True if two frames have the same timers and discrete values.
    pub(super) fn are_same(&self, a: usize, b: usize) -> bool {
        let differs = |at: usize| (self.value(a, at) - self.value(b, at)).abs() > 0.0;
        (0..self.kinds.len()).all(|at| self.kinds[at] == Kind::Continuous || !differs(at))
    }

    /// Makes a tree in which the nearest frame has the same discrete values, then the nearest timers, and then
    /// the nearest place. `anchors` has an item for each frame, or none if the places in the picture are unknown.
    pub(super) fn tree(&self, anchors: &[Anchors]) -> Nearest {
        let axis = |kind: &Kind| match kind {
            Kind::Discrete => Axis { rank: 0, is_exact: true },
            Kind::Timer | Kind::Clock => Axis { rank: 1, is_exact: false },
            Kind::Continuous => Axis { rank: 2, is_exact: false },
        };
        let in_picture = if anchors.is_empty() { &[][..] } else { &[Kind::Continuous; 2] };
        let axes = self.kinds.iter().chain(in_picture).map(axis).collect();
        Nearest::new(self.count, axes, |frame, axis| match axis.checked_sub(self.kinds.len()) {
            None => self.value(frame, axis),
            Some(axis) => anchors[frame].figure[axis].into(),
        })
    }
}

/// Returns how wrong a stand-in looks across a gap in `Poses::tree`.
pub(super) fn wrongness([discrete, timers, place]: Gap) -> f64 {
    if discrete > 0.0 {
        OTHER_DISCRETE
    } else if timers > 0.0 {
        OTHER_TIMER + (OTHER_DISCRETE - OTHER_TIMER) * timers.sqrt().min(1.0)
    } else {
        place.sqrt().clamp(LEAST_WRONG, 1.0)
    }
}

/// Returns the distance from the least of the finite values to the greatest, or 1 if there is none.
pub(super) fn span(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let finite = values.filter(|value| value.is_finite());
    let span = finite.clone().fold(f64::MIN, f64::max) - finite.fold(f64::MAX, f64::min);
    if span > 0.0 && span.is_finite() { span } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_the_discrete_values_then_the_nearest_timer_and_then_the_nearest_place() {
        let kinds = [Kind::Continuous, Kind::Timer, Kind::Discrete];
        let wanting = vec![0.0, 0.3, 1.0];
        let best_first = [
            vec![1.0, 0.1 + 0.2, 1.0],
            vec![9.0, 0.3, 1.0],
            vec![5.0, 0.4, 1.0],
            vec![0.0, 0.0, 1.0],
            vec![0.0, 0.3, 2.0],
        ];
        let values = [&[wanting][..], &best_first].concat();
        let poses =
            Poses::new(values.len(), &kinds, &[9.0, 0.4, 1.0], |frame, at| values[frame][at]);
        let mut tree = poses.tree(&[]);
        for best in (1..values.len()).rev() {
            tree.mark(best);
            assert_eq!(tree.to(0).map(|found| found.point), Some(best));
        }
    }
}
