//! Steps the live game or a pack's graph through one interface, so that the same code measures both.

use anyhow::Result;

use crate::make::tabulate::simulator::Simulator;
use crate::pack::{Outcome, Pack, State};
use crate::playback::IDLE;

#[derive(Clone, Copy)]
pub(super) enum Dynamics<'a> {
    Live(&'a Simulator<'a>),
    Graph(&'a Pack),
}

#[derive(Clone, PartialEq)]
pub(super) struct Point {
    pub values: Vec<f64>,
    /// The graph's state. None in the live game.
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
}

/// The points that a run passes, and its controls. There is one more point than there are controls.
#[derive(Clone)]
pub(super) struct Path {
    pub points: Vec<Point>,
    pub controls: Vec<usize>,
}

impl Path {
    pub(super) fn from(point: Point) -> Self {
        Self { points: vec![point], controls: Vec::new() }
    }

    pub(super) fn end(&self) -> &Point {
        &self.points[self.controls.len()]
    }

    /// Returns the point at a tick. A path that has ended stays where it is.
    pub(super) fn at(&self, tick: usize) -> &Point {
        &self.points[tick.min(self.controls.len())]
    }
}

impl Dynamics<'_> {
    pub(super) fn start(self) -> Result<Point> {
        match self {
            Self::Live(game) => Ok(live(&game.description.start, None)),
            Self::Graph(pack) => stored(pack, State::START),
        }
    }

    /// Moves all the paths on together, each until it has an outcome or `steer` gives it no control.
    pub(super) fn walk(
        self,
        paths: &mut [Path],
        mut steer: impl FnMut(usize, &Path) -> Option<usize>,
    ) -> Result<()> {
        let mut going: Vec<usize> = (0..paths.len()).collect();
        while !going.is_empty() {
            let moves = going
                .iter()
                .filter(|&&at| paths[at].end().outcome.is_none())
                .filter_map(|&at| Some((at, steer(at, &paths[at])?)));
            let controls: Vec<usize>;
            (going, controls) = moves.unzip();
            let points = self.step(going.iter().map(|&at| paths[at].end()), &controls)?;
            for ((&at, control), point) in going.iter().zip(controls).zip(points) {
                paths[at].points.push(point);
                paths[at].controls.push(control);
            }
        }
        Ok(())
    }

    /// Returns true if the control leads somewhere other than idle does. The live game takes every press.
    pub(super) fn branches(self, point: &Point, control: usize) -> bool {
        match (self, point.state) {
            (Self::Graph(pack), Some(state)) => {
                pack.next(state, control).ok() != pack.next(state, IDLE).ok()
            }
            _ => control != IDLE,
        }
    }

    fn step<'s>(
        self,
        points: impl Iterator<Item = &'s Point>,
        controls: &[usize],
    ) -> Result<Vec<Point>> {
        match self {
            Self::Live(game) => {
                let mut values: Vec<f64> =
                    points.flat_map(|point| &point.values).copied().collect();
                let outcomes = game.step(&mut values, controls)?;
                let states = values.chunks_exact(game.description.start.len());
                Ok(states.zip(outcomes).map(|(values, outcome)| live(values, outcome)).collect())
            }
            Self::Graph(pack) => points
                .zip(controls)
                .map(|(from, &control)| {
                    stored(pack, pack.next(from.state.unwrap_or(State::START), control)?)
                })
                .collect(),
        }
    }
}

fn live(values: &[f64], outcome: Option<Outcome>) -> Point {
    Point { values: values.to_vec(), state: None, outcome }
}

fn stored(pack: &Pack, state: State) -> Result<Point> {
    Ok(Point { values: pack.values(state)?, state: Some(state), outcome: pack.outcome(state)? })
}
