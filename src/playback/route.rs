//! The shortest way from the start to each state.

use anyhow::Context;

use super::IDLE;
use super::script::Script;
use crate::pack::{Outcome, Pack, Result, State};

/// With `is_exact`, it takes only edges that lead just where the live game does.
pub(crate) fn shortest_win(pack: &Pack, is_exact: bool) -> anyhow::Result<Script> {
    pack.check_graph()?;
    let routes = Routes::of(pack, |state, control| {
        !is_exact || pack.graph().was_exact(state, control) != Some(false)
    })?;
    let is_won = |state: &State| matches!(pack.outcome(*state), Ok(Some(Outcome::Win)));
    let goal = routes.nearest_first().find(is_won).with_context(|| {
        let is_inexact = is_exact && pack.states().any(|state| is_won(&state));
        let way = if is_inexact { " by exact edges alone; bfs+ keeps such runs" } else { "" };
        format!("{}: no run wins{way}", pack.path().display())
    })?;
    Ok(routes.to(goal))
}

pub(crate) struct Routes {
    /// The state and the control by which each state is first reached.
    steps: Vec<Option<(State, u8)>>,
    order: Vec<State>,
}

impl Routes {
    /// Takes only the edges that `is_open` allows.
    pub(crate) fn of(pack: &Pack, is_open: impl Fn(State, usize) -> bool) -> Result<Self> {
        let (graph, controls) = (pack.graph(), pack.controls().len());
        let mut steps: Vec<Option<(State, u8)>> = vec![None; pack.states().len()];
        let (mut order, mut at) = (vec![State::START], 0);
        while let Some(&state) = order.get(at) {
            // A tabulated chain ignores controls, but stands for holding the one that began it.
            let held = steps[state.index()].filter(|_| graph.about().tabulation.is_some());
            let first = held.map_or(IDLE, |(_, control)| control.into());
            for control in [first].into_iter().chain(0..controls) {
                let next = graph.next(state, control)?;
                if next != State::START && steps[next.index()].is_none() && is_open(state, control)
                {
                    steps[next.index()] = Some((state, control as u8));
                    order.push(next);
                }
            }
            at += 1;
        }
        Ok(Self { steps, order })
    }

    /// The states that can be reached.
    pub(crate) fn nearest_first(&self) -> impl Iterator<Item = State> {
        self.order.iter().copied()
    }

    pub(crate) fn to(&self, goal: State) -> Script {
        let back =
            std::iter::successors(self.steps[goal.index()], |step| self.steps[step.0.index()]);
        let mut script = Script::default();
        Vec::from_iter(back).iter().rev().for_each(|&(_, control)| script.push(control.into(), 1));
        script
    }
}
