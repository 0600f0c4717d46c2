//! What the playback loop advances: a run through a pack, or a comparison's run of a live game.

use anyhow::Result;

use super::cue::Cue;
use super::input::InputEvent;
use crate::pack::{Outcome, State};

pub(crate) trait Simulation {
    fn input(&mut self, event: InputEvent);

    fn phase(&self) -> Phase;

    /// Enters the next state, and adds what is heard there to `cues`. Returns None if no run is under way.
    fn tick(&mut self, cues: &mut Vec<Cue>) -> Result<Option<Step>>;

    fn position(&self) -> Position;

    /// The loop calls this once the current state is on the screen.
    fn presented(&mut self) {}
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// The start state is shown until the first press.
    Waiting,
    Playing,
    /// The outcome is None if the run reached the end of its controls first.
    Ended(Option<Outcome>),
}

/// A state that a run has entered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub tick: u64,
    pub state: State,
    /// The control that led to this state, which is the idle control for the start.
    pub control: usize,
}

/// Where a run is, which decides the frames to fetch and decode.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Position {
    pub state: State,
    /// The best guess at the next tick's control.
    pub likely_control: usize,
}
