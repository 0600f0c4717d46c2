//! Turns presses and releases into one control a tick. A tap is latched: it waits a little for a
//! state that branches on it, so that it is not lost between forks.

use super::IDLE;

/// The most presses that are tracked. It exceeds what two hands can hold, plus the taps that wait.
const MOST_PRESSES: usize = 64;

/// The thing that is pressed. Two keys can hold the same control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Key(u32),
    Mouse,
    Touch(u64),
    Pad(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputEvent {
    /// A press with no control only starts a run that is waiting.
    Press(Source, Option<usize>),
    Release(Source),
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
}

pub(crate) struct Input {
    /// The presses, oldest first.
    presses: Vec<Press>,
    pub latch_ticks: u32,
}

impl Input {
    /// A tap waits up to `latch_ticks` for a state that branches on it. With zero a tap does not wait, but
    /// one that falls between two ticks still counts on the second.
    pub(crate) fn new(latch_ticks: u32) -> Self {
        Self { presses: Vec::with_capacity(MOST_PRESSES), latch_ticks }
    }

    pub(crate) fn apply(&mut self, event: InputEvent) {
        match event {
            InputEvent::Press(source, Some(control)) => self.press(source, control),
            InputEvent::Press(source, None) | InputEvent::Release(source) => self.release(source),
            InputEvent::ReleaseAll => self.presses.clear(),
            InputEvent::ReleasePointers => self
                .presses
                .retain(|press| !matches!(press.held_by, Some(Source::Mouse | Source::Touch(_)))),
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
        if self.presses.len() == MOST_PRESSES {
            let oldest_tap = self.presses.iter().position(|press| press.held_by.is_none());
            self.presses.remove(oldest_tap.unwrap_or(0));
        }
        self.presses.push(Press { control, held_by: Some(source), ..Press::default() });
    }

    pub(crate) fn release(&mut self, source: Source) {
        for press in self.presses.iter_mut().filter(|press| press.held_by == Some(source)) {
            press.held_by = None;
        }
        self.drop_finished_taps();
    }

    /// Forgets the taps that wait. Keys that are still down go on steering.
    pub(crate) fn forget_taps(&mut self) {
        self.presses.retain(|press| press.held_by.is_some());
    }

    /// Returns the control of the newest press, whether that is held or waiting.
    pub(crate) fn newest(&self) -> usize {
        self.presses.last().map_or(IDLE, |press| press.control)
    }

    pub(crate) fn held(&self) -> Option<usize> {
        self.presses.iter().rfind(|press| press.held_by.is_some()).map(|press| press.control)
    }

    /// Returns this tick's control. `branches` is true for a control that leads elsewhere than idle does.
    pub(crate) fn sample(&mut self, branches: impl Fn(usize) -> bool) -> usize {
        let newest_held = self.presses.iter().rposition(|press| press.held_by.is_some());
        let mut candidates = (0..self.presses.len())
            .rev()
            .filter(|&at| self.presses[at].held_by.is_none() || Some(at) == newest_held);
        let answered = candidates.clone().find(|&at| branches(self.presses[at].control));
        let down_this_tick = |&at: &usize| Some(at) == newest_held || !self.presses[at].sampled;
        let chosen = answered.or_else(|| candidates.find(down_this_tick));
        let control = chosen.map_or(IDLE, |at| self.presses[at].control);

        if let Some(at) = answered {
            self.presses[at].answered = true;
            // An older press that could have acted here has lost, and must not act later instead.
            for older in &mut self.presses[..at] {
                older.answered |= older.control != control && branches(older.control);
            }
        }
        for press in &mut self.presses {
            press.sampled = true;
            press.ticks_waited += u32::from(press.held_by.is_none());
        }
        self.drop_finished_taps();
        control
    }

    fn drop_finished_taps(&mut self) {
        let waits = |press: &Press| {
            !press.answered && (!press.sampled || press.ticks_waited < self.latch_ticks)
        };
        self.presses.retain(|press| press.held_by.is_some() || waits(press));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEFT: usize = 1;
    const RIGHT: usize = 2;
    const KEY: Source = Source::Key(7);
    const FINGER: Source = Source::Touch(7);

    fn fork(input: &mut Input) -> usize {
        input.sample(|control| control != IDLE)
    }

    fn corridor(input: &mut Input, ticks: u32) {
        for _ in 0..ticks {
            input.sample(|_| false);
        }
    }

    fn tap(input: &mut Input, control: usize) {
        input.press(KEY, control);
        input.release(KEY);
    }

    #[test]
    fn the_newest_press_wins_and_hands_back() {
        let mut input = Input::new(10);
        input.press(KEY, LEFT);
        assert_eq!(fork(&mut input), LEFT);
        input.press(FINGER, RIGHT);
        assert_eq!(fork(&mut input), RIGHT);
        input.press(KEY, LEFT);
        assert_eq!(fork(&mut input), RIGHT, "a key's repeat is no new press");
        input.release(FINGER);
        assert_eq!(fork(&mut input), LEFT);
        input.release(KEY);
        assert_eq!(fork(&mut input), IDLE);
    }

    #[test]
    fn a_tap_between_ticks_counts_once_even_with_no_latch() {
        for latch in [0, 10] {
            let mut input = Input::new(latch);
            tap(&mut input, LEFT);
            assert_eq!([fork(&mut input), fork(&mut input)], [LEFT, IDLE]);
        }
    }

    #[test]
    fn a_tap_waits_exactly_as_long_as_the_latch() {
        for (latch, wait, expected) in [(5, 4, LEFT), (5, 5, IDLE), (0, 0, IDLE), (1, 0, LEFT)] {
            let mut input = Input::new(latch);
            input.press(KEY, LEFT);
            corridor(&mut input, 3);
            input.release(KEY);
            corridor(&mut input, wait);
            assert_eq!([fork(&mut input), fork(&mut input)], [expected, IDLE], "{latch} {wait}");
        }
    }

    #[test]
    fn a_tap_waits_through_states_that_branch_only_on_other_controls() {
        let mut input = Input::new(10);
        tap(&mut input, LEFT);
        input.press(FINGER, RIGHT);
        assert_eq!(input.sample(|control| control == RIGHT), RIGHT);
        assert_eq!(input.sample(|control| control == LEFT), LEFT);
    }

    #[test]
    fn an_answered_press_is_not_latched() {
        let mut input = Input::new(10);
        input.press(KEY, LEFT);
        fork(&mut input);
        corridor(&mut input, 2);
        input.release(KEY);
        assert_eq!(fork(&mut input), IDLE);
    }

    #[test]
    fn a_change_of_mind_replaces_the_tap_and_a_double_tap_counts_twice() {
        for (second, expected) in [(RIGHT, [RIGHT, IDLE, IDLE]), (LEFT, [LEFT, LEFT, IDLE])] {
            let mut input = Input::new(10);
            tap(&mut input, LEFT);
            corridor(&mut input, 1);
            tap(&mut input, second);
            assert_eq!([(); 3].map(|()| fork(&mut input)), expected);
        }
    }

    #[test]
    fn losing_focus_releases_presses_and_taps() {
        let mut input = Input::new(10);
        tap(&mut input, LEFT);
        input.press(FINGER, RIGHT);
        input.apply(InputEvent::ReleaseAll);
        assert_eq!(fork(&mut input), IDLE);
    }

    #[test]
    fn nothing_sticks_after_any_sequence_of_events() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut input = Input::new(8);
            for _ in 0..500 {
                match random.u8(..10) {
                    0..6 => input.press(Source::Touch(random.u64(..100)), random.usize(1..4)),
                    6..9 => input.release(Source::Touch(random.u64(..100))),
                    _ => drop(input.sample(|control| control == 2)),
                }
            }
            (0..100).for_each(|finger| input.release(Source::Touch(finger)));
            corridor(&mut input, 8);
            assert_eq!(fork(&mut input), IDLE, "seed {seed}");
            assert_eq!(input.presses.capacity(), MOST_PRESSES, "the list must never grow");
        }
    }
}
