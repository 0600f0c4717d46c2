//! The one way in which new frames enter a tier: from a render, a farm, image files, a state table, a story
//! or another tier. A `Filler` stores them whole or as patches, commits them, and fits their nudges.

mod border;
mod crew;
mod drawn;
mod filler;
mod group;
mod pool;
mod source;

pub(crate) use crew::{Counter, Crew, Pace, work_together};
pub(crate) use filler::Filler;
pub(crate) use group::Measurements;
pub(crate) use pool::{ESTIMATE_GROUPS, Estimate, Pool, is_estimate_over};
pub(crate) use source::{DrawnPlate, FrameOrder, FrameSource};
