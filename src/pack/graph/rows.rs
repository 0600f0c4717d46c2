//! Reads what every state has, from any layout of a graph: its edges, outcome, frame and variables.

use std::borrow::Cow;

use super::reader::{Graph, Rows};
use crate::pack::columns::Columns;
use crate::pack::parts::{JointState, Parts};
use crate::pack::{Outcome, Result, State};

impl Graph {
    /// True if each frame is drawn for one of the states that share it, as it is in all but a plain graph.
    pub(crate) fn has_drawn_states(&self) -> bool {
        !matches!(self.rows, Rows::Plain { .. })
    }

    /// Returns the sections of a graph that is stored by parts. Such a graph has far more states than it stores,
    /// so nothing may list them all.
    pub(crate) fn parts(&self) -> Option<Parts<'_>> {
        match &self.rows {
            Rows::Parts { sections, .. } => Some(sections.view(&self.file, &self.about)),
            _ => None,
        }
    }

    /// Returns the step of each loop's gain and then of each variable. Only a packed graph has steps.
    pub(crate) fn steps(&self) -> &[f64] {
        match &self.rows {
            Rows::Plain { .. } | Rows::Parts { .. } => &[],
            Rows::Packed { columns, .. } => {
                &self.file.items(&columns.steps)[columns.layout.first_gain..]
            }
        }
    }

    /// Returns the stored edge, whether or not the state has an outcome.
    pub(crate) fn edge(&self, state: State, control: usize) -> Result<State> {
        let target = match &self.rows {
            Rows::Plain { edges, .. } => {
                self.row(edges, state, self.control_count())?.get(control).copied()
            }
            _ if control >= self.control_count() => None,
            Rows::Packed { columns, .. } => Some(self.whole_cell(columns, state, control)?),
            Rows::Parts { .. } => {
                Some(self.joint(state, |parts, joint| parts.join(&parts.next(joint, control)?))?.0)
            }
        };
        match target {
            Some(target) if target < self.about.states => self.present(State(target)),
            Some(target) => {
                Err(self
                    .fault(state, format!("an edge leads to state {target}, which does not exist")))
            }
            None => Err(self.fault(state, format!("there is no control {control}"))),
        }
    }

    /// Returns all the stored edges, state after state, after checking that each leads to a state.
    pub(crate) fn checked_edges(&self) -> Result<Cow<'_, [u32]>> {
        let of =
            |state| (0..self.control_count()).map(move |control| Ok(self.edge(state, control)?.0));
        let mut all = self.states().flat_map(of);
        match &self.rows {
            Rows::Plain { edges, .. } => {
                all.try_for_each(|edge| edge.map(drop)).map(|()| self.file.items(edges).into())
            }
            Rows::Packed { .. } | Rows::Parts { .. } => all.collect(),
        }
    }

    pub(crate) fn outcome(&self, state: State) -> Result<Option<Outcome>> {
        let code = match &self.rows {
            Rows::Plain { outcomes, .. } => self.row(outcomes, state, 1)?[0].into(),
            Rows::Packed { columns, .. } => {
                self.whole_cell(columns, state, columns.layout.outcome)?
            }
            Rows::Parts { .. } => self.joint(state, |parts, joint| parts.outcome_code(joint))?,
        };
        match code {
            0 => self.present(None),
            1 => Ok(Some(Outcome::Win)),
            2 => Ok(Some(Outcome::Lose)),
            code => Err(self.fault(state, format!("{code} is not an outcome"))),
        }
    }

    pub(crate) fn frame(&self, state: State) -> Result<u32> {
        let frame = match &self.rows {
            Rows::Plain { frames, .. } => self.row(frames, state, 1)?[0],
            Rows::Packed { columns, .. } => {
                self.whole_cell(columns, state, columns.layout.frame)?
            }
            Rows::Parts { .. } => self.joint(state, |parts, joint| parts.frame(joint))?,
        };
        match frame {
            frame if frame < self.about.frames => self.present(frame),
            frame => Err(self.fault(state, format!("frame {frame} does not exist"))),
        }
    }

    /// Returns the state that the frame of `state` is a picture of. In a plain graph that is `state` itself,
    /// since all states that share a frame look the same.
    pub(crate) fn drawn_for(&self, state: State) -> Result<State> {
        match self.rows {
            Rows::Plain { .. } => Ok(state),
            Rows::Packed { .. } | Rows::Parts { .. } => self.drawn(self.frame(state)?),
        }
    }

    /// Returns the state that a frame is a picture of. A plain graph does not say.
    pub(crate) fn drawn(&self, frame: u32) -> Result<State> {
        let listed = match &self.rows {
            Rows::Plain { .. } => None,
            Rows::Packed { drawn, .. } | Rows::Parts { drawn, .. } => {
                self.file.items(drawn).get(frame as usize)
            }
        };
        match self.present(listed.copied())? {
            Some(state) if state < self.about.states && self.frame(State(state))? == frame => {
                Ok(State(state))
            }
            _ => Err(self
                .file
                .invalid(format!("frame {frame} is drawn from no state that shows it"))),
        }
    }

    pub(crate) fn values(&self, state: State) -> Result<Cow<'_, [f64]>> {
        let width = self.about.variables.len();
        match &self.rows {
            Rows::Plain { values: None, .. } => Ok(Cow::default()),
            Rows::Plain { values: Some(values), .. } => Ok(self.row(values, state, width)?.into()),
            Rows::Packed { .. } | Rows::Parts { .. } => {
                (0..width).map(|at| self.value(state, at)).collect()
            }
        }
    }

    /// Returns the state's value of the variable at position `at`, which must exist.
    pub(crate) fn value(&self, state: State, at: usize) -> Result<f64> {
        match &self.rows {
            Rows::Plain { .. } => Ok(self.values(state)?[at]),
            Rows::Packed { columns, .. } => {
                self.cell(columns, state, columns.layout.first_value + at)
            }
            Rows::Parts { .. } => self.joint(state, |parts, joint| parts.value(joint, at)),
        }
    }

    /// Reads something of a state of a graph by parts.
    pub(super) fn joint<T>(
        &self,
        state: State,
        read: impl FnOnce(&Parts, &JointState) -> Option<T>,
    ) -> Result<T> {
        if state.0 >= self.about.states {
            return Err(self.fault(state, "there is no such state"));
        }
        let found = self.parts().and_then(|parts| read(&parts, &parts.split(state)?));
        self.present(found)?.ok_or_else(|| self.fault(state, "the tables of its parts are damaged"))
    }

    pub(super) fn cell(&self, columns: &Columns, state: State, column: usize) -> Result<f64> {
        if state.0 >= self.about.states {
            return Err(self.fault(state, "there is no such state"));
        }
        let cell = self.present(columns.cell(&self.file, state.index(), column))?;
        cell.ok_or_else(|| self.fault(state, "a strip runs outside its section"))
    }

    pub(super) fn whole_cell(&self, columns: &Columns, state: State, column: usize) -> Result<u32> {
        match self.cell(columns, state, column)? {
            number if f64::from(number as u32) == number => Ok(number as u32),
            number => Err(self.fault(state, format!("{number} stands for a whole number"))),
        }
    }
}
