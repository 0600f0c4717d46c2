//! Applies a pack's rules to a run. docs/rules.md is the manual.

mod jumps;
mod ranges;
mod rulebook;
mod tallies;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use jumps::{JumpTest, TELEPORT, lasting_speed};
pub(crate) use rulebook::Rulebook;
#[cfg(feature = "player")]
pub(crate) use rulebook::SpriteInView;
pub(crate) use tallies::{PlacedSprite, Tallies};
