//! Draws what a story needs besides its clips: text cards, prompts, and the map of its scenes.

pub(super) mod card;
mod drawing;
pub(super) mod map;
