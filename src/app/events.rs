//! The window, and its events on their way to the player.

use std::sync::Arc;

use anyhow::{Context, Result};
use winit::application::ApplicationHandler;
use winit::dpi::{PhysicalPosition, PhysicalSize};
use winit::event::{ElementState, KeyEvent, MouseButton, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::{ModifiersState, PhysicalKey};
use winit::window::{Fullscreen, Window, WindowId};

use super::keys::{Keys, Meaning};
use super::menu::{self, Action};
use super::player::{Next, Player};
use super::{Options, Totals};
use crate::gpu::Screen;
use crate::job::Progress;
use crate::pack::Pack;
use crate::play::input::Source;
use crate::play::session::Phase;
use crate::text::one_line;

/// For drawing live on a GPU. A software renderer could not fill it in time.
const LIVE_SIZE: [u32; 2] = [1280, 720];

pub(super) struct App<'a> {
    pack: &'a Arc<Pack>,
    progress: &'a dyn Progress,
    /// Until the window opens.
    setup: Option<(Keys, Options)>,
    open: Option<Open<'a>>,
    pub result: Result<Totals>,
}

struct Open<'a> {
    player: Player<'a>,
    window: Arc<Window>,
    keys: Keys,
    modifiers: ModifiersState,
    cursor: PhysicalPosition<f64>,
    /// Pointers that came down on the game, and so steer as they slide.
    steering: Vec<Source>,
    quit: bool,
}

impl<'a> App<'a> {
    pub(super) fn new(
        pack: &'a Arc<Pack>,
        keys: Keys,
        options: Options,
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            pack,
            progress,
            setup: Some((keys, options)),
            open: None,
            result: Ok(Totals::default()),
        }
    }

    fn open_window(
        &self,
        event_loop: &ActiveEventLoop,
        keys: Keys,
        options: Options,
    ) -> Result<Open<'a>> {
        let size = options.size.unwrap_or_else(|| {
            natural_size(self.pack.tiers().first().map(|tier| tier.size()), event_loop)
        });
        let attributes = Window::default_attributes()
            .with_title(format!("{} - Mutoscope", one_line(self.pack.title())))
            .with_inner_size(PhysicalSize::<u32>::from(size))
            .with_fullscreen(options.fullscreen.then_some(Fullscreen::Borderless(None)));
        let window =
            Arc::new(event_loop.create_window(attributes).context("the window would not open")?);
        let screen = Screen::new(
            event_loop.owned_display_handle(),
            Arc::clone(&window),
            window.inner_size().into(),
        )?;
        if options.size.is_none() && options.stand_in.is_some() && !screen.is_software() {
            let _ = window.request_inner_size(PhysicalSize::<u32>::from(natural_size(
                Some(LIVE_SIZE),
                event_loop,
            )));
        }
        let mut player = Player::new(self.pack, screen, options, self.progress)?;
        player.resize(window.inner_size().into(), window.scale_factor() as f32);
        let (modifiers, cursor) = Default::default();
        Ok(Open {
            player,
            window,
            keys,
            modifiers,
            cursor,
            steering: Vec::with_capacity(16),
            quit: false,
        })
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.result = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((keys, options)) = self.setup.take() else { return };
        match self.open_window(event_loop, keys, options) {
            Ok(open) => self.open = Some(open),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(open) = &mut self.open {
            open.handle(event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = self.open.as_mut().filter(|_| !event_loop.exiting()) else { return };
        let quit = open.quit || self.progress.advance(0).is_err();
        match if quit { Ok(Next::Quit) } else { open.player.turn() } {
            Ok(Next::Now) => event_loop.set_control_flow(ControlFlow::Poll),
            Ok(Next::At(time)) => event_loop.set_control_flow(ControlFlow::WaitUntil(time)),
            Ok(Next::Quit) => event_loop.exit(),
            Err(error) => self.fail(event_loop, error),
        }
    }

    /// The surface has to go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(finished) = self.open.take().map(|open| open.player.finish())
            && self.result.is_ok()
        {
            self.result = finished;
        }
    }
}

impl Open<'_> {
    fn handle(&mut self, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.quit = true,
            WindowEvent::Resized(size) => {
                self.player.resize(size.into(), self.window.scale_factor() as f32)
            }
            WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
                self.player.resize(self.window.inner_size().into(), scale_factor as f32)
            }
            WindowEvent::RedrawRequested => self.player.expose(),
            WindowEvent::Focused(false) => {
                self.steering.clear();
                self.player.session.release_all();
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            // winit makes up key events when focus changes. They are nobody's presses.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.key(&event),
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = position;
                self.pointer(Source::Mouse, TouchPhase::Moved, position);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                let phase =
                    if state.is_pressed() { TouchPhase::Started } else { TouchPhase::Ended };
                self.pointer(Source::Mouse, phase, self.cursor);
            }
            WindowEvent::Touch(touch) => {
                self.pointer(Source::Touch(touch.id), touch.phase, touch.location)
            }
            _ => {}
        }
    }

    fn key(&mut self, event: &KeyEvent) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        let source = Source::Key(key as u32);
        if event.state == ElementState::Released {
            self.player.session.release(source);
        } else if !event.repeat {
            match self.keys.meaning(
                key,
                self.modifiers,
                self.player.shown_phase() == Phase::Playing,
            ) {
                Some(Meaning::Press(control)) => self.player.session.press(source, control),
                Some(Meaning::Action(action)) => self.act(action),
                None => {}
            }
        }
    }

    fn pointer(&mut self, source: Source, phase: TouchPhase, position: PhysicalPosition<f64>) {
        let scale = self.window.scale_factor();
        let point: [f32; 2] = position.to_logical::<f32>(scale).into();
        if phase != TouchPhase::Moved {
            self.steering.retain(|steering| *steering != source);
            self.player.session.release(source);
        }
        if phase == TouchPhase::Started {
            let width = self.window.inner_size().to_logical::<f32>(scale).width;
            let uses_pointer = std::mem::replace(&mut self.player.uses_pointer, true);
            match menu::buttons(self.player.shown_phase(), width, uses_pointer)
                .find(|(_, area)| area.contains(point))
            {
                Some((action, _)) => self.act(action),
                None => self.steering.push(source),
            }
        }
        if self.steering.contains(&source) {
            self.player.session.press(source, self.player.layout.control_at(point));
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Pause => self.player.toggle_pause(),
            Action::Restart => {
                self.steering.clear();
                self.player.restart();
            }
            Action::Fullscreen => self.window.set_fullscreen(
                self.window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)),
            ),
            Action::Quit => self.quit = true,
        }
    }
}

/// The frames' own size, but large enough to play in and small enough for the monitor.
fn natural_size(frames: Option<[u32; 2]>, event_loop: &ActiveEventLoop) -> [u32; 2] {
    const SMALLEST: [f64; 2] = [640.0, 360.0];
    let [width, height] = frames.map_or(SMALLEST, |size| size.map(f64::from));
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next())
        .map(|monitor| monitor.size());
    let room = monitor
        .filter(|size| size.width > 0)
        .map_or([1920.0, 1080.0], |size| size.cast::<f64>().into());
    let shrink = (0.9 * room[0] / width).min(0.9 * room[1] / height).min(1.0);
    [(width * shrink).max(SMALLEST[0]) as u32, (height * shrink).max(SMALLEST[1]) as u32]
}
