//! A game in child processes, by the protocol of docs/protocol.md.

mod child;
mod messages;
mod renderer;
mod system;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{Description, Error, Game, agree};
use crate::pack::Outcome;
use child::Child;
pub(crate) use child::Launch;
use messages::{Request, parse, read_description};
pub(crate) use renderer::ProcessRenderer;

/// Some steps are asked for twice: in each of the first batches, and then in one of so many.
const CHECKED_BATCHES: usize = 32;
const CHECKED_STEPS: usize = 16;

pub(crate) struct ProcessGame {
    description: Description,
    copies: ChildPool,
    batches: AtomicUsize,
}

/// The running copies of one program. Each answers one request at a time.
struct ChildPool(Vec<Mutex<Child>>);

#[derive(Deserialize)]
struct Stepped {
    states: Vec<Vec<f64>>,
    outcomes: Vec<Option<Outcome>>,
}

impl ChildPool {
    /// Starts the copies, and returns the first one's description as `read` parses it. Fails unless
    /// `start` finds the same start state in every copy's description.
    /// Call it from a thread that outlives the game: on Linux the children die with that thread.
    fn start<T>(
        launch: &Launch,
        read: fn(&str) -> Result<T>,
        start: fn(&T) -> &[f64],
    ) -> Result<(Self, T)> {
        let mut first = Child::start(launch)?;
        let description = first.ask(&Request::Describe, read)?;
        let mut children = vec![first];
        for _ in 1..launch.copies {
            children.push(Child::start(launch)?);
        }
        for child in &mut children[1..] {
            child.ask(&Request::Describe, |reply| {
                match start(&read(reply)?) == start(&description) {
                    true => Ok(()),
                    false => {
                        bail!("is not deterministic: two copies of it start in different states")
                    }
                }
            })?;
        }
        Ok((Self(children.into_iter().map(Mutex::new).collect()), description))
    }

    fn get(&self, copy: usize) -> MutexGuard<'_, Child> {
        self.0[copy % self.0.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ProcessGame {
    pub(crate) fn start(launch: &Launch) -> Result<Self> {
        let read = |reply: &str| {
            read_description(reply)?.context("only draws, so it can be used with `render` alone")
        };
        let (copies, description) = ChildPool::start(launch, read, |game| &game.start)?;
        Ok(Self { description, copies, batches: AtomicUsize::new(0) })
    }

    fn ask(
        &self,
        copy: usize,
        states: Vec<&[f64]>,
        controls: &[usize],
        check: impl FnOnce(&Stepped) -> Result<()>,
    ) -> Result<Stepped> {
        self.copies.get(copy).ask(&Request::Step { states, controls }, |reply| {
            let stepped: Stepped = parse(reply)?;
            let (count, width) = (controls.len(), self.description.start.len());
            if (stepped.states.len(), stepped.outcomes.len()) != (count, count) {
                bail!(
                    "gave the wrong length: {} states and {} outcomes for {count} steps",
                    stepped.states.len(),
                    stepped.outcomes.len()
                );
            }
            if let Some(state) = stepped.states.iter().find(|state| state.len() != width) {
                bail!(
                    "gave a state of the wrong length: {} numbers for {width} variables",
                    state.len()
                );
            }
            check(&stepped).map(|()| stepped)
        })
    }

    /// Asks another copy for some of the same steps, in another order.
    fn check_determinism(
        &self,
        copy: usize,
        states: &[&[f64]],
        controls: &[usize],
        first: &Stepped,
    ) -> Result<()> {
        let sample: Vec<usize> =
            (0..controls.len()).rev().step_by(controls.len().div_ceil(CHECKED_STEPS)).collect();
        let sample_controls: Vec<usize> = sample.iter().map(|&at| controls[at]).collect();
        let check = |second: &Stepped| {
            for (&at, (state, outcome)) in
                sample.iter().zip(second.states.iter().zip(&second.outcomes))
            {
                if *outcome != first.outcomes[at]
                    || !state.iter().zip(&first.states[at]).all(|(a, b)| agree(*a, *b))
                {
                    let result = |state, outcome: &Option<Outcome>| {
                        format!(
                            "{state:?}{}",
                            outcome.map(|o| format!(" ({o})")).unwrap_or_default()
                        )
                    };
                    bail!(
                        "is not deterministic: control {} took {:?} to {} and then to {}; keep all that a step depends on in the state",
                        controls[at],
                        states[at],
                        result(&first.states[at], &first.outcomes[at]),
                        result(state, outcome),
                    );
                }
            }
            Ok(())
        };
        self.ask(copy + 1, sample.iter().map(|&at| states[at]).collect(), &sample_controls, check)
            .map(drop)
    }
}

impl Game for ProcessGame {
    fn description(&self) -> Description {
        self.description.clone()
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        Ok(self.step_many(state, &[control])?[0])
    }

    fn step_many(
        &self,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>, Error> {
        let before: Vec<&[f64]> = states.chunks_exact(self.description.start.len()).collect();
        let copy = rayon::current_thread_index().unwrap_or(0);
        let stepped = self.ask(copy, before.clone(), controls, |_| Ok(()))?;
        let batch = self.batches.fetch_add(1, Relaxed);
        if !controls.is_empty()
            && (batch < CHECKED_BATCHES || batch.is_multiple_of(CHECKED_BATCHES))
        {
            self.check_determinism(copy, &before, controls, &stepped)?;
        }
        states.copy_from_slice(&stepped.states.concat());
        Ok(stepped.outcomes)
    }
}
