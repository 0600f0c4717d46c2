//! Finds the packs that the library screen shows, and reads a card for each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{RgbImage, imageops};

use super::options::{BuiltIn, Levels, Opened, Opener, Opening};
use super::paint::Texture;
use super::profile::Profile;
use super::screens::{Card, LevelState};
use super::view::View;
use crate::codec::decode::FrameDecoder;
use crate::pack::{FrameReader, Manifest, Pack, StoredFrame};
use crate::playback::game_file::{GameFile, Level};

const MOST_PACKS: usize = 200;
/// The most frames that are sampled, evenly spread, to estimate how much of a pack is rendered.
const COUNTED_FRAMES: u32 = 50_000;
const CARD_WIDTH: u32 = 640;
const BACKDROP_WIDTH: u32 = 1920;

pub(super) struct Library {
    pub built_in: Vec<BuiltIn>,
    /// A game whose levels are listed in place of all other packs.
    levels: Option<Levels>,
    pub entries: Vec<Entry>,
    pub needs_scan: bool,
    /// The number of the latest request to open something. A late answer to an earlier request is ignored.
    pub request: u64,
}

impl Library {
    pub fn new(built_in: Vec<BuiltIn>, levels: Option<Levels>) -> Self {
        Self { built_in, levels, entries: Vec::new(), needs_scan: false, request: 0 }
    }

    pub fn game(&self) -> Option<&GameFile> {
        self.levels.as_ref().map(|levels| &levels.file)
    }

    /// Returns a closure that scans the library, and that any thread may run.
    pub fn scanner(
        &self,
        profile: &Profile,
        dropped: &[PathBuf],
    ) -> impl FnOnce() -> Vec<Entry> + use<> {
        let profile = profile.clone();
        let dropped = dropped.to_vec();
        let game = self.game().cloned();
        let built_in = self.built_in.clone();
        move || match game {
            Some(game) => scan_levels(&profile, &game),
            None => scan(&profile, &dropped, &built_in),
        }
    }

    pub fn title_of<'a>(&self, pack: &'a Pack) -> &'a str {
        let built_in = self.built_in.iter().find(|one| one.path.as_deref() == Some(pack.path()));
        built_in.map_or(pack.title(), |one| one.title)
    }

    pub fn load_pictures(&self, view: &mut View) {
        let own = self.entries.first().and_then(|entry| entry.backdrop.as_ref());
        let usual = || own_picture(self.built_in.first().filter(|_| self.levels.is_none())?);
        view.load(Texture::Backdrop, || own.cloned().or_else(usual));
        view.load(Texture::Icon, || self.levels.as_ref()?.icon.clone());
        for (at, entry) in self.entries.iter().enumerate() {
            view.load(Texture::Card(at), || entry.picture.clone());
        }
    }
}

pub(super) struct Entry {
    pub card: Card,
    pub open: Opener,
    pub manifest: Option<Manifest>,
    pub picture: Option<RgbImage>,
    /// A large picture to lie behind the menus. Only the first pack found has one.
    pub backdrop: Option<RgbImage>,
    pub complaint: Option<anyhow::Error>,
}

impl Entry {
    fn new(card: Card, open: Opener) -> Self {
        Self { card, open, manifest: None, picture: None, backdrop: None, complaint: None }
    }
}

pub(crate) fn has_packs() -> bool {
    !find(&Profile::of_user(), &[]).is_empty()
}

/// Finds the packs beside the program, in the data folder and in a `packs` folder of either, and adds those
/// that were dropped on the window.
fn find(profile: &Profile, dropped: &[PathBuf]) -> Vec<PathBuf> {
    let program = std::env::current_exe().ok();
    let homes = program.as_deref().and_then(Path::parent).into_iter().chain(profile.folder());
    let list = |folder: PathBuf| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
        paths.sort();
        paths
    };
    let paths = homes.flat_map(|home| [home.to_owned(), home.join("packs")]).flat_map(list);
    let mut seen = HashSet::new();
    let is_new = |path: &PathBuf| Pack::is_at(path) && seen.insert(path.canonicalize().ok());
    paths.chain(dropped.iter().cloned()).filter(is_new).take(MOST_PACKS).collect()
}

