//! The screens of a comparison: what they are told, and what they ask for.

mod flow;
mod pages;
#[cfg(test)]
mod tests;

pub(super) use flow::HOLD;

use crate::study::compare::abx::{Score, Side};
use crate::study::compare::bout::Mode;
use crate::study::compare::study::{Design, Label, Standing};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    /// Gives this side the next arm.
    Cycle(Side),
    Tween,
    Enter(Mode),
    /// To the other arm, between split and ghost, or to the wipe's next place.
    Switch,
    /// The wipe's handle, which is dragged.
    Wipe,
    Count(Field, i32),
    Name,
    Type(char),
    Erase,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    /// At the start state, with the arms that the choices name.
    NewBout,
    EndBout,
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
    pub standing: Standing,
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
