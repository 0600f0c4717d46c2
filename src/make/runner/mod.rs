//! Makes a Blender shot into a game, with no code. docs/runner.md is the manual.
//!
//! Blender surveys the shot, plays its game and draws it, by the scripts in `tools/adapters`. This module brings
//! the graph, the rules and a tier up to date with what the survey finds, and does nothing that is done already.

mod blender;
mod graph;
mod map;
mod pickups;
mod settings;
mod shot;
mod survey;
mod tiers;
mod ways;
mod work_folder;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
pub(crate) use shot::{Quality, Request, Shot};

use crate::make::render::{self, Options, Renderer, Report, Selection};
use crate::make::tabulate::agreement::Agreement;

/// A pack whose graph and rules are those of the shot.
#[derive(Serialize)]
pub(crate) struct Level {
    /// It is `None` if the graph was up to date.
    #[serde(flatten)]
    pub agreement: Option<Agreement>,
    pub coins_out_of_reach: Vec<String>,
    pub map: PathBuf,
    /// The size of the tier's pictures.
    #[serde(skip)]
    pub size: [u32; 2],
    #[serde(skip)]
    scene: String,
}

impl Shot<'_> {
    /// Brings all but the pictures up to date, and marks those that are outdated. The renderer draws the tier of
    /// `quality`, and `sprites` is the quality in which coins are drawn.
    pub(crate) fn update(
        &self,
        renderer: &dyn Renderer,
        quality: Quality,
        sprites: Quality,
        size: Option<[u32; 2]>,
    ) -> Result<Level> {
        let size = self.settle_size(quality, size)?;
        self.mark_outdated(quality, renderer)?;
        let agreement = self.update_graph()?;
        let scene = self.scene_of(renderer)?;
        self.update_rules(&scene, sprites, size)?;
        self.warn_of_old_final(&scene)?;
        let coins_out_of_reach = self.check_runs()?;
        let map = self.folder.path(map::FILE);
        Ok(Level { agreement, coins_out_of_reach, map, size, scene })
    }

    /// Fills the tier. A preview gets its plates and a figure on each, and `when_playable` is called before the rest.
    pub(crate) fn draw(
        &self,
        level: &Level,
        renderer: &dyn Renderer,
        options: &Options,
        when_playable: impl Fn() -> Result<()>,
    ) -> Result<Report> {
        let path = &self.request.pack;
        let render =
            |options: &Options| render::render_watched(renderer, path, options, self.progress);
        let announce = || match self.is_playable(Quality::Preview)? {
            true => when_playable().map(|()| true),
            false => Ok(false),
        };
        let is_preview = options.tier == Quality::Preview.tier();
        let mut is_announced = false;
        let mut first = Report::default();
        // The final pictures are worth their samples from the start, and the preview is played meanwhile.
        if is_preview {
            let is_new_graph = level.agreement.is_some();
            let fewest = Options {
                selection: Selection { fraction: Some(0.0), ..Selection::default() },
                check_states: Some(0),
                defers_samples: true,
                renews_anchors: is_new_graph,
                ..options.clone()
            };
            if is_new_graph || !self.is_playable(Quality::Preview)? {
                first = render(&fewest)?;
            }
            self.order_tiers(&level.scene)?;
            is_announced = announce()?;
        }
        let report = render(options)?.after(&first);
        self.order_tiers(&level.scene)?;
        // A scene that cannot be drawn in layers has no stand-ins, and so is playable only now.
        if is_preview && !is_announced {
            announce()?;
        }
        Ok(report)
    }
}
