//! What the overlay shows besides the screens: the activity's head-up display, and pictures.

use std::collections::HashMap;

use crate::pack::State;
use crate::playback::layout::Framing;
use crate::player::live::BakeStatus;

/// All that the overlay takes from the activity. Repainting waits until this or the screens change.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Hud {
    /// The control whose on-screen button is down.
    pub held: Option<usize>,
    pub hides_buttons: bool,
    pub mark: Option<Mark>,
    pub bake: Option<BakeStatus>,
    /// A number that changes whenever the plots or the figures do.
    pub stamp: u64,
    /// The current tick, set only while something moves on every tick, such as a choice's time.
    pub tick: Option<u64>,
    /// A number that changes whenever the tallies look different.
    pub tallies: u64,
    /// The number of the state's overlay.
    pub overlay: u32,
    /// Where the view lies. The part that it shows is left out unless something in the overlay moves with it.
    pub framing: Option<Framing>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    NotRendered(State),
    /// The frame is corrupt. The number counts the states that have had a corrupt frame.
    Corrupt(u64),
    Live,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Texture {
    /// The picture behind the menus.
    Backdrop,
    /// The icon of a game with levels.
    Icon,
    Card(usize),
    /// The frame that a bake made last.
    Baked,
}

pub(crate) type Textures = HashMap<Texture, egui::TextureHandle>;
