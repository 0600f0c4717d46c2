//! Offers the built-in games to the player's library and to `compare`.

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::built_in::{BuiltInGame, live_scene};
use super::cache::Cache;
use super::first_run;
use crate::pack::Pack;
use crate::player::{BuiltIn, Opening};
use crate::study::compare::setup::{self, GameSource};

const PICTURE: &[u8] = include_bytes!("../../assets/canyon.jpg");

/// Returns the library's built-in entries: both courses, if there is a cache folder, and the comparison.
pub(crate) fn games() -> Vec<BuiltIn> {
    let canyon = |is_full| {
        let cache = Cache::new(is_full).ok()?;
        Some(BuiltIn {
            title: cache.title,
            blurb: None,
            picture: PICTURE,
            path: Some(cache.path.clone()),
            open: Arc::new(move |progress| {
                Ok(Opening::Pack(Box::new(first_run::open(&cache, progress)?)))
            }),
        })
    };
    let compare = BuiltIn {
        title: "Compare",
        blurb: Some("The live canyon against its graphs"),
        picture: PICTURE,
        path: None,
        open: Arc::new(|progress| {
            setup::prepare(Default::default(), |_| compared(None, None), progress)
        }),
    };
    [false, true].into_iter().filter_map(canyon).chain([compare]).collect()
}

/// Picks the game to compare: the named one, or else the pack's own, or else the short canyon.
pub(crate) fn compared(named: Option<BuiltInGame>, pack: Option<&Pack>) -> Result<GameSource> {
    let game = match (named, pack) {
        (None, Some(pack)) => game_of(pack)?,
        _ => named.unwrap_or(BuiltInGame::CanyonShort),
    };
    let baked = || {
        let cache =
            Cache::new(game == BuiltInGame::Canyon).ok().filter(|_| game != BuiltInGame::Slope)?;
        Pack::open(cache.path).ok().filter(|pack| !pack.tiers().is_empty()).map(Box::new)
    };
    Ok(GameSource::BuiltIn {
        game: game.start(),
        scene: game.canyon().map(live_scene),
        baked: baked(),
    })
}

fn game_of(pack: &Pack) -> Result<BuiltInGame> {
    let name = pack.graph().about().game.as_ref().and_then(|game| game.name.as_ref());
    let is_its_game =
        |game: &&BuiltInGame| name.is_some() && game.start().description().name.as_ref() == name;
    BuiltInGame::value_variants().iter().find(is_its_game).copied().with_context(|| {
        let path = pack.path().display();
        format!("{path} was not tabulated from a game that is built in; give its game after --, as for `tabulate`")
    })
}
