//! The design of a blind test, and its trials, which follow from the seed.

use super::abx::{Side, TrialKind};
use crate::pack::Outcome;
use crate::playback::controls_file::ControlSequence;

/// The most trials of each kind.
pub(crate) const MOST_TRIALS: u32 = 1000;
pub(crate) const MOST_SECONDS: f64 = 600.0;
/// The most characters in a participant's name.
pub(crate) const LONGEST_NAME: usize = 60;

/// The settings that are fixed before a test begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Design {
    pub trials: u32,
    pub practice: u32,
    /// The numbers of control trials, which are shuffled in with the scored ones.
    pub identical: u32,
    pub coarse: u32,
    /// The longest that a presentation lasts.
    pub seconds: f64,
}

impl Design {
    /// Counts the scored trials and the controls together, since a participant cannot tell them apart.
    pub(crate) fn after_practice(&self) -> u32 {
        self.trials + self.identical + self.coarse
    }
}

impl Default for Design {
    fn default() -> Self {
        Self { trials: 16, practice: 2, identical: 0, coarse: 0, seconds: 5.0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Label {
    #[default]
    A,
    B,
    X,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trial {
    /// Trials are numbered from 1, and the practice trials come first.
    pub number: u32,
    pub kind: TrialKind,
    pub arms: [usize; 2],
    pub x: Side,
}

impl Trial {
    pub(crate) fn arm(&self, label: Label) -> usize {
        self.arms[if label == Label::X { self.x as usize } else { label as usize }]
    }
}

/// The progress of a test. This is all that a participant may know of a trial.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TestProgress {
    pub is_practice: bool,
    /// The current trial's number, from 1. Practice trials are numbered separately.
    pub number: u32,
    pub count: u32,
    /// For A, B and X, true once it has been played to its end.
    pub played: [bool; 3],
}

impl TestProgress {
    pub(crate) fn can_answer(&self) -> bool {
        self.played == [true; 3]
    }
}

/// One play of A, B or X. The manual and the results file call this a segment.
pub(crate) struct Presentation {
    pub label: Label,
    pub controls: ControlSequence,
    pub outcome: Option<Outcome>,
    /// False if the presentation was interrupted.
    pub is_whole: bool,
    pub late_frames: u64,
}

/// Returns a test's trials. Each X is its own coin toss, since with equal numbers the last could be deduced.
pub(crate) fn plan(
    design: &Design,
    pair: [usize; 2],
    coarse: Option<usize>,
    seed: u32,
) -> Vec<Trial> {
    // Each draw is a hash, not a generator's output, so that anyone can check it in any language.
    let draw = |what: &str, number: usize| {
        *blake3::hash(format!("{seed} {what} {number}").as_bytes()).as_bytes()
    };
    let repeated = |kind, arms, count: u32| std::iter::repeat_n((kind, arms), count as usize);
    let controls = coarse
        .into_iter()
        .flat_map(|arm| repeated(TrialKind::Coarse, [pair[0], arm], design.coarse));
    let mut mixed: Vec<_> = repeated(TrialKind::Test, pair, design.trials)
        .chain(repeated(TrialKind::Identical, [pair[0]; 2], design.identical))
        .chain(controls)
        .zip(1..)
        .collect();
    mixed.sort_by_cached_key(|&(_, number)| draw("order", number));
    let all = repeated(TrialKind::Practice, pair, design.practice)
        .chain(mixed.into_iter().map(|(trial, _)| trial));
    let toss = |number| if draw("x", number)[0] % 2 == 0 { Side::A } else { Side::B };
    all.zip(1..)
        .map(|((kind, arms), number)| Trial { number: number as u32, kind, arms, x: toss(number) })
        .collect()
}
