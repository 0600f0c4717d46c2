//! Runs a game in child processes, and talks to it by the protocol of docs/protocol.md.

mod child;
mod clock;
mod hints;
mod messages;
mod probing;
mod renderer;
mod system;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;

use super::{Description, Error, Game, Tolerance};
use crate::pack::Outcome;
use child::Child;
pub(crate) use child::Launch;
use messages::{Request, Stepped, parse, read_description};
pub(crate) use renderer::ProcessRenderer;

/// Determinism is checked in this many batches at the start, and then once in every this many batches.
const CHECKED_BATCHES: usize = 32;
const CHECKED_STEPS: usize = 16;
/// The number of ticks that are played from the start to see how far each variable moves.
const OPENING_TICKS: usize = 30;

pub(crate) struct ProcessGame {
    description: Description,
    copies: ChildPool,
    batches: AtomicUsize,
    /// The states before and after some steps from the start. They are needed only for a game with noise.
    opening: OnceLock<[Vec<f64>; 2]>,
}

/// The running copies of one program. Each answers one request at a time.
struct ChildPool(Vec<Mutex<Child>>);

impl ChildPool {
    /// Starts the copies, and returns the first one's description as `read` parses it. Fails unless `start`
    /// finds the same start state in every copy's description. Call this from a thread that outlives the
    /// game, since on Linux the children die with that thread.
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
                if start(&read(reply)?) != start(&description) {
                    bail!("is not deterministic: two copies of it start in different states");
                }
                Ok(())
            })?;
        }
        Ok((Self(children.into_iter().map(Mutex::new).collect()), description))
    }

    fn get(&self, copy: usize) -> MutexGuard<'_, Child> {
        self.0[copy % self.0.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Asks a program for a survey again and again, until `read` has the whole answer and returns it.
pub(crate) fn survey<R: DeserializeOwned, T>(
    launch: &Launch,
    settings: &serde_json::Value,
    mut read: impl FnMut(R) -> Result<Option<T>>,
) -> Result<T> {
    let mut child = Child::start(launch)?;
    loop {
        if let Some(answer) = read(child.ask(&Request::Survey { settings }, |reply| parse(reply))?)?
        {
            return Ok(answer);
        }
    }
}

impl ProcessGame {
    pub(crate) fn start(launch: &Launch) -> Result<Self> {
        let read = |reply: &str| {
            read_description(reply)?.context("only draws, so it can be used with `render` alone")
        };
        let (copies, description) = ChildPool::start(launch, read, |game| &game.start)?;
        Ok(Self { description, copies, batches: AtomicUsize::new(0), opening: OnceLock::new() })
    }

    fn ask(&self, copy: usize, states: Vec<&[f64]>, controls: &[usize]) -> Result<Stepped> {
        let read = |reply: &str| Stepped::read(reply, controls.len(), self.description.start.len());
        self.copies.get(copy).ask(&Request::Step { states, controls }, read)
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
        let sample_states: Vec<&[f64]> = sample.iter().map(|&at| states[at]).collect();
        let sample_controls: Vec<usize> = sample.iter().map(|&at| controls[at]).collect();
        let second = self.ask(copy + 1, sample_states.clone(), &sample_controls)?;
        let mut pairs = sample.iter().map(|&at| first.result(at)).zip(second.results());
        if pairs.clone().all(|(first, second)| first == second) {
            return Ok(());
        }
        let [before, after] = self.opening(copy)?;
        let before = [&before[..], &states.concat()].concat();
        let after = [&after[..], &first.states.concat()].concat();
        let tolerance =
            Tolerance::of_steps(&self.description, &before, &after).with_noise(|_| true);
        let Some(at) = pairs.position(|(first, second)| {
            first.1 != second.1 || tolerance.difference(first.0, second.0).is_some()
        }) else {
            return Ok(());
        };
        let shown = |(state, outcome): (&[f64], Option<Outcome>)| {
            format!("{state:?}{}", outcome.map(|o| format!(" ({o})")).unwrap_or_default())
        };
        let cause = anyhow!(
            "is not deterministic: control {} took {:?} to {} and then to {}; keep all that a step depends on in the state",
            sample_controls[at],
            sample_states[at],
            shown(first.result(sample[at])),
            shown(second.result(at)),
        );
        let request = Request::Step { states: sample_states, controls: &sample_controls };
        Err(self.copies.get(copy + 1).blame(&request, cause))
    }

    /// Holds each control from the start, and returns the states before and after each step. One batch alone
    /// may show too little motion to judge noise by.
    fn opening(&self, copy: usize) -> Result<&[Vec<f64>; 2]> {
        if let Some(opening) = self.opening.get() {
            return Ok(opening);
        }
        let Description { start, controls, .. } = &self.description;
        let mut runs: Vec<_> = (0..controls.len()).map(|held| (start.clone(), held)).collect();
        let mut before = Vec::new();
        let mut after = Vec::new();
        for _ in 0..OPENING_TICKS {
            let (states, held): (Vec<&[f64]>, Vec<usize>) =
                runs.iter().map(|(state, held)| (&state[..], held)).unzip();
            before.extend(states.concat());
            let stepped = self.ask(copy, states, &held)?;
            after.extend(stepped.states.concat());
            let going = stepped.results().zip(held).filter(|((_, outcome), _)| outcome.is_none());
            runs = going.map(|((state, _), held)| (state.to_vec(), held)).collect();
            if runs.is_empty() {
                break;
            }
        }
        Ok(self.opening.get_or_init(|| [before, after]))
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
        let stepped = self.ask(copy, before.clone(), controls)?;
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
