//! Sends keys, pointers and gamepads to the game or to the screens.

use winit::dpi::PhysicalPosition;
use winit::event::KeyEvent;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::gamepad::{Pad, PadEvent};
use super::keys::{self, Meaning};
use super::shell::Shell;
use crate::play::bindings::Direction;
use crate::play::input::Source;
use crate::screens::{Action, Contact, Event, Screen, Steer};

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
        let is_running = self.screens.is_running() || top == Screen::Countdown;
        let meaning = match &self.player {
            _ if event.repeat => None,
            Some(player) => player.keys.meaning(key, self.modifiers, is_running),
            None => keys::Keys::default().meaning(key, self.modifiers, is_running),
        };
        match meaning {
            Some(Meaning::Action(action)) => return self.handle(Event::Act(action)),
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
                if contact == Contact::Moved && self.screens.top() == Screen::Ready => {}
            Some(Steer::Hold(point)) => self.press(
                source,
                self.player.as_ref().and_then(|player| player.layout.control_at(point)),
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
                InMenu::Nothing => self.press(
                    pad.source(),
                    self.player.as_ref().and_then(|player| pad.control(player.pack.controls())),
                ),
                InMenu::Move(direction) => self.screens.navigate(Some(direction), false),
                InMenu::Confirm => self.screens.confirm(),
                InMenu::Act(action) => self.screens.handle(Event::Act(action)),
            },
        }
        self.carry_out_effects();
    }

    /// A key can be held ready during a pause, but only a press on the start state begins a run.
    fn press(&mut self, source: Source, control: Option<usize>) {
        if let Some(player) =
            self.player.as_mut().filter(|player| self.screens.is_steering() || player.has_begun())
        {
            player.session.press(source, control);
            self.note_start();
        }
    }

    fn release(&mut self, source: Source) {
        self.player.iter_mut().for_each(|player| player.session.release(source));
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
