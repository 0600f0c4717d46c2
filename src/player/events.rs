//! The window, and its events on their way to the shell.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{MouseButton, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::{Icon, Window, WindowId};

use super::gamepad::{self, PadEvent};
use super::library::Entry;
use super::shell::{Next, Shell};
use super::view::View;
use super::{Opening, Options, Totals};
use crate::playback::input::Source;
use crate::player::screens::Contact;
use crate::support::progress::Progress;

/// For menus and for drawing live, on a GPU. A software renderer could not fill it in time.
const ROOMY: [u32; 2] = [1280, 720];
const SMALLEST: [u32; 2] = [640, 360];

/// What other threads tell the window's.
pub(super) enum Message {
    Pad(PadEvent),
    Scanned(Vec<Entry>),
    /// With the number of the request.
    Opened(u64, Result<Opening>),
}

pub(super) struct App<'a> {
    progress: &'a dyn Progress,
    proxy: EventLoopProxy<Message>,
    /// Until the window opens.
    options: Option<Options>,
    shell: Option<Shell<'a>>,
    pub result: Result<Totals>,
}

impl<'a> App<'a> {
    pub(super) fn new(
        options: Options,
        proxy: EventLoopProxy<Message>,
        progress: &'a dyn Progress,
    ) -> Self {
        Self { progress, proxy, options: Some(options), shell: None, result: Ok(Totals::default()) }
    }

    fn open_window(&self, event_loop: &ActiveEventLoop, options: Options) -> Result<Shell<'a>> {
        let baked = match &options.game {
            Some((Opening::Pack(opened), _)) if opened.stand_in.is_none() => Some(opened),
            _ => None,
        };
        let frames = baked.and_then(|opened| opened.pack.tiers().first()).map(|tier| tier.size());
        let size = options.size.unwrap_or_else(|| fitted(frames.unwrap_or(SMALLEST), event_loop));
        let attributes = Window::default_attributes()
            .with_title("Mutoscope")
            .with_window_icon(icon())
            .with_inner_size(PhysicalSize::<u32>::from(size));
        let window =
            Arc::new(event_loop.create_window(attributes).context("the window would not open")?);
        #[cfg(windows)]
        super::windows::calm_touch(&window);
        let view = View::new(event_loop.owned_display_handle(), Arc::clone(&window))?;
        if options.size.is_none() && baked.is_none() && !view.is_software() {
            let _ = window.request_inner_size(PhysicalSize::<u32>::from(fitted(ROOMY, event_loop)));
        }
        let proxy = self.proxy.clone();
        gamepad::listen(move |event| proxy.send_event(Message::Pad(event)).is_ok());
        Shell::new(view, options, self.proxy.clone(), self.progress)
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.result = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler<Message> for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(options) = self.options.take() else { return };
        match self.open_window(event_loop, options) {
            Ok(shell) => self.shell = Some(shell),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(shell) = &mut self.shell else { return };
        shell.keep_time();
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => shell.has_quit = true,
            WindowEvent::Resized(size) => shell.resize(size.into()),
            WindowEvent::ScaleFactorChanged { .. } => shell.rescale(),
            WindowEvent::RedrawRequested => shell.view.expose(),
            WindowEvent::Focused(has_focus) => shell.set_focus(has_focus),
            WindowEvent::Occluded(true) => shell.interrupt(),
            WindowEvent::DroppedFile(path) => shell.take_dropped(&path),
            WindowEvent::ModifiersChanged(modifiers) => shell.modifiers = modifiers.state(),
            // winit makes up key events when focus changes. They are nobody's presses.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => shell.key(&event),
            WindowEvent::CursorMoved { position, .. } => {
                shell.cursor = position;
                shell.pointer(Source::Mouse, Contact::Moved, position);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                shell.pointer(
                    Source::Mouse,
                    if state.is_pressed() { Contact::Down } else { Contact::Up },
                    shell.cursor,
                );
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
        let Some(shell) = &mut self.shell else { return };
        shell.keep_time();
        match message {
            Message::Pad(event) => shell.pad(event),
            Message::Scanned(entries) => shell.shelve(entries),
            Message::Opened(request, opened) => shell.receive(request, opened),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(shell) = self.shell.as_mut().filter(|_| !event_loop.exiting()) else { return };
        match if shell.has_quit || self.progress.advance(0).is_err() {
            Ok(Next::Quit)
        } else {
            shell.turn()
        } {
            Ok(Next::Now) => event_loop.set_control_flow(ControlFlow::Poll),
            Ok(Next::After(seconds)) => event_loop.set_control_flow(ControlFlow::WaitUntil(
                Instant::now() + Duration::from_secs_f64(seconds),
            )),
            Ok(Next::Quit) => event_loop.exit(),
            Err(error) => self.fail(event_loop, error),
        }
    }

    /// The surface has to go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(finished) = self.shell.take().map(Shell::finish)
            && self.result.is_ok()
        {
            self.result = finished;
        }
    }
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(include_bytes!("../../assets/icon.png")).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

/// Large enough to play in, and small enough for the monitor.
fn fitted(size: [u32; 2], event_loop: &ActiveEventLoop) -> [u32; 2] {
    let [width, height] = size.map(f64::from);
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next())
        .map(|monitor| monitor.size());
    let room = monitor
        .filter(|size| size.width > 0)
        .map_or([1920.0, 1080.0], |size| size.cast::<f64>().into());
    let shrink = (0.9 * room[0] / width).min(0.9 * room[1] / height).min(1.0);
    [((width * shrink) as u32).max(SMALLEST[0]), ((height * shrink) as u32).max(SMALLEST[1])]
}
