//! Turns presses and releases into one control a tick. A tap is latched: it waits a little for a
//! state that branches on it, so that it is not lost between forks. Presses that make up a chord give that chord.

use super::IDLE;
use crate::pack::Chords;

/// The most presses that are tracked. It exceeds what two hands can hold, plus the taps that wait.
const MOST_PRESSES: usize = 64;

/// The thing that is pressed. Two keys can hold the same control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Key(u32),
    Mouse,
    Touch(u64),
    /// A swipe, whose finger may be steering meanwhile.
    Swipe,
    Pad(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputEvent {
    /// A press with no control only starts a run that is waiting.
    Press(Source, Option<usize>),
    Release(Source),
    /// The press was not meant as one, so it ends and leaves no tap.
    Withdraw(Source),
    /// A finger or the mouse has come down on a prompt or an area. Its control is pressed and released at once.
    Tap(Option<usize>),
    /// The window has lost the focus, so no release may ever come.
    ReleaseAll,
    /// The window has changed shape, so no finger that is down can be trusted to report its end.
    ReleasePointers,
    /// Play is paused, so waiting taps are dropped. Keys that are down go on steering.
    ForgetTaps,
}

#[derive(Clone, Copy, Default)]
struct Press {
    control: usize,
    /// None once the press is released. The press is then a tap that waits for the graph to branch on it.
    held_by: Option<Source>,
    /// True once the graph has branched on this press, or on a newer press in its place.
    answered: bool,
    /// True once at least one tick has seen this press.
    sampled: bool,
    ticks_waited: u32,
    /// True if the press steers nothing, however long it is held.
    is_void: bool,
    /// True if the last tick gave a chord of which this press is a member.
    is_joined: bool,
}

impl Source {
    pub(crate) fn is_pointer(self) -> bool {
        matches!(self, Self::Mouse | Self::Touch(_) | Self::Swipe)
    }
}

impl Press {
    fn is_steering(&self) -> bool {
        self.held_by.is_some() && !self.is_void
    }

    /// True if the press is held, or has been since the last tick. Any other is a tap that waits.
    fn is_down(&self) -> bool {
        self.held_by.is_some() || !self.sampled
    }
}

pub(crate) struct Input {
    /// The presses, oldest first.
    presses: Vec<Press>,
    chords: Chords,
    pub latch_ticks: u32,
    /// In a story, presses are joined only where the graph branches on their chord, and releasing one member
    /// makes the others void, so that they take no choice of the next scene.
    pub is_story: bool,
}

impl Input {
    /// A tap waits up to `latch_ticks` for a state that branches on it. With zero a tap does not wait, but
    /// one that falls between two ticks still counts on the second.
    pub(crate) fn new(latch_ticks: u32) -> Self {
        let presses = Vec::with_capacity(MOST_PRESSES);
        Self { presses, chords: Chords::default(), latch_ticks, is_story: false }
    }

    pub(crate) fn with_chords(self, chords: Chords) -> Self {
        Self { chords, ..self }
    }

    #[cfg(test)]
    pub(super) fn capacity(&self) -> usize {
        self.presses.capacity()
    }

    pub(crate) fn apply(&mut self, event: InputEvent) {
        match event {
            InputEvent::Press(source, Some(control)) => self.press(source, control),
            InputEvent::Press(source, None) | InputEvent::Release(source) => self.release(source),
            InputEvent::Withdraw(source) => {
                self.presses.retain(|press| press.held_by != Some(source))
            }
            InputEvent::ReleaseAll => self.presses.clear(),
            InputEvent::Tap(Some(control)) => self.add(Press { control, ..Press::default() }),
            InputEvent::Tap(None) => {}
            InputEvent::ReleasePointers => {
                self.presses.retain(|press| !press.held_by.is_some_and(Source::is_pointer))
            }
            InputEvent::ForgetTaps => self.forget_taps(),
        }
    }

    /// A source holds one control, so a finger that slides to another leaves the first.
    pub(crate) fn press(&mut self, source: Source, control: usize) {
        let is_same = |press: &Press| press.held_by == Some(source) && press.control == control;
        if self.presses.iter().any(is_same) {
            return;
        }
        self.release(source);
        self.add(Press { control, held_by: Some(source), ..Press::default() });
    }

    fn add(&mut self, press: Press) {
        if self.presses.len() == MOST_PRESSES {
            let oldest_tap = self.presses.iter().position(|press| press.held_by.is_none());
            self.presses.remove(oldest_tap.unwrap_or(0));
        }
        self.presses.push(press);
    }

    pub(crate) fn release(&mut self, source: Source) {
        let is_member = |press: &Press| press.held_by == Some(source) && press.is_joined;
        if self.is_story && self.presses.iter().any(is_member) {
            self.presses.iter_mut().for_each(|press| press.is_void |= press.is_joined);
        }
        for press in self.presses.iter_mut().filter(|press| press.held_by == Some(source)) {
            press.held_by = None;
        }
        self.drop_finished_taps();
    }

    /// Forgets the taps that wait. Keys that are still down go on steering.
    pub(crate) fn forget_taps(&mut self) {
        self.presses.retain(|press| press.held_by.is_some());
    }

    /// Makes void each press that is held by one of these sources.
    pub(crate) fn void(&mut self, sources: fn(Source) -> bool) {
        for press in &mut self.presses {
            press.is_void |= press.held_by.is_some_and(sources);
        }
    }

    /// Makes void each finger's or mouse's press of the control that was already down on an earlier tick.
    pub(crate) fn void_old_pointers(&mut self, control: usize) {
        for press in self.presses.iter_mut().filter(|press| press.control == control) {
            press.is_void |= press.sampled && press.held_by.is_some_and(Source::is_pointer);
        }
    }

    /// Returns the control of the newest press, whether that is held or waiting, joined with the others.
    pub(crate) fn newest(&self) -> usize {
        let newest = self.presses.iter().rposition(|press| !press.is_void);
        newest.map_or(IDLE, |at| self.joined(at, |_| true))
    }

    pub(crate) fn held(&self) -> Option<usize> {
        let newest = self.presses.iter().rposition(Press::is_steering)?;
        Some(self.joined(newest, Press::is_steering))
    }

    /// Returns this tick's control. `next` says where a control leads, in any form that can be compared. A
    /// control *branches* if it leads elsewhere than idle does.
    pub(crate) fn sample<T: PartialEq>(&mut self, next: impl Fn(usize) -> T) -> usize {
        let idle = next(IDLE);
        let branches = |control| next(control) != idle;
        // A press matters to a chord if it branches alone, or if the chord leads elsewhere without it.
        let matters = |pressed: usize, given: usize| {
            let rest = || self.chords.without(given, pressed).unwrap_or(IDLE);
            branches(pressed) || (pressed != given && next(given) != next(rest()))
        };
        let acts = |at: usize, given| branches(given) && matters(self.presses[at].control, given);
        // A tap that waits joins a chord only where it acts, so that it waits on and spoils no steering.
        let control_of = |at: usize| {
            let mut control = self.joined(at, |_| true);
            let is_spoilt = |other: usize| !self.presses[other].is_down() && !acts(other, control);
            if self.partners(at, control).any(is_spoilt) {
                control = self.joined(at, Press::is_down);
            }
            if self.is_story && !branches(control) { self.presses[at].control } else { control }
        };

        let newest_held = self.presses.iter().rposition(Press::is_steering);
        let mut candidates = (0..self.presses.len())
            .rev()
            .filter(|&at| self.presses[at].held_by.is_none() || Some(at) == newest_held);
        let winner = candidates.clone().find(|&at| match Some(at) == newest_held {
            true => branches(control_of(at)),
            false => acts(at, control_of(at)),
        });
        let chosen = winner.or_else(|| candidates.find(|&at| self.presses[at].is_down()));
        let control = chosen.map_or(IDLE, control_of);

        // These have one bit for each press.
        let mut members = 0u64;
        let mut answered = 0u64;
        for at in chosen.into_iter().flat_map(|at| self.partners(at, control).chain([at])) {
            members |= u64::from(self.presses[at].control != control) << at;
            answered |= u64::from(matters(self.presses[at].control, control)) << at;
        }
        for (at, press) in self.presses.iter_mut().enumerate() {
            // An older press that could have acted here has lost, and must not act later instead.
            let has_lost = Some(at) < winner
                && !self.chords.holds(control, press.control)
                && branches(press.control);
            press.answered |= has_lost || answered >> at & 1 == 1;
            press.is_joined = members >> at & 1 == 1;
            press.sampled = true;
            press.ticks_waited += u32::from(press.held_by.is_none());
        }
        self.drop_finished_taps();
        control
    }

    /// Returns the widest chord that a press makes with the others that may join it, or else its own control.
    fn joined(&self, at: usize, may_join: fn(&Press) -> bool) -> usize {
        self.chords.widest(self.presses[at].control, |member| self.newest_of(member, may_join))
    }

    /// Returns the presses that hold the rest of a chord, beside the press at `at`.
    fn partners(&self, at: usize, chord: usize) -> impl Iterator<Item = usize> {
        let own = self.presses[at].control;
        let members = self.chords.members(chord).iter();
        let others = members.filter(move |&&member| !self.chords.holds(own, member));
        others.filter_map(|&member| self.newest_of(member, |_| true))
    }

    fn newest_of(&self, control: usize, may_join: fn(&Press) -> bool) -> Option<usize> {
        self.presses.iter().rposition(|press| {
            !press.is_void && may_join(press) && self.chords.holds(press.control, control)
        })
    }

    fn drop_finished_taps(&mut self) {
        let waits = |press: &Press| {
            !press.answered
                && !press.is_void
                && (!press.sampled || press.ticks_waited < self.latch_ticks)
        };
        self.presses.retain(|press| press.held_by.is_some() || waits(press));
    }
}
