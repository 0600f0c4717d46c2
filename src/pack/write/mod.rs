//! Writes a new pack, or adds frames to one. Nothing takes its name until all of it is on disk.

pub(super) mod container;
mod graph;
pub(super) mod index;
mod listings;
mod lock;
mod parcel;
mod sound;
mod staging;
mod tier;

pub(crate) use graph::{GraphWriter, StateRow};
pub(crate) use index::Commit;
pub(crate) use lock::TierLock;
pub(crate) use parcel::Parcel;
pub(crate) use sound::SoundWriter;
pub(crate) use staging::Staging;
pub(crate) use tier::TierWriter;
