//! The state of the open window, and one turn of its loop: time passes for the screens, the playback loop
//! advances, and the picture is presented.

mod dispatch;
mod effects;
pub(super) mod events;
mod loading;
mod play_summary;
mod results;

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};
use winit::event_loop::EventLoopProxy;

use self::play_summary::PlaySummary;
use super::activity::Host;
use super::activity::open::{Due, OpenActivity};
use super::diagnostics;
use super::input::gamepad::PadEvent;
use super::journal::Log;
use super::library::{Entry, Library};
use super::options::{Levels, MakeMeter, Opening, Options, RunOptions, Totals};
use super::paint;
use super::profile::{Profile, Settings};
use super::screens::{Event, GameModel, Model, Screen, Screens};
use super::speaker::Speaker;
use super::view::placement::Launch;
use super::view::{IDLE_POLL, OverlayVersion, View};
use crate::playback::frames::DECODE_POLL;
use crate::playback::input::InputEvent;
use crate::support::panics::caught;
use crate::support::progress::Progress;

/// Seconds to wait before replacing a device that was lost in the middle of a turn.
const RECOVERY_DELAY: f64 = 0.02;
/// A longer gap between turns means that the machine has slept.
const SLEEP: Duration = Duration::from_secs(3);

pub(super) struct Shell<'a> {
    /// The activity holds GPU objects, so it is declared, and thus dropped, before the view.
    pub activity: Option<OpenActivity>,
    pub view: View,
    pub screens: Screens,
    pub speaker: Speaker,
    pub library: Library,
    pub profile: Profile,
    pub saved_settings: Settings,
    pub clock: TurnClock,
    pub exit: Exit,
    pub progress: &'a dyn Progress,
    pub proxy: EventLoopProxy<Message>,
    pub make_meter: MakeMeter,
    /// The options for the next pack that is opened.
    pub run: RunOptions,
    pub log: Option<Log>,
    /// True once any pack has been opened.
    pub has_opened: bool,
    /// Counts for the log since play last started or resumed. None while play is stopped.
    summary: Option<PlaySummary>,
}

/// A message from another thread to the window's thread.
pub(super) enum Message {
    Pad(PadEvent),
    Scanned(Vec<Entry>),
    /// The current stage of an opening. Both this and `Opened` carry the number of their request.
    Loading(u64, String),
    Opened(u64, Result<Opening>),
}

/// When the next turn is due.
pub(super) enum Next {
    Now,
    After(f64),
    Quit,
}

#[derive(Default)]
pub(super) struct Exit {
    pub is_due: bool,
    pub totals: Totals,
    /// An error from the activity that the command line named, or from writing the log or the recording.
    pub failure: Option<anyhow::Error>,
}

pub(super) struct TurnClock {
    origin: Instant,
    /// The last turn is timed by two clocks, because systems differ in which one runs on during sleep.
    last_turn: Instant,
    last_turn_by_calendar: SystemTime,
}

impl TurnClock {
    fn start() -> Self {
        let origin = Instant::now();
        Self { origin, last_turn: origin, last_turn_by_calendar: SystemTime::now() }
    }

    /// Returns the seconds since the clock started.
    pub fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }
}

