//! What a plate's turn knows of one of its frames.

use std::sync::{Arc, OnceLock};

use super::slip::Centre;
use super::stored::Existing;
use crate::pack::{AnchorMap, Anchors, Layer, LayerId, StoredFrame};

/// One frame of the plate.
#[derive(Default)]
pub(super) struct Slot {
    /// The frame's anchors, if they are known and current.
    pub map: Option<AnchorMap>,
    /// The figure and the light that were drawn for this very frame.
    pub figure: Option<Arc<Layer>>,
    pub light: Option<Arc<Layer>>,
    /// The centre of `light`, once a slip has been fitted to it.
    pub centre: OnceLock<Option<Centre>>,
    /// What the frame shows on the current plate, if anything.
    pub shown: Option<StoredFrame>,
    /// True if the job's `Filler` must be given the frame even if it does not change.
    pub is_unsent: bool,
    /// True if the frame keeps the picture that it has, unless it gets a new figure of its own.
    pub keeps_picture: bool,
}

impl Slot {
    /// Takes over what exists of a frame on the plate `current`. If `may_reuse_figure` is false, a picture of the
    /// frame's own is left as it is, and lends no layer to other frames.
    pub(super) fn of(existing: Existing, current: Option<LayerId>, may_reuse_figure: bool) -> Self {
        let Existing { layered, has_own_picture, is_from_earlier_try, sound_figure, .. } = existing;
        let own_figure = |stored: &StoredFrame| {
            stored
                .hero
                .as_ref()
                .filter(|hero| !hero.is_stand_in)
                .map(|hero| Arc::clone(&hero.figure))
        };
        let shown = layered.filter(|stored| {
            stored.plate.as_ref().map(|plate| plate.id()) == current
                && (may_reuse_figure || is_from_earlier_try || own_figure(stored).is_none())
        });
        let figure = shown.as_ref().and_then(own_figure).or(sound_figure);
        Self {
            map: shown.as_ref().and_then(|stored| AnchorMap::from_bytes(&stored.bytes).ok()),
            keeps_picture: has_own_picture && figure.is_none(),
            is_unsent: is_from_earlier_try,
            light: None,
            centre: OnceLock::new(),
            figure,
            shown,
        }
    }

    pub(super) fn shown_figure(&self) -> Option<&Arc<Layer>> {
        Some(&self.shown.as_ref()?.hero.as_ref()?.figure)
    }

    pub(super) fn shown_map(&self) -> Option<AnchorMap> {
        AnchorMap::from_bytes(&self.shown.as_ref()?.bytes).ok()
    }

    pub(super) fn anchors(&self) -> Anchors {
        self.map.as_ref().map(|map| map.drawn).unwrap_or_default()
    }
}
