//! The games that `--game` names.

use std::path::Path;

use anyhow::{Context, Result};

use super::canyon::Canyon;
#[cfg(feature = "player")]
use super::canyon::scene::{CanyonRenderer, LiveScene};
use super::slope::Slope;
use crate::make::game::Game;
use crate::make::game::change::ChangedGame;
use crate::make::render::Renderer;
use crate::make::render::farm::Backdrop;
use crate::pack::Pack;

const NO_PICTURES: &str = "the game slope has no pictures; try --game canyon";
#[cfg(not(feature = "player"))]
const NO_SCENE: &str = "this build cannot draw the canyon; build with the default features";
#[cfg(feature = "player")]
const CANYON_BACKDROP: Backdrop = CanyonRenderer::backdrop_of;
#[cfg(not(feature = "player"))]
const CANYON_BACKDROP: Backdrop = |_| None;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum BuiltInGame {
    /// A glowing seed rolls down a canyon, for 30 seconds
    Canyon,
    /// The canyon in 10 seconds
    CanyonShort,
    /// A ball in a gully, with rocks and puddles and no pictures
    Slope,
}

impl BuiltInGame {
    pub(crate) fn canyon(self) -> Option<Canyon> {
        match self {
            Self::Canyon => Some(Canyon::full()),
            Self::CanyonShort => Some(Canyon::short()),
            Self::Slope => None,
        }
    }

    pub(crate) fn start(self) -> Box<dyn Game + Send> {
        match self.canyon() {
            Some(canyon) => Box::new(canyon),
            None => Box::new(Slope),
        }
    }

    #[cfg_attr(not(feature = "player"), expect(unused_variables))]
    pub(crate) fn renderer(self, changed_game: ChangedGame) -> Result<Box<dyn Renderer>> {
        match self.canyon().context(NO_PICTURES)? {
            #[cfg(feature = "player")]
            canyon => Ok(Box::new(CanyonRenderer::new(canyon)?.with_changed_game(changed_game))),
            #[cfg(not(feature = "player"))]
            _ => anyhow::bail!(NO_SCENE),
        }
    }

    /// Stores the game's tallies and pickups in a pack of that game, and returns the new pack.
    #[cfg_attr(not(feature = "player"), expect(unused_variables))]
    pub(crate) fn store_rules(self, pack: &Path, force: bool) -> Result<Pack> {
        match self.canyon().context("the game slope has no pickups; try --game canyon")? {
            #[cfg(feature = "player")]
            canyon => super::canyon::pickups::store(&canyon, pack, force),
            #[cfg(not(feature = "player"))]
            _ => anyhow::bail!(NO_SCENE),
        }
    }

    /// Returns the renderer's `backdrop` function, so that a farm's job can be planned with no graphics device.
    pub(crate) fn backdrop(self) -> Result<Backdrop> {
        self.canyon().map(|_| CANYON_BACKDROP).context(NO_PICTURES)
    }
}

#[cfg(feature = "player")]
pub(super) fn live_scene(canyon: Canyon) -> crate::player::MakeScene {
    Box::new(move |gpu| Box::new(LiveScene::new(gpu, canyon.clone())))
}
