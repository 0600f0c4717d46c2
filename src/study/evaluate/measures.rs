//! Smoothness and responsiveness. docs/tabulation.md defines each measure.

use anyhow::Result;
use serde::Serialize;

use super::dynamics::{Dynamics, Path, Point};
use super::metric::Metric;
use super::shown::Shown;
use super::traces::Trace;
use crate::make::tabulate::agreement::Agreement;
use crate::playback::IDLE;
use crate::playback::input::{Input, Source};

const TAP_TICKS: usize = 3;
/// The ticks for which a tap is followed. A tap is lost if its path has rejoined the unpressed one by then.
/// Paths keep merging, so the longer horizon finds more lost taps.
const TAP_HORIZONS: [usize; 2] = [30, 60];
/// The ticks between taps. It is a prime, so that taps fall on every part of a chain.
const TAP_SPACING: usize = 23;
/// A tap within this many ticks of an outcome has no time to show, and is not counted.
const TAP_MARGIN: usize = 15;
/// The pairs of paths that are held in memory at one time.
const PAIRS: usize = 512;

/// The measures of the live game or of one pack. Each is None if the traces give it nothing to measure.
#[derive(Serialize)]
pub(crate) struct Measures {
    pub name: String,
    pub states: Option<usize>,
    pub approximate_edges: Option<f64>,
    /// The RMS jerk of what is shown.
    pub jerk: Option<f64>,
    pub jerk_ratio: Option<f64>,
    /// The RMS jerk of the states' own positions. It differs from `jerk` where states share frames.
    pub state_jerk: Option<f64>,
    pub state_jerk_ratio: Option<f64>,
    /// True if some frames have no picture yet, and were taken to be nudged.
    pub assumes_nudge: bool,
    pub lag_median: Option<f64>,
    pub lag_p95: Option<f64>,
    pub lost_taps: Option<f64>,
    pub lost_taps_with_latch: Option<f64>,
    pub drift: Option<f64>,
    pub lost_taps_60: Option<f64>,
    pub lost_taps_60_with_latch: Option<f64>,
    /// The live game's entry has no attempts.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// Each trace's share of approximate edges and its jerk.
    #[serde(skip)]
    pub(super) each: Vec<[f64; 2]>,
}

impl Measures {
    /// The ticks for which a change of control is followed. A longer lag is reported as one more than this.
    pub(crate) const LONGEST_LAG: usize = 60;

