//! Works out how each patch should be shifted for the states that share it. docs/layers.md explains the
//! method. Nudges are fitted from the stored patches after a tier is filled, so one pass serves every source of
//! frames and no renderer need help.

mod batches;
mod faults;
mod fit;
mod outline;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
pub(crate) use batches::in_batches;
pub(crate) use faults::Faults;
use rayon::prelude::*;

use super::alike;
use crate::codec::decode::FrameDecoder;
use crate::codec::patch::may_hold_ghost;
use crate::pack::limits::NUDGED;
use crate::pack::write::{Commit, HeldPack, TierLock};
use crate::pack::{FrameReader, Nudge, Pack, Tier};
use crate::support::progress::Progress;
use crate::support::text::counted;

/// The most patches that are fitted together, and the most pixels that their frames may have. A plate with more is
/// fitted in parts, to bound time and memory.
const MOST_TOGETHER: usize = 256;
const MOST_PIXELS: usize = 512 << 20;

/// True if any of the tier's patches has yet to be fitted.
pub(crate) fn is_needed(pack: &Pack, tier: &Tier) -> bool {
    let about = pack.graph().about();
    !about.nudged.is_empty() && (0..about.frames).any(|frame| is_unfitted(tier, frame))
}

fn is_unfitted(tier: &Tier, frame: u32) -> bool {
    tier.plate_of(frame).is_some()
        && tier.nudge_of(frame).is_none()
        && tier.is_done(frame)
        && !tier.is_layered(frame)
}

/// Fits the nudges of each plate that has new patches. `Filler::finish` and `Rebuild::finish` call this.
pub(crate) fn fit_tier(pack: &Path, name: &str, progress: &dyn Progress) -> Result<()> {
    let opened = Pack::open(pack)?;
    if !opened.tier(name).is_some_and(|tier| is_needed(&opened, tier)) {
        return Ok(());
    }
    let pack = HeldPack::open(pack, &[name])?;
    let Some(tier) = pack.tier(name) else { return Ok(()) };
    let graph = pack.graph();
    let mut by_plate = BTreeMap::<u64, Vec<u32>>::new();
    for frame in
        (0..graph.about().frames).filter(|&frame| tier.is_done(frame) && !tier.is_layered(frame))
    {
        if let Some(plate) = tier.plate_of(frame) {
            by_plate.entry(plate).or_default().push(frame);
        }
    }
    by_plate.retain(|_, frames| frames.iter().any(|&frame| is_unfitted(tier, frame)));
    let pixels = tier.size().iter().map(|&side| side as usize).product::<usize>();
    let most = (MOST_PIXELS / pixels.max(1)).clamp(1, MOST_TOGETHER);
    let groups = by_plate
        .values()
        .flat_map(|frames| frames.chunks(frames.len().div_ceil(frames.len().div_ceil(most))));
    let groups = Vec::from_iter(groups);
    progress.stage("Fitting nudges", Some(groups.iter().map(|frames| frames.len() as u64).sum()));
    let fit = |frames: &&[u32]| {
        let nudges = fit_group(&pack, tier, frames)?;
        progress.advance(frames.len() as u64)?;
        Ok(Vec::from_iter(frames.iter().copied().zip(nudges)))
    };
    let nudges = groups.par_iter().map(fit).collect::<Result<Vec<_>>>()?.concat();
    Commit::begin(TierLock::shared(&pack, name)?)?.add_nudges(tier, &nudges)?;
    let failed = nudges.iter().filter(|(_, nudge)| *nudge == Nudge::default()).count();
    if failed > nudges.len() / 10 && graph.about().frames < graph.about().states {
        progress.notice(&format!(
            "{failed} of {} cannot be nudged without harm to the hero, so the states that share them may step; `evaluate` says how much, and a renderer that offers `figure` has no such limit",
            counted(nudges.len(), "new frame")
        ));
    }
    Ok(())
}

fn fit_group(pack: &Pack, tier: &Tier, frames: &[u32]) -> Result<Vec<Nudge>> {
    let graph = pack.graph();
    let name = &tier.listing.name;
    let mut reader = FrameReader::default();
    let mut decoder = FrameDecoder::default();
    let weights = graph.about().tabulation.as_ref().map_or(&[][..], |made| &made.weights);
    let mut units = [1.0; NUDGED];
    for (unit, &at) in units.iter_mut().zip(&graph.about().nudged) {
        *unit = weights.get(at).copied().filter(|&weight| weight > 0.0).unwrap_or(1.0);
    }
    let origin = graph.drawn(frames[0])?;
    let mut patches = Vec::new();
    for (&frame, pose) in frames.iter().zip(alike::poses(graph, frames)?) {
        let stored = reader.read_from(pack, name, frame)?.cloned().unwrap_or_default();
        if stored.plate.as_deref().is_some_and(may_hold_ghost) {
            return Ok(vec![Nudge::default(); frames.len()]);
        }
        let picture =
            decoder.picture(&stored).with_context(|| format!("frame {frame} of tier {name}"))?;
        let offset = graph.offset_from(origin, graph.drawn(frame)?)?;
        let place = std::array::from_fn(|at| f64::from(offset[at]) * units[at]);
        patches.push(fit::Patch { place, pose, picture });
    }
    let in_own_units = |nudge: Nudge| Nudge {
        slopes: std::array::from_fn(|at| nudge.slopes[at].map(|slope| slope * units[at] as f32)),
        ..nudge
    };
    Ok(fit::nudges(&patches).into_iter().map(in_own_units).collect())
}
