//! Carries out the screens' effects, and keeps the library and the settings up to date.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{App, Message};
use crate::pack::Chords;
use crate::pack::Pack;
use crate::playback::bindings;
use crate::player::input::keys::Keys;
use crate::player::library::Listing;
use crate::player::screens::{Effect, Event};
use crate::player::window::Window;

impl App<'_> {
    /// Goes on until no effect is left, since carrying one out may lead the screens to ask for others.
    pub(super) fn carry_out_effects(&mut self, window: &Window) {
        while let effects = self.screens.take_effects()
            && !effects.is_empty()
        {
            for effect in effects {
                if let Err(error) = self.carry_out(effect, window) {
                    self.abandon(error);
                }
            }
        }
    }

    fn carry_out(&mut self, effect: Effect, window: &Window) -> Result<()> {
        match effect {
            Effect::Scan => self.needs_scan = true,
            Effect::Open(wanted) => self.open_wanted(wanted),
            Effect::Close => self.close(),
            Effect::Run(effect) => {
                if let Some(open) = &mut self.activity {
                    open.activity.carry_out(effect, &mut self.screens)?;
                }
            }
            Effect::ApplySettings => {
                let settings = &self.screens.model().settings;
                self.sound.set_music_gain(settings.gain());
                if let Some(open) = &mut self.activity {
                    open.activity.apply_settings(settings)?;
                    open.sound.set_gain(settings.gain());
                    open.controls.keys = Keys::new(&open.controls.pack, &settings.keys)?;
                }
                self.describe_choices();
            }
            Effect::SaveSettings => self.save_settings(),
            Effect::Fullscreen => {
                let is_fullscreen = !window.is_fullscreen();
                window.set_fullscreen(is_fullscreen);
                self.screens.tell(|model| model.is_fullscreen = is_fullscreen);
            }
            Effect::Quit => self.exit.is_due = true,
        }
        Ok(())
    }

    /// Opens a pack when its folder, or a file directly in that folder, is dropped on the window.
    pub fn take_dropped(&mut self, path: &Path) {
        if !self.library.searches {
            return;
        }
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
        self.screens.handle(Event::Dropped(folder));
    }

    pub(super) fn scan(&mut self) {
        self.needs_scan = false;
        let list = Arc::clone(&self.library.list);
        let dropped = self.screens.model().settings.packs.clone();
        match self.library.searches {
            true => self.loader.in_background(move || Message::Scanned(Box::new(list(&dropped)))),
            false => self.show_listing(list(&dropped)),
        }
    }

    pub(super) fn show_listing(&mut self, listing: Listing) {
        self.screens.tell(|model| model.front = listing.front.clone());
        self.library.replace_listing(listing);
        self.describe_choices();
    }

    /// Lists the tiers and keys that the settings offer: the open pack's, or else the whole library's.
    pub(super) fn describe_choices(&mut self) {
        let listed = self.library.listing.entries.iter();
        let manifests = match &self.activity {
            Some(open) => vec![open.controls.pack.manifest()],
            None => listed.filter_map(|entry| entry.contents.as_ref()?.manifest.as_ref()).collect(),
        };
        self.screens.tell(|model| {
            model.tiers.clear();
            model.bindings.clear();
            model.labels.clear();
            for manifest in manifests {
                model.labels.extend(manifest.labels.clone());
                for tier in &manifest.tiers {
                    if !model.tiers.contains(&tier.name) {
                        model.tiers.push(tier.name.clone());
                    }
                }
                let keys = bindings::keys(manifest, &model.settings.keys);
                let chords = Chords::of(&manifest.controls);
                for (at, keys) in keys.into_iter().enumerate().skip(1) {
                    let control = &manifest.controls[at];
                    let is_listed = !chords.is_chord(at) || !keys.is_empty();
                    if is_listed && model.bindings.iter().all(|(other, _)| other != control) {
                        model.bindings.push((control.clone(), keys));
                    }
                }
            }
        });
    }

    /// Saves the settings if they have changed, so that merely playing does not write the file.
    pub(super) fn save_settings(&mut self) {
        let settings = self.screens.model().settings.clone();
        if settings != self.saved_settings {
            match self.profile.save_settings(&settings) {
                Ok(()) => self.saved_settings = settings,
                Err(error) => self.complain(&error),
            }
        }
    }
}
