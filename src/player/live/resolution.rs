//! Adapts the size of a live picture to the time that drawing takes.

/// A live picture may take this share of a tick. The rest is for presenting it.
const DRAWING_SHARE: f64 = 0.68;
/// The number of pixels that a software renderer starts with.
const SOFTWARE_PIXELS: f64 = 320.0 * 180.0;
const FEWEST_PIXELS: f64 = 192.0 * 108.0;
/// The number of pictures that are timed before the size is reconsidered.
const TIMED_PICTURES: usize = 7;
/// The size is reconsidered after only three pictures or more, if together they exceed this many seconds.
const SLOW_SECONDS: f64 = 0.3;

/// An estimate of how many pixels can be drawn in time.
pub(crate) struct Resolution {
    pixels: f64,
    allowed_seconds: f64,
    times: Vec<f64>,
}

impl Resolution {
    /// `interval` is the seconds between pictures, and `is_slow` is true for a software renderer.
    pub fn new(is_slow: bool, interval: f64) -> Self {
        let pixels = if is_slow { SOFTWARE_PIXELS } else { f64::MAX };
        Self { pixels, allowed_seconds: DRAWING_SHARE * interval, times: Vec::new() }
    }

    pub fn fit(&self, window: [u32; 2]) -> [u32; 2] {
        let scale = (self.pixels / f64::from(window[0] * window[1])).sqrt().min(1.0);
        window.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
    }

    /// Records one picture's drawing time. The size follows the median, so one slow picture changes nothing.
    pub fn note(&mut self, size: [u32; 2], seconds: f64) {
        self.times.push(seconds);
        let is_crawling = self.times.len() >= 3 && self.times.iter().sum::<f64>() > SLOW_SECONDS;
        if self.times.len() == TIMED_PICTURES || is_crawling {
            self.times.sort_by(f64::total_cmp);
            let spare = self.allowed_seconds / self.times[self.times.len() / 2];
            if !(0.9..1.25).contains(&spare) {
                self.pixels =
                    (f64::from(size[0] * size[1]) * spare.clamp(0.5, 1.3)).max(FEWEST_PIXELS);
            }
            self.times.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_settles_where_a_picture_takes_its_share_of_a_tick() {
        for (start, seconds_a_pixel, settled) in [
            (f64::MAX, 1e-7, 120_000..190_000),
            (SOFTWARE_PIXELS, 1e-9, 2_073_600..2_073_601),
            (SOFTWARE_PIXELS, 1.0, 20_736..20_737),
        ] {
            let mut resolution =
                Resolution { pixels: start, allowed_seconds: 0.02, times: Vec::new() };
            for picture in 0..200 {
                let size = resolution.fit([1920, 1080]);
                let hitch = if picture % 11 == 0 { 0.5 } else { 0.004 };
                resolution.note(size, hitch + seconds_a_pixel * f64::from(size[0] * size[1]));
            }
            let [width, height] = resolution.fit([1920, 1080]);
            assert!(settled.contains(&(width * height)), "{width}x{height}");
        }
    }
}
