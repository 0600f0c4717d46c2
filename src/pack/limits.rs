//! The format's version and limits. docs/format.md lists them.

/// The current format version. Every pack that this release writes or changes gets it. Earlier versions are
/// read too, and a later one is refused by name.
pub(crate) const FORMAT_VERSION: u32 = 7;
/// The format has `graph.bin` name its layout in its header's version field. These are the three layouts.
pub(super) const PLAIN_VERSION: u32 = 1;
pub(super) const PACKED_VERSION: u32 = 3;
pub(super) const PARTS_VERSION: u32 = 7;

pub(crate) const STATES: usize = 100_000_000;
/// The limit on the states of a graph by parts, which are numbered but not stored.
pub(crate) const JOINT_STATES: usize = u32::MAX as usize;
pub(crate) const PARTS: usize = 8;
/// The limit on the cells that one part has on one tick.
pub(crate) const CELLS: usize = u16::MAX as usize;
pub(crate) const CONTROLS: usize = 256;
pub(crate) const VARIABLES: usize = 1024;
pub(crate) const NUDGED: usize = 3;
pub(crate) const SOUNDS: usize = 10_000;
pub(crate) const LOOPS: usize = 256;
pub(crate) const SHOTS_PER_STATE: usize = 256;
pub(crate) const GAIN: f32 = 16.0;
pub(crate) const SOUND_SECONDS: u32 = 3 * 60 * 60;
pub(crate) const TIERS: usize = 64;
pub(crate) const SEGMENTS: usize = 4096;
/// The largest texture that every desktop GPU accepts.
pub(crate) const FRAME_SIDE: u32 = 8192;
pub(crate) const FRAME_BYTES: usize = 256 << 20;
pub(crate) const PIECES: usize = 64;
pub(crate) const SHARD_BYTES: u32 = 1 << 30;
/// The size limit of the manifest, and of the graph's description.
pub(crate) const TEXT_BYTES: usize = 4 << 20;
/// The size limit of the rules' JSON, and of the JSON of a graph's overlays.
pub(crate) const JSON_BYTES: usize = 64 << 20;
pub(crate) const FONT_BYTES: usize = 64 << 20;
/// The limit on the choices that one overlay shows.
pub(crate) const SHOWN_CHOICES: usize = 512;
pub(crate) const TALLIES: usize = 16;
pub(crate) const PICKUPS: usize = 100_000;
/// The limit on a tally's start and max, and on what a pickup adds. Their sum is exact in an f64.
pub(crate) const AMOUNT: i64 = 1_000_000_000;
pub(crate) const SPRITE_SIDE: u32 = 1024;
/// The limit on the pixels of all sprite images together, which the player holds in memory.
pub(crate) const SPRITE_PIXELS: u64 = 32 << 20;
/// The limit on a sprite's position and height, in multiples of the picture's size.
pub(crate) const SPRITE_REACH: f64 = 100.0;
