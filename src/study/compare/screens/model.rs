//! What a comparison's screens show, what their buttons do, and what they ask for.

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
    /// To the next screen on the way to the first trial.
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

/// Work for whoever owns the game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CompareEffect {
    /// At the start state, with the arms that the choices name.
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
    /// Which of the pair a run in `Mode::Switch` is in.
    pub side: usize,
    /// The share of the width that shows the baked frame.
    pub wipe: f32,
    pub design: Design,
    pub participant: String,
    /// The file that answers go to.
    pub results: String,
    pub progress: TestProgress,
    /// Of the blind segment that is being played.
    pub label: Label,
    /// There is none until the test is over.
    pub score: Option<Score>,
}

impl Choices {
    /// A JPEG cannot be drawn between two steps, so the arm beside it is not either.
    pub(crate) fn is_tweened(&self) -> bool {
        self.wants_tweening && self.mode != Mode::Baked
    }

    /// One of the pair, if it has frames.
    pub(crate) fn baked_arm(&self) -> Option<usize> {
        let of_pair = self.pair.iter().rev().find(|arm| self.baked.contains(arm));
        of_pair.or(self.baked.first()).copied()
    }

    /// With its letter.
    pub(crate) fn name_of(&self, side: usize) -> String {
        format!(
            "{}: {}",
            ["A", "B"][side],
            self.arms.get(self.pair[side]).map_or("", String::as_str)
        )
    }
}
