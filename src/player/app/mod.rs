//! All that the window holds: the screens, the open activity, and the library and profile behind them. The
//! shell gives it events and time, and draws it.

mod dispatch;
mod early_press;
mod effects;
mod loader;
mod loading;
mod message;
mod opening;
mod sound;

use anyhow::{Result, anyhow};
use winit::event_loop::EventLoopProxy;

use self::early_press::EarlyPress;
use self::loader::Loader;
pub(super) use self::message::Message;
use self::sound::Sound;
use super::activity::Host;
use super::activity::open::OpenActivity;
use super::diagnostics;
use super::game::{Game, Target, use_font};
use super::library::Library;
use super::options::{Levels, Opening, Options, Totals};
use super::profile::{Profile, Settings};
use super::screens::{Event, Model, Screen, Screens};
use super::window::Window;
use crate::pack::Outcome;
use crate::playback::input::InputEvent;
use crate::support::panics::caught;
use crate::support::progress::Progress;

pub(super) struct App<'a> {
    pub activity: Option<OpenActivity>,
    pub screens: Screens,
    pub exit: Exit,
    /// The title that the window should have.
    pub window_title: String,
    pub library: Library,
    needs_scan: bool,
    loader: Loader,
    early_presses: Vec<EarlyPress>,
    sound: Sound,
    profile: Profile,
    saved_settings: Settings,
    progress: &'a dyn Progress,
}

#[derive(Default)]
pub(super) struct Exit {
    pub is_due: bool,
    pub totals: Totals,
    /// An error from the activity that the command line named, or from writing the log or the recording.
    failure: Option<anyhow::Error>,
}

impl<'a> App<'a> {
    pub fn new(
        options: Options,
        proxy: EventLoopProxy<Message>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let profile = Profile::of_user();
        let mut complaint = None;
        let settings =
            profile.settings().map_err(|error| complaint = Some(error)).unwrap_or_default();
        let mut model = Model { settings: settings.clone(), ..Model::default() };
        let mut sound = Sound::start()?;
        let mut first_level = None;
        let library = match options.levels {
            None => Library::of_packs(profile.clone(), options.built_in),
            Some(Levels { file, icon, cover, music }) => {
                let game = Game::of_file(file, &profile)?;
                use_font(game.font.as_deref())?;
                model.words = game.file.words.clone();
                game.tell_of_changes(&mut model);
                sound.set_music(music);
                first_level = Some(game.target(0));
                Library::of_levels(game, cover, icon)
            }
        };
        let first_built_in = library.first_built_in().filter(|_| options.is_first_start);
        model.front = library.listing.front.clone();
        let mut app = Self {
            activity: None,
            screens: Screens::new(model, options.opening.is_none() && first_built_in.is_none()),
            exit: Exit::default(),
            window_title: library.window_title(None),
            library,
            needs_scan: false,
            loader: Loader::new(options.run, options.make_meter, proxy)?,
            early_presses: Vec::new(),
            sound,
            profile,
            saved_settings: settings,
            progress,
        };
        complaint.iter().for_each(|error| app.complain(error));
        app.describe_choices();
        app.open_first(options.opening, first_level.or(first_built_in))?;
        Ok(app)
    }

    /// Shows what the command line has named, or else opens the demo of a first start.
    fn open_first(&mut self, opening: Option<Opening>, first: Option<Target>) -> Result<()> {
        match opening {
            Some(opening) => {
                let target = first.unwrap_or_else(|| self.library.target_of(opening.pack()));
                self.loader.target = Some(target);
                self.begin(opening)?;
                self.screens.show_opened();
            }
            None => {
                if let Some(demo) = first.filter(|first| first.level.is_none()) {
                    self.screens.push(&[Screen::Library, Screen::Loading]);
                    self.open(demo, false);
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Totals> {
        self.save_settings();
        self.close();
        self.complain_of_profile();
        self.exit.failure.map_or(Ok(self.exit.totals), Err)
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Pad(event) => self.pad(event),
            Message::Scanned(listing) => self.show_listing(*listing),
            Message::Loading(request, stage) if self.is_awaited(request) => {
                self.screens.tell(|model| model.loading.stage = Some(stage))
            }
            Message::Opened(request, opening) if self.is_awaited(request) => {
                match opening.and_then(|opening| self.begin(opening)) {
                    Ok(()) => self.screens.handle(Event::Opened),
                    Err(error) => {
                        diagnostics::note(&format!("The game would not open: {error:#}"));
                        self.screens.handle(Event::Trouble(format!("{error:#}")))
                    }
                }
            }
            Message::Loading(..) | Message::Opened(..) => {}
        }
    }

    /// Carries out what the screens have asked for, and lets the activity react to them. The shell calls this
    /// after each event, and before each turn.
    pub fn update(&mut self, window: &mut Window, now: f64) {
        self.carry_out_effects(window);
        self.repeat_early_presses(now);
        if let Some(open) = &mut self.activity {
            let host = Host { screens: &mut self.screens, window, progress: self.progress, now };
            match caught(|| open.activity.update(host)) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => self.abandon(error),
                // wgpu may panic on a lost device, which the next turn replaces.
                Err(_) if window.is_broken() => {}
                Err(panic) => self.abandon(anyhow!("the player failed: {panic}")),
            }
        }
        // Scanning waits for a menu, so that a pack named on the command line starts without reading others.
        if self.needs_scan && matches!(self.screens.top(), Screen::Title | Screen::Library) {
            self.scan();
        }
        // The music does not start for the moment between two levels.
        if self.activity.is_none() && self.screens.top() != Screen::Loading {
            self.sound.play_music(self.screens.model().settings.gain(), self.progress);
        }
        if !self.screens.is_running() {
            self.complain_of_profile();
        }
    }

    pub fn resize(&mut self, points: [f32; 2]) {
        self.screens.resize(points);
        self.activity.iter_mut().for_each(|open| open.resize(points));
    }

    /// Reads a game's progress again, since another window may have played on.
    pub fn regain_focus(&mut self) {
        self.needs_scan |= !self.library.searches;
    }

    /// Releases every key and finger that is down, and pauses the run.
    pub fn interrupt(&mut self) {
        self.early_presses.clear();
        self.input(InputEvent::ReleaseAll);
        self.screens.handle(Event::Interrupted);
    }

    /// Call once the last state of a run has been shown for its tick.
    pub fn end_run(&mut self, outcome: Option<Outcome>) {
        if let Some(open) = &mut self.activity {
            open.activity.closing_cue().into_iter().for_each(|cue| open.sound.send(&[cue]));
            self.exit.is_due |= open.exits_at_end;
        }
        self.screens.handle(Event::Ended(outcome));
    }

    fn input(&mut self, event: InputEvent) {
        self.activity.iter_mut().for_each(|open| open.input(event));
    }

    fn complain(&mut self, error: &anyhow::Error) {
        self.progress.warning(&format!("{error:#}"));
        self.screens.tell(|model| model.notify(&format!("{error:#}")));
    }

    fn complain_of_profile(&mut self) {
        self.profile.take_complaints().iter().for_each(|error| self.complain(error));
    }
}
