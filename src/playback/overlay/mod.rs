//! What is drawn over a state's picture: sprites, tallies, a caption and a subtitle. The window and
//! `replay` lay them out and draw them here, and differ only in what they paint them on.

mod layout;
mod panel;
mod sprites;

pub(crate) use layout::{PanelBounds, panels};
#[cfg(feature = "player")]
pub(crate) use panel::Panel;
pub(crate) use sprites::SpriteImages;