/// Reads a card for each level. A level is open if it is the first, or if the one before it is won.
fn scan_levels(profile: &Profile, game: &GameFile) -> Vec<Entry> {
    let progress = profile.progress(&game.title);
    let is_won = |at: usize| progress.as_ref().is_ok_and(|saved| saved.has_won(game, at));
    let entry = |(at, level): (usize, &Level)| {
        let runs = profile.of_level(game, at);
        let mut entry = read(&runs, &level.path, opener(level.path.clone()), at == 0);
        entry.card.level = Some(match is_won(at) {
            true => LevelState::Won,
            false if at == 0 || is_won(at - 1) => LevelState::Open,
            false => LevelState::Locked,
        });
        entry.card.is_unfinished &= entry.card.level != Some(LevelState::Locked);
        entry
    };
    let mut entries = Vec::from_iter(game.levels.iter().enumerate().map(entry));
    entries[0].complaint = progress.err().or(entries[0].complaint.take());
    entries
}

fn scan(profile: &Profile, dropped: &[PathBuf], built_in: &[BuiltIn]) -> Vec<Entry> {
    let found = find(profile, dropped).into_iter().enumerate();
    let found = found.map(|(at, path)| read(profile, &path, opener(path.clone()), at == 0));
    let built_in = built_in.iter().map(|built_in| {
        let open = Arc::clone(&built_in.open);
        let mut entry = match &built_in.path {
            Some(path) => read(profile, path, open, false),
            None => Entry::new(Card { blurb: built_in.blurb, ..Card::default() }, open),
        };
        entry.card.title = built_in.title.to_owned();
        entry.card.coverage.get_or_insert(0.0);
        entry.picture = entry.picture.or_else(|| Some(shrunk(&own_picture(built_in)?, CARD_WIDTH)));
        entry
    });
    found.chain(built_in).collect()
}

pub(super) fn opener(path: PathBuf) -> Opener {
    Arc::new(move |_| {
        Ok(Opening::Pack(Box::new(Opened { pack: Pack::open(&path)?, stand_in: None })))
    })
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads a pack's card. A pack that cannot be opened still gets one, so that a tap on it says why.
fn read(profile: &Profile, path: &Path, open: Opener, is_first: bool) -> Entry {
    let mut entry = Entry::new(Card { title: name_of(path), ..Card::default() }, open);
    let Ok(pack) = Pack::open(path).map(Arc::new) else { return entry };
    let mut complain = |error| entry.complaint = Some(error);
    let best = profile.best(&pack).map_err(&mut complain).unwrap_or_default();
    let unfinished = profile.unfinished(&pack).map_err(complain).unwrap_or_default();
    let frames = pack.graph().about().frames;
    let counted = (0..frames).step_by(frames.div_ceil(COUNTED_FRAMES) as usize);
    let held =
        counted.clone().filter(|&frame| pack.tiers().iter().any(|tier| tier.has(frame))).count();
    entry.card = Card {
        title: pack.title().to_owned(),
        best,
        is_unfinished: unfinished.is_some(),
        coverage: Some(held as f64 / counted.count() as f64),
        ..Card::default()
    };
    let picture = first_picture(&pack);
    entry.picture = picture.as_ref().map(|picture| shrunk(picture, CARD_WIDTH));
    entry.backdrop = picture.filter(|_| is_first).map(|picture| shrunk(&picture, BACKDROP_WIDTH));
    Entry { manifest: Some(pack.manifest().clone()), ..entry }
}

fn first_picture(pack: &Pack) -> Option<RgbImage> {
    decoded(FrameReader::default().read(pack, pack.graph().frame(pack.start()).ok()?).ok()??)
}

fn own_picture(built_in: &BuiltIn) -> Option<RgbImage> {
    decoded(&StoredFrame::whole(built_in.picture.to_vec()))
}

fn decoded(stored: &StoredFrame) -> Option<RgbImage> {
    Some(FrameDecoder::default().picture(stored).ok()?.to_rgb())
}

/// Shrinks the picture so that its longer side is at most `longest` pixels.
fn shrunk(picture: &RgbImage, longest: u32) -> RgbImage {
    let side = picture.width().max(picture.height());
    if side <= longest {
        return picture.clone();
    }
    let scaled = |length: u32| (length * longest / side).max(1);
    imageops::thumbnail(picture, scaled(picture.width()), scaled(picture.height()))
}
