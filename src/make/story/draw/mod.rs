//! Draws what a story needs besides its clips: text cards, prompts, and the map of its scenes.

pub(super) mod card;
mod drawing;
mod fonts;
pub(super) mod map;

pub(super) use fonts::Fonts;
