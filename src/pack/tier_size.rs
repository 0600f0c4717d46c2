//! Counts a tier's frames and layers, and their bytes, from its index alone.

use std::collections::{HashMap, HashSet};

use super::entry::Entry;
use super::{LayerId, LayerKind, Nudge, Span, Tier};
use crate::support::text::{bytes_text, counted};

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

    /// Returns the mean number of places in the shards at which a plate and its frames lie, or 0 with no plate.
    pub(crate) fn places_of_a_plate(&self) -> f64 {
        let mut by_plate = HashMap::<LayerId, Vec<Span>>::new();
        for entry in self.entries() {
            if let Some(plate) = entry.layer(LayerKind::Plate) {
                let spans = entry.extents().map(|extent| Span::new(0, entry.record.shard, extent));
                by_plate.entry(plate.layer_id()).or_default().extend(spans);
            }
        }
        let plates = by_plate.len().max(1);
        let places = by_plate.into_values().map(|spans| Span::joined(spans, usize::MAX).len());
        places.sum::<usize>() as f64 / plates as f64
    }
}

impl TierSize {
    /// Lists the plates, and each other kind of layer or frame. With no layered frame, it lists patches and whole
    /// frames even if there are none.
    pub(crate) fn in_words(&self) -> String {
        let sized =
            |count: u32, noun, bytes| format!("{} ({})", counted(count, noun), bytes_text(bytes));
        let if_any = |count: u32, noun, bytes| (count > 0).then(|| sized(count, noun, bytes));
        let mut parts = vec![sized(self.plates, "plate", self.plate_bytes)];
        parts.extend(if_any(self.depths, "depth", self.depth_bytes));
        parts.extend(if_any(self.figures, "figure", self.figure_bytes));
        parts.extend(if_any(self.lights, "light", self.light_bytes));
        if self.layered > 0 {
            let frames = counted(self.layered, "layered frame");
            parts.push(format!("{frames} ({} of anchors)", bytes_text(self.anchor_bytes)));
        }
        if self.patches > 0 || self.layered == 0 {
            let patches = if self.patches == 1 { "patch" } else { "patches" };
            let nudged =
                if self.nudged > 0 { format!(", {} nudged", self.nudged) } else { String::new() };
            parts.push(format!(
                "{} {patches} ({}{nudged})",
                self.patches,
                bytes_text(self.patch_bytes)
            ));
        }
        let whole = self.frames - self.patches - self.layered;
        if whole > 0 || self.layered == 0 {
            parts.push(sized(whole, "whole frame", self.whole_bytes));
        }
        parts.join(", ")
    }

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
