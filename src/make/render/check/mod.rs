//! The check that ends a render. Some states that lie between the frames are rendered whole, and compared with what
//! the player shows for them. docs/layers.md defines the measure.

mod mask;
mod measure;
mod reach;
pub(super) mod report;
mod sample;
mod sheet;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use measure::{Counts, Pair, inner_of_figure};
use reach::Tried;
use report::{Check, Checked, Worst};
use sample::Sampled;

use super::options::Options;
use super::plan::{Frames, Selection};
use super::rendered::Rendered;
use crate::codec::decode::FrameDecoder;
use crate::make::tier::fill::{Counter, work_together};
use crate::make::tier::nudge::Faults;
use crate::pack::{FrameReader, Pack, Tier};
use crate::support::progress::{Interrupted, Progress};

/// One state is checked for this many new patches, or for this many new figures, which take far less time.
const PATCHES_FOR_ONE_STATE: usize = 50;
const FIGURES_FOR_ONE_STATE: usize = 150;
const FEWEST_STATES: usize = 8;
const MOST_STATES: usize = 64;
/// The number of states if the check is all that the command does.
const STATES_ALONE: usize = 24;
const STATES_IN_PICTURES: usize = 6;

/// What a check needs from the render before it.
pub(super) struct Checker<'a> {
    pub pack: &'a Path,
    pub options: &'a Options,
    pub frames: &'a Frames<'a>,
    pub source: &'a Rendered<'a>,
    pub progress: &'a dyn Progress,
}

/// The result for one state.
struct Compared {
    sampled: Sampled,
    counts: Counts,
    has_figure: bool,
    /// There is a trial only if the state's patch is shifted all the way.
    tried: Option<Tried>,
    row: Option<RgbImage>,
}

