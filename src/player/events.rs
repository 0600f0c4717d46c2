//! The window's event loop. It sends keys, pointers and gamepads to the game or to the screens.

use std::time::{Duration, Instant};

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalPosition;
use winit::event::{KeyEvent, MouseButton, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};
use winit::window::WindowId;

use super::game::OpenGame;
use super::gamepad::{self, InMenu, PadEvent};
use super::keys::{self, Keys, Meaning};
use super::options::{Opening, Options, Totals};
use super::screens::page::InputMode;
use super::screens::{Action, Contact, Event, Screen, Steer};
use super::shell::{Message, Next, Shell};
use super::view::View;
use crate::playback::input::{InputEvent, Source};
use crate::support::progress::Progress;

#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on; `mutoscope replay` plays a pack without one")]
pub(crate) struct NoDisplay;

/// Opens the window, and returns when the user quits.
pub(crate) fn run(options: Options, progress: &dyn Progress) -> Result<Totals> {
    if let Some((opening, _)) = &options.game {
        Keys::new(opening.pack(), &Default::default())?;
    }
    let event_loop = EventLoop::with_user_event().build().map_err(|_| NoDisplay)?;
    let mut app = App {
        lifecycle: Lifecycle::Starting(Box::new(options), event_loop.create_proxy()),
        progress,
        has_focus: true,
        modifiers: ModifiersState::empty(),
        cursor: PhysicalPosition::default(),
    };
    event_loop.run_app(&mut app)?;
    match app.lifecycle {
        Lifecycle::Closed(result) => result,
        _ => Ok(Totals::default()),
    }
}

struct App<'a> {
    lifecycle: Lifecycle<'a>,
    progress: &'a dyn Progress,
    has_focus: bool,
    modifiers: ModifiersState,
    cursor: PhysicalPosition<f64>,
}

enum Lifecycle<'a> {
    Starting(Box<Options>, EventLoopProxy<Message>),
    Open(Box<Shell<'a>>),
    Closed(Result<Totals>),
}

impl App<'_> {
    /// The surface has to go while the connection to the display is still there.
    fn close(&mut self, event_loop: &ActiveEventLoop, error: Option<anyhow::Error>) {
        let result = match std::mem::replace(
            &mut self.lifecycle,
            Lifecycle::Closed(Ok(Totals::default())),
        ) {
            Lifecycle::Starting(..) => Ok(Totals::default()),
            Lifecycle::Open(shell) => shell.finish(),
            Lifecycle::Closed(result) => result,
        };
        self.lifecycle = Lifecycle::Closed(error.map_or(result, Err));
        event_loop.exit();
    }
}

impl ApplicationHandler<Message> for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.lifecycle = match std::mem::replace(
            &mut self.lifecycle,
            Lifecycle::Closed(Ok(Totals::default())),
        ) {
            Lifecycle::Starting(options, proxy) => {
                match open(event_loop, *options, proxy, self.progress) {
                    Ok(shell) => Lifecycle::Open(Box::new(shell)),
                    Err(error) => return self.close(event_loop, Some(error)),
                }
            }
            lifecycle => lifecycle,
        };
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Lifecycle::Open(shell) = &mut self.lifecycle else { return };
        shell.keep_time();
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => shell.exit.is_due = true,
            WindowEvent::Resized(size) => shell.resize(size.into()),
            WindowEvent::ScaleFactorChanged { .. } => shell.rescale(),
            WindowEvent::RedrawRequested => shell.view.expose(),
            WindowEvent::Focused(true) => self.has_focus = true,
            WindowEvent::Focused(false) => {
                self.has_focus = false;
                shell.interrupt();
            }
            WindowEvent::Occluded(true) => shell.interrupt(),
            WindowEvent::DroppedFile(path) => shell.take_dropped(&path),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            // winit makes up key events when focus changes. They are nobody's presses.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                shell.key(&event, self.modifiers)
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = position;
                shell.pointer(Source::Mouse, Contact::Moved, position);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                let contact = if state.is_pressed() { Contact::Down } else { Contact::Up };
                shell.pointer(Source::Mouse, contact, self.cursor);
            }
            WindowEvent::Touch(touch) => {
                let contact = match touch.phase {
                    TouchPhase::Started => Contact::Down,
                    TouchPhase::Moved => Contact::Moved,
                    TouchPhase::Ended => Contact::Up,
                    TouchPhase::Cancelled => Contact::Cancelled,
                };
                shell.pointer(Source::Touch(touch.id), contact, touch.location);
            }
            _ => {}
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, message: Message) {
        let Lifecycle::Open(shell) = &mut self.lifecycle else { return };
        shell.keep_time();
        match message {
            Message::Pad(PadEvent::Down(_)) if !self.has_focus => {}
            Message::Pad(event) => shell.pad(event),
            Message::Scanned(entries) => shell.show_entries(entries),
            Message::Opened(request, opened) => shell.receive(request, opened),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Lifecycle::Open(shell) = &mut self.lifecycle else { return };
        let must_quit = shell.exit.is_due || self.progress.advance(0).is_err();
        match if must_quit { Ok(Next::Quit) } else { shell.turn() } {
            Ok(Next::Now) => event_loop.set_control_flow(ControlFlow::Poll),
            Ok(Next::After(seconds)) => event_loop.set_control_flow(ControlFlow::WaitUntil(
                Instant::now() + Duration::from_secs_f64(seconds),
            )),
            quit => self.close(event_loop, quit.err()),
        }
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.close(event_loop, None);
    }
}

