//! One turn of the window: let time pass for the screens, run the ticks that are due, and draw.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};
use winit::dpi::PhysicalPosition;
use winit::event_loop::EventLoopProxy;
use winit::keyboard::ModifiersState;

use super::awake::Awake;
use super::driver::{Need, Seat};
use super::events::Message;
use super::library::{BuiltIn, Entry};
use super::paint::{self, Picture};

use super::speaker::Speaker;
use super::view::View;
use super::{Opening, Options, Totals};
use crate::playback::lookahead::DECODE_POLL;
use crate::player::profile::{Profile, Settings};
use crate::player::screens::{Event, Model, Screen, Screens};
use crate::support::panics::caught;
use crate::support::progress::Progress;

/// Both in seconds. For a window that has no buffer to give. It doubles each time, up to the next.
const HIDDEN_POLL: f64 = 0.02;
/// Outside a run only Ctrl-C and the pack need a look.
const IDLE_POLL: f64 = 0.25;
/// A longer gap between turns means that the machine has slept.
const SLEEP: Duration = Duration::from_secs(3);

pub(super) enum Next {
    Now,
    After(f64),
    Quit,
}

pub(super) struct Shell<'a> {
    /// It holds GPU objects, so it is dropped before the view.
    pub seat: Seat,
    pub view: View,
    pub screens: Screens,
    pub profile: Profile,
    pub saved_settings: Settings,
    pub speaker: Speaker,
    pub progress: &'a dyn Progress,
    pub proxy: EventLoopProxy<Message>,
    pub built_in: Vec<BuiltIn>,
    pub entries: Vec<Entry>,
    pub needs_scan: bool,
    /// Of the pack that was last asked for. An earlier one that arrives is not wanted.
    pub request: u64,
    pub totals: Totals,
    /// What went wrong with the pack that the command named, which decides the exit status.
    pub failure: Option<anyhow::Error>,
    pub has_quit: bool,
    pub has_focus: bool,
    pub modifiers: ModifiersState,
    pub cursor: PhysicalPosition<f64>,
    pub origin: Instant,
    laid_out_for: Option<([u32; 2], f32)>,
    awake: Awake,
    /// By two clocks, because systems differ in which of them runs on during sleep.
    last_turn: (Instant, SystemTime),
    hidden_poll: f64,
    /// A test loses the device when the run has shown this many states.
    sabotage: Option<u64>,
}

impl<'a> Shell<'a> {
    pub fn new(
        view: View,
        options: Options,
        proxy: EventLoopProxy<Message>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let profile = Profile::of_user();
        let (settings, complaint) = profile
            .settings()
            .map_or_else(|error| (Settings::default(), Some(error)), |settings| (settings, None));
        // A tablet has no keyboard to ask for it with.
        let by_default = cfg!(windows) && options.game.is_none();
        let is_fullscreen = options.fullscreen
            || (options.size.is_none() && settings.fullscreen.unwrap_or(by_default));
        view.set_fullscreen(is_fullscreen);
        let above: &[Screen] = match &options.game {
            None => &[],
            Some((Opening::Comparison(_), _)) => &[Screen::Library, Screen::Modes],
            Some((_, run)) if run.steers_itself() => &[Screen::Library, Screen::Play],
            Some(_) => &[Screen::Library, Screen::Ready],
        };
        let mut shell = Self {
            seat: Seat::default(),
            view,
            saved_settings: settings.clone(),
            screens: Screens::new(
                Model { settings, is_fullscreen, ..Model::default() },
                above,
                options.game.is_none(),
            ),
            profile,
            speaker: Speaker::start()?,
            progress,
            proxy,
            built_in: options.built_in,
            entries: Vec::new(),
            needs_scan: false,
            request: 0,
            totals: Totals::default(),
            failure: None,
            has_quit: false,
            has_focus: true,
            modifiers: ModifiersState::empty(),
            cursor: PhysicalPosition::default(),
            origin: Instant::now(),
            laid_out_for: None,
            awake: Awake::default(),
            last_turn: (Instant::now(), SystemTime::now()),
            hidden_poll: HIDDEN_POLL,
            sabotage: std::env::var("MUTOSCOPE_LOSE_DEVICE_AT")
                .ok()
                .and_then(|states| states.parse().ok()),
        };
        complaint.iter().for_each(|error| shell.complain(error));
        if let Some((opening, run)) = options.game {
            shell.begin(opening, run)?;
        }
        shell.rescale();
        shell.last_turn = (Instant::now(), SystemTime::now());
        Ok(shell)
    }

    pub fn finish(mut self) -> Result<Totals> {
        self.save_settings();
        self.close();
        self.failure.map_or(Ok(self.totals), Err)
    }

    /// It may leave the layout as it is, but a finger can still be lost in it.
    pub fn rescale(&mut self) {
        self.laid_out_for = None;
        self.resize(self.view.window.inner_size().into());
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        let points = self.view.resize(size);
        // X11 reports a move as a resize too.
        if self.laid_out_for.replace((size, self.view.scale)) != Some((size, self.view.scale)) {
            self.screens.resize(points);
            self.seat.with(|driver| driver.resize(points));
        }
        let is_fullscreen = self.view.is_fullscreen();
        self.screens.tell(|model| model.is_fullscreen = is_fullscreen);
        if size.contains(&0) {
            self.interrupt();
        }
    }

