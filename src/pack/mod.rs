//! The pack format: read, write, verify. docs/format.md specifies it.

mod anchors;
mod build_record;
#[cfg(unix)]
mod bus_error;
mod chords;
mod columns;
mod container;
mod cues;
mod description;
mod entry;
mod error;
pub(crate) mod findings;
mod frame;
mod frame_rate;
mod frame_reader;
mod graph;
mod identity;
mod layer;
mod layer_cache;
#[cfg(test)]
mod layer_tests;
pub(crate) mod limits;
mod manifest;
mod missing;
mod nudge;
mod origin;
mod overlay;
mod partial;
pub(crate) mod parts;
mod reader;
pub(crate) mod rules;
mod rules_file;
mod scene;
mod sound;
mod span;
mod state;
mod storage;
mod summary;
mod tag;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod tier;
mod tier_size;
pub(crate) mod verify;
mod view_settings;
pub(crate) mod write;

pub(crate) use anchors::{AnchorMap, Anchors, Knot};
pub(crate) use build_record::BuildRecord;
pub(crate) use chords::Chords;
pub(crate) use columns::BLOCK_STATES;
pub(crate) use container::ListRows;
pub(crate) use cues::{Cues, GainCurve, LoopGain, TrackPosition};
pub use description::Kind;
pub(crate) use description::{Description, GameName, Part, Probe, Story, Tabulation, Variable};
pub use error::Error;
pub(crate) use error::{At, Result};
pub(crate) use frame::{HeroLayers, PIECE_GRID, Piece, StoredFrame};
pub use frame_rate::FrameRate;
pub(crate) use frame_rate::in_manifest::deserialize as deserialize_frame_rate;
pub(crate) use frame_reader::FrameReader;
pub(crate) use graph::{Graph, OffsetRanges};
pub(crate) use identity::{id_from, id_of_content};
pub(crate) use layer::{Layer, LayerId, LayerKind};
pub(crate) use manifest::{Manifest, SoundListing, check_control_name, check_tier_name};
pub(crate) use nudge::{Nudge, Offset, Shift};
pub(crate) use origin::Origin;
pub(crate) use overlay::{CARD_COLOUR, Overlay, ShownChoice, Status, Target, TargetKind};
pub(crate) use partial::beside;
pub use reader::Pack;
pub(crate) use reader::unlisted_tiers;
pub(crate) use scene::{Change, Sample, SceneRecord};
pub(crate) use sound::{SAMPLE_RATE, StoredSound};
pub(crate) use span::{HeldSpans, Span};
pub use state::{Outcome, State};
pub(crate) use storage::{LOCK, TIERS};
pub(crate) use summary::Summary;
pub(crate) use tier::Tier;
pub(crate) use tier_size::TierSize;
pub(crate) use view_settings::ViewSettings;

#[cfg(target_endian = "big")]
compile_error!("packs are little-endian, and are cast in place");