    pub(super) fn take(
        name: String,
        dynamics: Dynamics,
        paths: &[Path],
        traces: &[Trace],
        metric: &Metric,
    ) -> Result<Self> {
        let (states, latch) = match dynamics {
            Dynamics::Live(_) => (None, 0),
            Dynamics::Graph(pack) => (Some(pack.states().len()), pack.manifest().latch_ticks()),
        };
        let lags = lags(dynamics, paths, metric)?;
        let rank = |percent: usize| {
            lags.get((lags.len() * percent).div_ceil(100).checked_sub(1)?).map(|&lag| lag as f64)
        };
        let jerk = |paths: &[Path]| {
            mean(paths.iter().flat_map(|path| squared_jerks(path, metric))).map(f64::sqrt)
        };
        let Shown { paths: shown, assumes_nudge } = Shown::of(dynamics, paths)?;
        let squared_drifts = paths.iter().zip(traces).flat_map(|(path, trace)| {
            (0..path.points.len()).map(|tick| drift(path, tick, trace, metric).powi(2))
        });
        let lost = |latch| lost_taps(dynamics, paths, metric.controls, latch);
        let unlatched = lost(0)?;
        let latched = if latch == 0 { unlatched } else { lost(latch)? };
        Ok(Self {
            name,
            states,
            approximate_edges: approximate_share(dynamics, paths),
            jerk: jerk(&shown),
            jerk_ratio: None,
            state_jerk: jerk(paths),
            state_jerk_ratio: None,
            assumes_nudge,
            lag_median: rank(50),
            lag_p95: rank(95),
            lost_taps: unlatched[0],
            lost_taps_with_latch: latched[0],
            lost_taps_60: unlatched[1],
            lost_taps_60_with_latch: latched[1],
            drift: mean(squared_drifts).map(f64::sqrt),
            agreement: Agreement::default(),
            each: shown
                .chunks(1)
                .filter_map(|path| Some([approximate_share(dynamics, path)?, jerk(path)?]))
                .collect(),
        })
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn approximate_share(dynamics: Dynamics, paths: &[Path]) -> Option<f64> {
    let Dynamics::Graph(pack) = dynamics else { return Some(0.0) };
    let edges = paths.iter().flat_map(|path| path.points.iter().zip(&path.controls));
    mean(edges.filter_map(|(point, &control)| {
        Some(f64::from(!pack.graph().was_exact(point.state?, control)?))
    }))
}

fn squared_jerks(path: &Path, metric: &Metric) -> impl Iterator<Item = f64> {
    path.points.windows(4).map(|points| {
        let third_difference = |axis: usize| {
            let terms = [-1.0, 3.0, -3.0, 1.0].iter().zip(points);
            terms.map(|(weight, point)| weight * point.values[axis]).sum::<f64>()
        };
        let jerk =
            |&(axis, factor): &(usize, f64)| third_difference(axis) * factor * metric.fps.powi(3);
        metric.axes.iter().map(|axis| jerk(axis).powi(2)).sum()
    })
}

/// Returns the distance from a path's point to the trace, taken as a line through its ticks.
fn drift(path: &Path, tick: usize, trace: &Trace, metric: &Metric) -> f64 {
    let here = metric.position(path.at(tick));
    let nearest = trace.matching(metric, path, tick);
    let from = metric.position(trace.path.at(nearest));
    let minus_from = |point: &[f64]| Vec::from_iter(point.iter().zip(&from).map(|(a, b)| a - b));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let offset = minus_from(&here);
    let to_span = |other: usize| {
        let span = minus_from(&metric.position(trace.path.at(other)));
        let share =
            (dot(&offset, &span) / dot(&span, &span).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let gaps = offset.iter().zip(&span).map(|(offset, span)| offset - share * span);
        gaps.map(|gap| gap.powi(2)).sum::<f64>().sqrt()
    };
    to_span(nearest.saturating_sub(1)).min(to_span(nearest + 1))
}

/// Returns the lag of each change of control, in rising order. A lag is the ticks until holding the new control
/// looks different from holding the old one.
fn lags(dynamics: Dynamics, paths: &[Path], metric: &Metric) -> Result<Vec<usize>> {
    let changes = paths.iter().flat_map(|path| path.controls.windows(2).zip(&path.points[1..]));
    let changes: Vec<(&[usize], &Point)> =
        changes.filter(|(controls, _)| controls[0] != controls[1]).collect();
    let mut lags = Vec::new();
    for changes in changes.chunks(PAIRS) {
        let mut branches = pairs(changes.iter().map(|change| change.1));
        // A pair is followed only until it differs visibly, which spares the live game most of its steps.
        let mut shown: Vec<Option<usize>> = vec![None; changes.len()];
        for tick in 1..=Measures::LONGEST_LAG {
            dynamics.walk(&mut branches, |at, path| {
                (path.controls.len() < tick && shown[at / 2].is_none())
                    .then_some(changes[at / 2].0[at % 2])
            })?;
            for (lag, [old, new]) in shown.iter_mut().zip(branches.as_chunks().0) {
                let shows = metric.distance(old.end(), new.end()) >= metric.visible;
                *lag = lag.or(shows.then_some(tick));
            }
        }
        for (lag, [_, new]) in shown.into_iter().zip(branches.as_chunks().0) {
            // A run that ends before anything shows says nothing about lag.
            lags.extend(lag.or(new.end().outcome.is_none().then_some(Measures::LONGEST_LAG + 1)));
        }
    }
    lags.sort_unstable();
    Ok(lags)
}

/// Returns the share of taps that are lost, for each of `TAP_HORIZONS`. Taps go through the player's own input
/// code, with a latch of `latch` ticks.
fn lost_taps(
    dynamics: Dynamics,
    paths: &[Path],
    controls: usize,
    latch: u32,
) -> Result<[Option<f64>; 2]> {
    let points = paths.iter().flat_map(|path| path.points.iter().step_by(TAP_SPACING));
    let taps: Vec<(&Point, usize)> = points.zip((1..controls).cycle()).collect();
    let mut lost = Vec::new();
    for taps in taps.chunks(PAIRS) {
        let mut branches = pairs(taps.iter().map(|tap| tap.0));
        let mut inputs: Vec<Input> = taps.iter().map(|_| Input::new(latch)).collect();
        dynamics.walk(&mut branches, |at, path| {
            let input = &mut inputs[at / 2];
            match (at % 2, path.controls.len()) {
                (_, ticks) if ticks == TAP_HORIZONS[1] => return None,
                (0, _) => return Some(IDLE),
                (_, 0) => input.press(Source::Mouse, taps[at / 2].1),
                (_, TAP_TICKS) => input.release(Source::Mouse),
                _ => {}
            }
            Some(input.sample(|control| dynamics.branches(path.end(), control)))
        })?;
        let (pairs, _) = branches.as_chunks();
        let in_time = pairs.iter().filter(|[unpressed, _]| unpressed.controls.len() > TAP_MARGIN);
        lost.extend(in_time.map(|[unpressed, pressed]| {
            TAP_HORIZONS.map(|ticks| {
                let meets = |path: &Path, other: &Path| {
                    path.points.iter().take(ticks + 1).any(|point| point == other.at(ticks))
                };
                f64::from(meets(unpressed, pressed) || meets(pressed, unpressed))
            })
        }));
    }
    Ok([0, 1].map(|horizon| mean(lost.iter().map(|lost| lost[horizon]))))
}

/// Starts two paths from each point.
fn pairs<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<Path> {
    points.flat_map(|point| [point; 2]).map(|point| Path::from(point.clone())).collect()
}
