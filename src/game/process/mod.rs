//! A game in child processes, by the protocol of docs/protocol.md.

mod child;
mod system;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::renderer::{Picture, Renderer};
use super::{Description, Error, Game, agree};
use crate::pack::Outcome;
use child::Child;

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
    children: Vec<Mutex<Child>>,
    batches: AtomicUsize,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Request<'a> {
    Describe,
    Step { states: Vec<&'a [f64]>, controls: &'a [usize] },
    Render { size: [u32; 2], states: &'a [&'a [f64]], paths: &'a [PathBuf] },
}

#[derive(Deserialize)]
struct Stepped {
    states: Vec<Vec<f64>>,
    outcomes: Vec<Option<Outcome>>,
}

impl ProcessGame {
    /// Call it from a thread that outlives the game: on Linux the children die with that thread.
    pub(crate) fn start(launch: &Launch) -> Result<Self> {
        let mut first = Child::start(launch)?;
        let description = first.ask(&Request::Describe, read_description)?;
        let mut children = vec![first];
        for _ in 1..launch.copies {
            children.push(Child::start(launch)?);
        }
        for child in &mut children[1..] {
            child.ask(&Request::Describe, |reply| {
                match read_description(reply)?.start == description.start {
                    true => Ok(()),
                    false => {
                        bail!("is not deterministic: two copies of it start in different states")
                    }
                }
            })?;
        }
        Ok(Self {
            description,
            children: children.into_iter().map(Mutex::new).collect(),
            batches: AtomicUsize::new(0),
        })
    }

    fn child(&self, copy: usize) -> MutexGuard<'_, Child> {
        self.children[copy % self.children.len()].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(
        &self,
        copy: usize,
        states: Vec<&[f64]>,
        controls: &[usize],
        check: impl FnOnce(&Stepped) -> Result<()>,
    ) -> Result<Stepped> {
        self.child(copy).ask(&Request::Step { states, controls }, |reply| {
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

impl Renderer for ProcessGame {
    fn description(&self) -> Description {
        self.description.clone()
    }

    fn copies(&self) -> usize {
        self.children.len()
    }

    fn render(&self, copy: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>> {
        #[derive(Deserialize)]
        struct Rendered {
            ok: bool,
        }

        // A folder for each request, so that an old file can never pass for a new one.
        let folder = Arc::new(tempfile::Builder::new().prefix("mutoscope-").tempdir()?);
        let paths: Vec<_> =
            (0..states.len()).map(|at| folder.path().join(format!("{at}.jpg"))).collect();
        self.child(copy).ask(&Request::Render { size, states, paths: &paths }, |reply| {
            if !parse::<Rendered>(reply)?.ok {
                bail!("did not render the frames");
            }
            match paths.iter().find(|path| !path.is_file()) {
                Some(path) => {
                    bail!("said that it had rendered, but did not write {}", path.display())
                }
                None => Ok(()),
            }
        })?;
        Ok(paths
            .into_iter()
            .map(|path| Picture::File { path, _folder: Arc::clone(&folder) })
            .collect())
    }
}

fn read_description(reply: &str) -> Result<Description> {
    #[derive(Deserialize)]
    struct Version {
        protocol: u64,
    }

    match parse::<Version>(reply)?.protocol {
        PROTOCOL => {}
        other => bail!("speaks protocol {other}, but this Mutoscope speaks {PROTOCOL}"),
    }
    let description: Description = parse(reply)?;
    match description.check() {
        Ok(()) => Ok(description),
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
