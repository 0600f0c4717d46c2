//! The choices that a caller of `tabulate` can make.

use std::fmt;

use crate::pack::ViewSettings;

/// The way in which a graph's states are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Puts hubs on cross-sections of the course. Its graphs are smooth, and it needs a progress variable.
    Sections,
    /// The paper's BFS+.
    BfsPlus,
    /// The paper's priority queue.
    Pq,
    /// Branches on every tick, among many states that share frames. It is the fairest, given enough states.
    Lattice,
    /// Tabulates each of the game's [parts](crate::game::Part) by itself. It is the default for a game that has any.
    Parts,
}

impl Algorithm {
    /// Reads a name as `Display` writes it, in upper or lower case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [Self::Sections, Self::BfsPlus, Self::Pq, Self::Lattice, Self::Parts];
        all.into_iter().find(|algorithm| algorithm.to_string().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Sections => "sections",
            Self::BfsPlus => "bfs+",
            Self::Pq => "pq",
            Self::Lattice => "lattice",
            Self::Parts => "parts",
        })
    }
}

/// The settings of `tabulate`. Only a budget must be given: of states, of frames, or both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The pack gets between 80% and 100% of this many states, unless the game has fewer. This may be 0 if
    /// there is a frame budget. A lattice then grows until it agrees with the game 95 times in 100. In a graph by
    /// parts, it is the most cells that one part may have.
    pub budget: usize,
    /// The most frames to render. Only a lattice and a graph by parts can have far more states than frames.
    pub frame_budget: Option<usize>,
    /// None tabulates a game with parts by parts. For any other game it chooses by a short trial between the lattice
    /// and one other: sections for a game with a progress variable, or else BFS+.
    /// If `chain` is set, None takes that other algorithm with no trial.
    pub algorithm: Option<Algorithm>,
    /// The same seed gives the same bytes, on any number of threads.
    pub seed: u64,
    /// True to hide the joins between merged states.
    pub smooth: bool,
    /// Ticks from hub to hub, for BFS+ and sections. Short chains answer sooner, and long ones are smoother.
    pub chain: Option<usize>,
    /// Variables by name, with weights to use in place of the game's.
    pub weights: Vec<(String, f64)>,
    /// Ticks for which a run may go on before the game counts as endless. None allows twice the budget, but at
    /// least 20,000 and at most 50,000.
    pub longest_run: Option<usize>,
    /// In a graph by parts, no obstacle that is wider than this is missed. It has the unit of the position's first
    /// variable. None takes a 48th of the widest part's range.
    pub smallest_obstacle: Option<f64>,
    /// None keeps the title of a pack that is replaced, or else takes the game's name.
    pub title: Option<String>,
    /// What the user is to do, which is shown before the first move. None keeps that of a pack that is replaced.
    pub goal: Option<String>,
    /// True to replace a pack that exists, and keep each frame whose visible variables are unchanged. It is an
    /// error if a tier would lose most of its frames, or the pack its rules, unless `force` is set too.
    pub keep_frames: bool,
    /// True to replace a pack that exists. Its manifest's edits, its rules and its replaced sounds are kept.
    pub force: bool,
    pub(crate) view: ViewSettings,
}

impl Options {
    /// Returns the defaults, with a budget of states.
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            frame_budget: None,
            algorithm: None,
            seed: 0,
            smooth: true,
            chain: None,
            weights: Vec::new(),
            longest_run: None,
            smallest_obstacle: None,
            title: None,
            goal: None,
            keep_frames: false,
            force: false,
            view: ViewSettings::default(),
        }
    }

    /// Returns the defaults, with a budget of frames.
    pub fn with_frame_budget(frames: usize) -> Self {
        Self { frame_budget: Some(frames), ..Self::new(0) }
    }
}
