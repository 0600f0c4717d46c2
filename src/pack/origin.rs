//! Where a derived frame came from, so that it can be withdrawn when its source gets a new picture.

use bytemuck::{Pod, Zeroable};

/// An item of a segment's section `origins`. All zeros mean that the frame was not derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Origin {
    /// The checksum of the source tier's name.
    tier: u32,
    /// The `Entry::picture` of the source frame.
    pub(super) picture: u32,
}

impl Origin {
    pub(crate) fn new(tier: &str, picture: u32) -> Self {
        Self { tier: crc32fast::hash(tier.as_bytes()), picture }
    }

    /// True if the frame was derived directly from the tier of that name.
    pub(super) fn is_in(&self, tier: &str) -> bool {
        *self == Self::new(tier, self.picture)
    }
}
