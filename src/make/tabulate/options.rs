//! The choices that a caller of `tabulate` can make.

use std::fmt;

/// How states are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Hubs on cross-sections of the level. The smoothest, and the default for a game with progress.
    Sections,
    /// The paper's BFS+. The default for any other game.
    BfsPlus,
    /// The paper's priority queue.
    Pq,
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Sections => "sections",
            Self::BfsPlus => "bfs+",
            Self::Pq => "pq",
        })
    }
}

/// The budget is the only one that must be chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The pack gets between 80% and 100% of this many states, unless the game has fewer.
    pub budget: usize,
    /// None picks by whether the game has a progress variable.
    pub algorithm: Option<Algorithm>,
    /// The same seed gives the same bytes, on any number of threads.
    pub seed: u64,
    /// Whether to hide the joins between merged states.
    pub smooth: bool,
    /// Ticks from hub to hub, for BFS+ and sections. Fewer answer sooner, and more run smoother.
    pub chain: Option<usize>,
    /// Variables by name, with weights to use in place of the game's.
    pub weights: Vec<(String, f64)>,
    /// Ticks for which a run may go on before the game counts as endless. None allows twice the
    /// budget, from 20,000 to 50,000.
    pub longest_run: Option<usize>,
    /// None keeps the title of a pack that is replaced, or else takes the game's name.
    pub title: Option<String>,
    /// Whether to replace a pack that exists, and keep each frame whose visible variables are unchanged.
    /// If it has frames and none can be kept, that is an error unless `force` is set too.
    pub keep_frames: bool,
    /// Whether to replace a pack that exists. Its keys, labels, title and credits are kept.
    pub force: bool,
}

impl Options {
    /// The defaults, with a budget of states.
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            algorithm: None,
            seed: 0,
            smooth: true,
            chain: None,
            weights: Vec::new(),
            longest_run: None,
            title: None,
            keep_frames: false,
            force: false,
        }
    }
}
