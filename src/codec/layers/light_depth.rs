//! Finds a light's depth: how near scenery must be for the light to pass behind it, wherever it is moved.

use super::depth::Depth;
use super::light::Light;

/// A code that stands for fewer stops is taken for the JPEG's error.
const LEAST_STOPS: f32 = 0.06;
/// A light's blur carries it this many codes past an outline, onto whatever stands in front.
const SPILL: f32 = 3.0;
/// The share of the nearest lit distance at which the light is put. The rest is room for uneven ground.
const CLEARLY_NEARER: f32 = 0.9;

impl Light {
    /// Returns the `AnchorMap::light_share` that is clearly nearer than the hero, and than all that the light
    /// changed where it was rendered.
    pub(crate) fn share_of_depth(&self, depth: &Depth) -> u8 {
        let Self { anchors, region, codes, .. } = self;
        let sides = [codes.width() as f32, codes.height() as f32];
        let place = |x: f32, y: f32| region.point_at([(x + 0.5) / sides[0], (y + 0.5) / sides[1]]);
        let is_change =
            |code: &u8| self.stops * f32::from(code.abs_diff(128)) / 127.0 > LEAST_STOPS;
        let mut nearest = anchors.depth;
        for (x, y, _) in
            codes.enumerate_pixels().filter(|(.., code)| code.0[..3].iter().any(is_change))
        {
            let around = [[0.0, 0.0], [-SPILL, 0.0], [SPILL, 0.0], [0.0, -SPILL], [0.0, SPILL]]
                .map(|[across, down]| depth.distance_at(place(x as f32 + across, y as f32 + down)));
            nearest = nearest.min(around.into_iter().fold(0.0, f32::max));
        }
        if anchors.depth > 0.0 {
            (255.0 * CLEARLY_NEARER * nearest / anchors.depth) as u8
        } else {
            0
        }
    }
}
