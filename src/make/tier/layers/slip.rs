//! Fits a plate's slip: how far its light moves as the hero leaves the ground.

use glam::Vec2;

use crate::codec::layers::Light;

/// Two lights would fit any slip, so a third is needed to judge the fit.
const LEAST_LIGHTS: usize = 3;
/// The least share of the variance of the lights' centres that the slip must explain.
const LEAST_EXPLAINED: f32 = 0.7;
/// The least spread of the lights' lifts, as a share of the picture's height.
const LEAST_SPREAD: f32 = 0.005;
/// Codes this near to the neutral one are taken for noise.
const NOISE: u8 = 3;

/// Where a light has its change, relative to its anchor and in heights of the picture.
#[derive(Clone, Copy)]
pub(super) struct Centre {
    at: Vec2,
    lift: f32,
    depth: f32,
}

impl Centre {
    /// Returns the light's centre of change, or `None` if it changes nothing. `aspect` is the picture's width over
    /// its height.
    pub(super) fn of(light: &Light, aspect: f32) -> Option<Self> {
        let Light { anchors, region, codes, .. } = light;
        let texel =
            Vec2::from(region.size) / Vec2::new(codes.width() as f32, codes.height() as f32);
        let mut sum = Vec2::ZERO;
        let mut total = 0.0;
        for (x, y, code) in codes.enumerate_pixels() {
            let at = Vec2::from(region.corner) + texel * (Vec2::new(x as f32, y as f32) + 0.5);
            let change = code.0[..3].iter().map(|code| code.abs_diff(128)).max().unwrap_or(0);
            if at == at.clamp(Vec2::ZERO, Vec2::ONE) {
                let weight = f32::from(change.saturating_sub(NOISE));
                sum += weight * at;
                total += weight;
            }
        }
        let at = (sum / total - Vec2::from(anchors.light)) * Vec2::new(aspect, 1.0);
        (total > 0.0).then_some(Self { at, lift: anchors.lift(), depth: anchors.depth })
    }
}

/// Returns the slip that explains the centres best, or none at all if it explains them badly.
pub(super) fn fit_slip(centres: &[Centre], aspect: f32) -> [f32; 2] {
    if centres.len() < LEAST_LIGHTS {
        return [0.0; 2];
    }
    let at_one_depth = |centre: &Centre| {
        let has_depths = centre.depth > 0.0 && centres[0].depth > 0.0;
        let scale = if has_depths { centre.depth / centres[0].depth } else { 1.0 };
        Centre { at: scale * centre.at, lift: scale * centre.lift, ..*centre }
    };
    let centres = Vec::from_iter(centres.iter().map(at_one_depth));
    let count = centres.len() as f32;
    let mean_at = centres.iter().map(|centre| centre.at).sum::<Vec2>() / count;
    let mean_lift = centres.iter().map(|centre| centre.lift).sum::<f32>() / count;
    let lifts: f32 = centres.iter().map(|centre| (centre.lift - mean_lift).powi(2)).sum();
    let places: f32 = centres.iter().map(|centre| centre.at.distance_squared(mean_at)).sum();
    let products = centres.iter().map(|centre| (centre.at - mean_at) * (centre.lift - mean_lift));
    let slip = products.sum::<Vec2>() / lifts;
    let is_good = (lifts / count).sqrt() >= LEAST_SPREAD
        && slip.length_squared() * lifts >= LEAST_EXPLAINED * places
        && slip.is_finite();
    if is_good { [slip.x / aspect, slip.y] } else { [0.0; 2] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_fitted_only_to_centres_that_follow_the_lift() {
        let fit = |rows: &[[f32; 3]]| {
            let centre = |&[across, lift, depth]: &[f32; 3]| Centre {
                at: Vec2::new(across, 0.0) / depth,
                lift: lift / depth,
                depth,
            };
            fit_slip(&Vec::from_iter(rows.iter().map(centre)), 2.0)
        };
        let sliding = [[0.25, 0.0, 1.0], [0.5, 0.25, 2.0], [0.75, 0.5, 1.0]];
        assert_eq!(fit(&sliding), [0.5, 0.0]);
        assert_eq!(fit(&sliding[..2]), [0.0; 2]);
        assert_eq!(fit(&[[0.0, 0.0, 1.0], [0.9, 0.1, 1.0], [0.2, 0.2, 1.0]]), [0.0; 2]);
        assert_eq!(fit(&[[0.0, 0.1, 1.0], [0.1, 0.101, 1.0], [0.2, 0.102, 1.0]]), [0.0; 2]);
    }
}
