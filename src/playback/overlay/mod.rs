//! What is drawn over a state's picture: sprites, tallies, a caption and a subtitle. Text is drawn on the
//! processor, into small panels, so the window and `replay` share both the layout and the pixels.

mod layout;
mod panel;
mod sprites;

pub(crate) use layout::{PanelBounds, panels};
#[cfg(feature = "player")]
pub(crate) use panel::Panel;
pub(crate) use sprites::SpriteImages;
