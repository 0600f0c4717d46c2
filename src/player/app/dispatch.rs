//! Sends keys, pointers and gamepads to the open activity or to the screens.

use winit::event::KeyEvent;
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};

use super::App;
use super::early_press::{EarlyInput, EarlyPress};
use crate::playback::input::{InputEvent, Source};
use crate::playback::layout::{Area, Touch};
use crate::player::input::gamepad::{InMenu, Pad, PadEvent};
use crate::player::input::keys::{self, Keys, Meaning};
use crate::player::screens::page::InputMode;
use crate::player::screens::{
    Action, Button, Contact, Effect, Event, Press, RunEffect, Screen, Steer, Stroke,
};

impl App<'_> {
    pub fn key(&mut self, event: &KeyEvent, is_synthetic: bool, modifiers: ModifiersState) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        let source = Source::Key(key as u32);
        let top = self.screens.top();
        // winit sends synthetic key events when the focus changes. Those are not presses by the user.
        let stroke = match (event.state.is_pressed(), is_synthetic) {
            (false, true) => return,
            (true, true) => Stroke::FoundDown,
            (false, false) => Stroke::Up,
            (true, false) if event.repeat => Stroke::Repeat,
            (true, false) => Stroke::Down,
        };
        if stroke == Stroke::Up {
            self.release(source);
        }
        let Some(press) = self.screens.stroke(Button::Key(source), stroke) else { return };
        let is_fresh = press == Press::Fresh;
        if is_fresh {
            self.note_early_press(source, EarlyInput::Key(key));
        }
        if top == Screen::KeyChoice && key != KeyCode::Escape && is_fresh {
            return keys::name(key)
                .into_iter()
                .for_each(|name| self.screens.handle(Event::KeyChosen(name)));
        } else if self.screens.page().input == InputMode::Typing
            && self.type_text(key, event, is_fresh)
        {
            return;
        } else if key == KeyCode::F3 {
            let toggle = is_fresh.then_some(Effect::Run(RunEffect::ToggleNotes));
            return self.screens.tell(|model| model.effects.extend(toggle));
        }
        let is_running = self.screens.is_running() || top == Screen::Countdown;
        let can_switch = top == Screen::Hosted && self.screens.is_steering();
        let meaning = match &self.activity {
            _ if !is_fresh => None,
            _ if can_switch && key == KeyCode::F2 => Some(Meaning::Action(Action::Switch)),
            Some(open) => open.controls.keys.meaning(key, modifiers, is_running),
            None => Keys::default().meaning(key, modifiers, is_running),
        };
        match meaning {
            Some(Meaning::Action(action)) => return self.screens.handle(Event::Act(action)),
            Some(Meaning::Press(None)) if can_switch && key == KeyCode::Tab => {
                self.screens.handle(Event::Act(Action::Switch))
            }
            Some(Meaning::Press(control)) => self.press(source, control),
            None => {}
        }
        if !self.screens.is_steering() {
            let direction = keys::direction(key);
            match key {
                KeyCode::Enter | KeyCode::NumpadEnter | KeyCode::Space if is_fresh => {
                    self.screens.confirm()
                }
                KeyCode::Tab if !modifiers.alt_key() => {
                    self.screens.navigate(None, modifiers.shift_key())
                }
                _ if direction.is_some() => self.screens.navigate(direction, false),
                _ => {}
            }
        }
    }

    /// Takes a finger or the mouse. `point` is in points, and `now` is in seconds.
    pub fn pointer(&mut self, source: Source, contact: Contact, point: [f32; 2], now: f64) {
        let is_early = self.early_presses.iter().any(|press| press.source == source);
        match contact {
            Contact::Down => self.note_early_press(source, EarlyInput::Pointer(point)),
            Contact::Moved if is_early => self.note_early_press(source, EarlyInput::Pointer(point)),
            Contact::Moved => {}
            Contact::Up | Contact::Cancelled => self.forget_early_press(source),
        }
        match self.screens.pointer(source, contact, point, now) {
            // A thumb that was down before the start does not set the run going by sliding.
            Some(Steer::Hold(_))
                if contact == Contact::Moved && self.screens.page().input == InputMode::Waiting => {
            }
            Some(Steer::Hold(point)) => {
                if let Some(open) = &mut self.activity
                    && let Some(spot) = open.controls.layout.spot(point)
                {
                    // The system may never have reported the end of the last touch with this number.
                    if contact == Contact::Down {
                        open.lift(source);
                    }
                    let events = open.touch(source, spot, now);
                    return events.into_iter().for_each(|event| self.pass_on(event));
                }
                let window = Area::whole(self.screens.size());
                let open = self.activity.as_ref();
                match open.map(|open| open.activity.touch_at(point, window, &open.controls.layout))
                {
                    Some(Touch::Hold(control)) => self.press(source, control),
                    Some(Touch::Tap(control)) if contact == Contact::Down => {
                        self.pass_on(InputEvent::Tap(control));
                        self.screens.let_go(source);
                    }
                    // A finger that slides over a target does not tap it.
                    Some(Touch::Tap(_)) | None => {}
                }
            }
            Some(Steer::Release) => self.activity.iter_mut().for_each(|open| open.lift(source)),
            None => {}
        }
    }

    pub(super) fn pad(&mut self, event: PadEvent) {
        match event {
            PadEvent::Unplugged => {
                self.screens.unplug_gamepad();
                self.interrupt();
            }
            PadEvent::Up(pad) => {
                self.screens.stroke(pad.button(), Stroke::Up);
                self.release(pad.source());
            }
            PadEvent::Down(pad) => {
                // A gamepad's Back button also steers, so the result screen ignores it for a moment too.
                if self.screens.stroke(pad.button(), Stroke::Down).is_some()
                    && !self.screens.is_settling()
                {
                    self.note_early_press(pad.source(), EarlyInput::Pad(pad));
                    self.press_pad(pad);
                }
            }
        }
    }

    fn press_pad(&mut self, pad: Pad) {
        match pad.in_menu(self.screens.is_steering()) {
            InMenu::Nothing => {
                let pack = self.activity.as_ref().map(|open| &open.controls.pack);
                match pack.and_then(|pack| pad.control(pack.controls())) {
                    None if self.screens.top() == Screen::Hosted && self.screens.is_running() => {
                        self.screens.handle(Event::Act(Action::Switch))
                    }
                    control => self.press(pad.source(), control),
                }
            }
            InMenu::Move(direction) => self.screens.navigate(Some(direction), false),
            InMenu::Confirm => self.screens.confirm(),
            InMenu::Act(action) => self.screens.handle(Event::Act(action)),
        }
    }

    fn press(&mut self, source: Source, control: Option<usize>) {
        self.pass_on(InputEvent::Press(source, control));
    }

    /// Passes a press or a tap to the run. A key can be held ready during a pause, but no press in a menu begins a run.
    fn pass_on(&mut self, event: InputEvent) {
        if self.screens.is_steering() || self.screens.model().has_begun {
            self.input(event);
        }
        if self.screens.page().input == InputMode::Waiting {
            self.screens.handle(Event::Started);
        }
    }

    fn release(&mut self, source: Source) {
        self.forget_early_press(source);
        self.input(InputEvent::Release(source));
    }

    fn note_early_press(&mut self, source: Source, input: EarlyInput) {
        if self.screens.top() == Screen::Loading {
            self.forget_early_press(source);
            self.early_presses.push(EarlyPress { source, input });
        }
    }

    fn forget_early_press(&mut self, source: Source) {
        self.early_presses.retain(|press| press.source != source);
    }

    /// Once a level has loaded, presses again whatever is still held, so that it starts the run and steers.
    pub(super) fn repeat_early_presses(&mut self, now: f64) {
        if self.screens.top() == Screen::Loading {
            return;
        }
        for EarlyPress { source, input } in std::mem::take(&mut self.early_presses) {
            let Some(open) = self.activity.as_ref().filter(|_| self.screens.is_steering()) else {
                return;
            };
            let control = match input {
                EarlyInput::Key(key) => open.controls.keys.control(key),
                EarlyInput::Pad(pad) => pad.control(open.controls.pack.controls()),
                EarlyInput::Pointer(point) => {
                    self.pointer(source, Contact::Down, point, now);
                    None
                }
            };
            if control.is_some() {
                self.press(source, control);
            }
        }
    }

    /// Types the key's text into a hosted screen. Returns false if the key has no part in typing.
    fn type_text(&mut self, key: KeyCode, event: &KeyEvent, is_fresh: bool) -> bool {
        let letters =
            event.text.iter().flat_map(|text| text.chars()).filter(|letter| !letter.is_control());
        let actions: Vec<Action> = match key {
            KeyCode::Backspace => vec![Action::Erase],
            KeyCode::Enter | KeyCode::NumpadEnter if is_fresh => vec![Action::Back],
            _ => letters.map(Action::Type).collect(),
        };
        actions.iter().for_each(|&action| self.screens.handle(Event::Act(action)));
        !actions.is_empty()
    }
}
