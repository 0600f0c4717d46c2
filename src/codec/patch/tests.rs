use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use image::{Rgb, RgbImage};
use libjpeg_turbo_rs::{PixelFormat, Subsampling};

use super::testing::{backdrop, patch, scenery, with_square};
use super::*;
use crate::codec::decode::FrameDecoder;
use crate::codec::jpeg::planes_of;
use crate::codec::original::Original;
use crate::codec::rect::PixelRect;
use crate::pack::{Layer, Piece, StoredFrame, limits};

fn jpeg(picture: &RgbImage, quality: u8, sampling: Subsampling) -> Original {
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let file =
        libjpeg_turbo_rs::compress(picture, width, height, PixelFormat::Rgb, quality, sampling);
    Original::Stored(StoredFrame::whole(file.unwrap()))
}

fn shown(stored: &StoredFrame) -> RgbImage {
    FrameDecoder::default().picture(stored).unwrap().to_rgb()
}

fn error(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let squares = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    squares.sum::<f64>() / a.len() as f64
}

#[test]
fn a_patched_frame_is_as_near_its_picture_as_a_whole_one_at_any_size_and_sampling() {
    let mut random = Rng::with_seed(1);
    let kinds: [fn(RgbImage) -> Original; 7] = [
        Original::Faithful,
        |picture| Original::Compact(picture, 90),
        |picture| Original::Compact(picture, 60),
        |picture| jpeg(&picture, 75, Subsampling::S420),
        |picture| jpeg(&picture, 90, Subsampling::S422),
        |picture| jpeg(&picture, 85, Subsampling::S440),
        |picture| jpeg(&picture, 95, Subsampling::S444),
    ];
    for case in 0..70 {
        let size = if case < 7 { [1, 1] } else { [random.u32(24..150), random.u32(24..90)] };
        let kind = kinds[case % kinds.len()];
        let empty = scenery(size, case as u32);
        let frame = (0..random.u8(1..4)).fold(empty.clone(), |frame, _| {
            let square = [random.u32(..size[0]), random.u32(..size[1]), random.u32(4..30)];
            with_square(frame, square, [(); 3].map(|()| 255 * random.u8(..2)))
        });
        let patched = patch(&backdrop(&kind(empty)), &kind(frame.clone()));
        let whole = error(&shown(&kind(frame.clone()).into_stored().unwrap()), &frame);
        let found = error(&shown(&patched), &frame);
        assert!(found <= 1.3 * whole + 4.0, "case {case}: {found} against {whole}");
        let again = StoredFrame::whole(
            whole_jpeg(&patched, [0.0; 3], &mut FrameDecoder::default()).unwrap().into(),
        );
        assert!(error(&shown(&again), &frame) <= 2.0 * whole + 8.0, "case {case} made whole");
    }
}

#[test]
fn changes_far_apart_are_pieces_of_their_own_and_no_change_is_no_piece() {
    let empty = scenery([640, 360], 0);
    let plate = backdrop(&Original::Compact(empty.clone(), 90));
    let corners = |picture: RgbImage| {
        let stored = patch(&plate, &Original::Compact(picture, 90));
        Vec::from_iter(stored.pieces().unwrap().iter().map(|piece| piece.corner))
    };
    assert_eq!(patch(&plate, &Original::Compact(empty.clone(), 90)).bytes, [0; 4]);
    let dots = [[3, 3, 2], [630, 150, 2], [296, 355, 5]];
    let dotted =
        dots.into_iter().fold(empty.clone(), |frame, dot| with_square(frame, dot, [255; 3]));
    assert_eq!(
        HashSet::from_iter(corners(dotted)),
        HashSet::from([[0, 0], [624, 144], [288, 352]])
    );
    let mut random = Rng::with_seed(1);
    let mut noisy = empty;
    noisy.iter_mut().for_each(|sample| *sample += random.u8(..2));
    assert_eq!(corners(noisy), [[0; 2]; 0], "faint noise is no change");
}

