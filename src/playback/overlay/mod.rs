//! What is drawn over a state's picture: sprites, tallies, a card's text, a caption, a subtitle and prompts.
//! Text is drawn on the processor, into small panels, so the window and `replay` share both the layout and
//! the pixels.

mod layout;
mod measures;
mod panel;
mod prompts;
mod sprites;
mod tallies;
#[cfg(test)]
mod tests;

pub(crate) use layout::Arranger;
pub(crate) use measures::{Arrangement, LEAST_EM, Surroundings};
pub(crate) use prompts::first_keys;
pub(crate) use sprites::SpriteImages;
#[cfg(feature = "player")]
pub(crate) use {
    measures::Placed, panel::Panel, prompts::key_name, tallies::place_tallies,
    tallies::tallies_stamp,
};
