//! Bakes the demo: renders its pack's frames, at a size that suits the machine.

use std::path::Path;

use anyhow::Result;

use crate::make::render::{self, Options, Renderer};
use crate::make::tier::nudge;
use crate::pack::Pack;
use crate::support::progress::{Interrupted, Progress};

const TIER: &str = "baked";
const QUALITY: u8 = 74;
const SIZES: [[u32; 2]; 4] = [[640, 360], [960, 540], [1280, 720], [1920, 1080]];
/// A larger size is chosen only if a frame, with its share of a plate, would take no longer than this. That makes
/// three minutes for the short canyon.
const SECONDS_A_FRAME: f64 = 0.09;
/// A larger size is chosen only if its frames would take no more than this share of the free disk.
const DISK_SHARE: f64 = 0.1;

pub(super) fn is_whole(pack: &Pack) -> bool {
    let is_fitted = pack.tier(TIER).is_some_and(|tier| !nudge::is_needed(pack, tier));
    is_fitted && baked(pack) == pack.graph().about().frames
}

/// Counts the frames that are done. One that shows a stand-in is not.
pub(super) fn baked(pack: &Pack) -> u32 {
    let frames = 0..pack.graph().about().frames;
    pack.tier(TIER).map_or(0, |tier| frames.filter(|&frame| tier.is_done(frame)).count() as u32)
}

fn options(size: [u32; 2]) -> Options {
    Options {
        size: Some(size),
        quality: QUALITY,
        check_states: Some(0),
        in_one_round: true,
        ..Options::new(TIER)
    }
}

/// Chooses the size of the frames by timing a few of them. A bake that has begun keeps its size.
pub(super) fn choose_size(
    pack: &Path,
    renderer: &dyn Renderer,
    progress: &dyn Progress,
) -> Result<[u32; 2]> {
    if let Some(tier) = Pack::open(pack)?.tier(TIER) {
        return Ok(tier.size());
    }
    let forecast = |size| {
        let options = Options { estimate_only: true, ..options(size) };
        let estimate = render::render_watched(renderer, pack, &options, &Quiet(progress))?;
        Ok(Forecast {
            seconds_a_frame: estimate.estimated_seconds / estimate.planned as f64,
            bytes: estimate.estimated_bytes,
        })
    };
    largest_size(forecast, fs4::available_space(pack).unwrap_or(0))
}

/// What a bake at one size would take.
struct Forecast {
    seconds_a_frame: f64,
    bytes: u64,
}

/// Returns the largest size that fits the time and disk that are allowed, or else the smallest. Each size is timed,
/// until one does not fit, because a GPU's time grows far more slowly than the pixels do.
fn largest_size(
    mut forecast: impl FnMut([u32; 2]) -> Result<Forecast>,
    free_bytes: u64,
) -> Result<[u32; 2]> {
    let mut largest = SIZES[0];
    for size in SIZES {
        let Forecast { seconds_a_frame, bytes } = match forecast(size) {
            Ok(forecast) => forecast,
            Err(error) if size == SIZES[0] || error.is::<Interrupted>() => return Err(error),
            // A device may lack the memory for a larger size.
            Err(_) => break,
        };
        if seconds_a_frame > SECONDS_A_FRAME || bytes as f64 > DISK_SHARE * free_bytes as f64 {
            break;
        }
        largest = size;
    }
    Ok(largest)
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

    /// Returns the width that is chosen and the number of sizes that were timed, for a machine on which time grows
    /// with the width and bytes with the pixels.
    fn chosen(seconds_at_smallest: f64, free_bytes: u64) -> [u32; 2] {
        let mut timed = 0;
        let forecast = |[width, height]: [u32; 2]| {
            timed += 1;
            let seconds_a_frame = seconds_at_smallest * f64::from(width) / 640.0;
            Ok(Forecast { seconds_a_frame, bytes: 100 * u64::from(width * height) })
        };
        [largest_size(forecast, free_bytes).unwrap()[0], timed]
    }

    #[test]
    fn a_faster_machine_gets_larger_frames_and_a_slow_one_is_timed_once() {
        assert_eq!(
            [9.0, 0.08, 0.05, 0.04, 0.02].map(|seconds| chosen(seconds, u64::MAX)),
            [[640, 1], [640, 2], [960, 3], [1280, 4], [1920, 4]]
        );
    }

    #[test]
    fn the_frames_take_a_tenth_of_the_free_disk_at_most_or_else_have_the_least_size() {
        let widths = [0, 600, 2000, 2100].map(|megabytes| chosen(0.001, megabytes * 1_000_000)[0]);
        assert_eq!(widths, [640, 960, 1280, 1920]);
    }

    #[test]
    fn a_size_that_cannot_be_drawn_is_passed_over_but_an_interruption_stops_the_choice() {
        let failing_from = |least: u32, error: fn() -> anyhow::Error| {
            let forecast = |[width, _]: [u32; 2]| match width < least {
                true => Ok(Forecast { seconds_a_frame: 0.0, bytes: 0 }),
                false => Err(error()),
            };
            largest_size(forecast, 1).ok()
        };
        assert_eq!(failing_from(1920, || anyhow::anyhow!("out of memory")), Some([1280, 720]));
        assert_eq!(failing_from(640, || anyhow::anyhow!("out of memory")), None);
        assert_eq!(failing_from(1920, || Interrupted.into()), None);
    }
}