#[test]
fn pieces_cover_every_change_and_never_overlap() {
    let mut random = Rng::with_seed(2);
    for _ in 0..60 {
        let size = [random.u32(1..8192), random.u32(1..4000)];
        let count = random.usize(..300);
        let mut block = || {
            let [left, top] = size.map(|side| random.u32(..side) / 8 * 8);
            PixelRect { left, top, width: 8, height: 8 }
        };
        let changed = Vec::from_iter((0..count).map(|_| block()));
        let pieces = pieces::cover(changed.clone(), size);
        assert!(pieces.len() <= limits::PIECES);
        let is_covered = |pixel| pieces.iter().any(|piece| piece.contains(pixel));
        assert!(changed.iter().all(|block| is_covered(block.start())));
        for (at, piece) in pieces.iter().enumerate() {
            assert_eq!(piece.on_grid(16, size), *piece);
            let is_apart = |other: &PixelRect| {
                (0..2).any(|axis| {
                    piece.end()[axis] <= other.start()[axis]
                        || other.end()[axis] <= piece.start()[axis]
                })
            };
            assert!(pieces[..at].iter().all(is_apart));
        }
    }
}

#[test]
fn the_median_has_no_ghost_of_the_hero() {
    let empty = scenery([160, 64], 0);
    let wanted = backdrop(&Original::Faithful(empty.clone())).plate;
    // In every case but the first, the hero covers the middle in most of the frames.
    for (count, spacing) in [(8, 10), (9, 5), (4, 12), (3, 18)] {
        let frame = |at: u32| with_square(empty.clone(), [spacing * at, 20, 28], [255, 0, 0]);
        let frames = (0..count).map(|at| Samples::of(&Original::Faithful(frame(at))).unwrap());
        let frames = Vec::from_iter(frames);
        let median = Backdrop::median_of(&frames[0], &Vec::from_iter(&frames[1..])).unwrap();
        assert!(median.plate.bytes() == wanted.bytes(), "{count} frames, {spacing} apart");
    }
}

fn median(count: u32, draw: impl Fn(u32) -> RgbImage) -> Backdrop {
    let frames =
        Vec::from_iter((0..count).map(|at| Samples::of(&Original::Faithful(draw(at))).unwrap()));
    Backdrop::median_of(&frames[0], &Vec::from_iter(&frames[1..])).unwrap()
}

#[test]
fn two_things_that_move_differently_leave_the_true_backdrop() {
    let empty = scenery([240, 128], 0);
    let wanted = backdrop(&Original::Faithful(empty.clone())).plate;
    // The second is in a lane of its own, follows in the same lane, crosses, or is a reflection that moves little.
    let paths: [fn(u32) -> [u32; 2]; 4] = [
        |at| [200 - 13 * at, 90],
        |at| [150 + 7 * at, 30],
        |at| [60, 4 + 12 * at],
        |at| [100 + 3 * at, 90],
    ];
    for (case, path) in paths.into_iter().enumerate() {
        let median = median(9, |at| {
            let [left, top] = path(at);
            let first = with_square(empty.clone(), [10 + 11 * at, 30, 20], [255, 0, 0]);
            with_square(first, [left, top, 20], [255, 255, 0])
        });
        assert!(median.plate.bytes() == wanted.bytes(), "case {case}");
    }
}

#[test]
fn what_the_hero_always_covers_is_filled_in_and_a_stripe_of_his_colour_stays() {
    let ground = RgbImage::from_pixel(160, 64, Rgb([60, 90, 40]));
    let plate_of = |picture: &RgbImage| backdrop(&Original::Faithful(picture.clone())).plate;
    let hardly_moving =
        median(5, |at| with_square(ground.clone(), [60 + 2 * at, 20, 24], [255; 3]));
    assert!(hardly_moving.plate.bytes() == plate_of(&ground).bytes());

    let striped = RgbImage::from_fn(160, 64, |x, y| {
        if (76..82).contains(&x) { Rgb([255; 3]) } else { ground[(x, y)] }
    });
    let crossing = median(9, |at| with_square(striped.clone(), [4 + 16 * at, 20, 24], [255; 3]));
    assert!(crossing.plate.bytes() == plate_of(&striped).bytes());
}

#[test]
fn a_plate_that_keeps_a_part_of_the_hero_says_so_and_still_decodes() {
    let ground = RgbImage::from_pixel(160, 96, Rgb([60, 90, 40]));
    // A thing that swells where it stands cannot be told from scenery, so its middle cannot be made up.
    let swelling = median(5, |at| {
        with_square(ground.clone(), [60 - 4 * at, 40 - 4 * at, 16 + 8 * at], [255; 3])
    });
    let plate = planes_of(swelling.plate.bytes()).unwrap().to_rgb();
    assert!(plate[(68, 48)][0] > 200 && may_hold_ghost(&swelling.plate));
}

