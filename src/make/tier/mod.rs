//! Fills, shrinks, reorders, compacts and drops a pack's tiers, wherever their frames come from.

pub(crate) mod alike;
pub(crate) mod compact;
pub(crate) mod fill;
pub(crate) mod layers;
pub(crate) mod listing;
pub(crate) mod nudge;
pub(crate) mod order;
pub(crate) mod shrink;
