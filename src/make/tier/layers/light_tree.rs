//! Says how well one frame's light serves another frame of its plate.

use super::nearest::{Axis, Nearest};
use super::poses::Poses;
use crate::pack::{Anchors, Kind};

/// The hero is off the ground once he has made this share of the plate's highest lift, and this share of the
/// picture's height.
const LIFTED_OF_HIGHEST: f64 = 0.05;
const LIFTED_OF_PICTURE: f64 = 0.004;
/// How much the whole span of a timer or of a continuous variable counts, in heights of the picture.
const VARIABLE_WEIGHT: f64 = 0.15;
/// The position in a light's tree of the axis that is 1 for a hero who is off the ground.
pub(super) const IS_LIFTED: usize = 0;

/// Makes a tree in which the nearest frame is on the ground if this one is. After that it has the same discrete
/// values and the same timers running, and then the nearest place and lift.
/// A frame has no `anchors` if they are not known.
pub(super) fn light_tree(
    poses: &Poses,
    anchors: &[Option<Anchors>],
    [width, height]: [u32; 2],
) -> Nearest {
    let nearest = anchors.iter().flatten().map(|anchors| anchors.depth).fold(f32::MAX, f32::min);
    // A lift is measured as if the hero stood at one depth, since he is smaller further off.
    let lift = |anchors: Anchors| {
        f64::from(anchors.lift() * if nearest > 0.0 { anchors.depth / nearest } else { 1.0 })
    };
    let of = |at: usize| anchors[at].unwrap_or_default();
    let lifts = anchors.iter().flatten().copied().map(lift);
    let lowest = lifts.clone().fold(f64::MAX, f64::min);
    let highest = lifts.fold(lowest, f64::max);
    let lifted = lowest + (LIFTED_OF_HIGHEST * (highest - lowest)).max(LIFTED_OF_PICTURE);
    let aspect = f64::from(width) / f64::from(height);

    let mut axes = Vec::new();
    let mut columns = Vec::new();
    let mut add = |rank: usize, value: &dyn Fn(usize) -> f64| {
        axes.push(Axis { rank, is_exact: rank < 2 });
        columns.push(Vec::from_iter((0..anchors.len()).map(value)));
    };
    add(0, &|at| f64::from(lift(of(at)) > lifted));
    add(2, &|at| lift(of(at)));
    add(2, &|at| aspect * f64::from(of(at).light[0]));
    add(2, &|at| of(at).light[1].into());
    for (variable, &kind) in poses.kinds.iter().enumerate() {
        if kind == Kind::Timer {
            add(1, &|at| f64::from(poses.value(at, variable) > 0.0));
        }
        match kind {
            Kind::Discrete => add(1, &|at| poses.value(at, variable)),
            _ => add(2, &|at| VARIABLE_WEIGHT * poses.value(at, variable)),
        }
    }
    Nearest::new(anchors.len(), axes, |at, axis| columns[axis][at])
}
