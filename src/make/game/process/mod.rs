//! A game in child processes, by the protocol of docs/protocol.md.

mod child;
mod renderer;
mod system;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{Description, Error, Game, agree};
use crate::pack::{Outcome, Variable};
use child::Child;
pub(crate) use renderer::ProcessRenderer;

const PROTOCOL: u64 = 1;
/// Some steps are asked for twice: in each of the first batches, and then in one of so many.
const CHECKED_BATCHES: usize = 32;
const CHECKED_STEPS: usize = 16;
const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Launch {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub tcp: bool,
    pub copies: usize,
    /// For each reply. With none, a render may take any time, and all else `USUAL_TIMEOUT`.
    pub timeout: Option<Duration>,
    /// Polled during a wait, so that Ctrl-C need not wait for a reply.
    pub is_interrupted: fn() -> bool,
}

pub(crate) struct ProcessGame {
    description: Description,
    copies: Copies,
    batches: AtomicUsize,
}

struct Copies(Vec<Mutex<Child>>);

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Request<'a> {
    Describe,
    Step { states: Vec<&'a [f64]>, controls: &'a [usize] },
    Prepare { fps: f64, variables: &'a [Variable] },
    Render { size: [u32; 2], states: &'a [&'a [f64]], paths: &'a [PathBuf] },
}

#[derive(Deserialize)]
struct Stepped {
    states: Vec<Vec<f64>>,
    outcomes: Vec<Option<Outcome>>,
}

impl Copies {
    /// Gives what `read` makes of the first copy's description. All must give the same `start`.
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
        let (copies, description) = Copies::start(launch, read, |game| &game.start)?;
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

/// None from a program that draws any game.
fn read_description(reply: &str) -> Result<Option<Description>> {
    #[derive(Deserialize)]
    struct Opening {
        protocol: u64,
        #[serde(default)]
        draws_any_game: bool,
    }

    match parse(reply)? {
        Opening { protocol: PROTOCOL, draws_any_game: true } => return Ok(None),
        Opening { protocol: PROTOCOL, .. } => {}
        Opening { protocol, .. } => {
            bail!("speaks protocol {protocol}, but this Mutoscope speaks {PROTOCOL}")
        }
    }
    let description: Description = parse(reply)?;
    match description.check() {
        Ok(()) => Ok(Some(description)),
        Err(cause) => bail!("describes itself wrongly: {cause}"),
    }
}

fn parse<'a, T: Deserialize<'a>>(reply: &'a str) -> Result<T> {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
    }

    serde_json::from_str(reply).or_else(|cause| {
        if let Ok(Refusal { error }) = serde_json::from_str(reply) {
            bail!("reported an error: {error}");
        }
        // Python prints these as bare words, and JavaScript as null.
        let place = reply.get(cause.column().saturating_sub(2)..).unwrap_or_default();
        let is_word =
            ["NaN", "Infinity"].iter().any(|word| place.find(word).is_some_and(|at| at <= 2));
        if is_word || cause.to_string().contains("null, expected f64") {
            bail!("returned NaN or infinity, at column {} of its reply", cause.column());
        }
        bail!("gave a reply that cannot be read: {cause}")
    })
}
