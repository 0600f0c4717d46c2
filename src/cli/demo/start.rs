//! Opens the demo, or with no arguments the library that offers it.

use std::sync::Arc;

use anyhow::Result;

use super::cache::Cache;
use super::oven::Oven;
use super::{Demo, bake, showcase};
use crate::cli::Terminal;
use crate::demo::canyon::scene::{Bakery, Live};
use crate::pack::Pack;
use crate::player::{self, BuiltIn, NoDisplay, Opened, Opening, StandIn};
use crate::support::progress::{Progress, Unwatched};

/// The two cuts, for the library. There are none if there is no folder to keep them in.
pub(in crate::cli) fn built_in() -> Vec<BuiltIn> {
    let offer = |(is_full, title)| {
        let cache = Cache::new(is_full).ok()?;
        Some(BuiltIn {
            title,
            blurb: None,
            path: Some(cache.path.clone()),
            open: Arc::new(move || Ok(Opening::Pack(Box::new(open(&cache, &Unwatched)?)))),
        })
    };
    [(false, "The canyon"), (true, "The whole canyon")].into_iter().filter_map(offer).collect()
}

/// The pack of one cut, if some of its frames are baked.
pub(in crate::cli) fn baked(is_full: bool) -> Option<Pack> {
    Pack::open(Cache::new(is_full).ok()?.path).ok().filter(|pack| !pack.tiers().is_empty())
}

/// A first start with nothing else to play goes straight into the canyon.
pub(in crate::cli) fn without_arguments(terminal: &Terminal) -> Result<()> {
    if !player::has_packs() && !is_baked(&Cache::new(false)?) {
        return run(Demo::default(), terminal);
    }
    match crate::cli::library::Library::default().run(terminal) {
        Err(error) if error.is::<NoDisplay>() => without_display(&Cache::new(false)?, terminal),
        result => result,
    }
}

pub(super) fn run(demo: Demo, terminal: &Terminal) -> Result<()> {
    let cache = Cache::new(demo.full)?;
    if demo.no_window {
        return to_files(&cache, terminal);
    }
    let opened = open(&cache, terminal)?;
    terminal.clear();
    let was_baking = opened.stand_in.is_some();
    match demo.playing.play(opened, terminal) {
        Err(error) if error.is::<NoDisplay>() => return without_display(&cache, terminal),
        played => played?,
    }
    if was_baking {
        let state = if is_baked(&cache) {
            "is baked"
        } else {
            "is partly baked; the next start goes on with it"
        };
        terminal.say(&format!("{} {state}", cache.path.display()));
    }
    Ok(())
}

fn is_baked(cache: &Cache) -> bool {
    Pack::open(&cache.path).is_ok_and(|pack| bake::is_whole(&pack))
}

fn open(cache: &Cache, progress: &dyn Progress) -> Result<Opened> {
    let (pack, canyon) = (cache.open_or_tabulate(progress)?, cache.canyon.clone());
    let oven = (!bake::is_whole(&pack)).then(|| Oven::start(cache)).transpose()?;
    let stand_in = oven.map(|oven| StandIn {
        scene: Box::new(move |gpu| Box::new(Live::new(gpu, canyon.clone()))),
        bake: Box::new(oven),
    });
    Ok(Opened { pack, stand_in })
}

fn without_display(cache: &Cache, terminal: &Terminal) -> Result<()> {
    terminal.notice("there is no display, so the canyon is replayed to files");
    to_files(cache, terminal)
}

fn to_files(cache: &Cache, terminal: &Terminal) -> Result<()> {
    if !bake::is_whole(&cache.open_or_tabulate(terminal)?) {
        let bakery = Bakery::new(cache.canyon.clone())?;
        let size = bake::choose_size(&cache.path, &bakery, terminal)?;
        bake::fill(&cache.path, &bakery, size, terminal)?;
    }
    showcase::write(&cache.path, terminal)
}
