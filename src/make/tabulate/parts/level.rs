//! What every stage of tabulating by parts knows of the game.

use anyhow::Result;

use super::split::{parts_of, rail_of};
use super::survey::Survey;
use crate::make::game::Variable;
use crate::make::tabulate::simulator::Simulator;
use crate::pack::Part;

pub(super) struct Level<'a> {
    pub game: &'a Simulator<'a>,
    /// The parts, with the one that has the most states last.
    pub parts: Vec<Part>,
    /// The positions of the variables that are in no part.
    pub rail: Vec<usize>,
    pub survey: Survey<'a>,
}

impl<'a> Level<'a> {
    /// Surveys up to `longest` ticks of the level.
    pub(super) fn new(game: &'a Simulator<'a>, longest: usize) -> Result<Self> {
        let mut parts = parts_of(&game.description);
        let rail = rail_of(&game.description, &parts);
        let survey = Survey::new(game, &rail, longest)?;
        parts.sort_by_cached_key(|part| survey.variety(&part.variables));
        Ok(Self { game, parts, rail, survey })
    }

    /// Returns the number of ticks that the survey saw.
    pub(super) fn ticks(&self) -> usize {
        self.survey.states.len()
    }

    /// Returns a part's variables, in the order of a cell's values.
    pub(super) fn variables_of(&self, part: &Part) -> Vec<&'a Variable> {
        part.variables.iter().map(|&at| &self.game.description.variables[at]).collect()
    }

    /// Returns the first of these variables in which two states disagree.
    pub(super) fn difference(&self, variables: &[usize], a: &[f64], b: &[f64]) -> Option<usize> {
        variables.iter().copied().find(|&at| !self.survey.tolerance.agree(at, a[at], b[at]))
    }

    /// Returns the first of a part's variables in which its `values` disagree with a whole state.
    pub(super) fn mismatch(&self, part: &Part, values: &[f64], state: &[f64]) -> Option<usize> {
        let mut own = part.variables.iter().zip(values);
        let found = own.find(|&(&at, &value)| !self.survey.tolerance.agree(at, value, state[at]));
        found.map(|(&at, _)| at)
    }
}