#[test]
fn a_patch_that_does_not_fit_its_plate_is_damage() {
    let file = |size, sampling| jpeg(&scenery(size, 0), 80, sampling).into_stored().unwrap().bytes;
    let plate = Layer::new(file([48, 32], Subsampling::S420));
    let fault = |plate, pieces: &[([u32; 2], &[u8])], extra: &[u8]| {
        let mut stored =
            StoredFrame::patch(plate, pieces.iter().map(|&(corner, jpeg)| Piece { corner, jpeg }));
        stored.bytes.extend(extra);
        let cause = FrameDecoder::default().picture(&stored).err();
        cause.map(|cause| format!("{cause:#}")).unwrap_or_default()
    };
    let piece = &file([32, 16], Subsampling::S420)[..];
    let full = &file([32, 16], Subsampling::S444)[..];
    assert_eq!(fault(&plate, &[([16, 16], piece)], b""), "");
    for pieces in
        [&[([32, 0], piece)][..], &[([0, 32], piece)], &[([0, 0], full)], &[([0, 0], piece); 4]]
    {
        assert_eq!(fault(&plate, pieces, b""), "its patch does not fit its plate");
    }
    assert_eq!(fault(&plate, &[([8, 0], piece)], b""), "its patch is malformed");
    assert_eq!(fault(&plate, &[([0, 0], piece)], b"?"), "its patch is malformed");
    assert!(fault(&plate, &[([0, 0], &piece[..300])], b"").starts_with("its patch: "));
    let grey = Layer::new(crate::playback::frames::testing::flat(9));
    assert!(fault(&grey, &[], b"").starts_with("its plate: "));
}

#[test]
fn bytes_that_a_later_release_puts_before_the_pieces_are_skipped() {
    let empty = scenery([64, 32], 0);
    let frame = Original::Faithful(with_square(empty.clone(), [20, 4, 9], [0; 3]));
    let mut stored = patch(&backdrop(&Original::Faithful(empty)), &frame);
    let before = shown(&stored);
    stored.bytes.splice(2..4, [3, 0, 7, 7, 7]);
    assert_eq!(shown(&stored), before);
}

/// Groups shuffled frames, and returns for each group the backdrops that its frames really have.
fn groups(backdrops: &[RgbImage], each: u32, noise: u8) -> Vec<Vec<usize>> {
    let mut random = Rng::with_seed(3);
    let mut frames =
        Vec::from_iter((0..backdrops.len()).flat_map(|at| (0..each).map(move |place| (at, place))));
    random.shuffle(&mut frames);
    let signature = |&(at, place): &(usize, u32)| {
        let frame =
            with_square(backdrops[at].clone(), [20 + 150 * place / each, 60, 24], [250, 20, 20]);
        let mut frame = with_square(frame, [200, 5 + place % 7, 6], [255; 3]);
        frame.iter_mut().for_each(|sample| *sample = sample.saturating_add(random.u8(..=noise)));
        Some(Signature::of(&Samples::of(&jpeg(&frame, 85, Subsampling::S420)).unwrap()))
    };
    let numbers = group_by_backdrop(&Vec::from_iter(frames.iter().map(signature)));
    let mut groups: HashMap<u32, Vec<usize>> = HashMap::new();
    for (number, (at, _)) in numbers.into_iter().zip(frames) {
        groups.entry(number).or_default().push(at);
    }
    groups.into_values().collect()
}

#[test]
fn frames_in_any_order_are_grouped_by_backdrop_though_it_moves_by_a_pixel_or_has_noise() {
    let panned = Vec::from_iter((0..12).map(|pan| scenery([224, 126], pan)));
    let stripes = |pan: u32| {
        RgbImage::from_fn(224, 126, |x, y| {
            Rgb([90 + 60 * ((x + 2 * y + 3 * pan) / 40 % 2) as u8; 3])
        })
    };
    let flat = Vec::from_iter((0..12).map(stripes));
    for (backdrops, each, noise) in
        [(&panned, 14, 0), (&panned, 14, 5), (&flat, 14, 0), (&panned, 2, 0)]
    {
        let found = groups(backdrops, each, noise);
        assert_eq!(found.len(), backdrops.len(), "{found:?}");
        assert!(found.iter().all(|group| group.iter().all(|at| *at == group[0])), "{found:?}");
    }
    assert_eq!(groups(&panned[..1], 150, 0).len(), 1);
    let film = Vec::from_iter((0..40).map(|shot| scenery([224, 126], 500 * shot)));
    assert_eq!(groups(&film, 1, 0).len(), 40);
}
