//! Works out where each state has the hero, in what order its billboards lie, and what hides them. So the
//! browser needs no anchor map and compares no depths.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::places::{shift_in_steps, shift_steps};
use super::source::Source;
use crate::codec::layers::Depth;
use crate::pack::{AnchorMap, LayerId, LayerKind, Offset, Pack, StoredFrame, Tier};

/// The number of frames that one thread reads in a row, so that it reads their plate once.
const BATCH: usize = 256;

/// What a level's best frames know about their billboards.
pub(super) struct Billboards<'a> {
    pack: &'a Pack,
    /// The anchors of each layered frame.
    anchors: HashMap<u32, AnchorMap>,
    /// Each depth, without its pixels.
    depths: HashMap<LayerId, Depth>,
}

/// How a state's hero differs from that of its frame's drawn state. States that share a frame differ little, so
/// these numbers are small, and all but the shift are mostly zero.
#[derive(Clone, Copy, Default)]
pub(super) struct HeroMove {
    /// The move of the patch or of the figure's anchor, in steps.
    pub shift: [i32; 2],
    /// How much further the light's anchor moves, in steps.
    pub light_shift: [i32; 2],
    /// The logarithm of how much nearer the figure is. One unit moves by a step what lies a quarter of the
    /// picture's height from its anchor.
    pub growth: i32,
    /// The figure's depth, if the frame has a figure.
    pub depth: Option<f32>,
}

/// True if any frame has a figure or a depth.
pub(super) fn has_layers(pack: &Pack) -> bool {
    pack.tiers().iter().any(Tier::has_layers)
}

impl<'a> Billboards<'a> {
    pub(super) fn of(pack: &'a Pack) -> Result<Self> {
        let frames = 0..pack.graph().about().frames;
        let layer_of = |frame, kind| Source::Best.layer_of(pack, frame, kind);
        let layered = frames.clone().filter(|&frame| layer_of(frame, LayerKind::Figure).is_some());
        let anchors = read_all(pack, &Vec::from_iter(layered), |stored| {
            AnchorMap::from_bytes(&stored.bytes).map_err(anyhow::Error::msg)
        })?;
        let with_depth =
            frames.filter_map(|frame| Some((layer_of(frame, LayerKind::Depth)?, frame)));
        let one_of_each = Vec::from_iter(HashMap::<_, _>::from_iter(with_depth).into_values());
        let depths = read_all(pack, &one_of_each, |stored| {
            let layer = stored.depth.as_ref().context("it has changed meanwhile")?;
            let mut depth = Depth::default();
            depth.decode(layer.bytes())?;
            Ok((layer.id(), Depth { levels: Vec::new(), ..depth }))
        })?;
        Ok(Self { pack, anchors, depths: depths.into_values().collect() })
    }

    pub(super) fn anchors(&self, frame: u32) -> Option<&AnchorMap> {
        self.anchors.get(&frame)
    }

    pub(super) fn hero_move(&self, frame: u32, offset: Offset) -> HeroMove {
        let pack = self.pack;
        let Some(map) = self.anchors(frame) else {
            let nudge = pack.best_tier(frame).and_then(|tier| tier.nudge_of(frame));
            let shift = shift_in_steps(pack, nudge.unwrap_or_default().shift(offset).by);
            return HeroMove { shift, ..HeroMove::default() };
        };
        let now = map.at(offset);
        let of_figure = [0, 1].map(|axis| now.figure[axis] - map.drawn.figure[axis]);
        let further = [0, 1].map(|axis| now.light[axis] - map.drawn.light[axis] - of_figure[axis]);
        let has_depths = map.drawn.depth > 0.0 && now.depth > 0.0;
        let nearer = if has_depths { (map.drawn.depth / now.depth).ln() } else { 0.0 };
        HeroMove {
            shift: shift_in_steps(pack, of_figure),
            light_shift: shift_in_steps(pack, further),
            growth: (nearer * shift_steps(pack)[1] as f32 / 4.0).round() as i32,
            depth: Some(now.depth),
        }
    }

    /// Returns the function that gives the number of the frame's levels which hide a billboard at a depth.
    pub(super) fn hiding_levels(&self, frame: u32) -> impl Fn(f32) -> i32 {
        let id = Source::Best.layer_of(self.pack, frame, LayerKind::Depth);
        let of_plate = id.and_then(|id| self.depths.get(&id));
        move |depth| of_plate.map_or(0, |of_plate| of_plate.hiding_levels(depth) as i32)
    }
}

/// Reads the best picture of each frame on all threads, and makes something of it.
fn read_all<T: Send>(
    pack: &Pack,
    frames: &[u32],
    make: impl Fn(&StoredFrame) -> Result<T> + Sync,
) -> Result<HashMap<u32, T>> {
    let batches =
        frames.par_chunks(BATCH).map(|batch| Source::Best.convert(pack, batch.iter(), &make));
    let made = batches.collect::<Result<Vec<_>>>()?;
    Ok(frames.iter().copied().zip(made.into_iter().flatten()).collect())
}
