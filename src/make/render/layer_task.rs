//! Plans and runs a `Task` that fills its tier with layers.

use anyhow::Result;

use super::options::Report;
use super::plan::Selection;
use super::task::{Task, Work};
use crate::make::tier::layers::{LayerPlan, LayerPool, LayerSource, NoPlates};
use crate::make::tier::listing::disk_space;

impl Task<'_> {
    /// Plans the figures that the options choose and the tier lacks. Returns `None` if layers do not serve the
    /// pack. `local` is what `Renderer::local_variables` gives.
    pub(super) fn layer_plan(&self, local: &[usize]) -> Result<Option<LayerPlan>> {
        let Self { pack, options, .. } = *self;
        let Some(facts) = self.frames.facts(pack, local).filter(|_| options.patches) else {
            return Ok(None);
        };
        let chosen =
            self.frames.select(pack, &Selection { fraction: None, ..options.selection.clone() })?;
        let count = options.selection.share_of(chosen.len());
        let stored = self.stored();
        // A figure that an edit has not changed moves to the new plate in the turn of that plate's first frame.
        let is_sound = |frame| {
            stored.change_of(frame).is_some_and(|change| !change.figures)
                && pack.tier(&options.tier).is_some_and(|tier| !tier.is_stand_in(frame))
        };
        let is_wanted = |frame, is_first| self.is_missing(frame) && (is_first || !is_sound(frame));
        Ok(Some(LayerPlan::new(
            &facts,
            &chosen,
            count,
            is_wanted,
            pack.tier(&options.tier),
            options.renews_anchors,
        )))
    }

    /// Plans as `layer_plan` does, but the figures of exactly these frames.
    pub(super) fn layer_plan_of(
        &self,
        local: &[usize],
        wanted: &[u32],
    ) -> Result<Option<LayerPlan>> {
        let facts = self.frames.facts(self.pack, local).filter(|_| self.options.patches);
        Ok(facts
            .map(|facts| LayerPlan::new(&facts, wanted, wanted.len(), |_, _| true, None, false)))
    }

    /// Draws and stores the planned layers. Returns `None`, having stored nothing, if the source draws no plates.
    pub(super) fn run_layers(
        &self,
        plan: &LayerPlan,
        workers: usize,
        source: &dyn LayerSource,
    ) -> Result<Option<Report>> {
        let Self { pack, options, progress, size, .. } = *self;
        let pool = LayerPool::new(plan, size, workers, source, progress);
        let stored = self.stored();
        let work = Work {
            planned: plan.figure_count(),
            noun: "figure",
            steps: plan.plates.iter().map(|plate| plate.wanted.len().max(1)).sum(),
            replaced: self.to_replace(plan.wanted()),
        };
        let room = disk_space(pack).usable.min(options.most_bytes.unwrap_or(u64::MAX));
        let filled = self.fill(
            work,
            || pool.estimate(&stored),
            |estimate, filler| pool.run(estimate, &stored, room, filler),
        );
        match filled {
            Err(error) if error.is::<NoPlates>() && pool.costs().figures.count == 0 => Ok(None),
            Ok(report) if !options.estimate_only => {
                let costs = pool.costs();
                Ok(Some(Report {
                    rendered: costs.figures.count,
                    rendered_plates: costs.plates.count,
                    rendered_lights: costs.lights.count,
                    ..report
                }))
            }
            filled => filled.map(Some),
        }
    }
}
