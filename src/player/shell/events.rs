//! The window's event loop.

use std::time::{Duration, Instant};

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalPosition;
use winit::event::{MouseButton, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::keyboard::ModifiersState;
use winit::window::WindowId;

use super::{Next, Shell};
use crate::pack::Pack;
use crate::playback::input::Source;
use crate::player::app::{App, Message};
use crate::player::diagnostics;
use crate::player::input::gamepad::{self, PadEvent};
use crate::player::input::keys::Keys;
use crate::player::options::{Opening, Options, Totals};
use crate::player::profile::Profile;
use crate::player::screens::Contact;
use crate::player::window::Window;
use crate::player::window::placement::Launch;
use crate::support::progress::Progress;

#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on; `mutoscope replay` plays a pack without one")]
pub(crate) struct NoDisplay;

/// Opens the window, and returns when the user quits.
pub(crate) fn run(options: Options, progress: &dyn Progress) -> Result<Totals> {
    Profile::of_user().folder().into_iter().for_each(diagnostics::start);
    let result = run_event_loop(options, progress);
    match &result {
        Ok(_) => diagnostics::note("Closed"),
        Err(error) => diagnostics::note(&format!("Closed by an error: {error:#}")),
    }
    result
}

fn run_event_loop(options: Options, progress: &dyn Progress) -> Result<Totals> {
    if let Some(opening) = &options.opening {
        Keys::new(opening.pack(), &Default::default())?;
    }
    let event_loop = EventLoop::with_user_event().build().map_err(|_| NoDisplay)?;
    let mut handler = Handler {
        lifecycle: Lifecycle::Starting(Box::new(options), event_loop.create_proxy()),
        progress,
        has_focus: true,
        modifiers: ModifiersState::empty(),
        cursor: PhysicalPosition::default(),
    };
    event_loop.run_app(&mut handler)?;
    match handler.lifecycle {
        Lifecycle::Closed(result) => result,
        _ => Ok(Totals::default()),
    }
}

struct Handler<'a> {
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

impl<'a> Handler<'a> {
    fn take_lifecycle(&mut self) -> Lifecycle<'a> {
        std::mem::replace(&mut self.lifecycle, Lifecycle::Closed(Ok(Totals::default())))
    }

    /// Closes the shell now, since its surface must be dropped while the display is still connected.
    fn close(&mut self, event_loop: &ActiveEventLoop, error: Option<anyhow::Error>) {
        let result = match self.take_lifecycle() {
            Lifecycle::Starting(..) => Ok(Totals::default()),
            Lifecycle::Open(shell) => shell.finish(),
            Lifecycle::Closed(result) => result,
        };
        self.lifecycle = Lifecycle::Closed(error.map_or(result, Err));
        event_loop.exit();
    }
}

impl ApplicationHandler<Message> for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.lifecycle = match self.take_lifecycle() {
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
        let mut pointer = |source, contact, PhysicalPosition { x, y }| {
            let point = [x, y].map(|pixels: f64| pixels as f32 / shell.window.scale);
            shell.app.pointer(source, contact, point, shell.clock.now());
        };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => shell.app.exit.is_due = true,
            WindowEvent::Resized(size) => shell.resize(size.into()),
            WindowEvent::ScaleFactorChanged { .. } => shell.rescale(),
            WindowEvent::RedrawRequested => shell.window.expose(),
            WindowEvent::Focused(true) => {
                self.has_focus = true;
                shell.app.regain_focus();
            }
            WindowEvent::Focused(false) => {
                self.has_focus = false;
                shell.app.screens.lose_focus();
                shell.app.interrupt();
            }
            WindowEvent::Occluded(true) => shell.app.interrupt(),
            WindowEvent::DroppedFile(path) => shell.app.take_dropped(&path),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => {
                shell.app.key(&event, is_synthetic, self.modifiers)
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = position;
                pointer(Source::Mouse, Contact::Moved, position);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                let contact = if state.is_pressed() { Contact::Down } else { Contact::Up };
                pointer(Source::Mouse, contact, self.cursor);
            }
            WindowEvent::Touch(touch) => {
                let contact = match touch.phase {
                    TouchPhase::Started => Contact::Down,
                    TouchPhase::Moved => Contact::Moved,
                    TouchPhase::Ended => Contact::Up,
                    TouchPhase::Cancelled => Contact::Cancelled,
                };
                pointer(Source::Touch(touch.id), contact, touch.location);
            }
            _ => {}
        }
        shell.update_app();
    }

    fn user_event(&mut self, _: &ActiveEventLoop, message: Message) {
        let Lifecycle::Open(shell) = &mut self.lifecycle else { return };
        shell.keep_time();
        if self.has_focus || !matches!(message, Message::Pad(PadEvent::Down(_))) {
            shell.app.receive(message);
            shell.update_app();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Lifecycle::Open(shell) = &mut self.lifecycle else { return };
        let must_quit = shell.app.exit.is_due || self.progress.advance(0).is_err();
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
    let first = options.levels.as_ref().and_then(|game| Pack::open(&game.file.levels[0].path).ok());
    let baked = match &options.opening {
        Some(Opening::Pack(opened)) if opened.live_drawing.is_none() => Some(&opened.pack),
        _ => first.as_ref(),
    };
    let title = options.levels.as_ref().map(|game| &*game.file.title);
    let icon = options.levels.as_ref().and_then(|game| game.icon.clone());
    let window = Window::open(event_loop, options.size, baked, title, icon)?;
    let for_pads = proxy.clone();
    gamepad::listen(move |event| for_pads.send_event(Message::Pad(event)).is_ok());
    let mut launch = Launch {
        asks_for_fullscreen: options.fullscreen,
        has_size: options.size.is_some(),
        setting: None,
        names_no_pack: options.opening.is_none(),
    };
    let app = App::new(options, proxy, progress)?;
    launch.setting = app.screens.model().settings.fullscreen;
    window.set_fullscreen(launch.is_fullscreen(cfg!(windows)));
    Ok(Shell::new(window, app))
}
