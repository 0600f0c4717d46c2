//! Counts a tier's frames and layers, and their bytes, from its index alone.

use std::collections::HashSet;

use super::entry::Entry;
use super::{LayerKind, Nudge, Tier};

/// The count and the size of the pictures that a tier shows. A layer counts once for each shard that holds it.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub(crate) struct TierSize {
    pub frames: u32,
    /// The frames that are patches.
    pub patches: u32,
    /// The patches that are shifted to each state's own position.
    pub nudged: u32,
    /// The frames that are layered, of which `stand_ins` show another frame's figure.
    pub layered: u32,
    pub stand_ins: u32,
    pub plates: u32,
    pub depths: u32,
    pub figures: u32,
    pub lights: u32,
    /// The sum of the sizes that follow.
    pub bytes: u64,
    pub plate_bytes: u64,
    pub patch_bytes: u64,
    pub whole_bytes: u64,
    pub depth_bytes: u64,
    pub figure_bytes: u64,
    pub light_bytes: u64,
    pub anchor_bytes: u64,
}

impl Tier {
    pub(crate) fn measure(&self, frames: impl IntoIterator<Item = u32>) -> TierSize {
        let mut size = TierSize::default();
        let mut seen = HashSet::new();
        for entry in frames.into_iter().filter_map(|frame| self.find(frame)) {
            size.add_frame(&entry);
            for kind in LayerKind::ALL {
                if let Some(layer) = entry.layer(kind)
                    && seen.insert((entry.record.shard, layer.offset))
                {
                    size.add_layer(kind, layer.length.into());
                }
            }
        }
        size
    }
}

impl TierSize {
    fn add_frame(&mut self, entry: &Entry) {
        let bytes = u64::from(entry.record.bytes.length);
        self.frames += 1;
        self.bytes += bytes;
        if entry.is_layered() {
            self.layered += 1;
            self.stand_ins += u32::from(entry.is_stand_in);
            self.anchor_bytes += bytes;
        } else if entry.layer(LayerKind::Plate).is_some() {
            self.patches += 1;
            self.nudged += u32::from(entry.nudge.is_some_and(|nudge| nudge != Nudge::default()));
            self.patch_bytes += bytes;
        } else {
            self.whole_bytes += bytes;
        }
    }

    fn add_layer(&mut self, kind: LayerKind, bytes: u64) {
        let add = |count: &mut u32, sum: &mut u64| {
            *count += 1;
            *sum += bytes;
        };
        match kind {
            LayerKind::Plate => add(&mut self.plates, &mut self.plate_bytes),
            LayerKind::Depth => add(&mut self.depths, &mut self.depth_bytes),
            LayerKind::Figure => add(&mut self.figures, &mut self.figure_bytes),
            LayerKind::Light => add(&mut self.lights, &mut self.light_bytes),
        }
        self.bytes += bytes;
    }
}
