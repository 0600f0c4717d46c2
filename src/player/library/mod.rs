//! Lists what the title screen and the library offer: the packs on this machine, or one game's levels.

mod levels;
mod listing;
mod packs;

use std::path::PathBuf;
use std::sync::Arc;

use image::{RgbImage, RgbaImage};

use self::listing::Lister;
pub(super) use self::listing::{Listing, decoded};
pub(crate) use self::packs::has_packs;
use super::game::{Game, Target};
use super::options::BuiltIn;
use super::paint::Texture;
use super::profile::Profile;
use super::window::{PROGRAM, Window};
use crate::pack::Pack;

pub(super) struct Library {
    pub list: Lister,
    /// True if the library searches the disk for packs. That is slow, and such a library takes dropped packs.
    pub searches: bool,
    pub listing: Listing,
    built_in: Vec<BuiltIn>,
    icon: Option<RgbaImage>,
    /// True if the view's textures are still those of an earlier listing.
    has_new_pictures: bool,
}

impl Library {
    pub fn of_packs(profile: Profile, built_in: Vec<BuiltIn>) -> Self {
        let listing = Listing { front: packs::empty_front(), ..Listing::default() };
        let own = built_in.clone();
        let list = Arc::new(move |dropped: &[PathBuf]| packs::list(&profile, dropped, &own));
        Self { list, searches: true, listing, built_in, icon: None, has_new_pictures: false }
    }

    /// The icon is shown on the title screen only if there is no cover.
    pub fn of_levels(game: Arc<Game>, cover: Option<RgbImage>, icon: Option<RgbaImage>) -> Self {
        let icon = icon.filter(|_| cover.is_none());
        let list = levels::lister(game, cover);
        let listing = list(&[]);
        Self { list, searches: false, listing, built_in: Vec::new(), icon, has_new_pictures: false }
    }

    pub fn replace_listing(&mut self, listing: Listing) {
        self.listing = listing;
        self.has_new_pictures |= self.searches;
    }

    /// Returns the target for a pack that is open already.
    pub fn target_of(&self, pack: &Pack) -> Target {
        match self.built_in.iter().find(|one| one.path.as_deref() == Some(pack.path())) {
            Some(built_in) => packs::target(built_in),
            None => Target { title: pack.title().to_owned(), ..Target::of_folder(pack.path()) },
        }
    }

    /// Returns the font of the game whose levels are listed.
    pub fn font(&self) -> Option<&[u8]> {
        self.listing.first.as_ref()?.level.as_ref()?.game.font.as_deref()
    }

    pub fn first_built_in(&self) -> Option<Target> {
        self.built_in.first().map(packs::target)
    }

    /// Returns the window's title, given the title of the open activity. A game keeps its own throughout.
    pub fn window_title(&self, open: Option<&str>) -> String {
        match open.filter(|_| self.searches) {
            Some(open) => format!("{open} - {PROGRAM}"),
            None => self.listing.front.title.clone(),
        }
    }

    pub fn load_pictures(&mut self, window: &mut Window) {
        let is_new = std::mem::take(&mut self.has_new_pictures);
        window.unload(|texture| is_new || *texture == Texture::Baked);
        let own = || self.listing.backdrop.as_deref().cloned();
        let usual = || decoded(self.built_in.first()?.picture.to_vec());
        window.load(Texture::Backdrop, || own().or_else(usual));
        window.load(Texture::Icon, || self.icon.clone());
        for (at, entry) in self.listing.entries.iter().enumerate() {
            window.load(Texture::Card(at), || entry.contents.as_ref()?.picture.clone());
        }
    }
}
