//! Says when a shown pixel is wrong, for the check of a render and for the reach of a nudge alike.

/// A pixel is *far off* if its red, green or blue differs from the true one by more than this.
pub(crate) const FAR: u8 = 24;

/// Returns the largest difference between two colours in any component.
pub(crate) fn distance(one: [u8; 3], other: [u8; 3]) -> u8 {
    (0..3).fold(0, |most, at| one[at].abs_diff(other[at]).max(most))
}

/// Returns how many pixels deep the hero's edge is, in a picture of this height. His edge is never judged, because
/// it changes with the smallest move.
pub(crate) fn edge_depth(height: u32) -> u32 {
    ((height + 90) / 180).max(1)
}
