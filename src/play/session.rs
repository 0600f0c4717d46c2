//! Runs through a graph: where the player stands, who steers, and whether time passes.

use super::IDLE;
use super::input::{Input, Source};
use super::script::Script;
use crate::pack::{Outcome, Pack, Result, State};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// The start state is shown until the first press.
    Waiting,
    Playing,
    Paused,
    /// With no outcome if a script ran out first.
    Ended(Option<Outcome>),
}

/// A state that a run has entered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub tick: u64,
    pub state: State,
    /// The control that led here. Idle for the start.
    pub control: usize,
}

impl Step {
    const FIRST: Self = Self { tick: 0, state: State::START, control: IDLE };
}

pub(crate) struct Session<'a> {
    pack: &'a Pack,
    /// Steers in place of the input.
    script: Option<Script>,
    input: Input,
    phase: Phase,
    /// None until the run's first tick, which enters the start state.
    step: Option<Step>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(pack: &'a Pack, script: Option<Script>) -> Self {
        let input = Input::new(pack.manifest().latch_ticks());
        let mut session = Self { pack, script, input, phase: Phase::Waiting, step: None };
        session.restart();
        session
    }

    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    pub(crate) fn state(&self) -> State {
        self.step.map_or(State::START, |step| step.state)
    }

    /// The best guess at the next tick's control, for decoding ahead.
    pub(crate) fn likely_control(&self) -> usize {
        match &self.script {
            Some(script) => {
                script.control_at(self.step.map_or(0, |step| step.tick)).unwrap_or(IDLE)
            }
            None => self.input.newest(),
        }
    }

    /// Any press starts the run. One that holds a control steers as well.
    pub(crate) fn press(&mut self, source: Source, control: Option<usize>) {
        if self.phase == Phase::Waiting {
            self.phase = Phase::Playing;
        }
        match control {
            Some(control) => self.input.press(source, control),
            None => self.input.release(source),
        }
    }

    pub(crate) fn release(&mut self, source: Source) {
        self.input.release(source);
    }

    pub(crate) fn release_all(&mut self) {
        self.input.release_all();
    }

    pub(crate) fn toggle_pause(&mut self) {
        self.input.forget_taps();
        self.phase = match self.phase {
            Phase::Playing => Phase::Paused,
            Phase::Paused => Phase::Playing,
            phase => phase,
        };
    }

    pub(crate) fn restart(&mut self) {
        self.input.forget_taps();
        self.step = None;
        self.phase = if self.script.is_some() { Phase::Playing } else { Phase::Waiting };
    }

    /// Enters the next state. None if no run is under way.
    pub(crate) fn tick(&mut self) -> Result<Option<Step>> {
        if self.phase != Phase::Playing {
            return Ok(None);
        }
        let graph = self.pack.graph();
        let step = match self.step {
            None => Step::FIRST,
            Some(Step { tick, state, .. }) => {
                let idle = graph.next(state, IDLE)?;
                let control = match self.script {
                    Some(_) => self.likely_control(),
                    None => {
                        self.input.sample(|control| graph.next(state, control).ok() != Some(idle))
                    }
                };
                Step { tick: tick + 1, state: graph.next(state, control)?, control }
            }
        };
        let outcome = graph.outcome(step.state)?;
        if outcome.is_some()
            || self.script.as_ref().is_some_and(|script| script.ticks() == step.tick)
        {
            self.phase = Phase::Ended(outcome);
        }
        self.step = Some(step);
        Ok(self.step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::TestPack;

    const KEY: Source = Source::Key(1);

    /// A corridor of three states, then a fork: left wins, and all else loses.
    fn corridor() -> TestPack {
        TestPack::new(
            &[[1, 1, 1], [2, 2, 2], [3, 3, 3], [5, 4, 5], [4; 3], [5; 3]],
            &[(4, Outcome::Win), (5, Outcome::Lose)],
        )
    }

    fn run(session: &mut Session) -> Vec<u32> {
        std::iter::from_fn(|| session.tick().unwrap()).map(|step| step.state.0).collect()
    }

    #[test]
    fn the_first_press_starts_the_run_and_steers() {
        let pack = corridor();
        let mut session = Session::new(&pack, None);
        assert_eq!(session.tick().unwrap(), None);
        session.press(KEY, Some(1));
        session.release(KEY);
        assert_eq!(run(&mut session), [0, 1, 2, 3, 4]);
        assert_eq!(session.phase(), Phase::Ended(Some(Outcome::Win)));
    }

    #[test]
    fn the_manifest_turns_the_latch_off() {
        let pack = corridor().with_manifest(|manifest| manifest.latch_ms = 0);
        let mut session = Session::new(&pack, None);
        session.press(KEY, Some(1));
        session.release(KEY);
        assert_eq!(run(&mut session), [0, 1, 2, 3, 5]);
    }

    #[test]
    fn a_pause_stops_time_and_drops_taps_made_during_it() {
        let pack = corridor();
        let mut session = Session::new(&pack, None);
        session.press(KEY, None);
        session.tick().unwrap();
        session.toggle_pause();
        session.press(KEY, Some(1));
        session.release(KEY);
        assert_eq!(session.tick().unwrap(), None);
        session.toggle_pause();
        assert_eq!(run(&mut session), [1, 2, 3, 5]);
        session.restart();
        assert_eq!((session.phase(), session.state()), (Phase::Waiting, State::START));
    }

    #[test]
    fn a_script_stops_at_an_outcome_or_at_its_last_control() {
        let pack = corridor();
        for (ticks, states, outcome) in
            [(0, &[0][..], None), (2, &[0, 1, 2], None), (9, &[0, 1, 2, 3, 4], Some(Outcome::Win))]
        {
            let mut script = Script::default();
            script.push(1, ticks);
            let mut session = Session::new(&pack, Some(script));
            assert_eq!(run(&mut session), states);
            assert_eq!(session.phase(), Phase::Ended(outcome));
        }
    }
}
