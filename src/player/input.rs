//! Sends keys, pointers and gamepads to the game or to the screens.

use winit::dpi::PhysicalPosition;
use winit::event::KeyEvent;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::gamepad::{Pad, PadEvent};
use super::keys::{self, Meaning};
use super::pack_play::Player;
use super::shell::Shell;
use crate::playback::bindings::Direction;
use crate::playback::input::Source;
use crate::player::screens::compare::Move;
use crate::player::screens::{Action, Contact, Event, Screen, Steer};

const SWITCH: Action = Action::Compare(Move::Switch);

impl Shell<'_> {
    pub fn key(&mut self, event: &KeyEvent) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        let (source, top) = (Source::Key(key as u32), self.screens.top());
        if !event.state.is_pressed() {
            return self.release(source);
        } else if top == Screen::KeyChoice && key != KeyCode::Escape && !event.repeat {
            return keys::name(key)
                .into_iter()
                .for_each(|name| self.handle(Event::KeyChosen(name)));
        }
        if top == Screen::Naming && self.type_name(key, event) {
            return;
        }
        if key == KeyCode::F3 {
            return self
                .seat
                .player
                .iter_mut()
                .filter(|_| !event.repeat)
                .for_each(Player::toggle_meter);
        }
        let is_running = self.screens.is_running() || top == Screen::Countdown;
        let meaning = match self.seat.driver() {
            _ if event.repeat => None,
            Some(_) if self.is_comparing() && key == KeyCode::F2 => Some(Meaning::Action(SWITCH)),
            Some(driver) => driver.helm().keys.meaning(key, self.modifiers, is_running),
            None => keys::Keys::default().meaning(key, self.modifiers, is_running),
        };
        match meaning {
            Some(Meaning::Action(action)) => return self.handle(Event::Act(action)),
            Some(Meaning::Press(None)) if key == KeyCode::Tab && self.is_comparing() => {
                self.handle(Event::Act(SWITCH))
            }
            Some(Meaning::Press(control)) => self.press(source, control),
            None => {}
        }
        if !self.screens.is_steering() {
            match key {
                KeyCode::Enter | KeyCode::NumpadEnter | KeyCode::Space if !event.repeat => {
                    self.screens.confirm()
                }
                KeyCode::Tab if !self.modifiers.alt_key() => {
                    self.screens.navigate(None, self.modifiers.shift_key())
                }
                key => keys::direction(key)
                    .into_iter()
                    .for_each(|direction| self.screens.navigate(Some(direction), false)),
            }
            self.carry_out_effects();
        }
    }

    pub fn pointer(&mut self, source: Source, contact: Contact, position: PhysicalPosition<f64>) {
        let point = [position.x, position.y].map(|pixels| pixels as f32 / self.view.scale);
        match self.screens.pointer(source, contact, point, self.origin.elapsed().as_secs_f64()) {
            // A thumb that was down before the start does not set the run going by sliding.
            Some(Steer::Hold(_))
                if contact == Contact::Moved
                    && matches!(self.screens.top(), Screen::Ready | Screen::Poised) => {}
            Some(Steer::Hold(point)) => self.press(
                source,
                self.seat.driver().and_then(|driver| driver.helm().layout.control_at(point)),
            ),
            Some(Steer::Release) => self.release(source),
            None => {}
        }
        self.carry_out_effects();
    }

    pub fn pad(&mut self, event: PadEvent) {
        match event {
            PadEvent::Unplugged => self.interrupt(),
            PadEvent::Up(pad) => self.release(pad.source()),
            PadEvent::Down(_) if !self.has_focus => {}
            PadEvent::Down(pad) => match pad.in_menu(self.screens.is_steering()) {
                InMenu::Nothing => match self
                    .seat
                    .driver()
                    .and_then(|driver| pad.control(driver.helm().pack.controls()))
                {
                    None if self.screens.top() == Screen::Running => {
                        self.screens.handle(Event::Act(SWITCH))
                    }
                    control => self.press(pad.source(), control),
                },
                InMenu::Move(direction) => self.screens.navigate(Some(direction), false),
                InMenu::Confirm => self.screens.confirm(),
                InMenu::Act(action) => self.screens.handle(Event::Act(action)),
            },
        }
        self.carry_out_effects();
    }

    /// A key can be held ready during a pause, but only a press on the start state begins a run.
    fn press(&mut self, source: Source, control: Option<usize>) {
        if self.screens.is_steering() || self.seat.player.as_ref().is_some_and(Player::has_begun) {
            self.seat.with(|driver| driver.press(source, control));
            match self.screens.top() {
                Screen::Poised => self.screens.handle(Event::Started),
                _ => self.note_start(),
            }
        }
    }

    fn release(&mut self, source: Source) {
        self.seat.with(|driver| driver.release(source));
    }

    fn is_comparing(&self) -> bool {
        matches!(self.screens.top(), Screen::Poised | Screen::Running)
    }

    /// False if the key is no part of typing.
    fn type_name(&mut self, key: KeyCode, event: &KeyEvent) -> bool {
        let letters =
            event.text.iter().flat_map(|text| text.chars()).filter(|letter| !letter.is_control());
        let actions: Vec<Action> = match key {
            KeyCode::Backspace => vec![Action::Compare(Move::Erase)],
            KeyCode::Enter | KeyCode::NumpadEnter if !event.repeat => vec![Action::Back],
            _ => letters.map(|letter| Action::Compare(Move::Type(letter))).collect(),
        };
        actions.iter().for_each(|&action| self.handle(Event::Act(action)));
        !actions.is_empty()
    }
}

#[derive(Debug, PartialEq)]
enum InMenu {
    Nothing,
    Move(Direction),
    Confirm,
    Act(Action),
}

impl Pad {
    fn in_menu(self, is_steering: bool) -> InMenu {
        match self {
            Self::Start => InMenu::Act(Action::Pause),
            _ if is_steering => InMenu::Nothing,
            Self::Cross(direction) | Self::Stick(direction) => InMenu::Move(direction),
            Self::Button(0) => InMenu::Confirm,
            Self::Button(1) => InMenu::Act(Action::Back),
            Self::Button(_) => InMenu::Nothing,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gamepad_works_menus_and_only_start_does_during_a_run() {
        let pads = [Pad::Stick(Direction::Up), Pad::Button(0), Pad::Button(1), Pad::Start];
        assert_eq!(
            pads.map(|pad| pad.in_menu(false)),
            [
                InMenu::Move(Direction::Up),
                InMenu::Confirm,
                InMenu::Act(Action::Back),
                InMenu::Act(Action::Pause)
            ]
        );
        assert_eq!(
            pads.map(|pad| pad.in_menu(true)),
            [InMenu::Nothing, InMenu::Nothing, InMenu::Nothing, InMenu::Act(Action::Pause)]
        );
    }
}