impl<'a> Shell<'a> {
    pub fn new(
        view: View,
        options: Options,
        proxy: EventLoopProxy<Message>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let profile = Profile::of_user();
        let mut complaint = None;
        let settings =
            profile.settings().map_err(|error| complaint = Some(error)).unwrap_or_default();
        let launch = Launch {
            asks_for_fullscreen: options.fullscreen,
            has_size: options.size.is_some(),
            setting: settings.fullscreen,
            names_no_pack: options.opening.is_none(),
        };
        let is_fullscreen = launch.is_fullscreen(cfg!(windows));
        view.set_fullscreen(is_fullscreen);
        let first = options.built_in.first().filter(|_| options.is_first_start).cloned();
        let game = options.levels.as_ref().map(|Levels { file, .. }| {
            let saved = profile.progress(&file.title).map_err(|error| complaint = Some(error));
            let last =
                saved.ok().and_then(|saved| saved.last_level).filter(|_| options.opening.is_none());
            let level =
                last.and_then(|last| (0..file.levels.len()).find(|&at| file.is_named(at, &last)));
            GameModel { title: file.title.clone(), level: level.unwrap_or(0) }
        });
        let model = Model { settings: settings.clone(), is_fullscreen, game, ..Model::default() };
        let mut shell = Self {
            activity: None,
            view,
            screens: Screens::new(model, options.opening.is_none() && first.is_none()),
            speaker: Speaker::start()?,
            library: Library::new(options.built_in, options.levels),
            profile,
            saved_settings: settings,
            clock: TurnClock::start(),
            exit: Exit::default(),
            progress,
            proxy,
            make_meter: options.make_meter,
            has_opened: false,
            log: options.run.log.as_deref().map(Log::create).transpose()?,
            run: options.run,
            summary: None,
        };
        complaint.iter().for_each(|error| shell.complain(error));
        if shell.library.game().is_some() {
            // A game's levels are scanned at once, so that its title screen is complete in the first picture.
            shell.show_entries(shell.library.scanner(&shell.profile, &[])());
        }
        if let Some(opening) = options.opening {
            shell.begin(opening)?;
            let model = shell.screens.model();
            shell.screens.push(match model.unfinished {
                _ if model.is_hosted => &[Screen::Library, Screen::Hosted],
                _ if model.steers_itself => &[Screen::Library, Screen::Play],
                Some(_) => &[Screen::Library, Screen::Play, Screen::Pause],
                None => &[Screen::Library, Screen::Ready],
            });
        } else if let Some(built_in) = first {
            shell.screens.push(&[Screen::Library, Screen::Loading]);
            shell.open(built_in.title.to_owned(), built_in.open);
        }
        if shell.screens.model().notice.is_empty() && !shell.screens.model().steers_itself {
            shell.tell_of_software();
        }
        shell.rescale();
        shell.clock = TurnClock::start();
        Ok(shell)
    }

    pub fn finish(mut self) -> Result<Totals> {
        self.save_settings();
        self.close();
        self.exit.failure.map_or(Ok(self.exit.totals), Err)
    }

