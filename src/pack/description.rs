//! The graph's `about` section: its counts, and what its columns mean.

use serde::{Deserialize, Serialize};

use super::container::Container;
use super::error::Result;
use super::{GainCurve, limits, tag};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Description {
    pub states: u32,
    pub controls: u32,
    /// Every frame number is below this count.
    pub frames: u32,
    pub sounds: u32,
    /// The hash of the edges and the outcomes, which identifies the game's dynamics.
    pub hash: String,
    /// The hash of the graph that a published level was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_hash: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    /// For each variable of a published level, the longest step that is no jump. It is measured in the original
    /// graph, since the states that remain might give another value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub longest_steps: Vec<f64>,
    /// The sounds that play as loops.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loops: Vec<u32>,
    /// How each loop's gain follows the variables. Only a graph by parts has these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curves: Vec<GainCurve>,
    /// The parts, if the graph is stored by parts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    /// Each set of one-shot sounds that a state starts. A plain graph has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shots: Vec<Vec<u32>>,
    /// The variables by which a patch may be shifted, or a figure placed. A plain graph has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nudged: Vec<usize>,
    /// The names of a state table's text columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The names of the endings that a run can reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<String>,
    /// Present in a story whose choices are in its overlays, which they are from format 5 on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub story: Option<Story>,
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
        let (most_states, parts) = match file.version() >= limits::PARTS_VERSION {
            true => (limits::JOINT_STATES, 1..=limits::PARTS),
            false => (limits::STATES, 0..=0),
        };
        for (what, count, allowed) in [
            ("states", about.states as usize, 1..=most_states),
            ("frames", about.frames as usize, 1..=limits::STATES.min(about.states as usize)),
            ("parts", about.parts.len(), parts),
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
        if !about.parts.is_empty() {
            about.check_parts().map_err(|cause| file.invalid(format!("section about {cause}")))?;
        }
        Ok(about)
    }

    fn check_parts(&self) -> Result<(), &'static str> {
        let in_parts: usize = self.parts.iter().map(|part| part.variables.len()).sum();
        let is_rising = |part: &Part| part.variables.is_sorted_by(|a, b| a < b);
        let is_whole = |curve: &GainCurve| {
            !curve.points.is_empty() && curve.variables.iter().all(|&at| at < self.variables.len())
        };
        if !self.parts.iter().all(is_rising)
            || in_parts + self.rail().count() != self.variables.len()
        {
            Err("gives the parts variables that are out of order, are shared or do not exist")
        } else if self.parts.iter().any(|part| part.controls.len() != self.controls as usize) {
            Err("does not say what each control does in each part")
        } else if self.curves.len() != self.loops.len() || !self.curves.iter().all(is_whole) {
            Err("does not give each loop a curve")
        } else {
            Ok(())
        }
    }

    /// Returns the positions of the variables that are in no part.
    pub(crate) fn rail(&self) -> impl Iterator<Item = usize> {
        let has = |part: &Part, at: &usize| part.variables.binary_search(at).is_ok();
        (0..self.variables.len()).filter(move |at| !self.parts.iter().any(|part| has(part, at)))
    }

    /// The hash by which recordings and saved runs know the graph. Publishing does not change it.
    pub(crate) fn id(&self) -> &str {
        self.source_hash.as_ref().unwrap_or(&self.hash)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }
}

/// One part of a graph that is stored by parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    /// The positions of the part's variables, in rising order.
    pub variables: Vec<usize>,
    /// For each of the graph's controls, the part's own control that it holds. 0 is the idle one.
    pub controls: Vec<u8>,
}

impl Part {
    /// Returns the number of the part's own controls.
    pub(crate) fn control_count(&self) -> usize {
        self.controls.iter().max().map_or(1, |&last| usize::from(last) + 1)
    }
}

/// What a player must know of a story before it has met any of its overlays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Story {
    /// True if some choice has a prompt or an area. The halves of the screen then hold no controls.
    pub has_prompts: bool,
    /// The most prompts that are shown with a clip at once.
    pub most_prompts: u32,
}

/// What the game itself gave for one step from one of the graph's states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub state: u32,
    pub control: usize,
    pub values: Vec<f64>,
    /// The outcome's code, as `Outcome::code` gives it.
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
    /// True if the states of each tick were given the same progress.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_pace: bool,
    /// The weight of each variable.
    pub weights: Vec<f64>,
}

impl Tabulation {
    /// True for a lattice and for a graph by parts. Neither has chains, so neither needs a latch.
    pub(crate) fn branches_on_every_tick(&self) -> bool {
        matches!(self.algorithm.as_str(), "lattice" | "parts")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub name: String,
    pub kind: Kind,
    pub visible: bool,
    /// True if the variable changes only a part of the picture.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
}

/// How a state variable behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// States whose values of this variable are close may merge.
    #[default]
    Continuous,
    /// States that differ in this variable never merge.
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
