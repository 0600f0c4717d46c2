use image::{Rgb, RgbImage, Rgba, RgbaImage};

use super::mask::Mask;
use super::measure::{Counts, Pair, inner_of_figure};
use crate::codec::patch::testing::with_square;

const GROUND: [u8; 3] = [100, 120, 80];

fn ground() -> RgbImage {
    RgbImage::from_pixel(90, 60, Rgb(GROUND))
}

#[test]
fn erosion_keeps_just_the_pixels_whose_whole_square_is_in_the_set() {
    let mut random = fastrand::Rng::with_seed(1);
    for depth in 1..4 {
        let mask = Mask { width: 23, pixels: (0..23 * 17).map(|_| random.u8(..40) > 0).collect() };
        let gaps = Vec::from_iter((0..23 * 17_u32).filter(|&at| !mask.pixels[at as usize]));
        let is_near = |one: u32, other: u32| {
            (one % 23).abs_diff(other % 23).max((one / 23).abs_diff(other / 23)) <= depth
        };
        let wanted =
            Vec::from_iter((0..23 * 17).map(|at| !gaps.iter().any(|&gap| is_near(at, gap))));
        assert_eq!(mask.eroded(depth).pixels, wanted);
    }
}

#[test]
fn a_pixel_is_far_off_from_25_in_any_colour_and_the_edge_grows_with_the_picture() {
    for (height, inner_side) in [(60, 18), (360, 16), (450, 14)] {
        let alpha =
            |x: u32, y: u32| if (10..30).contains(&x) && (10..30).contains(&y) { 251 } else { 250 };
        let inner =
            inner_of_figure(&RgbaImage::from_fn(40, height, |x, y| Rgba([0, 0, 0, alpha(x, y)])));
        let truth = RgbImage::from_pixel(40, height, Rgb(GROUND));
        let near = with_square(truth.clone(), [0, 0, 40], [124, 96, 104]);
        let shown = with_square(near, [15, 15, 5], [100, 120, 105]);
        let Counts { inner, far_off, .. } = Pair { truth, shown }.count(&inner);
        assert_eq!([inner, far_off], [inner_side * inner_side, 25]);
    }
}

#[test]
fn noise_is_told_from_a_stain() {
    let inner = Mask { width: 90, pixels: vec![true; 90 * 60] };
    let mut random = fastrand::Rng::with_seed(2);
    let truth =
        RgbImage::from_fn(90, 60, |_, _| Rgb(if random.u8(..12) == 0 { [200; 3] } else { GROUND }));
    let noisy = Pair { truth, shown: ground() }.count(&inner);
    assert!(noisy.far_off > 300 && noisy.scattered > noisy.far_off * 9 / 10, "{noisy:?}");
    let stained = Pair { truth: ground(), shown: with_square(ground(), [9, 9, 20], [0; 3]) };
    assert_eq!(stained.count(&inner), Counts { inner: 90 * 60, far_off: 400, scattered: 4 });
}

#[test]
fn with_no_figure_a_faint_hero_and_what_is_torn_beside_him_still_count() {
    let faint = [110, 130, 90];
    let truth = with_square(with_square(ground(), [10, 10, 12], [250, 0, 0]), [10, 22, 12], faint);
    let far_off = |shown: RgbImage| {
        let pair = Pair { truth: truth.clone(), shown };
        pair.count(&pair.inner_over(&ground())).far_off
    };
    assert_eq!(far_off(truth.clone()), 0);
    let moved = with_square(with_square(ground(), [11, 10, 12], [250, 0, 0]), [11, 22, 12], faint);
    assert_eq!(far_off(moved), 0, "his edge is not judged");
    assert_eq!(far_off(with_square(truth.clone(), [10, 22, 12], [100, 120, 160])), 144);
    assert_eq!(far_off(with_square(truth.clone(), [60, 40, 6], [255; 3])), 36);
}