fn open<'a>(
    event_loop: &ActiveEventLoop,
    options: Options,
    proxy: EventLoopProxy<Message>,
    progress: &'a dyn Progress,
) -> Result<Shell<'a>> {
    let baked = match &options.game {
        Some((Opening::Pack(opened), _)) if opened.stand_in.is_none() => Some(&opened.pack),
        _ => None,
    };
    let view = View::open(event_loop, options.size, baked)?;
    let for_pads = proxy.clone();
    gamepad::listen(move |event| for_pads.send_event(Message::Pad(event)).is_ok());
    Shell::new(view, options, proxy, progress)
}

impl Shell<'_> {
    fn key(&mut self, event: &KeyEvent, modifiers: ModifiersState) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        let (source, top) = (Source::Key(key as u32), self.screens.top());
        if !event.state.is_pressed() {
            return self.input(InputEvent::Release(source));
        } else if top == Screen::KeyChoice && key != KeyCode::Escape && !event.repeat {
            return keys::name(key)
                .into_iter()
                .for_each(|name| self.handle(Event::KeyChosen(name)));
        } else if self.screens.page().input == InputMode::Typing && self.type_text(key, event) {
            return;
        } else if key == KeyCode::F3 {
            let play =
                self.game.as_mut().and_then(OpenGame::pack_play_mut).filter(|_| !event.repeat);
            return play.into_iter().for_each(|play| play.toggle_figures(&self.make_meter));
        }
        let is_running = self.screens.is_running() || top == Screen::Countdown;
        let can_switch = top == Screen::Hosted && self.screens.is_steering();
        let meaning = match &self.game {
            _ if event.repeat => None,
            _ if can_switch && key == KeyCode::F2 => Some(Meaning::Action(Action::Switch)),
            Some(game) => game.controls.keys.meaning(key, modifiers, is_running),
            None => Keys::default().meaning(key, modifiers, is_running),
        };
        match meaning {
            Some(Meaning::Action(action)) => return self.handle(Event::Act(action)),
            Some(Meaning::Press(None)) if can_switch && key == KeyCode::Tab => {
                self.handle(Event::Act(Action::Switch))
            }
            Some(Meaning::Press(control)) => self.press(source, control),
            None => {}
        }
        if !self.screens.is_steering() {
            match key {
                KeyCode::Enter | KeyCode::NumpadEnter | KeyCode::Space if !event.repeat => {
                    self.screens.confirm()
                }
                KeyCode::Tab if !modifiers.alt_key() => {
                    self.screens.navigate(None, modifiers.shift_key())
                }
                key => keys::direction(key)
                    .into_iter()
                    .for_each(|direction| self.screens.navigate(Some(direction), false)),
            }
            self.carry_out_effects();
        }
    }

    fn pointer(&mut self, source: Source, contact: Contact, position: PhysicalPosition<f64>) {
        let point = [position.x, position.y].map(|pixels| pixels as f32 / self.view.scale);
        match self.screens.pointer(source, contact, point, self.clock.now()) {
            // A thumb that was down before the start does not set the run going by sliding.
            Some(Steer::Hold(_))
                if contact == Contact::Moved && self.screens.page().input == InputMode::Waiting => {
            }
            Some(Steer::Hold(point)) => {
                let layout = self.game.as_ref().map(|game| &game.controls.layout);
                self.press(source, layout.and_then(|layout| layout.control_at(point)))
            }
            Some(Steer::Release) => self.input(InputEvent::Release(source)),
            None => {}
        }
        self.carry_out_effects();
    }

    fn pad(&mut self, event: PadEvent) {
        match event {
            PadEvent::Unplugged => self.interrupt(),
            PadEvent::Up(pad) => self.input(InputEvent::Release(pad.source())),
            PadEvent::Down(pad) => match pad.in_menu(self.screens.is_steering()) {
                InMenu::Nothing => {
                    let pack = self.game.as_ref().map(|game| &game.controls.pack);
                    match pack.and_then(|pack| pad.control(pack.controls())) {
                        None if self.screens.top() == Screen::Hosted
                            && self.screens.is_running() =>
                        {
                            self.screens.handle(Event::Act(Action::Switch))
                        }
                        control => self.press(pad.source(), control),
                    }
                }
                InMenu::Move(direction) => self.screens.navigate(Some(direction), false),
                InMenu::Confirm => self.screens.confirm(),
                InMenu::Act(action) => self.screens.handle(Event::Act(action)),
            },
        }
        self.carry_out_effects();
    }

    /// A key can be held ready during a pause, but only a press on the start state begins a run.
    fn press(&mut self, source: Source, control: Option<usize>) {
        if self.screens.is_steering() || self.screens.model().has_begun {
            self.input(InputEvent::Press(source, control));
        }
        if self.screens.page().input == InputMode::Waiting {
            self.screens.handle(Event::Started);
        }
    }

    /// Returns false if the key is no part of typing.
    fn type_text(&mut self, key: KeyCode, event: &KeyEvent) -> bool {
        let letters =
            event.text.iter().flat_map(|text| text.chars()).filter(|letter| !letter.is_control());
        let actions: Vec<Action> = match key {
            KeyCode::Backspace => vec![Action::Erase],
            KeyCode::Enter | KeyCode::NumpadEnter if !event.repeat => vec![Action::Back],
            _ => letters.map(Action::Type).collect(),
        };
        actions.iter().for_each(|&action| self.handle(Event::Act(action)));
        !actions.is_empty()
    }
}
