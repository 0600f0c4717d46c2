//! Tracks the keys and gamepad buttons that are down, so that one that is held over from play does
//! nothing in a menu.

use crate::playback::input::Source;

/// Seconds within which a released stick may spring past its centre.
pub(super) const REBOUND: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Button {
    Key(Source),
    /// A gamepad's button.
    Pad(Source),
    /// One direction of the stick or the d-pad. A thumb can roll to the next without letting go.
    Direction(Source),
}

/// What the system reports of a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stroke {
    Down,
    Repeat,
    /// The key was already down when the window regained the focus.
    FoundDown,
    Up,
}

/// A stroke that is acted on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Press {
    Fresh,
    /// An automatic repeat of a key that was pressed in a menu.
    Repeat,
}

#[derive(Default)]
pub(super) struct HeldButtons {
    /// Each button that is down, with true if it is held over from play.
    down: Vec<(Button, bool)>,
    /// The keys that were down when the window lost the focus. No release is reported without the focus.
    left_down: Vec<Button>,
    /// The seconds left in which a new direction counts as the stick's rebound.
    rebound: f64,
}

impl HeldButtons {
    /// Records a stroke. During play a press always counts, so that a lost release cannot cost a run.
    pub fn take(&mut self, button: Button, stroke: Stroke, is_playing: bool) -> Option<Press> {
        let was_left_down = self.left_down.contains(&button);
        self.left_down.retain(|other| *other != button);
        let at = self.down.iter().position(|(other, _)| *other == button);
        let was_held_over = at.map(|at| self.down.swap_remove(at).1);
        let is_direction = matches!(button, Button::Direction(_));
        let press = match (stroke, was_held_over) {
            (Stroke::Up, Some(true)) if is_direction => {
                self.rebound = REBOUND;
                return None;
            }
            (Stroke::Up, _) => return None,
            // Any other key that is found down may have its real press next in the queue.
            (Stroke::FoundDown, None) if !was_left_down => return None,
            (Stroke::Down, _) if is_playing => Some(Press::Fresh),
            (Stroke::Down, None) if is_direction && self.is_direction_held_over() => None,
            (Stroke::Down, None) => Some(Press::Fresh),
            // X11 reports the first repeat after a change of focus as a press.
            (Stroke::Down | Stroke::Repeat, Some(false)) => Some(Press::Repeat),
            _ => None,
        };
        self.down.push((button, press.is_none()));
        press
    }

    /// Marks every button that is down as held over from play.
    pub fn hold_over(&mut self) {
        self.down.iter_mut().for_each(|(_, is_held_over)| *is_held_over = true);
    }

    pub fn update(&mut self, seconds: f64) {
        self.rebound = (self.rebound - seconds).max(0.0);
    }

    pub fn lose_focus(&mut self) {
        let keys = self.down.extract_if(.., |(button, _)| matches!(button, Button::Key(_)));
        self.left_down = keys.map(|(key, _)| key).collect();
    }

    pub fn unplug_gamepad(&mut self) {
        self.down.retain(|(button, _)| matches!(button, Button::Key(_)));
    }

    fn is_direction_held_over(&self) -> bool {
        self.rebound > 0.0
            || self.down.iter().any(|held| matches!(held, (Button::Direction(_), true)))
    }
}
