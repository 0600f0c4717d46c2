//! Writes a new pack, or adds frames to one. A reader never sees a part that is half written.

pub(super) mod container;
mod derived;
mod detached;
mod graph;
pub(super) mod index;
mod link;
mod listings;
mod lock;
mod own_files;
mod packed;
mod parts;
mod redraw;
pub(crate) mod reservation;
mod rules;
mod shard;
mod sound;
mod staging;
mod tier;

pub(crate) use detached::{DetachedTier, Renumbering};
pub(crate) use graph::{GraphWriter, StateRow};
pub(crate) use index::Commit;
pub(crate) use lock::{HeldPack, TierLock, lock_folder};
pub(crate) use own_files::is_in_pack;
pub(crate) use packed::{PackedGraph, packed_bytes};
pub(crate) use parts::{JointTableBuilder, ListBuilder, write_parts};
pub(crate) use redraw::set_drawn_states;
pub(crate) use rules::{NewRules, carry_rules};
pub(crate) use sound::{SoundWriter, carry_sound};
pub(crate) use staging::Staging;
pub(crate) use tier::TierWriter;
