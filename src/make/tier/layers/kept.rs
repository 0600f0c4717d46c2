//! Judges the *kept* figures of a plate: those that stand-ins show, but that no frame has as its own. A rebuild
//! leaves such figures when it cuts the cells afresh.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::Vec2;

use super::poses::Poses;
use super::slot::Slot;
use crate::codec::layers::Figure;
use crate::pack::{Layer, LayerId};

/// For each kept figure, true if all the slots that show it have one pose. A tier does not record a figure's pose,
/// so only then is it taken to have theirs.
pub(super) struct KeptFigures(HashMap<LayerId, bool>);

impl KeptFigures {
    pub(super) fn of(slots: &[Slot], poses: &Poses) -> Self {
        let own = slots.iter().filter_map(|slot| Some(slot.figure.as_ref()?.id()));
        let own = HashSet::<_>::from_iter(own);
        let mut firsts = HashMap::new();
        let mut kept = HashMap::new();
        for (at, slot) in slots.iter().enumerate() {
            let id = slot.shown_figure().map(|figure| figure.id());
            let Some(id) = id.filter(|id| !own.contains(id)) else { continue };
            let first = *firsts.entry(id).or_insert(at);
            *kept.entry(id).or_insert(true) &= poses.are_same(first, at);
        }
        Self(kept)
    }

    /// Chooses between the figure that a stand-in shows and the `nearest` one that a frame has as its own.
    /// `has_pose` is true if that frame has the stand-in's pose.
    pub(super) fn better<'a>(
        &self,
        slot: &'a Slot,
        nearest: &'a Arc<Layer>,
        has_pose: bool,
    ) -> &'a Arc<Layer> {
        let now = slot.anchors();
        let distance = |figure: &Layer| {
            let drawn = Figure::anchors_of(figure).ok().filter(|_| !Figure::shows_cut(figure, now));
            drawn
                .map_or(f32::INFINITY, |drawn| Vec2::from(drawn.figure).distance(now.figure.into()))
        };
        let is_better = |shown: &&Arc<Layer>| {
            self.0.get(&shown.id()).is_some_and(|&has_one_pose| {
                !has_pose || (has_one_pose && distance(shown) < distance(nearest))
            })
        };
        slot.shown_figure().filter(is_better).unwrap_or(nearest)
    }
}