    pub fn turn(&mut self) -> Result<Next> {
        self.keep_time();
        self.carry_out_effects();
        self.awake.set(self.screens.is_running());
        if self.has_quit {
            return Ok(Next::Quit);
        } else if self.view.is_broken() {
            self.interrupt();
            let _ = caught(|| self.seat.with(|driver| driver.forget_device()));
            if !self.view.rebuild()? {
                return Ok(Next::After(IDLE_POLL));
            }
        }
        // wgpu and egui may panic on a device that is lost in the middle of their work.
        match caught(|| self.draw_if_due())
            .unwrap_or_else(|panic| Err(anyhow!("the player failed: {panic}")))
        {
            Ok(next) => return Ok(next),
            Err(_) if self.view.is_broken() => return Ok(Next::After(HIDDEN_POLL)),
            Err(error) if self.seat.driver().is_some() => self.abandon(error),
            Err(error) => return Err(error),
        }
        Ok(Next::Now)
    }

    /// Call it before each event too, or a fade that the event begins would take in the idle time before it.
    pub fn keep_time(&mut self) {
        let (then, then_by_calendar) =
            std::mem::replace(&mut self.last_turn, (Instant::now(), SystemTime::now()));
        let passed = self.last_turn.0 - then;
        // The first picture of a live scene compiles its shaders, which is slow but is no sleep.
        if passed.max(self.last_turn.1.duration_since(then_by_calendar).unwrap_or_default()) > SLEEP
            && self.totals.states > 1
        {
            self.interrupt();
        }
        self.screens.update(passed.as_secs_f64());
    }

    fn draw_if_due(&mut self) -> Result<Next> {
        if let Some(driver) = self.seat.driver_mut() {
            driver.prepare(&self.screens, &mut self.view)?;
        }
        let looks = |shell: &Self| {
            (shell.screens.revision(), shell.seat.driver().map(|driver| driver.hud()))
        };
        let is_stale = self.view.is_stale(looks(self));
        let rest = self.screens.next_change().unwrap_or(IDLE_POLL);
        let need = match self.seat.driver_mut() {
            Some(driver) => driver.need(is_stale)?,
            None if is_stale => Need::Picture,
            None => Need::Rest(rest),
        };
        match need {
            Need::Rest(seconds) => return Ok(Next::After(seconds.min(rest))),
            Need::Ending(outcome) => {
                self.end_run(outcome);
                return Ok(Next::Now);
            }
            Need::Picture => {}
        }

        let screen = self.view.screen()?;
        if !screen.has_buffer() {
            screen.acquire()?;
            // Input that came during the wait is handled first, so the tick samples it as late as it can.
            self.hidden_poll = if screen.has_buffer() {
                HIDDEN_POLL / 2.0
            } else {
                (2.0 * self.hidden_poll).min(IDLE_POLL)
            };
            return Ok(if screen.has_buffer() { Next::Now } else { Next::After(self.hidden_poll) });
        }
        if self.sabotage.take_if(|states| *states <= self.totals.states).is_some() {
            screen.gpu().lose();
        }
        match self.seat.driver_mut() {
            // The game holds still, so that nobody steers blind.
            Some(driver) => {
                if !driver.advance(screen, &mut self.totals)? {
                    return Ok(Next::After(DECODE_POLL));
                }
            }
            None => screen.clear(),
        }
        self.load_pictures();
        let (looks, size) = (looks(self), self.view.points());

        self.view.present(looks, |painter, pictures| {
            paint::all(painter, size, &self.screens, &self.seat, pictures)
        })?;
        self.seat.with(|driver| driver.presented(&mut self.totals));
        // Each step of an animation makes the screens stale, so only a run goes straight on.
        Ok(if self.screens.is_running() || self.screens.next_change().is_none() {
            Next::Now
        } else {
            Next::After(rest)
        })
    }

    fn load_pictures(&mut self) {
        if !self.screens.is_in_game() {
            let own = self.entries.first().and_then(|entry| entry.backdrop.as_ref());
            self.view
                .load(Picture::Backdrop, || own.cloned().or_else(super::library::canyon_picture));
            for (at, entry) in self.entries.iter().enumerate() {
                self.view.load(Picture::Card(at), || entry.picture.clone());
            }
        }
    }

    pub fn set_focus(&mut self, has_focus: bool) {
        self.has_focus = has_focus;
        if !has_focus {
            self.interrupt();
        }
    }

    /// Lets go of everything that is held, and pauses.
    pub fn interrupt(&mut self) {
        self.seat.with(|driver| driver.release_all());
        self.handle(Event::Interrupted);
    }

    pub fn handle(&mut self, event: Event) {
        self.screens.handle(event);
        self.carry_out_effects();
    }
}
