//! The data that a comparison's screens show, the actions of their buttons, and the effects they ask for.

use crate::study::compare::abx::{Score, Side};
use crate::study::compare::design::{Design, Label, TestProgress};
use crate::study::compare::run::Mode;

#[derive(Default)]
pub(crate) struct CompareModel {
    pub choices: Choices,
    pub effects: Vec<CompareEffect>,
    pub notice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CompareAction {
    /// Gives this side the next arm.
    Cycle(Side),
    Tween,
    Enter(Mode),
    Count(Field, i32),
    Name,
    /// Goes to the next screen on the way to the first trial.
    Proceed,
    Play(Label),
    Answer(Side),
    Abandon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Trials,
    Practice,
    Identical,
    Coarse,
    Seconds,
}

/// Work that the screens ask `ComparePlay` to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CompareEffect {
    /// Starts a run from the start state, with the arms that the choices name.
    NewRun,
    EndRun,
    Switch,
    BeginTest,
    Answer(Side),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Choices {
    pub arms: Vec<String>,
    pub pair: [usize; 2],
    /// The arms whose packs have frames.
    pub baked: Vec<usize>,
    pub has_coarse: bool,
    pub mode: Mode,
    pub wants_tweening: bool,
    /// The index in `pair` of the arm that a run in `Mode::Switch` is playing.
    pub side: usize,
    /// The share of the width that shows the baked frame.
    pub wipe: f32,
    pub design: Design,
    pub participant: String,
    /// The file that answers go to.
    pub results: String,
    pub progress: TestProgress,
    /// The label of the blind presentation that is being played.
    pub label: Label,
    /// The score, which is `None` until the test is over.
    pub score: Option<Score>,
}

impl Choices {
    /// Baked frames cannot be drawn between two steps, so tweening is off in that mode.
    pub(crate) fn is_tweened(&self) -> bool {
        self.wants_tweening && self.mode != Mode::Baked
    }

    /// Returns an arm that has frames: B or A if possible, and otherwise the first such arm.
    pub(crate) fn baked_arm(&self) -> Option<usize> {
        let of_pair = self.pair.iter().rev().find(|arm| self.baked.contains(arm));
        of_pair.or(self.baked.first()).copied()
    }

    /// Returns an arm's name after its letter, such as "A: Live game".
    pub(crate) fn name_of(&self, side: usize) -> String {
        let name = self.arms.get(self.pair[side]).map_or("", String::as_str);
        format!("{}: {name}", ["A", "B"][side])
    }
}
