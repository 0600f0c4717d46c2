//! What a render is asked to do, and its report of what it did.

use anyhow::{Result, bail};
use serde::Serialize;

use super::check::report::Check;
use super::plan::Selection;
use crate::pack::{Pack, StoredFrame, TierSize, check_tier_name, limits};

pub(crate) const DEFAULT_QUALITY: u8 = 90;

/// Which tier to fill, and how. Every option but the tier's name has a default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The tier's name: up to 64 of `a-z`, `0-9`, `-` and `_`. The tier is made if the pack lacks it.
    pub tier: String,
    /// The frames' width and height, each from 1 to 8192. `None` keeps the tier's size, or makes a new tier
    /// 1280x720.
    pub size: Option<[u32; 2]>,
    /// JPEG quality, from 1 to 100. The default is 90.
    pub quality: u8,
    /// True to replace frames that the tier has already. By default they are skipped.
    pub redo: bool,
    /// True to store frames that differ only in [local](crate::game::Variable::local) variables as layers or
    /// patches on one plate. The default is true.
    pub patches: bool,
    /// The layer to take from EXR files. `None` takes the beauty pass.
    pub(crate) exr_layer: Option<String>,
    pub(crate) selection: Selection,
    /// The most bytes that the render may add.
    pub(crate) most_bytes: Option<u64>,
    /// True to finish each plate before the next, which suits a tier that is not played until it is whole.
    pub(crate) in_one_round: bool,
    /// True to stop after the estimate, and store nothing.
    pub(crate) estimate_only: bool,
    /// The number of states that the [`Check`] renders whole, or 0 for no check. With `None`, the default, it
    /// takes a few percent of the job, and is left out if no frame was missing.
    pub check_states: Option<usize>,
    /// True to draw the check's worst states.
    pub(crate) check_pictures: bool,
    /// True to take the tier's pictures for right, although [the scene](super::Renderer::scene_version) has
    /// changed. By default those that look different are drawn again.
    pub allow_changed_scene: bool,
    /// True to leave the scene's samples to a later render, so that the first pictures come sooner.
    pub(crate) defers_samples: bool,
    /// True to ask for the anchors of the stand-ins again, even if no figure is missing.
    pub(crate) renews_anchors: bool,
}

impl Options {
    /// Returns the default options for the named tier.
    pub fn new(tier: &str) -> Self {
        Self {
            tier: tier.to_owned(),
            size: None,
            quality: DEFAULT_QUALITY,
            redo: false,
            patches: true,
            exr_layer: None,
            selection: Selection::default(),
            most_bytes: None,
            in_one_round: false,
            estimate_only: false,
            check_states: None,
            check_pictures: false,
            allow_changed_scene: false,
            defers_samples: false,
            renews_anchors: false,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        check_tier_name(&self.tier).map_err(anyhow::Error::msg)?;
        let most = limits::FRAME_SIDE;
        if let Some(size @ [width, height]) = self.size
            && !size.iter().all(|side| (1..=most).contains(side))
        {
            bail!("each side of a size is from 1 to {most}, so not {width}x{height}");
        } else if !(1..=100).contains(&self.quality) {
            bail!("a quality is from 1 to 100, not {}", self.quality);
        }
        Ok(())
    }
}

/// What a render did, and what its tier holds now.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub(crate) tier: String,
    /// The width of the tier's frames, in pixels.
    pub width: u32,
    /// The height of the tier's frames, in pixels.
    pub height: u32,
    /// The frames that the render set out to make.
    pub(crate) planned: usize,
    /// The frames that this render stored, not counting stand-ins.
    pub rendered: usize,
    /// The layers that this render drew, besides a figure for each of `rendered`. Both are zero if it made whole
    /// frames or patches.
    pub(crate) rendered_plates: usize,
    pub(crate) rendered_lights: usize,
    /// The frames that an edit of the scene had outdated when the render began.
    pub(crate) outdated: usize,
    pub(crate) estimated_seconds: f64,
    pub(crate) estimated_bytes: u64,
    /// Only an estimate has these. The site is forecast from the sample by whoever has asked for the estimate.
    #[serde(skip)]
    pub(crate) sample: Option<Sample>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<SiteForecast>,
    pub(crate) seconds: f64,
    /// The frames that the tier has now.
    pub frames: u32,
    /// Those of `frames` that show another frame's figure until their own is rendered.
    pub stand_ins: u32,
    /// The frames that a full tier of this pack has.
    pub total_frames: u32,
    /// The size of the tier's frames together.
    pub bytes: u64,
    /// The number of the tier's plates. `patches` counts the frames that are patches of them, and `layered`
    /// those that are made of layers.
    pub(crate) plates: u32,
    pub(crate) patches: u32,
    pub(crate) layered: u32,
    /// The comparison with the source, which only `tier derive --patches` makes.
    #[serde(flatten)]
    pub(crate) gain: Option<Gain>,
    /// The share of played frames that this tier has. `pack_coverage` is the share that any tier has.
    pub(crate) coverage: f64,
    pub(crate) pack_coverage: f64,
    pub(crate) coverage_without_stand_ins: f64,
    /// The comparison with whole renders. There is none unless states share patches or layered frames.
    pub check: Option<Check>,
    /// The warnings that [`Renderer::prepare`](super::Renderer::prepare) gave.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Some frames from all over a tier, as they are or would be stored.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub size: [u32; 2],
    pub quality: u8,
    pub frames: Vec<StoredFrame>,
    /// A number for each frame of the pack, which is equal for those that share a plate.
    pub plates: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct SiteForecast {
    pub bytes: u64,
    /// The mean rate at which a first run fetches the largest pictures.
    pub megabits_per_second: f64,
}

impl Report {
    /// Returns the report with the work of an earlier render into the same tier added.
    pub(crate) fn after(self, earlier: &Self) -> Self {
        Self {
            planned: earlier.planned + self.planned,
            rendered: earlier.rendered + self.rendered,
            rendered_plates: earlier.rendered_plates + self.rendered_plates,
            rendered_lights: earlier.rendered_lights + self.rendered_lights,
            outdated: earlier.outdated.max(self.outdated),
            seconds: earlier.seconds + self.seconds,
            ..self
        }
    }

    /// Returns the report with the counts and the bytes of its tier in this pack.
    pub(super) fn measured(self, pack: &Pack) -> Self {
        let size = pack.tier(&self.tier).map(|tier| tier.measure(0..self.total_frames));
        let TierSize { frames, bytes, plates, patches, layered, .. } = size.unwrap_or_default();
        Self { frames, bytes, plates, patches, layered, ..self }
    }
}

/// How a derived tier compares with its source in size and quality.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Gain {
    /// The bytes that the source takes for the same frames.
    pub source_bytes: u64,
    /// The source's bytes divided by the derived tier's.
    pub gain: f64,
    /// The lowest luma PSNR, in dB, of the frames that this job stored. It is `None` if all equal their source.
    pub lowest_psnr: Option<f64>,
}
