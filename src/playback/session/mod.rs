//! A run through a pack's graph: where it is, what it carries, who steers it, and the controls that led there.

use std::sync::Arc;

use anyhow::Result;

use super::IDLE;
use super::choosing::{self, Chooser};
use super::controls_file::ControlSequence;
use super::cue::{self, Cue};
use super::input::{Input, InputEvent};
use super::random_bot::RandomBot;
use super::rules::{Rulebook, Tallies};
use super::simulation::{Phase, Position, Simulation, Step};
use crate::pack::{self, Chords, Outcome, Overlay, Pack, State};

/// The number of changes of control that a run can make before its history has to allocate.
const USUAL_SPANS: usize = 1 << 14;
/// Seconds that one rewind takes back, in a game or in a story of format 4.
const REWIND_SECONDS: f64 = 3.0;

pub(crate) struct Session {
    pack: Arc<Pack>,
    steering: Steering,
    input: Input,
    chooser: Option<Chooser>,
    phase: Phase,
    /// None until the run's first tick, which enters the start state.
    step: Option<Step>,
    /// The controls of this run, as they were applied.
    history: ControlSequence,
    tallies: Tallies,
    is_watching: bool,
}

enum Steering {
    User,
    ControlSequence(ControlSequence),
    Random(RandomBot),
}

impl Session {
    /// Starts a session. A `sequence` of controls, if there is one, steers in place of the input.
    pub(crate) fn new(pack: Arc<Pack>, sequence: Option<ControlSequence>) -> pack::Result<Self> {
        Self::steered_by(pack, sequence.map_or(Steering::User, Steering::ControlSequence))
    }

    /// Starts a session that a bot steers at random for `ticks` ticks. A run that ends meanwhile restarts.
    pub(crate) fn at_random(pack: Arc<Pack>, ticks: u64) -> pack::Result<Self> {
        Self::steered_by(pack, Steering::Random(RandomBot::new(ticks)))
    }

    fn steered_by(pack: Arc<Pack>, steering: Steering) -> pack::Result<Self> {
        // The overlays are read now, so that no tick has to read them.
        pack.graph().overlay(pack.start())?;
        let chooser = Chooser::of(&pack);
        let chords = Chords::of(pack.controls());
        let mut input = Input::new(pack.manifest().latch_ticks()).with_chords(chords);
        input.is_story = chooser.is_some();
        let mut session = Self {
            tallies: Tallies::new(Arc::new(Rulebook::of(&pack)?), pack.graph(), pack.start())?,
            input,
            chooser,
            pack,
            steering,
            phase: Phase::Waiting,
            step: None,
            history: ControlSequence::with_capacity(USUAL_SPANS),
            is_watching: false,
        };
        session.restart(false);
        Ok(session)
    }

    pub(crate) fn pack(&self) -> &Arc<Pack> {
        &self.pack
    }

    pub(crate) fn state(&self) -> State {
        self.step.map_or(self.pack.start(), |step| step.state)
    }

    pub(crate) fn history(&self) -> &ControlSequence {
        &self.history
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.is_watching
    }

    pub(crate) fn was_rewound(&self) -> bool {
        self.history.was_rewound
    }

    pub(crate) fn tallies(&self) -> &Tallies {
        &self.tallies
    }

    /// None before the run's first tick.
    pub(crate) fn step(&self) -> Option<Step> {
        self.step
    }

    /// Returns the number of the current state's overlay, and the overlay itself.
    pub(crate) fn overlay(&self) -> pack::Result<(u32, &Overlay)> {
        self.pack.graph().overlay(self.state())
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        if let Phase::Ended(outcome) = self.phase { outcome } else { None }
    }

    /// Returns the name of the run's ending, unless the rules have overruled the last state's outcome.
    pub(crate) fn ending(&self) -> pack::Result<Option<&str>> {
        let is_states =
            self.outcome().is_some() && self.outcome() == self.pack.outcome(self.state())?;
        Ok(self.overlay()?.1.ending.as_deref().filter(|_| is_states))
    }

    /// Returns the ticks that the random bot has left, or None if no bot steers.
    pub(crate) fn ticks_left(&self) -> Option<u64> {
        let Steering::Random(bot) = &self.steering else { return None };
        Some(bot.ticks_left)
    }

    /// Returns to the start. A run that the user steers then waits for a press, unless `at_once` is true.
    pub(crate) fn restart(&mut self, at_once: bool) {
        self.input.forget_taps();
        self.begin_afresh();
        self.history.truncate(0);
        self.tallies.restart();
        (self.step, self.is_watching, self.history.was_rewound) = (None, false, false);
        let waits = !at_once && matches!(self.steering, Steering::User);
        self.phase = if waits { Phase::Waiting } else { Phase::Playing };
    }

    /// In a story, keeps the presses that are down from taking a choice.
    fn begin_afresh(&mut self) {
        self.chooser.iter_mut().for_each(|chooser| chooser.begin_afresh(&mut self.input));
    }

    /// Goes back to a story's last choice, or a few seconds in any other pack.
    pub(crate) fn rewind(&mut self) -> pack::Result<()> {
        let ticks = if self.pack.story().is_some() {
            let is_over = matches!(self.phase, Phase::Ended(_));
            self.history.ticks() - choosing::last_choice(&self.pack, &self.history, is_over)?
        } else {
            (REWIND_SECONDS * self.pack.frame_rate().per_second()).ceil() as u64
        };
        self.rewind_by(ticks)
    }

