//! What the list and the import of layers must agree on: the kinds of image, and the states that have anchors.

use std::collections::HashSet;

use anyhow::{Context, Result};

use crate::codec::layers::Light;
use crate::make::render::task::Task;
use crate::make::tier::layers::{LayerPlan, OffsetRanges, PlatePlan, Probe, Stored, probes};
use crate::pack::{AnchorMap, FrameReader, LayerKind, Pack};

/// A row of anchors is numbered by its frame times this, plus its position among that frame's rows.
const ROWS_FOR_A_FRAME: u64 = 100;

/// A kind of image that a layered tier is made from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Plate,
    Depth,
    Figure,
    LightPlate,
    Light,
}

/// A layer that a renderer may be unable to give.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum OptionalLayer {
    /// Scenery then hides nothing
    Depth,
    /// The hero then casts no shadow
    Light,
}

/// One of the states whose anchors a frame needs.
pub(super) struct AnchorsRow {
    pub number: u64,
    pub probe: Probe,
}

impl Part {
    pub(super) const ALL: [Self; 5] =
        [Self::Plate, Self::Depth, Self::Figure, Self::LightPlate, Self::Light];

    /// Returns the part's word in the list, which is also the name of its folder.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plate => "plate",
            Self::Depth => "depth",
            Self::Figure => "figure",
            Self::LightPlate => "light_plate",
            Self::Light => "light",
        }
    }

    pub(super) fn is_used(self, without: &[OptionalLayer]) -> bool {
        match self {
            Self::Plate | Self::Figure => true,
            Self::Depth => !without.contains(&OptionalLayer::Depth),
            Self::LightPlate | Self::Light => !without.contains(&OptionalLayer::Light),
        }
    }
}

/// Lists a frame's rows of anchors: its drawn state first, and then each end of its ranges and the way's middle.
pub(super) fn anchors_rows(frame: u32, ranges: OffsetRanges) -> impl Iterator<Item = AnchorsRow> {
    let with_middle = |end: Probe| [Probe { offset: end.offset / 2.0, ..end }, end];
    let probes =
        [Probe::default()].into_iter().chain(probes(ranges).into_iter().flat_map(with_middle));
    (u64::from(frame) * ROWS_FOR_A_FRAME..)
        .zip(probes)
        .map(|(number, probe)| AnchorsRow { number, probe })
}

/// Plans the figures of all the chosen frames, whether or not the tier has them. The task must be one to redo.
pub(super) fn plan_of_chosen(task: &Task) -> Result<LayerPlan> {
    task.layer_plan(&[])?.with_context(|| no_layers(task.pack))
}

pub(super) fn no_layers(pack: &Pack) -> String {
    format!(
        "{}: layers need frames that share a plate; mark the hero's variables as local and tabulate again, or leave out --layered",
        pack.path().display()
    )
}

/// True if the plate has a light that was made at this frame's anchors. A tier records no more than that of where a
/// light came from, so the frame itself may show another.
pub(super) fn is_lit(
    reader: &mut FrameReader,
    stored: &Stored,
    plate: &PlatePlan,
    frame: u32,
) -> Result<bool> {
    let Stored { pack, tier: name, .. } = *stored;
    let Some(tier) = pack.tier(name) else { return Ok(false) };
    let map =
        reader.read_from(pack, name, frame)?.map(|stored| AnchorMap::from_bytes(&stored.bytes));
    let Some(Ok(map)) = map else { return Ok(false) };
    let mut seen = HashSet::new();
    for &other in &plate.frames {
        if tier.plate_of(other) == tier.plate_of(frame)
            && tier.layer_of(other, LayerKind::Light).is_some_and(|light| seen.insert(light))
            && let Some(stored) = reader.read_from(pack, name, other)?
            && let Some(light) = stored.hero.as_ref().and_then(|hero| hero.light.as_ref())
            && Light::anchors_of(light).is_ok_and(|anchors| anchors == map.drawn)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
