//! The hero of a decoded frame, placed for each of the frame's states.

use super::billboard::Billboard;
use super::figure::Figure;
use super::light::{Light, PlacedLight};
use crate::codec::cache::Shared;
use crate::pack::{AnchorMap, Offset};

/// The hero's decoded layers, and where each state of the frame has them.
#[derive(Clone, Debug)]
pub(crate) struct DecodedHero {
    pub anchors: AnchorMap,
    pub figure: Shared<Figure>,
    pub light: Option<Shared<Light>>,
}

impl DecodedHero {
    /// Returns the figure in the place of the state at this offset, or `None` if it shows nothing.
    pub(crate) fn figure_at(&self, offset: Offset) -> Option<Billboard<'_>> {
        self.figure.decoded.placed(self.anchors.at(offset))
    }

    /// Returns the light in the place of the state at this offset, or `None` if it changes nothing.
    pub(crate) fn light_at(&self, offset: Offset) -> Option<PlacedLight<'_>> {
        let placed =
            self.light.as_ref()?.decoded.placed(self.anchors.at(offset), self.anchors.slip);
        placed.map(|placed| PlacedLight { depth: self.anchors.light_depth(), ..placed })
    }

    pub(crate) fn bytes(&self) -> usize {
        let light = self.light.as_ref().map_or(0, |light| light.decoded.codes.len());
        self.figure.decoded.image.len() + light
    }
}
