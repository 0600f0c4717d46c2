//! The statistics of ABX tests, in which a participant says whether X was A or B. docs/compare.md
//! explains the figures.

mod binomial;
mod late_frames;
mod read;
mod report;
mod score;

pub(crate) use report::report;
pub(crate) use score::{AnswerCounts, Score, Side, TrialKind};
