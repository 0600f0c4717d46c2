//! Fills a pack with pictures: implement [`Renderer`], and call [`render`].
//!
//! Pictures go into a *tier*, which is a named set of frames of one size. docs/library.md walks
//! through an example, and docs/rendering.md explains the order of frames and the estimate.
//!
//! ```no_run
//! use mutoscope::game::Error;
//! use mutoscope::render::{self, Picture, Renderer};
//!
//! /// Shows a state's first variable as a shade of grey.
//! struct Shade;
//!
//! impl Renderer for Shade {
//!     fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
//!         let bytes = 3 * size[0] as usize * size[1] as usize;
//!         states.iter().map(|state| Picture::from_rgb(size, vec![state[0] as u8; bytes])).collect()
//!     }
//! }
//!
//! let report = render::render(&Shade, "drift.muto", &render::Options::new("preview"))?;
//! assert_eq!(report.frames, report.total_frames);
//! # Ok::<(), render::Error>(())
//! ```

mod check;
mod derive;
mod drawn_figure;
pub(crate) mod exchange;
pub(crate) mod farm;
mod layer_task;
mod layered;
mod listed;
mod options;
mod picture;
mod plan;
mod rendered;
mod renderer;
mod sample;
mod scene;
mod task;
mod transparency;
mod visits;

use std::path::Path;

use anyhow::Result;
use check::Checker;
pub use check::report::Check;
pub(crate) use derive::{Derivation, derive};
pub(crate) use options::{DEFAULT_QUALITY, Sample, SiteForecast};
pub use options::{Options, Report};
pub use picture::{DepthMap, Picture, PixelAnchors};
pub(crate) use plan::Selection;
use rendered::Rendered;
pub use renderer::Renderer;
pub(crate) use sample::{SmallRenderer, draw_small};
use task::Task;
pub(crate) use visits::can_win;

use crate::make::tier::compact::compact_if_worthwhile;
use crate::make::tier::layers::NoPlates;
use crate::pack::Pack;
use crate::pack::write::HeldPack;
use crate::support::progress::{Interrupted, Progress, Unwatched};

/// Why a tier could not be filled. The frames that were stored until then are kept.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

/// Renders the frames that a tier lacks, the most seen first, and stores them as it goes.
///
/// After a failure or a kill, the same call without [`redo`](Options::redo) goes on from there. The render
/// stops after its first few frames if the rest would not fit on the disk. A [`Pack`] that is open
/// already must be opened again to see the new frames.
pub fn render(
    renderer: &dyn Renderer,
    pack: impl AsRef<Path>,
    options: &Options,
) -> Result<Report, Error> {
    render_watched(renderer, pack.as_ref(), options, &Unwatched).map_err(Error)
}

/// Keeps the pack and the tier from being replaced or deleted. Call it before starting a renderer.
pub(crate) fn hold(pack: &Path, options: &Options) -> Result<HeldPack> {
    let tier = (!options.estimate_only).then_some(options.tier.as_str());
    Ok(HeldPack::open(pack, tier.as_slice())?)
}

pub(crate) fn render_watched(
    renderer: &dyn Renderer,
    pack: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    options.check()?;
    render_held(renderer, hold(pack, options)?, options, progress)
}

/// Renders into a pack that `hold` gave. It takes the pack, since a tier cannot be compacted while it is held.
pub(crate) fn render_held(
    renderer: &dyn Renderer,
    pack: HeldPack,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let report = render_and_check(renderer, &pack, options, progress)?;
    let path = pack.path().to_owned();
    drop(pack);
    if options.estimate_only || report.layered == 0 {
        return Ok(report);
    }
    match compact_if_worthwhile(&path, &options.tier, progress) {
        Ok(false) => Ok(report),
        Ok(true) => Ok(report.measured(&Pack::open(&path)?)),
        Err(error) if error.is::<Interrupted>() => Err(error),
        Err(error) => {
            progress
                .warning(&format!("the frames are stored, but could not be compacted: {error:#}"));
            Ok(report)
        }
    }
}

/// Marks for redo the tier's frames that an edit of the scene has outdated, and draws none of them.
pub(crate) fn mark_outdated(
    renderer: &dyn Renderer,
    pack: &Pack,
    options: &Options,
    progress: &dyn Progress,
) -> Result<()> {
    rendered::prepare(renderer, pack)?;
    if renderer.scene_version().is_some() {
        scene::follow(&Task::new(pack, options, progress)?, renderer)?;
    }
    Ok(())
}

fn render_and_check(
    renderer: &dyn Renderer,
    pack: &Pack,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let warnings = rendered::prepare(renderer, pack)?;
    warnings.iter().for_each(|warning| progress.warning(warning));
    let mut task = Task::new(pack, options, progress)?;
    let marked;
    if let Some(edited) = scene::follow(&task, renderer)? {
        marked = Pack::open(pack.path())?;
        task = task.after_edit(&marked, edited);
    }
    let values = |frame| task.frames.values(frame);
    let source =
        Rendered::new(renderer, task.size, options.quality, options.exr_layer.as_deref(), &values);
    let report = fill(&task, &source);
    source.report(progress);
    let mut report = report?;
    if options.estimate_only {
        let stored =
            || sample::stored_frames(pack, &options.tier).map(|frames| task.sample(frames));
        let sample = report.sample.take().map_or_else(stored, Ok)?;
        let plates = task.frames.plates(pack, &renderer.local_variables());
        report.sample = Some(Sample { plates, ..sample });
    }
    let checker =
        Checker { pack: pack.path(), options, frames: &task.frames, source: &source, progress };
    let check = if options.estimate_only { None } else { checker.run(report.rendered)? };
    Ok(Report { warnings, check, outdated: task.edited.len(), ..report })
}

/// Fills the tier with layers if the renderer offers them and they serve the pack, and otherwise with frames.
fn fill<'a>(task: &'a Task, rendered: &'a Rendered<'a>) -> Result<Report> {
    let renderer = rendered.renderer;
    let local = renderer.local_variables();
    if let Some(layers) = layered::source(rendered, task)?
        && let Some(plan) = task.layer_plan(&local)?
    {
        match task.run_layers(&plan, rendered.workers(), &layers)? {
            Some(report) => return Ok(report),
            None => {
                task.progress.warning(&format!("{NoPlates}, so its frames are stored as patches"))
            }
        }
    }
    let plan = task.plan(task.wanted()?, &local, |state| renderer.backdrop(state));
    task.run(plan, rendered.workers(), rendered)
}
