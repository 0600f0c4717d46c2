//! What the overlay shows besides the screens: the game's head-up display, and pictures.

use std::collections::HashMap;

use crate::pack::State;
use crate::player::live::BakeStatus;

/// All that the overlay takes from the game. It is painted again only when this or the screens change.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Hud {
    /// The on-screen button that is down.
    pub held: Option<usize>,
    pub hides_buttons: bool,
    pub mark: Option<Mark>,
    pub bake: Option<BakeStatus>,
    /// It changes whenever plots or figures do.
    pub stamp: u64,
    /// Only for a pack with rules, whose sprites move on each one.
    pub tick: Option<u64>,
    /// The number of the state's overlay, and the size of the picture that it lies on.
    pub overlay: u32,
    pub picture_size: Option<[u32; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    NotRendered(State),
    /// With the count so far.
    Corrupt(u64),
    Live,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Texture {
    /// Behind the menus.
    Backdrop,
    /// Of a game with levels.
    Icon,
    Card(usize),
    /// The frame that a bake made last.
    Baked,
}

pub(crate) type Textures = HashMap<Texture, egui::TextureHandle>;
