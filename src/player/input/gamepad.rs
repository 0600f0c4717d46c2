//! Reads gamepads, which may be plugged in or out at any time. All gamepads act as one.

use gilrs::{Axis, Button, EventType, Gilrs};

use crate::pack::Chords;
use crate::playback::bindings::Direction::{self, Down, Left, Right, Up};
use crate::playback::input::Source;
use crate::player::screens::{self, Action};

/// A stick counts as pushed once it passes `PUSHED`, and until it is back inside `RELEASED`.
const PUSHED: f32 = 0.55;
const RELEASED: f32 = 0.35;
const BUTTONS: [Button; 8] = [
    Button::South,
    Button::East,
    Button::West,
    Button::North,
    Button::LeftTrigger,
    Button::RightTrigger,
    Button::LeftTrigger2,
    Button::RightTrigger2,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pad {
    Cross(Direction),
    Stick(Direction),
    /// A button, by its index in `BUTTONS`.
    Button(usize),
    Start,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PadEvent {
    Down(Pad),
    Up(Pad),
    Unplugged,
}

/// What a press does to the screens.
#[derive(Debug, PartialEq)]
pub(crate) enum InMenu {
    Nothing,
    Move(Direction),
    Confirm,
    Act(Action),
}

impl Pad {
    pub fn in_menu(self, is_steering: bool) -> InMenu {
        match self {
            Self::Start => InMenu::Act(Action::Pause),
            _ if is_steering => InMenu::Nothing,
            Self::Cross(direction) | Self::Stick(direction) => InMenu::Move(direction),
            Self::Button(0) => InMenu::Confirm,
            Self::Button(1) => InMenu::Act(Action::Back),
            Self::Button(_) => InMenu::Nothing,
        }
    }

    pub fn source(self) -> Source {
        Source::Pad(match self {
            Self::Cross(direction) => direction as u32,
            Self::Stick(direction) => 4 + direction as u32,
            Self::Start => 8,
            Self::Button(number) => 9 + number as u32,
        })
    }

    pub fn button(self) -> screens::Button {
        match self {
            Self::Cross(_) | Self::Stick(_) => screens::Button::Direction(self.source()),
            Self::Button(_) | Self::Start => screens::Button::Pad(self.source()),
        }
    }

    /// Returns the control that this input holds: a direction's namesake, or for the nth button the nth
    /// control that is neither a direction nor a chord.
    pub fn control(self, controls: &[String]) -> Option<usize> {
        let chords = Chords::of(controls);
        let with = |direction| {
            chords.plain().filter(move |&control| Direction::of(&controls[control]) == direction)
        };
        match self {
            Self::Cross(direction) | Self::Stick(direction) => with(Some(direction)).next(),
            Self::Button(number) => with(None).nth(number),
            Self::Start => None,
        }
    }

    /// Returns the name of the input that holds each control, as on a standard gamepad. It is empty if none does.
    pub fn names(controls: &[String]) -> Vec<String> {
        let arrows = [Left, Right, Up, Down].map(Self::Cross).into_iter().zip(["←", "→", "↑", "↓"]);
        let buttons = (0..).map(Self::Button).zip(["A", "B", "X", "Y", "LB", "RB", "LT", "RT"]);
        let mut names = vec![String::new(); controls.len()];
        for (pad, name) in arrows.chain(buttons) {
            pad.control(controls).into_iter().for_each(|control| names[control] = name.to_owned());
        }
        Chords::of(controls).fill_names(names)
    }

    fn of(button: Button) -> Option<Self> {
        Some(match button {
            Button::DPadLeft => Self::Cross(Left),
            Button::DPadRight => Self::Cross(Right),
            Button::DPadUp => Self::Cross(Up),
            Button::DPadDown => Self::Cross(Down),
            Button::Start => Self::Start,
            button => Self::Button(BUTTONS.iter().position(|other| *other == button)?),
        })
    }
}

/// Which way the left stick is pushed, on each axis.
#[derive(Default)]
struct Stick([Option<Direction>; 2]);

impl Stick {
    fn moved(&mut self, axis: usize, value: f32) -> impl Iterator<Item = PadEvent> + use<> {
        let way = [[Left, Right], [Down, Up]][axis][usize::from(value > 0.0)];
        let threshold = if self.0[axis] == Some(way) { RELEASED } else { PUSHED };
        let now = (value.abs() > threshold).then_some(way);
        let before = std::mem::replace(&mut self.0[axis], now);
        let events =
            [before.map(Pad::Stick).map(PadEvent::Up), now.map(Pad::Stick).map(PadEvent::Down)];
        events.into_iter().flatten().filter(move |_| before != now)
    }
}

/// Sends gamepad events from a new thread, until `send` returns false. If the system's gamepad support cannot
/// start, no events come and no error is reported.
pub(crate) fn listen(send: impl Fn(PadEvent) -> bool + Send + 'static) {
    let body = move || {
        let Ok(mut pads) = Gilrs::new() else { return };
        let mut stick = Stick::default();
        loop {
            let Some(event) = pads.next_event_blocking(None) else {
                // The sleep keeps this thread from spinning on a system that wakes it with no event.
                std::thread::sleep(std::time::Duration::from_millis(4));
                continue;
            };
            let is_heard = match event.event {
                EventType::ButtonPressed(button, _) => {
                    Pad::of(button).map(PadEvent::Down).is_none_or(&send)
                }
                EventType::ButtonReleased(button, _) => {
                    Pad::of(button).map(PadEvent::Up).is_none_or(&send)
                }
                EventType::AxisChanged(Axis::LeftStickX, x, _) => stick.moved(0, x).all(&send),
                EventType::AxisChanged(Axis::LeftStickY, y, _) => stick.moved(1, y).all(&send),
                EventType::Disconnected => {
                    stick = Stick::default();
                    send(PadEvent::Unplugged)
                }
                _ => continue,
            };
            if !is_heard {
                return;
            }
        }
    };
    let _ = std::thread::Builder::new().name("gamepad".into()).spawn(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_control_is_named_by_the_input_that_holds_it() {
        let controls = ["none", "talk", "left", "talk+left", "take"].map(str::to_owned);
        assert_eq!(Pad::names(&controls), ["", "A", "←", "A+←", "B"]);
    }

    #[test]
    fn a_stick_that_trembles_at_the_threshold_is_one_press() {
        let mut stick = Stick::default();
        let events: Vec<_> = [0.2, 0.6, 0.5, 0.6, 0.4, -0.9, -0.4, -0.3, -0.5]
            .into_iter()
            .flat_map(|value| stick.moved(0, value))
            .collect();
        let [left, right] = [Left, Right].map(Pad::Stick);
        assert_eq!(
            events,
            [PadEvent::Down(right), PadEvent::Up(right), PadEvent::Down(left), PadEvent::Up(left)]
        );
    }

    #[test]
    fn buttons_hold_the_controls_that_are_not_directions() {
        let controls = ["none", "jump", "Left", "fire"].map(str::to_owned);
        let held = [Button::DPadLeft, Button::DPadUp, Button::South, Button::East, Button::West]
            .map(|button| Pad::of(button)?.control(&controls));
        assert_eq!(held, [Some(2), None, Some(1), Some(3), None]);
    }

    #[test]
    fn a_gamepad_works_menus_and_only_start_does_during_a_run() {
        for (pad, in_menu, in_run) in [
            (Pad::Stick(Up), InMenu::Move(Up), InMenu::Nothing),
            (Pad::Button(0), InMenu::Confirm, InMenu::Nothing),
            (Pad::Button(1), InMenu::Act(Action::Back), InMenu::Nothing),
            (Pad::Start, InMenu::Act(Action::Pause), InMenu::Act(Action::Pause)),
        ] {
            assert_eq!(pad.in_menu(false), in_menu);
            assert_eq!(pad.in_menu(true), in_run);
        }
    }
}
