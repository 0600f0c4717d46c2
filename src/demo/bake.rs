//! Bakes the demo: renders its pack's frames, at a size that suits the machine.

use std::path::Path;

use anyhow::Result;

use crate::make::render::{self, Options, Renderer};
use crate::make::tier::nudge;
use crate::pack::Pack;
use crate::support::progress::{Interrupted, Progress};

const TIER: &str = "baked";
const QUALITY: u8 = 74;
const SIZES: [[u32; 2]; 3] = [[640, 360], [960, 540], [1280, 720]];
/// A larger size is chosen only if a frame would take no longer than this, which makes three minutes for the
/// short canyon.
const SECONDS_A_FRAME: f64 = 0.009;
/// A larger size is chosen only if its frames would take no more than this share of the free disk.
const DISK_SHARE: f64 = 0.1;

pub(super) fn is_whole(pack: &Pack) -> bool {
    let is_fitted = pack.tier(TIER).is_some_and(|tier| !nudge::is_needed(pack, tier));
    is_fitted && baked(pack) == pack.graph().about().frames
}

pub(super) fn baked(pack: &Pack) -> u32 {
    pack.tier(TIER).map_or(0, |tier| tier.measure(0..pack.graph().about().frames).frames)
}

fn options(size: [u32; 2]) -> Options {
    Options { size: Some(size), quality: QUALITY, ..Options::new(TIER) }
}

/// Chooses the size of the frames by timing a few at the smallest size. A bake that has begun keeps its size.
pub(super) fn choose_size(
    pack: &Path,
    renderer: &dyn Renderer,
    progress: &dyn Progress,
) -> Result<[u32; 2]> {
    if let Some(tier) = Pack::open(pack)?.tier(TIER) {
        return Ok(tier.size());
    }
    let estimate = render::render_watched(
        renderer,
        pack,
        &Options { estimate_only: true, ..options(SIZES[0]) },
        &Quiet(progress),
    )?;
    let free_bytes = fs4::available_space(pack).unwrap_or(0);
    let shares = [
        estimate.estimated_seconds / (SECONDS_A_FRAME * estimate.planned as f64),
        estimate.estimated_bytes as f64 / (DISK_SHARE * free_bytes as f64),
    ];
    Ok(largest_size(shares[0].max(shares[1])))
}

/// Returns the largest size that fits the time and disk that are allowed. `share` is the part of that allowance
/// which the smallest size uses. Time and bytes grow no faster than pixels.
fn largest_size(share: f64) -> [u32; 2] {
    let pixels = |[width, height]: [u32; 2]| f64::from(width * height);
    SIZES.into_iter().rfind(|&size| share * pixels(size) <= pixels(SIZES[0])).unwrap_or(SIZES[0])
}

pub(super) fn fill(
    pack: &Path,
    renderer: &dyn Renderer,
    size: [u32; 2],
    progress: &dyn Progress,
) -> Result<()> {
    render::render_watched(renderer, pack, &options(size), progress).map(drop)
}

/// Passes progress on, but hides the estimate's notice, which is for a size that may not be used.
struct Quiet<'a>(&'a dyn Progress);

impl Progress for Quiet<'_> {
    fn stage(&self, name: &str, total: Option<u64>) {
        self.0.stage(name, total);
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        self.0.advance(steps)
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, message: &str) {
        self.0.warning(message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faster_machine_gets_larger_frames_and_none_gets_less_than_the_least() {
        assert_eq!(
            [f64::INFINITY, 3.0, 0.5, 0.4, 0.2, 0.0].map(|share| largest_size(share)[0]),
            [640, 640, 640, 960, 1280, 1280]
        );
    }
}
