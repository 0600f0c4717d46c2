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
mod bfs;
mod bounds;
mod budget;
mod census;
mod context;
mod draft;
mod edge_errors;
mod effort;
pub(crate) mod index;
mod laplacian;
mod memory;
mod options;
mod plan;
mod pq;
mod probes;
mod replaced;
mod retime;
mod room;
mod scout;
mod sections;
pub(crate) mod simulator;
pub(crate) mod space;
mod store;

#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, anyhow};

use crate::make::game::Game;
use crate::pack::write::Staging;
use crate::pack::{Manifest, Tabulation};
use crate::support::progress::{Progress, Unwatched};
use bounds::Bounds;
use context::Context;
use effort::Effort;
pub use options::{Algorithm, Options};
use plan::Plan;
use replaced::Replaced;
use simulator::Simulator;
use space::Space;
pub(crate) use store::store_sounds;

/// Why a game could not be tabulated. Nothing has been written.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

/// Writes a pack that has no frames yet. It works on the threads of the current rayon pool.
///
/// It fails early if the game would fill a budget that does not fit in memory, or seems never to end.
pub fn tabulate(game: &dyn Game, pack: impl AsRef<Path>, options: &Options) -> Result<(), Error> {
    tabulate_watched(game, pack.as_ref(), options, &Unwatched).map_err(Error)
}

pub(crate) fn tabulate_watched(
    game: &dyn Game,
    pack: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<()> {
    let context = prepare(game, options, progress)?;
    let description = &context.simulator.description;
    let staging = Staging::new(pack, options.force || options.keep_frames)?;
    let mut manifest = Manifest::new(description.fps, description.controls.clone());
    let replaced = Replaced::open(pack, description, options, progress)?;
    manifest.title.clone_from(&description.name);
    replaced.keep_edits(&mut manifest, progress);
    manifest.title = options.title.clone().or(manifest.title);
    staging.check_manifest(&manifest)?;
    staging.check_inputs(description.sounds.iter().map(|sound| &sound.file))?;
    manifest.sounds = store_sounds(description, staging.folder(), progress)?;
    let mut plan = Plan::new(&context, options)?;
    let memory = memory::available().unwrap_or(u64::MAX);
    let mut draft = advice::grow_or_advise(&mut plan, &context, options.budget, memory)?;
    let unsmoothed = Bounds::of(&draft.values, draft.width);
    let exact = plan.polish(&context, &mut draft)?;
    let probes = probes::choose(&context, &draft, &unsmoothed)?;
    let tabulation = Tabulation {
        algorithm: plan.algorithm.to_string(),
        budget: options.budget as u64,
        seed: options.seed,
        smoothed: options.smooth,
        chain: (plan.algorithm != Algorithm::Pq).then_some(plan.chain as u32),
        weights: description.variables.iter().map(|variable| variable.weight).collect(),
    };
    let frames = store::frame_numbers(description, &draft);
    store::store_graph(&context, &draft, &exact, tabulation, probes, &frames, staging.folder())?;
    replaced.keep_frames(
        description,
        &draft,
        &frames,
        (staging.folder(), &mut manifest),
        progress,
    )?;
    Ok(staging.publish(&manifest)?)
}

fn prepare<'a>(
    game: &'a dyn Game,
    options: &Options,
    progress: &'a dyn Progress,
) -> Result<Context<'a>> {
    let mut simulator = Simulator::new(game, progress)?;
    let description = &mut simulator.description;
    for (name, weight) in &options.weights {
        let at =
            description.find(name).map_err(|cause| anyhow!("a weight cannot be set: {cause}"))?;
        description.variables[at].weight = *weight;
    }
    description.check().map_err(anyhow::Error::msg)?;
    Ok(Context {
        space: Space::new(description),
        simulator,
        effort: Effort::new(options),
        seed: options.seed,
    })
}
