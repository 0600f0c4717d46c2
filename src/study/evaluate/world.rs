//! Steps the live game or a pack's graph through one interface, so that the same code measures both.

use anyhow::Result;

use crate::make::tabulate::simulator::Simulator;
use crate::pack::{Outcome, Pack, State};
use crate::playback::IDLE;

#[derive(Clone, Copy)]
pub(super) enum World<'a> {
    Live(&'a Simulator<'a>),
    Graph(&'a Pack),
}

#[derive(Clone, PartialEq)]
pub(super) struct Spot {
    pub values: Vec<f64>,
    /// Only in a graph.
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
}

/// A way through a world. There is one more spot than there are controls.
#[derive(Clone)]
pub(super) struct Path {
    pub spots: Vec<Spot>,
    pub controls: Vec<usize>,
}

impl Path {
    pub(super) fn from(spot: Spot) -> Self {
        Self { spots: vec![spot], controls: Vec::new() }
    }

    pub(super) fn end(&self) -> &Spot {
        &self.spots[self.controls.len()]
    }

    /// A path that has ended stays where it is.
    pub(super) fn at(&self, tick: usize) -> &Spot {
        &self.spots[tick.min(self.controls.len())]
    }
}

impl World<'_> {
    pub(super) fn start(self) -> Result<Spot> {
        match self {
            Self::Live(game) => {
                Ok(Spot { values: game.description.start.clone(), state: None, outcome: None })
            }
            Self::Graph(pack) => spot(pack, State::START),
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
            let spots = self.step(going.iter().map(|&at| paths[at].end()), &controls)?;
            for ((&at, control), spot) in going.iter().zip(controls).zip(spots) {
                paths[at].spots.push(spot);
                paths[at].controls.push(control);
            }
        }
        Ok(())
    }

    /// Whether the control leads somewhere other than idle does. The live game hears every press.
    pub(super) fn branches(self, spot: &Spot, control: usize) -> bool {
        match (self, spot.state) {
            (Self::Graph(pack), Some(state)) => {
                pack.next(state, control).ok() != pack.next(state, IDLE).ok()
            }
            _ => true,
        }
    }

    fn step<'s>(
        self,
        spots: impl Iterator<Item = &'s Spot>,
        controls: &[usize],
    ) -> Result<Vec<Spot>> {
        match self {
            Self::Live(game) => {
                let mut values: Vec<f64> = spots.flat_map(|spot| &spot.values).copied().collect();
                let outcomes = game.step(&mut values, controls)?;
                let states = values.chunks_exact(game.description.start.len());
                Ok(states
                    .zip(outcomes)
                    .map(|(values, outcome)| Spot { values: values.to_vec(), state: None, outcome })
                    .collect())
            }
            Self::Graph(pack) => spots
                .zip(controls)
                .map(|(from, &control)| {
                    spot(pack, pack.next(from.state.unwrap_or(State::START), control)?)
                })
                .collect(),
        }
    }
}

fn spot(pack: &Pack, state: State) -> Result<Spot> {
    Ok(Spot { values: pack.values(state)?, state: Some(state), outcome: pack.outcome(state)? })
}
