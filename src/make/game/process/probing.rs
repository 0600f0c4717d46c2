//! Runs a pack's probes on a renderer's program. That program need not support `step`. It may answer with an
//! error or with nonsense, quit, or never answer, and must then render as if it had not been asked.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::child::{Child, Launch};
use super::messages::{Request, Stepped};
use crate::make::game::change::{self, ChangedGame};
use crate::make::game::{Description, Error, Game};
use crate::pack::{Outcome, Pack, Probe, State};
use crate::support::progress::Interrupted;

/// The time allowed for the first step. A render's own timeout may be hours.
const FIRST_STEP_TIMEOUT: Duration = Duration::from_secs(5);

/// Works like `ChangedGame::check`, and returns warnings. A copy that fails at a step is started again.
pub(super) fn check_for_change(
    child: &mut Child,
    launch: &Launch,
    game: &Description,
    pack: &Pack,
    changed_game: ChangedGame,
) -> Result<Vec<String>> {
    let mut unchecked = None;
    let change = changed_game.check_with(pack, game, |_| {
        if !can_step(child, game, pack)? {
            unchecked = child.has_timed_out.then(|| {
                format!(
                    "the rules were not checked: the program did not answer a step in {} s; if it only draws, have it reply with an error",
                    FIRST_STEP_TIMEOUT.as_secs()
                )
            });
            return Ok(None);
        }
        match change::difference(pack, game, &OneCopy { child: Mutex::new(child), game }) {
            Err(error) if changed_game == ChangedGame::Allow => {
                Ok(Some(format!("a probe failed: {error:#}")))
            }
            found => found,
        }
    })?;
    if child.has_failed() {
        *child = Child::start(launch)?;
        child.ask(&Request::Describe, |_| Ok(()))?;
    }
    Ok(change.into_iter().chain(unchecked).collect())
}

/// True if the program supports `step`, as judged by the probe in which the most variables change.
fn can_step(child: &mut Child, game: &Description, pack: &Pack) -> Result<bool> {
    let graph = pack.graph();
    let moved = |state: &[f64], probe: &Probe| {
        state.iter().zip(&probe.values).filter(|(from, to)| from != to).count()
    };
    let probes = graph.about().probes.iter().filter(|probe| probe.control < game.controls.len());
    let steps = probes.filter_map(|probe| Some((graph.values(State(probe.state)).ok()?, probe)));
    let Some((state, probe)) = steps.max_by_key(|(state, probe)| moved(state, probe)) else {
        return Ok(false);
    };
    let control = change::number_in(game, pack, probe.control);
    let request = Request::Step { states: vec![&state], controls: &[control] };
    let read = |reply: &str| Ok(Stepped::read(reply, 1, state.len()).ok());
    match child.ask_within(FIRST_STEP_TIMEOUT, &request, read) {
        Err(error) if error.is::<Interrupted>() => Err(error),
        stepped => Ok(stepped.ok().flatten().is_some_and(|stepped| stepped.states[0] != *state)),
    }
}

struct OneCopy<'a> {
    child: Mutex<&'a mut Child>,
    game: &'a Description,
}

impl Game for OneCopy<'_> {
    fn description(&self) -> Description {
        self.game.clone()
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        Ok(self.step_many(state, &[control])?[0])
    }

    fn step_many(
        &self,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>, Error> {
        let width = self.game.start.len();
        let request = Request::Step { states: states.chunks_exact(width).collect(), controls };
        let mut child = self.child.lock().unwrap_or_else(PoisonError::into_inner);
        let stepped = child.ask(&request, |reply| Stepped::read(reply, controls.len(), width))?;
        states.copy_from_slice(&stepped.states.concat());
        Ok(stepped.outcomes)
    }
}
