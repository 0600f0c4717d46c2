use image::{Rgb, RgbImage};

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

/// Draws a picture at each place, and returns the fitted nudges.
fn fitted(places: &[[u32; 2]], patch_at: impl Fn([u32; 2]) -> DecodedFrame) -> Vec<Nudge> {
    let patch = |&place: &[u32; 2]| fit::Patch {
        place: [place[0].into(), place[1].into(), 0.0],
        pose: 0,
        picture: patch_at(place),
    };
    fit::nudges(&Vec::from_iter(places.iter().map(patch)))
}

/// Draws a picture over the scenery at each place, and returns the fitted slopes in pixels.
fn slopes(
    places: &[[u32; 2]],
    draw: impl Fn(RgbImage, [u32; 2]) -> RgbImage,
) -> Vec<[[f32; 2]; 3]> {
    let in_pixels =
        |nudge: Nudge| nudge.slopes.map(|shift| [0, 1].map(|axis| shift[axis] * SIZE[axis] as f32));
    fitted(places, |place| patch_of(|empty| draw(empty, place)))
        .into_iter()
        .map(in_pixels)
        .collect()
}

/// Returns how far each of a row of patches, 16 pixels apart, is shifted for a state halfway to the next.
fn shifts_to_halfway(draw: impl Fn(Option<u32>) -> RgbImage) -> Vec<f32> {
    let plate = backdrop(&Original::Faithful(draw(None)));
    let nudges = fitted(&in_a_row(), |[x, _]| {
        let stored = patch(&plate, &Original::Faithful(draw(Some(8 + 16 * x))));
        FrameDecoder::default().picture(&stored).unwrap()
    });
    nudges.iter().map(|nudge| nudge.shift([0.5, 0.0, 0.0]).by[0] * 208.0).collect()
}

/// Draws a red body with a head of this colour, over a brown path with grass from 100 to its right.
fn walker(left: Option<u32>, head: [u8; 3]) -> RgbImage {
    let ground =
        RgbImage::from_fn(208, 64, |x, _| Rgb(if x < 100 { [120, 90, 60] } else { [40, 110, 40] }));
    let Some(left) = left else { return ground };
    with_square(with_square(ground, [left, 32, 24], [250, 20, 20]), [left, 8, 24], head)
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

#[test]
fn a_bright_hero_is_shifted_all_the_way_over_any_ground() {
    let shifts = shifts_to_halfway(|left| walker(left, [255; 3]));
    assert!(shifts.iter().all(|pixels| (pixels - 8.0).abs() < 0.5), "{shifts:?}");
}

#[test]
fn a_head_in_the_colour_of_the_path_is_not_shifted_on_to_the_grass() {
    let shifts = shifts_to_halfway(|left| walker(left, [130, 100, 70]));
    // The head's right side is at 96 in the fifth patch, and at 112 in the sixth.
    assert!(shifts[4] < 1.0 && shifts[5] < 1.0, "{shifts:?}");
    assert!(shifts[0] > 7.0, "nothing stains it where the path goes on: {shifts:?}");
}

#[test]
fn the_gap_that_a_post_leaves_in_the_hero_is_not_carried_off() {
    let shifts = shifts_to_halfway(|left| {
        let mut picture = walker(left, [255; 3]);
        (0..64 * 7).for_each(|at| picture[(80 + at % 7, at / 7)] = Rgb([20, 20, 160]));
        picture
    });
    assert!(shifts[4] < 1.0 && shifts[9] > 7.0, "{shifts:?}");
}

#[test]
fn a_fraction_takes_whole_batches_and_a_larger_one_keeps_them() {
    let mut random = fastrand::Rng::with_seed(3);
    let plates = Vec::from_iter((0..300).map(|_| random.u32(..4) * random.u32(..4)));
    let frames = Vec::from_iter(0..300);
    let mut before = Vec::new();
    for count in (1..300).step_by(23).chain([300]) {
        let chosen = in_batches(&frames, &plates, |frame| f64::from(300 - frame), count);
        assert!((count..count + 18).contains(&chosen.len()) && chosen.is_sorted());
        assert!(before.iter().all(|frame| chosen.contains(frame)));
        for plate in 0..10 {
            let of_plate = |frames: &[u32]| {
                frames.iter().filter(|&&frame| plates[frame as usize] == plate).count()
            };
            let added = of_plate(&chosen) - of_plate(&before);
            assert!(added == 0 || added >= of_plate(&frames).min(9), "{added} of plate {plate}");
        }
        before = chosen;
    }
}
