//! The graph's `about` section: its counts, and what its columns mean.

use serde::{Deserialize, Serialize};

use super::container::Container;
use super::error::Result;
use super::{limits, tag};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Description {
    pub states: u32,
    pub controls: u32,
    /// Frame numbers run from zero up to this.
    pub frames: u32,
    pub sounds: u32,
    /// Identifies the dynamics: the edges and the outcomes.
    pub hash: String,
    /// In a published level: the hash of the graph that it was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_hash: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    /// In a published level: each variable's longest step that is no jump. Its own states might show another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub longest_steps: Vec<f64>,
    /// The sounds that play as loops.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loops: Vec<u32>,
    /// In a packed graph: each set of one-shots that a state starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shots: Vec<Vec<u32>>,
    /// In a packed graph: the variables that a patch may be shifted by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nudged: Vec<usize>,
    /// The names of a state table's text columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The names of the endings that a run can reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<GameName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tabulation: Option<Tabulation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<Probe>,
}

impl Description {
    /// Reads the description from a graph's file, and checks it against the format's limits.
    pub(super) fn read(file: &Container) -> Result<Self> {
        let about: Self = file.json(tag::ABOUT, limits::TEXT_BYTES)?;
        for (what, count, allowed) in [
            ("states", about.states as usize, 1..=limits::STATES),
            ("frames", about.frames as usize, 1..=about.states as usize),
            ("controls", about.controls as usize, 1..=limits::CONTROLS),
            ("variables", about.variables.len(), 0..=limits::VARIABLES),
            ("notes", about.notes.len(), 0..=limits::VARIABLES),
            ("nudged variables", about.nudged.len(), 0..=limits::NUDGED),
            ("loops", about.loops.len(), 0..=limits::LOOPS),
        ] {
            if !allowed.contains(&count) {
                let (least, most) = allowed.into_inner();
                return Err(
                    file.invalid(format!("has {count} {what}; the limits are {least} and {most}"))
                );
            }
        }
        if about.loops.iter().any(|&sound| sound >= about.sounds) {
            return Err(file.invalid("section about names a loop that is not a sound"));
        }
        if about.nudged.iter().any(|&at| at >= about.variables.len()) {
            return Err(file.invalid("section about nudges a variable that does not exist"));
        }
        if !about.hash.bytes().chain(about.id().bytes()).all(|digit| digit.is_ascii_hexdigit()) {
            return Err(file.invalid("section about has a hash that is not hexadecimal"));
        }
        Ok(about)
    }

    /// The hash by which recordings and saved runs know the graph. Publishing does not change it.
    pub(crate) fn id(&self) -> &str {
        self.source_hash.as_ref().unwrap_or(&self.hash)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }
}

/// What the game itself gave for one step from one of the graph's states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub state: u32,
    pub control: usize,
    pub values: Vec<f64>,
    /// Its code, as in the graph.
    pub outcome: u8,
}

/// How a graph was tabulated.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tabulation {
    pub algorithm: String,
    pub budget: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_budget: Option<u64>,
    pub seed: u64,
    pub smoothed: bool,
    pub chain: Option<u32>,
    /// Whether the states of each tick were given one progress.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_pace: bool,
    /// One for each variable.
    pub weights: Vec<f64>,
}

impl Tabulation {
    pub(crate) fn is_lattice(&self) -> bool {
        self.algorithm == "lattice"
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub kind: Kind,
    pub visible: bool,
    /// Whether it changes only a part of the picture.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
}

/// How a state variable behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// States that are near in it may merge.
    #[default]
    Continuous,
    /// States that differ in it never merge.
    Discrete,
    /// The time since an event. It is idle at zero, and running above zero.
    Timer,
    /// Game time, for background animation. It is set afresh after tabulation.
    Clock,
}

/// The game that a graph was tabulated from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GameName {
    pub name: Option<String>,
    pub version: Option<String>,
}

impl std::fmt::Display for GameName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("unnamed"))?;
        self.version.iter().try_for_each(|version| write!(f, ", version {version}"))
    }
}
