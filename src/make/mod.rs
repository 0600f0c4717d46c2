//! Ways to make a pack, and to take one apart again.

pub mod game;
pub(crate) mod media;
pub(crate) mod publish;
pub(crate) mod rebuild;
pub mod render;
pub(crate) mod rules;
pub(crate) mod runner;
pub(crate) mod story;
pub(crate) mod table;
pub mod tabulate;
pub(crate) mod tier;
