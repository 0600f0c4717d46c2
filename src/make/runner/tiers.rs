//! Sizes the shot's two tiers, and keeps them true to the scene that the graph is made from.

use anyhow::{Context, Result, bail};

use super::shot::{Quality, Shot};
use crate::make::render::{self, Options, Renderer};
use crate::make::tier::listing::{drop_tier, prefer};
use crate::pack::{Pack, SceneRecord, limits};

/// The pixels along a new preview's shorter side, unless the film has fewer.
const PREVIEW_SIDE: u32 = 360;

impl Shot<'_> {
    /// Returns the size of the tier's pictures, and drops the tier if it has another. If the camera pans, the
    /// width follows from the `chosen` height.
    pub(super) fn settle_size(
        &self,
        quality: Quality,
        chosen: Option<[u32; 2]>,
    ) -> Result<[u32; 2]> {
        let name = quality.tier();
        let [film_width, film_height] = self.survey.size;
        let old = self.own_pack()?;
        let held = old.as_ref().and_then(|pack| Some(pack.tier(name)?.size()));
        let was_panned = old.is_some_and(|pack| pack.manifest().view.shape.is_some());
        let of_height = |height: u32| {
            let shape = f64::from(film_width) / f64::from(film_height) * (1.0 + self.settings.pan);
            [((shape * f64::from(height)).round() as u32).max(1), height]
        };
        let shorter = film_width.min(film_height);
        let size @ [width, height] = match (chosen.or(held), quality) {
            (Some(size), _) if self.settings.pan == 0.0 && (chosen.is_some() || !was_panned) => {
                size
            }
            (Some([_, height]), _) => of_height(height),
            (None, Quality::Preview) => {
                of_height(film_height * PREVIEW_SIDE.min(shorter) / shorter)
            }
            (None, Quality::Final) => of_height(film_height),
        };
        if width.max(height) > limits::FRAME_SIDE {
            let most = limits::FRAME_SIDE;
            bail!(
                "the pictures would be {width}x{height}, past the limit of {most} a side; give a smaller --size"
            );
        }
        if let Some([was_width, was_height]) = held.filter(|&held| held != size) {
            let path = &self.request.pack;
            if quality == Quality::Final && !self.request.force {
                bail!(
                    "{}: its final pictures are {was_width}x{was_height}; add --force to replace them with those of {width}x{height}",
                    path.display()
                );
            }
            drop_tier(path, name, true)?;
        }
        Ok(size)
    }

    /// Marks the tier's outdated pictures. Call it before the graph changes, so that however the command ends, the
    /// pack says that its pictures are not those of its collisions.
    pub(super) fn mark_outdated(&self, quality: Quality, renderer: &dyn Renderer) -> Result<()> {
        let Some(pack) = self.own_pack()?.filter(|pack| pack.tier(quality.tier()).is_some()) else {
            return Ok(());
        };
        let options = Options { defers_samples: true, ..Options::new(quality.tier()) };
        render::mark_outdated(renderer, &pack, &options, self.progress)?;
        self.order_tiers(&renderer.scene_version().unwrap_or_default())
    }

    /// Returns the version of the scene that the renderer draws.
    pub(super) fn scene_of(&self, renderer: &dyn Renderer) -> Result<String> {
        renderer.prepare(&Pack::open(&self.request.pack)?).map_err(anyhow::Error::from_boxed)?;
        renderer.scene_version().context("Blender gave the scene no version")
    }

    /// Has the player show the final pictures if they are of this scene, and otherwise the preview.
    pub(super) fn order_tiers(&self, scene: &str) -> Result<()> {
        let pack = Pack::open(&self.request.pack)?;
        let is_current = |name: &&str| is_of_scene(&pack, name, scene);
        let best =
            [Quality::Final, Quality::Preview].map(Quality::tier).into_iter().find(is_current);
        let is_first =
            |name: &&str| pack.tiers().first().is_some_and(|it| it.listing.name == *name);
        best.filter(|name| !is_first(name)).map_or(Ok(()), |name| prefer(pack.path(), name))
    }

    /// Warns if the pack has final pictures of another scene.
    pub(super) fn warn_of_old_final(&self, scene: &str) -> Result<()> {
        let pack = Pack::open(&self.request.pack)?;
        let name = Quality::Final.tier();
        if pack.tier(name).is_some() && !is_of_scene(&pack, name, scene) {
            self.progress.warning(
                "the final pictures are of the scene as it was, so the preview is played and published; --final draws those that have changed",
            );
        }
        Ok(())
    }

    /// True if the tier has a picture for every frame that play can reach, and none is outdated.
    pub(super) fn is_playable(&self, quality: Quality) -> Result<bool> {
        let pack = Pack::open(&self.request.pack)?;
        let Some(tier) = pack.tier(quality.tier()) else { return Ok(false) };
        let mut frames = (0..).zip(pack.graph().reachable_frames()?);
        Ok(frames.all(|(frame, is_shown)| {
            !is_shown || (tier.has(frame) && !tier.is_marked_for_redo(frame))
        }))
    }
}

fn is_of_scene(pack: &Pack, tier: &str, scene: &str) -> bool {
    SceneRecord::read(pack, tier).ok().flatten().is_some_and(|record| record.version == scene)
}
