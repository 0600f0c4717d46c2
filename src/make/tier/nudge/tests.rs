use image::RgbImage;

use super::*;
use crate::codec::decoded::DecodedFrame;
use crate::codec::original::Original;
use crate::codec::patch::testing::{backdrop, patch, scenery, with_square};
use crate::pack::Shift;

const SIZE: [u32; 2] = [320, 160];

fn patch_of(draw: impl Fn(RgbImage) -> RgbImage) -> DecodedFrame {
    let empty = scenery(SIZE, 0);
    let stored =
        patch(&backdrop(&Original::Faithful(empty.clone())), &Original::Faithful(draw(empty)));
    FrameDecoder::default().picture(&stored).unwrap()
}

/// Draws a picture at each place, and returns the fitted slopes in pixels.
fn slopes(
    places: &[[u32; 2]],
    draw: impl Fn(RgbImage, [u32; 2]) -> RgbImage,
) -> Vec<[[f32; 2]; 3]> {
    let picture = |&place: &[u32; 2]| {
        Ok(([place[0].into(), place[1].into(), 0.0], patch_of(|empty| draw(empty, place))))
    };
    let in_pixels =
        |nudge: Nudge| nudge.slopes.map(|shift| [0, 1].map(|axis| shift[axis] * SIZE[axis] as f32));
    fit::nudges(places.iter().map(picture)).unwrap().into_iter().map(in_pixels).collect()
}

fn in_a_row() -> Vec<[u32; 2]> {
    (0..10).map(|x| [x, 0]).collect()
}

#[test]
fn the_shift_for_each_variable_is_found_from_the_pictures_alone() {
    let places = Vec::from_iter((0..24).map(|at| [at % 6, at / 6]));
    let found = slopes(&places, |empty, [x, y]| {
        with_square(empty, [40 + 9 * x + 2 * y, 90 - 7 * y, 24], [255; 3])
    });
    for slopes in found {
        let wanted = [[9.0, 0.0], [2.0, -7.0], [0.0; 2]];
        let is_near = |(found, wanted): (&f32, &f32)| (found - wanted).abs() < 0.3;
        assert!(slopes.as_flattened().iter().zip(wanted.as_flattened()).all(is_near), "{slopes:?}");
    }
}

#[test]
fn a_patch_that_a_shift_would_make_worse_gets_none() {
    // A small object moves while a large one stays, so their common centre moves although most pixels do not.
    let found = slopes(&in_a_row(), |empty, [x, _]| {
        with_square(with_square(empty, [200, 20, 50], [255; 3]), [10 + 18 * x, 120, 22], [255; 3])
    });
    assert_eq!(found, [[[0.0; 2]; 3]; 10]);
    assert_eq!(slopes(&in_a_row(), |empty, _| empty), found);
    assert_eq!(slopes(&[[0, 0]], |empty, _| with_square(empty, [9, 9, 30], [255; 3])), found[..1]);
}

#[test]
fn what_is_opaque_moves_whole_and_a_shadow_moves_over_a_backdrop_that_stays() {
    let draw = |mut picture: RgbImage, left: u32| {
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            if (left..left + 60).contains(&x) && (100..140).contains(&y) {
                pixel.0 = pixel.0.map(|value| value - 16);
            }
        }
        with_square(picture, [left, 30, 40], [255; 3])
    };
    let [here, there] = [100, 106].map(|left| patch_of(|empty| draw(empty, left)));
    let [still, shifted] = [0.0, 6.0].map(|pixels| {
        here.clone()
            .nudged(Shift { by: [pixels / SIZE[0] as f32, 0.0], paints_out: false })
            .compose([1.0, 0.0, 0.0], &[])
    });
    let wanted = there.to_rgb();
    let mut errors = [0_u32; 2];
    for (x, y, pixel) in wanted.enumerate_pixels() {
        let error = |picture: &RgbImage| {
            (0..3).map(|at| picture[(x, y)][at].abs_diff(pixel[at])).max().unwrap()
        };
        let is_inside =
            (110..142).contains(&x) && ((34..66).contains(&y) || (104..136).contains(&y));
        assert!(!is_inside || error(&shifted) <= 12, "{x}, {y}: {}", error(&shifted));
        errors[0] += u32::from(error(&still)).pow(2);
        errors[1] += u32::from(error(&shifted)).pow(2);
    }
    assert!(errors[1] < errors[0] / 10, "{errors:?}");
}