impl Checker<'_> {
    /// Checks the tier after `rendered` new frames. Returns `None` if there is nothing to check. A failure is only a
    /// warning, because the frames are stored by now.
    pub(super) fn run(&self, rendered: usize) -> Result<Option<Check>> {
        self.check(rendered).or_else(|cause| {
            if cause.is::<Interrupted>() {
                self.progress.notice("the frames are stored, but were not checked");
                return Err(cause);
            }
            self.progress
                .warning(&format!("the frames are stored, but their check failed: {cause:#}"));
            Ok(None)
        })
    }

    fn check(&self, rendered: usize) -> Result<Option<Check>> {
        let Options { tier: name, check_states, check_pictures, selection, .. } = self.options;
        let is_wanted = check_states.map_or(rendered > 0 || *check_pictures, |count| count > 0);
        let pack = Pack::open(self.pack)?;
        let about = pack.graph().about();
        let has_states_between = pack.graph().has_drawn_states() && about.frames < about.states;
        let Some(tier) = pack.tier(name).filter(|_| is_wanted && has_states_between) else {
            return Ok(None);
        };
        // The frames outside a fraction count too, since stand-ins show them.
        let mut frames =
            self.frames.select(&pack, &Selection { fraction: None, ..selection.clone() })?;
        frames.retain(|&frame| tier.plate_of(frame).is_some());
        let checked = match frames.iter().any(|&frame| tier.is_layered(frame)) {
            true if frames.iter().any(|&frame| tier.is_stand_in(frame)) => Checked::StandIns,
            true => Checked::OwnFigures,
            false => Checked::Patches,
        };
        let count = check_states.unwrap_or_else(|| usual_count(checked, rendered));
        let mut results = self.compare_sample(&pack, &frames, count, 0)?;
        let tried = Vec::from_iter(results.iter().filter_map(|result| result.tried));
        if rendered > 0 && reach::shorten(&pack, tier, &frames, &tried)? {
            self.progress.notice(
                "whole renders showed that some nudges harm the hero, so those were cut short",
            );
            // Other states are measured, because the nudges have just been made to suit these.
            results = self.compare_sample(&Pack::open(self.pack)?, &frames, count, 1)?;
        }
        let check = summary(&results)?;
        check.iter().for_each(|check| check.advise(checked, self.progress));
        Ok(check)
    }

    /// Returns the results for a sample of the frames' states, the worst first.
    fn compare_sample(
        &self,
        pack: &Pack,
        frames: &[u32],
        count: usize,
        seed: u64,
    ) -> Result<Vec<Compared>> {
        let tier = pack.tier(&self.options.tier).context("the tier has been dropped")?;
        let share = |frame| self.frames.share(frame);
        let sample = sample::choose(pack.graph(), frames, share, count, seed)?;
        if sample.is_empty() {
            return Ok(Vec::new());
        }
        self.progress.stage("Checking", Some(sample.len() as u64));
        let next = AtomicUsize::new(0);
        let results = Mutex::new(Vec::new());
        work_together(self.source.workers(), &mut Counter, self.progress, |worker, crew| {
            while let Some(&sampled) = sample.get(next.fetch_add(1, Relaxed)) {
                crew.go_on()?;
                let result = self.compare(worker, pack, tier, sampled);
                let result = result.with_context(|| format!("state {}", sampled.state.0))?;
                crew.send(Vec::new(), 1);
                let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
                results.push(result);
                put_worst_first(&mut results);
            }
            Ok(())
        })?;
        Ok(results.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn compare(
        &self,
        worker: usize,
        pack: &Pack,
        tier: &Tier,
        sampled: Sampled,
    ) -> Result<Compared> {
        let Sampled { state, frame } = sampled;
        let mut reader = FrameReader::default();
        let stored =
            reader.read_from(pack, &tier.listing.name, frame)?.context("its frame is gone")?;
        let picture = FrameDecoder::default().picture(stored)?;
        let offset = pack.graph().offset(state)?;
        let values = pack.graph().values(state)?;
        let truth = self.source.whole_of(worker, &values).context("its whole render")?;
        let figure = self.source.figure_of(worker, &values).context("its figure")?;
        let pair = Pair { truth, shown: picture.compose(offset, &[]) };
        ensure!(
            pair.shown.dimensions() == pair.truth.dimensions(),
            "its frame is not of the tier's size"
        );
        let inner = figure
            .as_ref()
            .map_or_else(|| pair.inner_over(&picture.base.to_rgb()), inner_of_figure);
        let counts = pair.count(&inner);
        let shift = picture.nudge.shift(offset);
        // A patch that stops short of the state is in another place than the render's hero, and so proves nothing.
        let is_tried = shift.by != [0.0; 2] && shift.by == picture.nudge.full_shift(offset);
        let faults = is_tried.then(|| Faults::against_render(&picture, shift, &pair.truth));
        let name = format!("state {}, frame {frame}", state.0);
        let row = || sheet::row(&pair, &inner, &name, counts.share(counts.far_off));
        Ok(Compared {
            sampled,
            counts,
            has_figure: figure.is_some(),
            tried: faults.flatten().map(|faults| Tried { frame, shift, faults }),
            row: self.options.check_pictures.then(row),
        })
    }
}

impl Compared {
    fn far_off(&self) -> f64 {
        self.counts.share(self.counts.far_off)
    }
}

fn usual_count(checked: Checked, rendered: usize) -> usize {
    let frames_for_one = match checked {
        _ if rendered == 0 => return STATES_ALONE,
        Checked::Patches => PATCHES_FOR_ONE_STATE,
        Checked::StandIns | Checked::OwnFigures => FIGURES_FOR_ONE_STATE,
    };
    (rendered / frames_for_one).clamp(FEWEST_STATES, MOST_STATES)
}

/// Sorts the results, and frees the pictures of all but the worst.
fn put_worst_first(results: &mut [Compared]) {
    results.sort_by(|a, b| {
        b.far_off().total_cmp(&a.far_off()).then(a.sampled.state.0.cmp(&b.sampled.state.0))
    });
    results.iter_mut().skip(STATES_IN_PICTURES).for_each(|result| result.row = None);
}

/// Sums up results that have the worst first.
fn summary(results: &[Compared]) -> Result<Option<Check>> {
    let Some(worst) = results.first() else { return Ok(None) };
    let total = results.iter().map(|result| result.counts).fold(Counts::default(), Counts::plus);
    ensure!(
        total.inner > 0,
        "no sampled state shows a hero who is solid and over a few pixels wide"
    );
    let rows = Vec::from_iter(results.iter().filter_map(|result| result.row.as_ref()));
    let Sampled { state, frame } = worst.sampled;
    Ok(Some(Check {
        states: results.len(),
        inner_pixels: total.inner,
        far_off: total.share(total.far_off),
        far_off_from_noise: total.share(total.scattered),
        has_figures: worst.has_figure,
        worst: Worst { state: state.0, frame, far_off: worst.far_off() },
        pictures: (!rows.is_empty()).then(|| sheet::to_png(&rows)).transpose()?,
    }))
}
