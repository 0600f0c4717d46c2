//! Finds the packs on this machine, and reads a card for each. A published game never shows these.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::listing::{
    BACKDROP_WIDTH, CARD_WIDTH, Contents, Entry, Listing, card, contents, decoded, first_picture,
    shrunk,
};
use crate::pack::Pack;
use crate::playback::words::Words;
use crate::player::game::Target;
use crate::player::options::BuiltIn;
use crate::player::profile::Profile;
use crate::player::screens::{Card, Front};
use crate::player::window::PROGRAM;

const MOST_PACKS: usize = 200;
/// The most frames that are sampled, evenly spread, to estimate how much of a pack is rendered.
const COUNTED_FRAMES: u32 = 50_000;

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

pub(super) fn empty_front() -> Front {
    Front {
        title: PROGRAM.to_owned(),
        list_name: Some("Library".to_owned()),
        list_note: "Drop a pack on the window to play it".to_owned(),
        ..Front::default()
    }
}

pub(super) fn target(built_in: &BuiltIn) -> Target {
    Target { title: built_in.title.to_owned(), open: Arc::clone(&built_in.open), level: None }
}

pub(super) fn list(profile: &Profile, dropped: &[PathBuf], built_in: &[BuiltIn]) -> Listing {
    let mut listing = Listing { front: empty_front(), ..Listing::default() };
    for path in find(profile, dropped) {
        let mut target = Target::of_folder(&path);
        // A pack that cannot be opened still gets a card, so that a tap on it says why.
        let Ok(pack) = Pack::open(&path).map(Arc::new) else {
            listing.add(plain_card("Cannot be opened"), Entry { target, contents: None });
            continue;
        };
        pack.title().clone_into(&mut target.title);
        let picture = first_picture(&pack);
        let contents = Some(contents(&pack, picture.as_ref()));
        if listing.first.is_none() {
            listing.backdrop = picture.map(|picture| Arc::new(shrunk(&picture, BACKDROP_WIDTH)));
        }
        listing.add(pack_card(profile, &pack), Entry { target, contents });
    }
    for built_in in built_in {
        let pack = built_in.path.as_ref().and_then(|path| Pack::open(path).ok()).map(Arc::new);
        let picture = pack.as_deref().and_then(first_picture);
        let picture = picture.or_else(|| decoded(built_in.picture.to_vec()));
        let contents = Some(Arc::new(Contents {
            manifest: pack.as_ref().map(|pack| pack.manifest().clone()),
            picture: picture.map(|picture| shrunk(&picture, CARD_WIDTH)),
        }));
        let card = match &pack {
            Some(pack) => pack_card(profile, pack),
            None => plain_card(built_in.blurb.unwrap_or("Not played yet")),
        };
        listing.add(card, Entry { target: target(built_in), contents });
    }
    listing
}

impl Listing {
    /// Adds a card under its target's title. The title screen offers the first entry that has contents.
    fn add(&mut self, card: Card, entry: Entry) {
        let title = entry.target.title.clone();
        if self.first.is_none() && entry.contents.is_some() {
            self.first = Some(entry.target.clone());
            self.front.notes = vec![title.clone()];
            let start = if card.has_run { "continue" } else { "play" };
            self.front.start = Some(Words::english().get(start).to_owned());
        }
        self.front.cards.push(Card { title, ..card });
        self.entries.push(entry);
    }
}

fn plain_card(note: &str) -> Card {
    Card { note: note.to_owned(), ..Card::default() }
}

fn pack_card(profile: &Profile, pack: &Arc<Pack>) -> Card {
    let listed = profile.progress_of_pack(pack).list().pop();
    let mut card =
        listed.map(|one| card(String::new(), &one, &Words::english())).unwrap_or_default();
    let graph = pack.graph();
    let frames = graph.about().frames;
    // A graph by parts has frames that no run shows, and those are never rendered.
    let counted: Vec<u32> = match graph.parts() {
        Some(_) => graph
            .sample(COUNTED_FRAMES as usize)
            .into_iter()
            .flat_map(|state| graph.frame(state))
            .collect(),
        None => (0..frames).step_by(frames.div_ceil(COUNTED_FRAMES) as usize).collect(),
    };
    let held =
        counted.iter().filter(|&&frame| pack.tiers().iter().any(|tier| tier.has(frame))).count();
    let percent = 100 * held / counted.len().max(1);
    if !card.has_run && percent < 100 {
        card.aside = format!("{percent}% rendered");
    }
    card
}
