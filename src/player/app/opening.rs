//! Opens and closes activities. A pack is read on another thread, so that a slow disk cannot hold up the window.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::loading::LoadingProgress;
use super::sound::with_loss_sound;
use super::{App, Message};
use crate::pack::{Pack, State, StoredSound};
use crate::playback::layout::Layout;
use crate::playback::progress::Start;
use crate::player::activity::Activity;
use crate::player::activity::open::OpenActivity;
use crate::player::activity::pack_play::{PackPlay, Setup};
use crate::player::diagnostics;
use crate::player::game::{Game, Level, Target, use_font};
use crate::player::input::controls::Controls;
use crate::player::input::keys::Keys;
use crate::player::options::{Hosted, Opened, Opening};
use crate::player::screens::{Event, OpenLevel, Screen, Wanted};

/// An activity that has been made, with the pack that supplies its controls and the sounds that it cues.
struct Made {
    activity: Box<dyn Activity>,
    pack: Arc<Pack>,
    sounds: Arc<[StoredSound]>,
}

impl App<'_> {
    pub(super) fn open_wanted(&mut self, wanted: Wanted) {
        let listing = &self.library.listing;
        let last = self.loader.target.as_ref();
        let target = match &wanted {
            Wanted::Card(card) => listing.entries.get(*card).map(|entry| entry.target.clone()),
            Wanted::First { .. } => listing.first.clone(),
            Wanted::Level(index) => {
                last.and_then(|last| Some(last.level.as_ref()?.game.target(*index)))
            }
            Wanted::Again => last.cloned(),
            Wanted::Dropped(path) => Some(Target::of_folder(path)),
        };
        if let Some(target) = target {
            self.open(target, wanted == Wanted::First { is_new_run: true });
        }
    }

    pub(super) fn open(&mut self, target: Target, is_new_run: bool) {
        self.screens.tell(|model| model.title.clone_from(&target.title));
        let loader = &mut self.loader;
        let open = Arc::clone(&target.open);
        loader.target = Some(target);
        loader.is_new_run = is_new_run;
        loader.request += 1;
        let request = loader.request;
        let proxy = loader.proxy.clone();
        let progress = LoadingProgress::new(move |stage| {
            drop(proxy.send_event(Message::Loading(request, stage)))
        });
        loader.in_background(move || Message::Opened(request, open(&progress)));
    }

    pub(super) fn is_awaited(&self, request: u64) -> bool {
        request == self.loader.request && self.screens.top() == Screen::Loading
    }

    /// Makes the activity of the loader's target, and tells the screens about it.
    pub(super) fn begin(&mut self, opening: Opening) -> Result<()> {
        let settings = &self.screens.model().settings;
        let gain = settings.gain();
        let keys = Keys::new(opening.pack(), &settings.keys)?;
        let exits_at_end = self.loader.run.exit_at_end;
        let Made { activity, pack, sounds } = match opening {
            Opening::Pack(opened) => self.make_pack_play(*opened)?,
            Opening::Hosted(hosted) => self.make_hosted(hosted),
        };
        let sound = self.sound.mix(&sounds, pack.frame_rate(), gain, self.progress);
        let controls = Controls { layout: Layout::of(&pack, self.screens.size()), pack, keys };
        let is_named = self.loader.request == 0;
        self.activity = Some(OpenActivity {
            activity,
            controls,
            thumbs: Default::default(),
            sound,
            is_named,
            exits_at_end,
        });
        self.window_title = self.library.window_title(Some(&self.screens.model().title));
        self.describe_choices();
        Ok(())
    }

    fn make_hosted(&mut self, hosted: Hosted) -> Made {
        self.screens.host(Some(hosted.screens));
        self.screens.tell(|model| {
            hosted.title.clone_into(&mut model.title);
            model.level = OpenLevel::default();
            model.steers_itself = false;
            model.has_begun = false;
        });
        Made { activity: (hosted.start)(), pack: hosted.pack, sounds: hosted.sounds }
    }

    fn make_pack_play(&mut self, Opened { pack, live_drawing }: Opened) -> Result<Made> {
        let tier = self.screens.model().settings.tier.clone();
        let pack = Arc::new(pack.preferring(tier.as_deref()));
        let target = self.loader.target.as_mut().context("nothing is being opened")?;
        let level = match target.level.clone() {
            Some(level) => level,
            None => {
                let game = Game::of_pack(&pack, &self.profile);
                self.screens.tell(|model| game.tell_of_changes(model));
                Level { game, index: 0 }
            }
        };
        target.level = Some(level.clone());
        let title = target.title.clone();
        let warn = |error: &_| self.progress.warning(&format!("playing without sound: {error}"));
        let mut sounds = pack.sounds().inspect_err(warn).unwrap_or_default();
        let loss_sound = with_loss_sound(&mut sounds, &pack);
        let sounds: Arc<[StoredSound]> = sounds.into();
        let run = self.loader.take_run_options();
        let steers_itself = run.steers_itself();
        // Only a run that the user steers from the pack's true start counts as progress.
        let start = match self.loader.is_new_run {
            _ if steers_itself || pack.start() != State::START => Start::Unsaved,
            true => Start::New,
            false => Start::Continue,
        };
        let described = level.describe(&pack);
        let setup = Setup {
            sounds: Arc::clone(&sounds),
            loss_sound,
            tier,
            live_drawing,
            run,
            files: self.loader.files_for(&level.game),
            attempt: level.game.progress.begin(level.index, start),
            is_film: described.is_film,
            make_meter: self.loader.make_meter.clone(),
        };
        use_font(pack.graph().font()?.or(level.game.font.as_deref()))?;
        let play = PackPlay::new(&pack, setup)?;
        self.screens.tell(|model| {
            model.title = title;
            model.steers_itself = steers_itself;
            model.unfinished = play.seconds_played();
            model.has_begun = (steers_itself && !described.is_film) || model.unfinished.is_some();
            model.level = described;
        });
        Ok(Made { activity: Box::new(play), pack, sounds })
    }

    pub(super) fn close(&mut self) {
        let Some(mut open) = self.activity.take() else { return };
        let damage = &mut self.exit.totals.first_damage;
        *damage = damage.take().or(open.activity.playback().first_damage().map(str::to_owned));
        match open.activity.close() {
            Ok(log) => self.loader.log = log,
            Err(error) => drop(self.exit.failure.get_or_insert(error)),
        }
        // The font has been used before, so it cannot fail now.
        let _ = use_font(self.library.font());
        self.screens.host(None);
        self.sound.stop();
        self.window_title = self.library.window_title(None);
        self.describe_choices();
    }

    /// Closes an activity that has failed. The run so far is saved, and the window shows the cause.
    pub fn abandon(&mut self, error: anyhow::Error) {
        let mut text = format!("{error:#}");
        diagnostics::note(&format!("The game cannot go on: {text}"));
        if let Some(open) = &self.activity {
            let words = &self.screens.model().words;
            let rescued = open.activity.rescue(&self.profile).map(|rescued| match rescued {
                Ok(path) => words.say("run_rescued", &[("path", &path.display().to_string())]),
                Err(error) => format!("{error:#}"),
            });
            text.extend(rescued.map(|line| format!("\n{line}")));
            self.exit.is_due |= open.exits_at_end;
            if open.is_named {
                self.exit.failure = Some(anyhow::Error::msg(text.clone()));
            }
        }
        self.close();
        self.screens.handle(Event::Trouble(text));
    }
}
