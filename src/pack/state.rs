//! A state's number in its graph, and the outcome that it may have.

use std::fmt;

/// A state of one pack's graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State(pub(crate) u32);

impl State {
    pub(crate) const START: Self = Self(0);

    /// Returns the state's position among the pack's states. The start is 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The run is won.
    Win,
    /// The run is lost.
    Lose,
}

impl Outcome {
    pub(crate) const NAMED: [(&str, Self); 2] = [("win", Self::Win), ("lose", Self::Lose)];

    pub(crate) fn code(outcome: Option<Self>) -> u8 {
        match outcome {
            None => 0,
            Some(Self::Win) => 1,
            Some(Self::Lose) => 2,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Win => "win",
            Self::Lose => "lose",
        })
    }
}
