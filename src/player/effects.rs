//! Does what the screens ask for: opens and closes packs, and keeps the user's files.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::driver::Driver;
use super::events::Message;
use super::library::{self, Entry, Opener};
use super::pack_play::Player;
use super::paint::Picture;
use super::shell::Shell;
use super::{Opening, RunOptions};
use crate::pack::{Outcome, Pack, State};
use crate::playback::bindings;
use crate::player::screens::{Effect, Event, Score, Screen};
use crate::support::text::one_line;

impl Shell<'_> {
    pub fn carry_out_effects(&mut self) {
        for effect in self.screens.take_effects() {
            if let Err(error) = self.carry_out(effect) {
                self.abandon(error);
            }
        }
        // A game that was named on the command line starts without looking at any other.
        if self.needs_scan && matches!(self.screens.top(), Screen::Title | Screen::Library) {
            self.needs_scan = false;
            let (profile, built_in, dropped) = (
                self.profile.clone(),
                self.built_in.clone(),
                self.screens.model().settings.packs.clone(),
            );
            self.in_background(move || {
                Message::Scanned(library::scan(&profile, &dropped, &built_in))
            });
        }
    }

    fn carry_out(&mut self, effect: Effect) -> Result<()> {
        match (effect, &mut self.seat.player) {
            (Effect::Scan, _) => self.needs_scan = true,
            (Effect::Open(card), _) => {
                if let Some(entry) = self.entries.get(card) {
                    self.open(entry.card.title.clone(), Arc::clone(&entry.open));
                }
            }
            (Effect::OpenDropped(path), _) => {
                self.open(library::name_of(&path), library::opener(path))
            }
            (Effect::GiveUpOpening, _) => {
                self.request += 1;
                self.close();
            }
            (Effect::Close, _) => self.close(),
            (Effect::Restart { at_once }, Some(player)) => {
                player.restart(at_once);
                self.note_start();
            }
            (Effect::Rewind, Some(player)) => player.rewind()?,
            (Effect::Watch, Some(player)) => player.watch(),
            (Effect::StopWatching, Some(player)) => player.stop_watching()?,
            (Effect::ApplySettings, player) => {
                player
                    .iter_mut()
                    .try_for_each(|player| player.apply(&self.screens.model().settings))?;
                self.describe_choices();
            }
            (Effect::SaveSettings, _) => self.save_settings(),
            (Effect::Fullscreen, _) => {
                let is_fullscreen = !self.view.is_fullscreen();
                self.view.set_fullscreen(is_fullscreen);
                self.screens.tell(|model| model.is_fullscreen = is_fullscreen);
            }
            (Effect::Quit, _) => self.has_quit = true,
            (Effect::Compare(order), _) => self.obey(order)?,
            (_, None) => {}
        }
        Ok(())
    }

    /// A slow or missing disk must not hold up the window.
    fn in_background(&self, work: impl FnOnce() -> Message + Send + 'static) {
        let proxy = self.proxy.clone();
        std::thread::spawn(move || drop(proxy.send_event(work())));
    }

    fn open(&mut self, title: String, open: Opener) {
        self.request += 1;
        self.screens.tell(|model| model.title = title);
        let request = self.request;
        self.in_background(move || Message::Opened(request, open()));
    }

    /// Any file at a pack's top stands for the pack. Anything else leaves the game as it is.
    pub fn take_dropped(&mut self, path: &Path) {
        let folders = path.ancestors().take(if path.is_file() { 2 } else { 1 });
        let Some(folder) = folders.map(Path::to_owned).find(|folder| Pack::is_at(folder)) else {
            return self.complain(&anyhow!(
                "{}: is not a pack, which is a folder with a manifest.toml and a graph.bin",
                path.display()
            ));
        };
        if folder.to_str().is_some() && !self.screens.model().settings.packs.contains(&folder) {
            self.screens.tell(|model| model.settings.packs.push(folder.clone()));
            self.save_settings();
        }
        self.handle(Event::Dropped(folder));
    }

    pub fn receive(&mut self, request: u64, opening: Result<Opening>) {
        if request == self.request && self.screens.top() == Screen::Loading {
            match opening.and_then(|opening| self.begin(opening, RunOptions::default())) {
                Ok(()) if self.seat.comparer.is_some() => self.handle(Event::ComparisonOpened),
                Ok(()) => self.handle(Event::Opened),
                Err(error) => self.handle(Event::Trouble(format!("{error:#}"))),
            }
        }
    }

    pub fn begin(&mut self, opening: Opening, run: RunOptions) -> Result<()> {
        let opened = match opening {
            Opening::Pack(opened) => *opened,
            Opening::Comparison(comparison) => return self.begin_comparison(*comparison),
        };
        let built_in =
            self.built_in.iter().find(|game| game.path.as_deref() == Some(opened.pack.path()));
        let (title, is_scripted) = (
            built_in.map_or(opened.pack.title(), |game| game.title).to_owned(),
            run.steers_itself(),
        );
        let mut player =
            Player::new(opened, run, &self.screens.model().settings, &self.speaker, self.progress)?;
        player.resize(self.view.points());
        self.seat.player = Some(player);
        self.view.window.set_title(&format!("{} - Mutoscope", one_line(&title)));
        self.screens.tell(|model| {
            (model.title, model.is_scripted, model.has_begun) = (title, is_scripted, is_scripted)
        });
        self.describe_choices();
        Ok(())
    }

    pub fn close(&mut self) {
        if let Some(findings) = self.seat.player.as_ref().and_then(Player::findings) {
            self.totals.findings = Some(findings);
        }
        if let Some(Err(error)) = self.seat.player.take().map(Player::finish) {
            self.failure.get_or_insert(error);
        }
        self.seat.comparer = None;
        self.speaker.play(None);
        self.view.window.set_title("Mutoscope");
        self.view.unload(|picture| *picture == Picture::Baked);
        self.describe_choices();
    }

    /// Tells the screens if a press, or a controls file, has set the run going.
    pub fn note_start(&mut self) {
        let has_begun = self.seat.player.as_ref().is_some_and(Player::has_begun);
        if has_begun != self.screens.model().has_begun
            || (has_begun && self.screens.top() == Screen::Ready)
        {
            self.screens.tell(|model| model.has_begun = has_begun);
            if has_begun {
                self.screens.handle(Event::Started);
            }
        }
    }

    pub fn end_run(&mut self, outcome: Option<Outcome>) {
        self.keep_score(outcome);
        self.has_quit |= self.seat.player.as_ref().is_some_and(|player| player.exits_at_end);
        self.handle(Event::Ended(outcome));
    }

    fn keep_score(&mut self, outcome: Option<Outcome>) {
        let Some(player) = self.seat.player.as_ref().filter(|player| !player.session.is_watching())
        else {
            return;
        };
        let (pack, run, was_rewound) =
            (&player.pack, player.session.history(), player.session.was_rewound());
        let is_whole = pack.start() == State::START;
        let counts = outcome == Some(Outcome::Win)
            && is_whole
            && !was_rewound
            && !self.screens.model().is_scripted;
        let (best, is_new_best) = (
            if is_whole { self.profile.best(pack) } else { Ok(None) },
            if counts { self.profile.offer_best(pack, run) } else { Ok(false) },
        );
        let seconds = |ticks: u64| ticks as f64 * pack.frame_rate().tick_seconds();
        let score = Score {
            seconds: seconds(run.ticks()),
            best_seconds: best.as_ref().ok().and_then(|best| best.map(seconds)),
            is_new_best: matches!(is_new_best, Ok(true)),
            was_rewound,
        };
        self.screens.tell(|model| model.score = score);
        best.err().iter().chain(&is_new_best.err()).for_each(|error| self.complain(error));
    }

    /// The pack cannot be played any further. The run so far is kept, and the window says why.
    pub fn abandon(&mut self, error: anyhow::Error) {
        let mut text = format!("{error:#}");
        let player = self.seat.player.as_ref();
        if let Some(player) = player.filter(|player| player.session.history().ticks() > 0) {
            text += &match self.profile.rescue(&player.pack, player.session.history()) {
                Ok(path) => format!("\nThe run so far is saved as {}", path.display()),
                Err(error) => format!("\n{error:#}"),
            };
        }
        self.has_quit |= player.is_some_and(|player| player.exits_at_end);
        if self.request == 0 && self.seat.driver().is_some() {
            self.failure = Some(anyhow::Error::msg(text.clone()));
        }
        self.close();
        self.screens.handle(Event::Trouble(text));
    }

    pub fn shelve(&mut self, entries: Vec<Entry>) {
        self.view.unload(|picture| *picture != Picture::Baked);
        self.screens
            .tell(|model| model.cards = entries.iter().map(|entry| entry.card.clone()).collect());
        self.entries = entries;
        self.describe_choices();
        let complaints: Vec<_> =
            self.entries.iter_mut().filter_map(|entry| entry.complaint.take()).collect();
        complaints.iter().for_each(|error| self.complain(error));
    }

    /// The tiers and keys that the settings offer: the open pack's, or else those of the whole library.
    fn describe_choices(&mut self) {
        let manifests = match &self.seat.player {
            Some(player) => vec![player.pack.manifest()],
            None => self.entries.iter().filter_map(|entry| entry.manifest.as_ref()).collect(),
        };
        self.screens.tell(|model| {
            (model.tiers, model.bindings) = Default::default();
            for manifest in manifests {
                let new: Vec<_> = manifest
                    .tiers
                    .iter()
                    .map(|tier| tier.name.clone())
                    .filter(|name| !model.tiers.contains(name))
                    .collect();
                model.tiers.extend(new);
                for (control, keys) in manifest
                    .controls
                    .iter()
                    .zip(bindings::keys(manifest, &model.settings.keys))
                    .skip(1)
                {
                    if model.bindings.iter().all(|(other, _)| other != control) {
                        model.bindings.push((control.clone(), keys));
                    }
                }
            }
        });
    }

    /// Only if they differ from those that were read, so that merely playing writes nothing.
    pub fn save_settings(&mut self) {
        let settings = self.screens.model().settings.clone();
        if settings != self.saved_settings {
            match self.profile.save_settings(&settings) {
                Ok(()) => self.saved_settings = settings,
                Err(error) => self.complain(&error),
            }
        }
    }

    /// For what the user should know, but that stops nothing.
    pub fn complain(&mut self, error: &anyhow::Error) {
        self.progress.warning(&format!("{error:#}"));
        self.screens.tell(|model| model.notice = format!("{error:#}"));
    }
}
