//! Turns a black-box game into a pack. docs/tabulation.md explains the choices.
//!
//! ```
//! use mutoscope::game::{Description, Error, Game, Progress, Variable};
//! use mutoscope::{Outcome, Pack, tabulate};
//!
//! /// Drift at least two steps to the side before the finish line.
//! struct Drift;
//!
//! impl Game for Drift {
//!     fn description(&self) -> Description {
//!         let variables = [(Variable::new("x"), 0.0), (Variable::new("z"), 0.0)];
//!         let fps = "30".parse().unwrap();
//!         let mut description = Description::new(fps, &["none", "right"], variables, &["x", "z"]);
//!         description.progress = Some(Progress::new("z", 1.0));
//!         description
//!     }
//!
//!     fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
//!         state[0] += 0.1 * control as f64;
//!         state[1] += 1.0;
//!         Ok((state[1] >= 90.0).then_some(if state[0] > 2.0 { Outcome::Win } else { Outcome::Lose }))
//!     }
//! }
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("drift.muto");
//! tabulate::tabulate(&Drift, &path, &tabulate::Options::new(1000))?;
//! assert!((800..=1000).contains(&Pack::open(&path)?.states().len()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
pub(crate) mod agreement;
mod algorithms;
mod appearance;
mod bot;
mod bounds;
mod candidate;
mod choice;
mod context;
mod draft;
mod graph;
pub(crate) mod index;
mod limits;
mod options;
mod parts;
mod probes;
pub(crate) mod simulator;
mod smoothing;
pub(crate) mod space;
mod store;

#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, bail};

use crate::make::game::{Game, IdleFirst};
use crate::make::rebuild::{Consent, Rebuild, Source};
use crate::pack::limits::STATES;
use crate::pack::{Manifest, Pack};
use crate::support::progress::{Progress, Unwatched};
pub(crate) use agreement::check_fairness;
pub(crate) use bot::RandomControl;
use choice::Chooser;
use context::Context;
pub use options::{Algorithm, Options};
pub(crate) use store::store_sounds;

/// The reason why a game could not be tabulated. Nothing has been written.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

/// Writes a pack that has no frames yet, working on the threads of the current rayon pool.
///
/// The call fails early if the game seems never to end, or would fill a budget that does not fit in memory. If
/// no algorithm is named, it also fails when the game can be won or lost and the pack cannot.
pub fn tabulate(game: &dyn Game, pack: impl AsRef<Path>, options: &Options) -> Result<(), Error> {
    tabulate_watched(game, pack.as_ref(), options, &Unwatched).map_err(Error)
}

pub(crate) fn tabulate_watched(
    game: &dyn Game,
    pack: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<()> {
    tabulate_checked(game, pack, options, &|_| Ok(()), progress)
}

/// `check` is given a draft of a graph by parts, and may refuse it before it replaces any pack.
pub(crate) fn tabulate_checked(
    game: &dyn Game,
    pack: &Path,
    options: &Options,
    check: &dyn Fn(&Pack) -> Result<()>,
    progress: &dyn Progress,
) -> Result<()> {
    if options.frame_budget.is_some_and(|frames| !(1..=STATES).contains(&frames)) {
        bail!("a frame budget is from 1 to {STATES} frames");
    }
    let game = &IdleFirst::new(game);
    let context = Context::new(game, options, progress)?;
    let description = &context.simulator.description;
    let consent = Consent { keep_frames: options.keep_frames, force: options.force };
    let mut rebuild = Rebuild::begin(pack, Source::Game, consent, progress)?;
    rebuild.given.title.clone_from(&options.title);
    rebuild.given.goal.clone_from(&options.goal);
    let all = Vec::from_iter(description.variables.iter().map(|variable| &*variable.name));
    let visible = description.variables.iter().filter(|variable| variable.visible);
    rebuild.check_variables(&all, &Vec::from_iter(visible.map(|variable| &*variable.name)))?;
    let mut manifest = Manifest::new(description.fps, description.controls.clone());
    manifest.title.clone_from(&description.name);
    manifest.view = options.view.clone();
    rebuild.check_manifest(&manifest)?;
    let staging = &rebuild.staging;
    staging.check_inputs(description.sounds.iter().map(|sound| &sound.file))?;
    manifest.sounds = store_sounds(description, staging.folder(), progress)?;
    if parts::tabulate(&context, staging.folder())? {
        // Input is taken on every tick, so a latch would only add presses that the live game ignores.
        manifest.latch_ms = 0;
        check(&staging.open_draft(&manifest)?)?;
        return rebuild.finish(&manifest);
    }
    // The user may have edited the latch in the manifest of a pack that is being replaced.
    let latch_ticks =
        &|latch_ms| rebuild.with_edits(&Manifest { latch_ms, ..manifest.clone() }).latch_ticks();
    let chosen = Chooser { game, context: &context, latch_ticks, trial: None }.choose()?;
    manifest.latch_ms = chosen.algorithm.method().latch_ms();
    store::store_graph(&context, &chosen, staging.folder())?;
    drop(chosen);
    rebuild.finish(&manifest)
}
