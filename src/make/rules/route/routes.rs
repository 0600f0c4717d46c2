//! The runs that a search has found.

use std::collections::HashMap;

use super::standing::Standings;
use crate::pack::State;
use crate::playback::controls_file::ControlSequence;

/// The most earlier arrivals at a state that a new one is compared with. A state can have many, since runs differ
/// in tallies and taken pickups. Past this count, each set of tallies gets `ARRIVALS_ALIKE` more.
const ARRIVALS_COMPARED: usize = 32;
const ARRIVALS_ALIKE: u8 = 4;
const NONE: u32 = u32::MAX;

/// What a search must find before it stops.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    Win,
    WinAndPickups,
    EveryState,
}

/// One way to reach a state. Arrivals are numbered in the order of their ticks.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) state: State,
    pub(super) standing: u32,
    /// The arrival a tick earlier, and the control that led from it.
    pub(super) parent: u32,
    pub(super) control: u8,
    /// The previous arrival at the same state.
    pub(super) earlier: u32,
}

impl Arrival {
    pub(super) const START: Self =
        Self { state: State::START, standing: 0, parent: NONE, control: 0, earlier: NONE };
}

pub(crate) struct Routes {
    pub(super) arrivals: Vec<Arrival>,
    /// The number of each state's last arrival. It is empty for a graph by parts.
    pub(super) latest: Vec<u32>,
    /// The count of arrivals past `ARRIVALS_COMPARED`, for each state and set of tallies.
    pub(super) alike: HashMap<(State, u32), u8>,
    pub(super) win: Option<Arrival>,
    /// False if runs were left out that might have done better.
    pub is_complete: bool,
    /// True for each pickup that some run takes. It is complete only for `Goal::WinAndPickups`.
    pub is_reached: Vec<bool>,
    /// True for each pickup that some step of the graph meets, even if a tally would end every run before it.
    pub is_in_graph: Vec<bool>,
}

impl Routes {
    pub(super) fn none(states: usize, pickups: usize) -> Self {
        Self {
            arrivals: Vec::new(),
            latest: vec![NONE; states],
            alike: HashMap::new(),
            win: None,
            is_complete: true,
            is_reached: vec![false; pickups],
            is_in_graph: Vec::new(),
        }
    }

    /// Adds an arrival, unless an earlier one at its state is as good or the state has too many.
    pub(super) fn add(&mut self, arrival: Arrival, standings: &Standings) {
        let mut compared = 0;
        for earlier in self.at(arrival.state).take(ARRIVALS_COMPARED) {
            if standings.is_as_good(earlier.standing, arrival.standing) {
                return;
            }
            compared += 1;
        }
        if compared == ARRIVALS_COMPARED {
            let key = (arrival.state, standings.tallies_number(arrival.standing));
            let count = self.alike.entry(key).or_default();
            if *count == ARRIVALS_ALIKE {
                self.is_complete = false;
                return;
            }
            *count += 1;
        }
        let latest = &mut self.latest[arrival.state.index()];
        let earlier = std::mem::replace(latest, self.arrivals.len() as u32);
        self.arrivals.push(Arrival { earlier, ..arrival });
    }

    /// Returns the arrivals at a state, the latest first.
    fn at(&self, state: State) -> impl Iterator<Item = &Arrival> {
        let arrival = |number: u32| self.arrivals.get(number as usize);
        let latest = self.latest.get(state.index()).copied();
        std::iter::successors(latest.and_then(arrival), move |at| arrival(at.earlier))
    }

    pub(crate) fn to_win(&self) -> Option<ControlSequence> {
        self.win.as_ref().map(|win| self.controls(Some(win)))
    }

    pub(crate) fn to(&self, goal: State) -> ControlSequence {
        self.controls(self.at(goal).last())
    }

    /// Returns the controls that lead to a state as far from the start as any that the search reached.
    pub(crate) fn to_furthest(&self) -> ControlSequence {
        self.controls(self.arrivals.last())
    }

    fn controls(&self, end: Option<&Arrival>) -> ControlSequence {
        let back = std::iter::successors(end, |arrival| self.arrivals.get(arrival.parent as usize));
        let steps = Vec::from_iter(back.filter(|arrival| arrival.parent != NONE));
        steps.iter().rev().map(|arrival| usize::from(arrival.control)).collect()
    }
}