    /// Lays the window out again even if its size is unchanged, since a change of scale can lose a touch.
    pub fn rescale(&mut self) {
        self.view.forget_size();
        self.resize(self.view.window.inner_size().into());
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        if let Some(points) = self.view.resize(size) {
            self.screens.resize(points);
            self.activity.iter_mut().for_each(|open| open.resize(points));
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
        self.view.keep_awake(self.screens.is_running());
        if !self.screens.is_running() {
            self.log_summary();
        }
        if self.exit.is_due {
            return Ok(Next::Quit);
        } else if self.view.is_broken() {
            self.interrupt();
            let _ = caught(|| self.activity.iter_mut().for_each(OpenActivity::forget_device));
            if !self.view.rebuild(self.clock.now())? {
                return Ok(Next::After(IDLE_POLL));
            }
            self.tell_of_software();
        }
        // wgpu and egui may panic on a device that is lost in the middle of their work.
        match caught(|| self.draw_if_due())
            .unwrap_or_else(|panic| Err(anyhow!("the player failed: {panic}")))
        {
            Ok(next) => return Ok(next),
            Err(_) if self.view.is_broken() => return Ok(Next::After(RECOVERY_DELAY)),
            Err(error) if self.activity.is_some() => self.abandon(error),
            Err(error) => return Err(error),
        }
        Ok(Next::Now)
    }

    /// Advances the screens' time. Call this before each event too, or a fade that the event begins would
    /// skip ahead by the idle time before it.
    pub fn keep_time(&mut self) {
        let now = Instant::now();
        let today = SystemTime::now();
        let then = std::mem::replace(&mut self.clock.last_turn, now);
        let then_by_calendar = std::mem::replace(&mut self.clock.last_turn_by_calendar, today);
        let gap = (now - then).max(today.duration_since(then_by_calendar).unwrap_or_default());
        // The first picture of a live scene compiles its shaders, which is slow but is no sleep.
        if gap > SLEEP && self.exit.totals.states > 1 {
            self.interrupt();
        }
        self.screens.update((now - then).as_secs_f64());
    }

    fn draw_if_due(&mut self) -> Result<Next> {
        let is_stale = self.view.is_stale(self.overlay_version());
        let rest = self.screens.next_change().unwrap_or(IDLE_POLL);
        let due = match &mut self.activity {
            Some(open) => open.due(&self.screens, is_stale, self.clock.now())?,
            None if is_stale => Due::Picture,
            None => Due::Rest(rest),
        };
        match due {
            Due::Rest(seconds) => return Ok(Next::After(seconds.min(rest))),
            Due::End(outcome) => {
                self.end_run(outcome);
                return Ok(Next::Now);
            }
            Due::Picture => {}
        }
        // Input that arrives during the wait for a buffer is handled first, so the tick gets the newest input.
        if !self.view.swap_chain()?.has_buffer() {
            return Ok(self.view.acquire()?.map_or(Next::Now, Next::After));
        }
        #[cfg(debug_assertions)]
        self.view.lose_device_for_test(self.exit.totals.states);
        let swap_chain = self.view.swap_chain()?;
        let now = self.clock.now();
        match self.activity.as_mut().map(|open| open.draw(swap_chain, now)).transpose()? {
            Some(false) => return Ok(Next::After(DECODE_POLL)),
            Some(true) => {}
            None => swap_chain.clear(),
        }
        self.present()?;
        // Each step of an animation makes the screens stale, so a menu has to rest between steps.
        let is_animating = !self.screens.is_running() && self.screens.next_change().is_some();
        Ok(if is_animating { Next::After(rest) } else { Next::Now })
    }

    fn present(&mut self) -> Result<()> {
        if !self.screens.has_activity() {
            self.library.load_pictures(&mut self.view);
        }
        let screens = &self.screens;
        let open = self.activity.as_ref();
        self.view.present(self.overlay_version(), |painter, whole, textures| {
            let paint_activity = |open: &OpenActivity| {
                open.activity().paint(painter, whole, screens, &open.controls, textures)
            };
            // A pack's marks lie over a menu's shading, and a hosted activity's plots lie under its buttons.
            paint::backdrop(painter, whole, screens, textures);
            if let Some(open) = open {
                match open.pack_play() {
                    Some(play) => play.paint_picture(painter, whole, screens, &open.controls),
                    None => paint_activity(open),
                }
            }
            paint::page(painter, whole, screens, textures);
            open.into_iter().filter(|open| open.pack_play().is_some()).for_each(paint_activity);
            paint::notice_and_fade(painter, whole, screens);
        })?;
        let Some(open) = &mut self.activity else { return Ok(()) };
        let present = open.presented(self.view.swap_chain()?.graphics(), self.clock.now());
        if self.screens.is_running() {
            self.summary.get_or_insert_default().add(present);
        }
        if self.screens.top() != Screen::Replay {
            let totals = &mut self.exit.totals;
            totals.states += present.states;
            totals.late += present.states * u64::from(present.is_late);
            totals.corrupt += present.states * u64::from(present.is_damaged);
        }
        self.exit.is_due |=
            self.pack_play().is_some_and(|play| play.session().ticks_left() == Some(0));
        Ok(())
    }

    fn tell_of_software(&mut self) {
        if let Some(notice) = self.view.software_notice() {
            diagnostics::note(notice);
            self.screens.tell(|model| model.notice = notice.to_owned());
        }
    }

    pub fn log_summary(&mut self) {
        if let Some(summary) = self.summary.take() {
            summary.note(self.activity.as_ref().and_then(|open| open.sound.buffer()));
        }
    }

    fn overlay_version(&self) -> OverlayVersion {
        let hud = self.activity.as_ref().map(OpenActivity::hud);
        OverlayVersion { screens_revision: self.screens.revision(), hud }
    }

    pub fn host(&mut self) -> (Host<'_>, Option<&mut OpenActivity>) {
        let Self { screens, view, progress, clock, activity, .. } = self;
        (Host { screens, view, progress: *progress, now: clock.now() }, activity.as_mut())
    }

    pub fn input(&mut self, event: InputEvent) {
        self.activity.iter_mut().for_each(|open| open.input(event));
    }

    /// Releases every key and finger that is down, and pauses the run.
    pub fn interrupt(&mut self) {
        self.input(InputEvent::ReleaseAll);
        self.handle(Event::Interrupted);
    }

    pub fn handle(&mut self, event: Event) {
        self.screens.handle(event);
        self.carry_out_effects();
    }
}