    /// Undoes the run's last `ticks` ticks, so that play goes on from before them.
    pub(super) fn rewind_by(&mut self, ticks: u64) -> pack::Result<()> {
        self.begin_afresh();
        self.history.truncate(self.history.ticks().saturating_sub(ticks));
        self.history.was_rewound = true;
        self.go_on_from_history().map(drop)
    }

    /// Resumes a saved run. If that run is empty or over, this returns false and goes back to the start.
    pub(crate) fn resume(&mut self, run: &ControlSequence) -> pack::Result<bool> {
        self.restart(false);
        run.spans().for_each(|(control, ticks)| self.history.push(control, ticks));
        self.history.was_rewound = run.was_rewound;
        let goes_on = run.ticks() > 0 && self.go_on_from_history()?;
        if !goes_on {
            self.restart(false);
        }
        Ok(goes_on)
    }

    /// Replays the history unseen, and plays on from its end. Returns false if it ends in an outcome.
    fn go_on_from_history(&mut self) -> pack::Result<bool> {
        self.watch();
        self.stop_watching()?;
        Ok(std::mem::replace(&mut self.phase, Phase::Playing) == Phase::Ended(None))
    }

    /// Starts to play the run again by its own controls.
    pub(crate) fn watch(&mut self) {
        self.tallies.restart();
        (self.step, self.phase, self.is_watching) = (None, Phase::Playing, true);
    }

    /// Skips to the end of the run.
    pub(crate) fn stop_watching(&mut self) -> pack::Result<()> {
        while self.is_watching && self.next_step()?.is_some() {}
        self.is_watching = false;
        Ok(())
    }

    /// Enters the next state, with no picture and no cues. Returns None if no run is under way.
    pub(crate) fn next_step(&mut self) -> pack::Result<Option<Step>> {
        if self.phase != Phase::Playing || self.ticks_left() == Some(0) {
            return Ok(None);
        }
        let graph = self.pack.graph();
        if let Steering::Random(bot) = &mut self.steering {
            bot.steer(&mut self.input, graph.control_count());
        }
        let step = match self.step {
            None => Step { tick: 0, state: self.pack.start(), control: IDLE },
            Some(Step { tick, state, .. }) => {
                if let Some(chooser) = self.chooser.as_mut().filter(|_| !self.is_watching) {
                    chooser.before_tick(graph.overlay(state)?.1, &mut self.input);
                }
                let control = match self.sequence() {
                    Some(_) => self.position().likely_control,
                    None => self.input.sample(|control| graph.next(state, control).ok()),
                };
                Step { tick: tick + 1, state: graph.next(state, control)?, control }
            }
        };
        let outcome = self.tallies.enter(graph, step.state)?;
        if outcome.is_some()
            || self.sequence().is_some_and(|sequence| sequence.ticks() == step.tick)
        {
            self.phase = Phase::Ended(outcome);
        }
        self.history.push(step.control, u64::from(step.tick > 0 && !self.is_watching));
        self.step = Some(step);
        Ok(self.step)
    }

    fn sequence(&self) -> Option<&ControlSequence> {
        match &self.steering {
            _ if self.is_watching => Some(&self.history),
            Steering::ControlSequence(sequence) => Some(sequence),
            Steering::User | Steering::Random(_) => None,
        }
    }
}

impl Simulation for Session {
    /// Any press starts a waiting run. One that holds a control steers as well, except in a story.
    fn input(&mut self, event: InputEvent) {
        let overlay = self.pack.graph().overlay(self.state());
        match (&mut self.chooser, overlay) {
            (Some(chooser), Ok((_, overlay))) => chooser.apply(event, overlay, &mut self.input),
            _ => self.input.apply(event),
        }
        let is_press = matches!(event, InputEvent::Press(..) | InputEvent::Tap(_));
        if self.phase == Phase::Waiting && is_press {
            self.phase = Phase::Playing;
            self.begin_afresh();
        }
    }

    fn phase(&self) -> Phase {
        self.phase
    }

    fn tick(&mut self, cues: &mut Vec<Cue>) -> Result<Option<Step>> {
        let Some(step) = self.next_step()? else { return Ok(None) };
        cues.extend((step.tick == 0).then_some(Cue::Restart));
        cues.extend(cue::on_entering(self.pack.graph().cues(step.state)?));
        cues.extend(self.tallies.cues());
        Ok(Some(step))
    }

    fn position(&self) -> Position {
        let likely_control = match self.sequence() {
            Some(sequence) => {
                sequence.control_at(self.step.map_or(0, |step| step.tick)).unwrap_or(IDLE)
            }
            None => self.input.newest(),
        };
        Position { state: self.state(), likely_control }
    }

    /// A bot's run restarts only after a present, so that its last state is seen and the pace is kept.
    fn presented(&mut self) {
        if self.ticks_left().is_some() && matches!(self.phase, Phase::Ended(_)) {
            self.restart(true);
        }
    }
}

#[cfg(test)]
mod tests;
