//! The sizes at which a level's video is offered, and the bits that each may take. Each is a *rung* of a ladder.

use super::h264::{Encoding, Output};

/// What the sides of each rung are divided by. The second step is small, since most links just miss the first.
const DIVISORS: [f32; 7] = [1.0, 1.5, 2.0, 4.0, 8.0, 16.0, 32.0];
/// No rung but the first has a shorter longer side than this.
const LEAST_LONGER_SIDE: f32 = 320.0;
/// Some hardware decodes no video with a shorter side than this.
pub(super) const LEAST_SIDE: u32 = 64;
/// The longest side and the most pixels that H.264's level 5.1 allows, which most hardware keeps to.
pub(super) const MOST_SIDE: u32 = 4096;
pub(super) const MOST_PIXELS: u32 = 4096 * 2304;

const BACKDROP_RATE_FACTOR: u8 = 23;
/// The hero is what the user watches.
const ATLAS_RATE_FACTOR: u8 = 19;
/// The most bits a second for backdrops of 1280x720 at 30 fps. Fine detail in quick motion would take three times
/// that at the rate factor, and be hardly better to watch.
const MOST_BACKDROP_RATE: f64 = 5.5e6;
/// A small picture is shown enlarged, and so its first rung may take at least this share of all these rates.
const LEAST_FIRST_WEIGHT: f64 = 0.7;
/// Atlases may take this share of their cutouts' bytes as JPEGs, within these rates for pictures of that size.
const MOST_SHARE_OF_CUTOUTS: f64 = 0.15;
const MOST_ATLAS_RATES: [f64; 2] = [1.5e6, 4.2e6];

/// The pictures of one GOP, and what each rung makes of them.
#[derive(Debug)]
pub(super) struct Rungs {
    pub picture: [u32; 2],
    /// The share of the picture's sides that each rung has, the largest first.
    pub scales: Vec<f32>,
    pub fps: f64,
}

impl Rungs {
    /// `largest` is the size of the level's largest pictures. A smaller one is shrunk only where it would not fit a rung.
    pub(super) fn of(picture: [u32; 2], largest: [u32; 2], fps: f64) -> Self {
        let [across, down] = [0, 1].map(|axis| largest[axis] as f32 / picture[axis] as f32);
        let room = across.min(down).max(1.0);
        let scales = scales(largest).into_iter().map(|scale| (scale * room).min(1.0)).collect();
        Self { picture, scales, fps }
    }

    pub(super) fn backdrops(&self) -> Encoding {
        self.encoding(self.picture, MOST_BACKDROP_RATE, BACKDROP_RATE_FACTOR)
    }

    /// `stored_bytes` is what the cutouts of one atlas take in the pack.
    pub(super) fn atlases(&self, size: [u32; 2], stored_bytes: f64) -> Encoding {
        let wanted = MOST_SHARE_OF_CUTOUTS * 8.0 * stored_bytes * self.fps / self.weight(0);
        let rate = wanted.clamp(MOST_ATLAS_RATES[0], MOST_ATLAS_RATES[1]);
        self.encoding(size, rate, ATLAS_RATE_FACTOR)
    }

    /// `rate` is the most for pictures of 1280x720 at 30 fps.
    fn encoding(&self, size: [u32; 2], rate: f64, rate_factor: u8) -> Encoding {
        let output = |(rung, &scale)| Output {
            size: scaled(size, scale),
            most_rate: rate * self.weight(rung),
        };
        let outputs = self.scales.iter().enumerate().map(output).collect();
        Encoding { size, outputs, fps: self.fps, rate_factor }
    }

    fn weight(&self, rung: usize) -> f64 {
        let least = if rung == 0 { LEAST_FIRST_WEIGHT } else { 0.0 };
        weight(scaled(self.picture, self.scales[rung]), self.fps).max(least)
    }
}

/// Returns the bits that a video needs, over those of 1280x720 at 30 fps. They grow more slowly than its pixels.
pub(super) fn weight([width, height]: [u32; 2], fps: f64) -> f64 {
    (f64::from(width * height) * fps / (1280.0 * 720.0 * 30.0)).powf(0.8)
}

/// Returns the share of the picture's sides that each rung has, the largest first.
pub(super) fn scales(picture: [u32; 2]) -> Vec<f32> {
    let longer = picture[0].max(picture[1]) as f32;
    let is_large = |&divisor: &f32| divisor == 1.0 || longer / divisor >= LEAST_LONGER_SIDE;
    DIVISORS.into_iter().filter(is_large).map(f32::recip).collect()
}

/// Returns the size of a track, whose sides are even.
pub(super) fn scaled(size: [u32; 2], scale: f32) -> [u32; 2] {
    size.map(|side| ((side as f32 * scale).round() as u32).next_multiple_of(2).max(LEAST_SIDE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ladder_goes_down_from_the_pictures_own_size() {
        let sizes = |size| Vec::from_iter(scales(size).into_iter().map(|it| scaled(size, it)));
        assert_eq!(sizes([1920, 1080]), [[1920, 1080], [1280, 720], [960, 540], [480, 270]]);
        assert_eq!(sizes([360, 641]), [[360, 642], [240, 428], [180, 322]]);
        assert_eq!(sizes([256, 144]), [[256, 144]]);
    }

    #[test]
    fn a_smaller_clip_keeps_its_size_on_each_rung_that_holds_it() {
        let outputs = Rungs::of([1280, 536], [1920, 1080], 24.0).backdrops().outputs;
        let sizes = Vec::from_iter(outputs.iter().map(|output| output.size));
        assert_eq!(sizes, [[1280, 536], [1280, 536], [960, 402], [480, 202]]);
    }
}
