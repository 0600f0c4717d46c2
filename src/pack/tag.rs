//! The tags of the sections of a graph, of rules and of a build record. A list takes two sections: one for
//! where each row ends, and one for the items.

pub(super) const ABOUT: &str = "about";
pub(super) const EDGES: &str = "edges";
pub(super) const OUTCOMES: &str = "outcomes";
pub(super) const FRAMES: &str = "frames";
pub(super) const VALUES: &str = "values";
pub(super) const STEPS: &str = "steps";
pub(super) const STRIPS: &str = "strips";
pub(super) const WORDS: &str = "words";
pub(super) const DRAWN: &str = "drawn";
pub(super) const TRACKS: &str = "tracks";
pub(super) const HUBS: &str = "hubs";
pub(super) const EXACT: &str = "exact";
pub(super) const OVERLAY: &str = "overlay";
pub(super) const OVERLAYS: &str = "overlays";
pub(super) const SCENE_TICKS: &str = "ticks";
pub(super) const FONT: &str = "font";
pub(super) const PICTURES: &str = "pictures";
pub(super) const NAMES: [&str; 2] = ["names.i", "names"];
pub(super) const SOURCES: [&str; 2] = ["source.i", "source"];
pub(super) const NOTES: [&str; 2] = ["notes.i", "notes"];
pub(super) const SHOTS: [&str; 2] = ["shots.i", "shots"];
pub(super) const GAINS: [&str; 2] = ["gains.i", "gains"];
pub(super) const IMAGES: [&str; 2] = ["images.i", "images"];
pub(super) const STARTS: &str = "starts";
pub(super) const RAIL: &str = "rail";
pub(super) const TICK_SHOTS: &str = "sets";
pub(super) const STAGES: &str = "stages";
pub(super) const RANKS: &str = "ranks";
pub(super) const LOOKS: &str = "looks";
pub(super) const MOVES: [&str; 2] = ["moves.i", "moves"];
pub(super) const JOINT_OUTCOMES: [&str; 2] = ["ends.i", "ends"];
pub(super) const JOINT_FRAMES: [&str; 2] = ["shows.i", "shows"];
