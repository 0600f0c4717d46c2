//! What the list and the import of layers must agree on: the kinds of image, and the states that have anchors.

use std::collections::HashSet;

use anyhow::{Context, Result};

use crate::codec::layers::Light;
use crate::make::render::task::Task;
use crate::make::tier::layers::{LayerPlan, PlatePlan, Probe, Stored, probes};
use crate::pack::{AnchorMap, Anchors, FrameReader, LayerKind, OffsetRanges, Pack, StoredFrame};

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

/// The lights that a tier has on one plate. A tier records only a light's anchors of where it came from, so a light
/// counts as a frame's own if it has that frame's anchors.
pub(super) struct HeldLights<'a> {
    stored: &'a Stored<'a>,
    plate: &'a PlatePlan,
    reader: FrameReader,
    /// The lights, once they have been read.
    lights: Option<HashSet<LightKey>>,
}

#[derive(PartialEq, Eq, Hash)]
struct LightKey {
    /// The stored plate, since a group's frames may lie on several.
    plate: Option<u64>,
    anchors: [u32; 5],
}

impl<'a> HeldLights<'a> {
    pub(super) fn new(stored: &'a Stored<'a>, plate: &'a PlatePlan) -> Self {
        Self { stored, plate, reader: FrameReader::default(), lights: None }
    }

    /// True if a light was made for this frame, although the frame itself may show another.
    pub(super) fn has(&mut self, frame: u32) -> Result<bool> {
        let Stored { pack, tier: name, .. } = *self.stored;
        let Some(tier) = pack.tier(name) else { return Ok(false) };
        let key = |frame, anchors: Anchors| LightKey {
            plate: tier.plate_of(frame),
            anchors: anchors.numbers().map(f32::to_bits),
        };
        if self.lights.is_none() {
            let mut seen = HashSet::new();
            let mut lights = HashSet::new();
            for &other in &self.plate.frames {
                let id = tier.layer_of(other, LayerKind::Light);
                if id.is_some_and(|id| seen.insert((tier.plate_of(other), id)))
                    && let Some(stored) = self.read(other)?
                    && let Some(light) = stored.layer(LayerKind::Light)
                {
                    lights.extend(Light::anchors_of(light).map(|anchors| key(other, anchors)));
                }
            }
            self.lights = Some(lights);
        }
        let map = self.read(frame)?.and_then(|stored| AnchorMap::from_bytes(&stored.bytes).ok());
        Ok(map
            .zip(self.lights.as_ref())
            .is_some_and(|(map, all)| all.contains(&key(frame, map.drawn))))
    }

    fn read(&mut self, frame: u32) -> Result<Option<&StoredFrame>> {
        // A reader searches the layers that it holds one by one.
        self.reader.forget_heroes();
        Ok(self.reader.read_from(self.stored.pack, self.stored.tier, frame)?)
    }
}
