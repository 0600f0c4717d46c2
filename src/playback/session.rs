//! Runs through a graph: where the player stands, who steers, and how the run got there.

use super::IDLE;
use super::input::{Input, Source};
use super::script::Script;
use crate::pack::{Outcome, Pack, Result, State};

/// Changes of control that a run can make before its history has to grow.
const USUAL_SPANS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// The start state is shown until the first press.
    Waiting,
    Playing,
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

/// Every call that takes a pack has to be given the same one.
pub(crate) struct Session {
    /// Steers in place of the input.
    script: Option<Script>,
    input: Input,
    start: State,
    phase: Phase,
    /// None until the run's first tick, which enters the start state.
    step: Option<Step>,
    /// The controls of this run, as they were applied.
    history: Script,
    is_watching: bool,
    was_rewound: bool,
}

impl Session {
    pub(crate) fn new(pack: &Pack, script: Option<Script>) -> Self {
        let (input, history) =
            (Input::new(pack.manifest().latch_ticks()), Script::with_capacity(USUAL_SPANS));
        let mut session = Self {
            script,
            input,
            start: pack.start(),
            phase: Phase::Waiting,
            step: None,
            history,
            is_watching: false,
            was_rewound: false,
        };
        session.restart(false);
        session
    }

    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    pub(crate) fn state(&self) -> State {
        self.step.map_or(self.start, |step| step.state)
    }

    pub(crate) fn history(&self) -> &Script {
        &self.history
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.is_watching
    }

    pub(crate) fn was_rewound(&self) -> bool {
        self.was_rewound
    }

    fn steering_script(&self) -> Option<&Script> {
        if self.is_watching { Some(&self.history) } else { self.script.as_ref() }
    }

    /// The best guess at the next tick's control, for decoding ahead.
    pub(crate) fn likely_control(&self) -> usize {
        match self.steering_script() {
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

    pub(crate) fn release_pointers(&mut self) {
        self.input.release_pointers();
    }

    /// For while time stands still. Keys that are down go on steering.
    pub(crate) fn forget_taps(&mut self) {
        self.input.forget_taps();
    }

    /// Unless `at_once`, or steered by a script, it waits for a press.
    pub(crate) fn restart(&mut self, at_once: bool) {
        self.input.forget_taps();
        self.history.truncate(0);
        (self.step, self.is_watching, self.was_rewound) = (None, false, false);
        self.phase = if at_once || self.script.is_some() { Phase::Playing } else { Phase::Waiting };
    }

    /// Takes back the run's last ticks, so that it can go on from before them.
    pub(crate) fn rewind(&mut self, pack: &Pack, ticks: u64) -> Result<()> {
        self.history.truncate(self.history.ticks().saturating_sub(ticks));
        self.watch();
        self.stop_watching(pack)?;
        (self.phase, self.was_rewound) = (Phase::Playing, true);
        Ok(())
    }

    /// Plays the run again by its own controls.
    pub(crate) fn watch(&mut self) {
        (self.step, self.phase, self.is_watching) = (None, Phase::Playing, true);
    }

    /// Skips to the end of the run.
    pub(crate) fn stop_watching(&mut self, pack: &Pack) -> Result<()> {
        while self.is_watching && self.tick(pack)?.is_some() {}
        self.is_watching = false;
        Ok(())
    }

    /// Enters the next state. None if no run is under way.
    pub(crate) fn tick(&mut self, pack: &Pack) -> Result<Option<Step>> {
        if self.phase != Phase::Playing {
            return Ok(None);
        }
        let graph = pack.graph();
        let step = match self.step {
            None => Step { tick: 0, state: self.start, control: IDLE },
            Some(Step { tick, state, .. }) => {
                let idle = graph.next(state, IDLE)?;
                let control = match self.steering_script() {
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
            || self.steering_script().is_some_and(|script| script.ticks() == step.tick)
        {
            self.phase = Phase::Ended(outcome);
        }
        self.history.push(step.control, u64::from(step.tick > 0 && !self.is_watching));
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

    fn run(session: &mut Session, pack: &Pack) -> Vec<u32> {
        std::iter::from_fn(|| session.tick(pack).unwrap()).map(|step| step.state.0).collect()
    }

    #[test]
    fn the_first_press_starts_the_run_and_steers() {
        let pack = corridor();
        let mut session = Session::new(&pack, None);
        assert_eq!(session.tick(&pack).unwrap(), None);
        session.press(KEY, Some(1));
        session.release(KEY);
        assert_eq!(run(&mut session, &pack), [0, 1, 2, 3, 4]);
        assert_eq!(session.phase(), Phase::Ended(Some(Outcome::Win)));
    }

    #[test]
    fn the_manifest_turns_the_latch_off() {
        let pack = corridor().with_manifest(|manifest| manifest.latch_ms = 0);
        let mut session = Session::new(&pack, None);
        session.press(KEY, Some(1));
        session.release(KEY);
        assert_eq!(run(&mut session, &pack), [0, 1, 2, 3, 5]);
    }

    #[test]
    fn taps_made_during_a_pause_are_dropped() {
        let pack = corridor();
        let mut session = Session::new(&pack, None);
        session.press(KEY, None);
        session.tick(&pack).unwrap();
        session.press(KEY, Some(1));
        session.release(KEY);
        session.forget_taps();
        assert_eq!(run(&mut session, &pack), [1, 2, 3, 5]);
        session.restart(false);
        assert_eq!((session.phase(), session.state()), (Phase::Waiting, State::START));
    }

    #[test]
    fn a_run_can_be_watched_and_then_rewound_to_another_ending() {
        let pack = corridor();
        let mut session = Session::new(&pack, None);
        session.restart(true);
        assert_eq!(run(&mut session, &pack), [0, 1, 2, 3, 5]);
        session.press(KEY, Some(1));
        session.watch();
        assert_eq!(run(&mut session, &pack), [0, 1, 2, 3, 5]);
        session.watch();
        session.stop_watching(&pack).unwrap();
        assert_eq!(
            (session.phase(), session.was_rewound()),
            (Phase::Ended(Some(Outcome::Lose)), false)
        );
        session.rewind(&pack, 2).unwrap();
        assert_eq!(
            (session.state(), run(&mut session, &pack), session.was_rewound()),
            (State(2), vec![3, 4], true)
        );
        assert_eq!(
            run(&mut Session::new(&pack, Some(session.history().clone())), &pack),
            [0, 1, 2, 3, 4]
        );
        session.rewind(&pack, 99).unwrap();
        assert_eq!(run(&mut session, &pack), [1, 2, 3, 4]);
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
            assert_eq!(run(&mut session, &pack), states);
            assert_eq!(session.phase(), Phase::Ended(outcome));
        }
    }
}
