//! Makes traces, which are runs of the live game, and follows each as closely as a graph can.

use anyhow::Result;

use super::dynamics::{Dynamics, Path};
use super::metric::Metric;
use crate::make::tabulate::RandomControl;
use crate::make::tabulate::index::Index;
use crate::pack::Outcome;
use crate::playback::controls_file::ControlSequence;
use crate::support::progress::Progress;

/// The most ticks in a generated trace, since a game need never end.
const LONGEST_GENERATED: usize = 3600;
/// Generated traces are cut to this many ticks if none has ended. More of the same would only take longer.
const ENDLESS_CUT: usize = 900;
/// How often a bot may undo a loss, and how many ticks it undoes.
const RETRIES: usize = 40;
const TAKEN_BACK: std::ops::RangeInclusive<usize> = 10..=90;

pub(super) fn play(live: Dynamics, sequences: &[ControlSequence]) -> Result<Vec<Path>> {
    let mut paths = vec![Path::from(live.start()?); sequences.len()];
    live.walk(&mut paths, |at, path| sequences[at].control_at(path.controls.len() as u64))?;
    Ok(paths)
}

/// Returns the runs of `count` bots. They undo a loss and try again, or the traces would reach only the first
/// hazard of the course.
pub(super) fn generate(
    live: Dynamics,
    controls: usize,
    count: usize,
    seed: u64,
) -> Result<Vec<Path>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut paths = vec![Path::from(live.start()?); count];
    let mut longest = paths.clone();
    for _ in 0..=RETRIES {
        let mut bots = vec![RandomControl::default(); count];
        live.walk(&mut paths, |at, path| {
            let control = bots[at].next(controls, &mut random);
            (path.controls.len() < LONGEST_GENERATED).then_some(control)
        })?;
        for (path, longest) in paths.iter_mut().zip(&mut longest) {
            let lost = path.end().outcome == Some(Outcome::Lose);
            if !lost || path.controls.len() > longest.controls.len() {
                longest.clone_from(path);
            }
            if lost {
                path.controls
                    .truncate(path.controls.len().saturating_sub(random.usize(TAKEN_BACK)));
                path.points.truncate(path.controls.len() + 1);
            }
        }
    }
    Ok(longest)
}

/// Cuts generated traces short if none has ended, and says so.
pub(super) fn cut_if_endless(paths: &mut [Path], progress: &dyn Progress) {
    if paths.iter().all(|path| path.end().outcome.is_none()) {
        for path in paths {
            path.controls.truncate(ENDLESS_CUT);
            path.points.truncate(ENDLESS_CUT + 1);
        }
        progress.notice(&format!(
            "no trace ended within {LONGEST_GENERATED} ticks, so the first {ENDLESS_CUT} of each are measured; give longer ones with --controls"
        ));
    }
}

/// A trace, with a way to find the part of it that a point is nearest to.
pub(super) struct Trace {
    pub path: Path,
    /// None in a game with no progress, which may pass one place many times. Ticks are then matched by time.
    positions: Option<Index>,
}

impl Trace {
    pub(super) fn new(path: Path, metric: &Metric, by_position: bool) -> Self {
        let mut positions = Index::default();
        (0..)
            .zip(&path.points)
            .for_each(|(tick, point)| positions.insert(tick, &metric.position(point), 0.0));
        Self { path, positions: by_position.then_some(positions) }
    }

    /// Returns the trace's tick that matches a tick of a reconstruction.
    pub(super) fn matching(&self, metric: &Metric, path: &Path, tick: usize) -> usize {
        let here = path.at(tick);
        let closest = |positions: &Index| positions.closest(&metric.position(here), |_| true);
        let nearest = self.positions.as_ref().and_then(closest);
        // A hero who stands still is equally near many ticks, and the present tick is the best of them.
        nearest
            .filter(|&(_, error)| error.sqrt() < metric.distance(here, self.path.at(tick)))
            .map_or(tick, |(tick, _)| tick as usize)
    }
}

/// Follows the traces in a graph as the paper does. Each tick takes the control of the trace's state that is
/// nearest in position.
pub(super) fn reconstruct(graph: Dynamics, traces: &[Trace], metric: &Metric) -> Result<Vec<Path>> {
    let mut paths = vec![Path::from(graph.start()?); traces.len()];
    graph.walk(&mut paths, |at, path| {
        let controls = &traces[at].path.controls;
        let tick = path.controls.len();
        let control = controls.get(traces[at].matching(metric, path, tick))?;
        (tick < 2 * controls.len()).then_some(*control)
    })?;
    Ok(paths)
}
