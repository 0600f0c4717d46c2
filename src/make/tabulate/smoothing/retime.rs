//! Ties the clock to progress, so that background animation runs evenly across merged states.

use super::laplacian::Laplacian;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::space::Space;
use crate::support::progress::{Interrupted, Progress};

const TEMPLATE_POINTS: usize = 200;
/// A clock is not remapped if at most one edge in this many leads to a wrong time.
const FEW_MISTIMED: usize = 20;

/// Retimes a clock as the paper does: remap, smooth, relearn and remap. `pulls` is the clock's entry in
/// `EdgeErrors`. With no Laplacian, the clock is only remapped.
pub(super) fn retime(
    space: &Space,
    draft: &mut Draft,
    clock: usize,
    pulls: &[f64],
    laplacian: Option<&Laplacian>,
    progress: &dyn Progress,
) -> Result<(), Interrupted> {
    let original = draft.column(clock);
    let mut times = original.clone();
    // There is nothing to mend if every edge already takes one tick, as with sections at one speed.
    if space.progress.is_some() && pulls.iter().any(|&pull| pull != 0.0) {
        let along: Vec<f64> = draft.states().map(|state| space.along(draft.state(state))).collect();
        // Each state was first reached by a real run, so its clock is a sample of real play.
        times = TimeCurve::learn(&along, &original).remap(&along);
        if let Some(laplacian) = laplacian {
            let moved: Vec<f64> =
                times.iter().zip(&original).map(|(time, original)| time - original).collect();
            let taken_up = laplacian.apply(&moved);
            let left = pulls.iter().zip(taken_up).map(|(pull, taken)| pull - taken).collect();
            let moves = laplacian.solve(left, progress)?;
            times.iter_mut().zip(moves).for_each(|(time, moved)| *time += moved);
            times = TimeCurve::learn(&along, &times).remap(&along);
        }
    }
    set_clock(draft, clock, times);
    Ok(())
}

/// Retimes a clock by remapping alone. `mistimed` edges lead to another time than the game's.
pub(in crate::make::tabulate) fn retime_without_smoothing(
    space: &Space,
    draft: &mut Draft,
    clock: usize,
    mistimed: usize,
) {
    let mut times = draft.column(clock);
    // A few wrong edges, such as a dying hero's, are no reason to stop the clock wherever progress stops.
    if space.progress.is_some() && mistimed > draft.edges.len() / FEW_MISTIMED {
        let along: Vec<f64> = draft.states().map(|state| space.along(draft.state(state))).collect();
        times = TimeCurve::learn(&along, &times).remap(&along);
    }
    set_clock(draft, clock, times);
}

/// Time as a rising function of progress: straight lines through local means.
struct TimeCurve(Vec<[f64; 2]>);

impl TimeCurve {
    fn learn(along: &[f64], times: &[f64]) -> Self {
        let start = along[0];
        let end = along.iter().copied().fold(along[0], f64::max);
        let bins = TEMPLATE_POINTS.min(along.len().isqrt());
        let mut sums = vec![[0.0; 3]; bins];
        for (&along, &time) in along.iter().zip(times).filter(|(along, _)| **along > start) {
            let bin =
                &mut sums[(((along - start) / (end - start) * bins as f64) as usize).min(bins - 1)];
            *bin = [bin[0] + along, bin[1] + time, bin[2] + 1.0];
        }
        let means: Vec<[f64; 2]> = sums
            .iter()
            .filter(|sum| sum[2] > 0.0)
            .map(|sum| [sum[0] / sum[2], sum[1] / sum[2]])
            .collect();
        let mut points = vec![[start, times[0]]];
        for at in 0..means.len() {
            // Each mean is averaged with equally many on both sides, so that the ends are not drawn inward.
            let reach = at.min(means.len() - 1 - at).min(2);
            let near = &means[at - reach..=at + reach];
            let point = [0, 1]
                .map(|axis| near.iter().map(|mean| mean[axis]).sum::<f64>() / near.len() as f64);
            if points.last().is_some_and(|last| point[0] > last[0] && point[1] > last[1]) {
                points.push(point);
            }
        }
        Self(points)
    }

    fn remap(&self, along: &[f64]) -> Vec<f64> {
        let time = |&along: &f64| {
            let after = self.0.partition_point(|point| point[0] <= along).min(self.0.len() - 1);
            let [from, early] = self.0[after.saturating_sub(1)];
            let [to, late] = self.0[after];
            if after == 0 { early } else { early + (late - early) * (along - from) / (to - from) }
        };
        along.iter().map(time).collect()
    }
}

/// Stores each state's time, lowered to the earliest of all that can follow it, so that the clock never runs
/// backward. On a cycle, time stands still.
fn set_clock(draft: &mut Draft, clock: usize, mut times: Vec<f64>) {
    let start = times[0];
    times.iter_mut().for_each(|time| *time = time.max(start));
    let sources = draft.sources();
    let mut order: Vec<u32> = draft.states().collect();
    order.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
    let mut stack = Vec::new();
    for earliest in order {
        stack.push(earliest);
        while let Some(state) = stack.pop() {
            for &source in sources.of(state) {
                if times[source as usize] > times[state as usize] {
                    times[source as usize] = times[state as usize];
                    stack.push(source);
                }
            }
        }
    }
    draft.column_mut(clock).zip(times).for_each(|(value, time)| *value = time);
}
