//! Chooses a plate's stand-ins and lights again from the layers that its tier has, and draws nothing.

use std::collections::HashSet;

use super::plan::PlatePlan;
use super::plate::{PlateLayers, Scenery};
use super::slot::Slot;
use super::stored::{Existing, Stored};
use crate::pack::{LayerKind, StoredFrame, Tier};

/// Returns the frames that change when the plate's figures are taken together. Several workers may have drawn the
/// wanted frames, each on its own copy of the plate. Those copies can differ in noise, and all count as current.
pub(crate) fn renewed_frames(
    plan: &PlatePlan,
    stored: &Stored,
    size: [u32; 2],
) -> Vec<(u32, StoredFrame)> {
    let has_stand_ins = |tier: &&Tier| plan.frames.iter().any(|&frame| tier.is_stand_in(frame));
    let Some(tier) = stored.tier().filter(has_stand_ins) else { return Vec::new() };
    let done = plan.wanted.iter().filter(|&&frame| tier.is_layered(frame) && tier.is_done(frame));
    let copies =
        HashSet::<_>::from_iter(done.filter_map(|&frame| tier.layer_of(frame, LayerKind::Plate)));
    let slot = |(existing, &frame): (Existing, &u32)| {
        let plate = tier.layer_of(frame, LayerKind::Plate);
        let current = plate.filter(|id| tier.is_stand_in(frame) || copies.contains(id));
        let slot = Slot::of(existing, current, true);
        // A frame whose anchors cannot be read is left as it is, since there is no renderer to ask.
        Slot { keeps_picture: slot.keeps_picture || slot.map.is_none(), ..slot }
    };
    let existing = stored.read(plan, &vec![false; plan.frames.len()]);
    let slots = Vec::from_iter(existing.into_iter().zip(&plan.frames).map(slot));
    let scenery = slots.iter().filter(|slot| slot.figure.is_some()).find_map(Scenery::shown_by);
    scenery.map(|scenery| PlateLayers::new(plan, scenery, slots, size).settle()).unwrap_or_default()
}
