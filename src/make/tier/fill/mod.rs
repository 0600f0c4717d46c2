//! The one way in which new frames enter a tier: from a render, a farm, image files, a state table, a story
//! or another tier. A `Filler` stores them whole or as patches, commits them, and fits their nudges.

mod border;
mod drawn;
mod filler;
mod group;
mod pool;
mod source;

pub(crate) use filler::Filler;
pub(crate) use group::Measurements;
pub(crate) use pool::{Estimate, Pool};
pub(crate) use source::{DrawnPlate, FrameOrder, FrameSource};
