use image::{Rgb, RgbImage, Rgba, RgbaImage};

use super::testing::{HERO_DEPTH, SIZE, anchors, layered, truth};
use super::*;
use crate::codec::decode::FrameDecoder;
use crate::pack::Anchors;

fn far_off(a: &RgbImage, b: &RgbImage, [left, top, right, bottom]: [u32; 4]) -> usize {
    let pixels = (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y)));
    pixels.filter(|&at| (0..3).any(|channel| a[at][channel].abs_diff(b[at][channel]) > 16)).count()
}

fn decoded_depth(distances: &[f32], size: [u32; 2], hero: f32) -> Depth {
    let mut depth = Depth::default();
    depth.decode(Depth::encode(distances, size, Some(hero..=hero)).unwrap().bytes()).unwrap();
    depth
}

#[test]
fn a_moved_hero_keeps_his_colours_and_his_shadow_and_passes_behind_the_post() {
    let frame = FrameDecoder::default().picture(&layered(50)).unwrap();
    for x in [50, 30, 98] {
        let shown = frame.compose([x as f32 - 50.0, 0.0, 0.0], &[]);
        let truth = truth(Some(x));
        assert_eq!(far_off(&shown, &truth, [0, 0, SIZE[0], 68]), 0, "the hero at {x}");
        assert_eq!(
            far_off(&shown, &truth, [x - 16, 76, (x + 16).min(98), 84]),
            0,
            "the shadow at {x}"
        );
        assert_eq!(
            far_off(&shown, &truth, [x + 24, 68, SIZE[0], SIZE[1]]),
            0,
            "beside the shadow at {x}"
        );
    }
}

#[test]
fn a_moved_shadow_passes_behind_the_post_and_a_light_that_fell_on_the_post_does_not() {
    let frame = FrameDecoder::default().picture(&layered(50)).unwrap();
    let shown = frame.compose([48.0, 0.0, 0.0], &[]);
    assert_eq!(far_off(&shown, &truth(Some(98)), [84, 76, 114, 84]), 0);

    let depth = frame.plate_depth().unwrap();
    let light_depth = |across: std::ops::Range<u32>| {
        let codes = RgbaImage::from_fn(2 * SIZE[0], 8, |x, _| {
            Rgba([if across.contains(&x) { 200 } else { 128 }; 4])
        });
        let light = Light { anchors: anchors(50), region: Region::WHOLE, stops: 1.0, codes };
        HERO_DEPTH * f32::from(light.share_of_depth(depth)) / 255.0
    };
    assert_eq!(depth.hiding_levels(light_depth(100..202)), 1, "only its blur is on the post");
    assert_eq!(depth.hiding_levels(light_depth(100..216)), 0);
}

#[test]
fn sprites_and_the_figure_are_drawn_in_order_of_depth_and_scenery_hides_both() {
    let frame = FrameDecoder::default().picture(&layered(90)).unwrap();
    let image = RgbaImage::from_pixel(1, 1, Rgba([255, 255, 0, 255]));
    let seen = |depth| {
        let region = Region { corner: [0.25, 0.4], size: [0.6, 0.2] };
        let shown =
            frame.compose([0.0; 3], &[Billboard { image: &image, region, depth, is_smooth: true }]);
        [60, 90, 104].map(|x| shown[(x, 48)] == Rgb([255, 255, 0]))
    };
    assert_eq!(seen(0.0), [true, true, true], "a sprite with no depth is over everything");
    assert_eq!(seen(4.0), [true, true, false]);
    assert_eq!(seen(6.0), [true, false, false]);
    assert_eq!(seen(30.0), [false, false, false]);
}

#[test]
fn a_figure_at_half_the_depth_is_twice_the_size_about_its_anchor() {
    let figure = Figure::decode(layered(50).hero.unwrap().figure.bytes()).unwrap();
    let near = Anchors { depth: HERO_DEPTH / 2.0, ..anchors(80) };
    let Region { corner, size } = figure.placed(near).unwrap().region;
    let pixels = [corner[0] * 160.0, corner[1] * 96.0, size[0] * 160.0, size[1] * 96.0];
    assert_eq!(pixels.map(f32::round), [54.0, 14.0, 52.0, 68.0]);
}

#[test]
fn a_glow_is_taken_off_the_light_and_an_unseen_hero_has_empty_layers() {
    let glow = RgbaImage::from_pixel(40, 40, Rgba([255, 255, 255, 80]));
    let figure = Figure::encode(&glow, [84, 20], SIZE, anchors(40), 90).unwrap();
    let figure = Figure::decode(figure.bytes()).unwrap();
    let mut frame = truth(None);
    // The post hides a part of the glow.
    let depth = FrameDecoder::default().picture(&layered(50)).unwrap().depth.unwrap().decoded;
    draw_billboards(
        &mut frame,
        Region::WHOLE,
        &mut [figure.placed(anchors(40)).unwrap()],
        Some(&depth),
    );
    let light =
        Light::decode(Light::encode(&frame, &truth(None), &figure, Some(&depth)).unwrap().bytes())
            .unwrap();
    assert!(light.placed(anchors(40), [0.0; 2]).is_none());

    let unseen = Figure::encode(&RgbaImage::new(8, 8), [0; 2], SIZE, anchors(40), 90).unwrap();
    let unseen = Figure::decode(unseen.bytes()).unwrap();
    assert!(
        Figure::decode(unseen.shrunk(0.5, 90).unwrap().bytes())
            .unwrap()
            .placed(anchors(40))
            .is_none()
    );
}

#[test]
fn a_figure_that_the_edge_cut_shows_that_only_when_moved_inward() {
    let hero = RgbaImage::from_pixel(10, 30, Rgba([200, 30, 30, 255]));
    let shows_cut = |image: &RgbaImage, left, drawn: Anchors, now| {
        Figure::shows_cut(
            &Figure::encode(image, [left, 30], SIZE, drawn, 90).unwrap(),
            anchors(now),
        )
    };
    assert!(shows_cut(&hero, 150, anchors(160), 100));
    assert!(!shows_cut(&hero, 150, anchors(160), 164));
    assert!(!shows_cut(&hero, 140, anchors(145), 100));
    assert!(shows_cut(&RgbaImage::new(1, 1), 0, anchors(200), 100), "he was outside the picture");
    assert!(!shows_cut(&RgbaImage::new(1, 1), 0, anchors(80), 100), "he was invisible");
}

#[test]
fn a_figure_is_never_larger_than_its_picture_even_at_the_limit_of_a_frame() {
    let picture = [crate::pack::limits::FRAME_SIDE, 2];
    let render = RgbaImage::from_pixel(picture[0], picture[1], Rgba([200, 30, 30, 255]));
    let layer = Figure::encode(&render, [0; 2], picture, anchors(80), 90).unwrap();
    let figure = Figure::decode(layer.bytes()).unwrap();
    assert_eq!(figure.image.dimensions(), render.dimensions());
    assert_eq!(figure.region, Region::WHOLE);
}

#[test]
fn depth_hides_nothing_that_is_nearer_and_all_that_is_well_behind_in_any_unit() {
    let mut random = fastrand::Rng::with_seed(29);
    for [unit, origin] in [[1.0, 0.0], [0.001, 0.0], [500.0, 0.0], [1.0, 10_000.0]] {
        let metres = Vec::from_iter((0..64 * 40).map(|_| 1.0 + 30.0 * random.f32().powi(2)));
        let distances = Vec::from_iter(metres.iter().map(|metres| origin + unit * metres));
        let depth = decoded_depth(&distances, [64, 40], origin + unit * 5.0);
        for billboard in [2.0_f32, 5.0, 12.0, 25.0] {
            let hiding = depth.hiding_levels(origin + unit * billboard);
            for (&level, &metres) in depth.levels.iter().zip(&metres) {
                let is_hidden = u32::from(level) < hiding;
                let doubt = 0.15 + 0.08 * (billboard - 5.0).abs();
                assert!(!is_hidden || metres < billboard + 0.01, "{metres} hides {billboard}");
                assert!(is_hidden || metres > billboard - doubt, "{metres} shows {billboard}");
            }
        }
    }
}

#[test]
fn a_distance_that_is_no_positive_number_is_the_sky() {
    let depth = decoded_depth(&[2.0, 0.0, -1.0, f32::NAN, f32::INFINITY, 1e10], [6, 1], 5.0);
    let hiding = depth.hiding_levels(1e6);
    assert_eq!(
        Vec::from_iter(depth.levels.iter().map(|&level| u32::from(level) < hiding)),
        [true, false, false, false, false, false]
    );
}

#[test]
fn damaged_layers_are_refused_or_drawn_and_never_panic() {
    let mut random = fastrand::Rng::with_seed(30);
    let whole = layered(50);
    let mut refused = 0;
    for _ in 0..200 {
        let mut stored = whole.clone();
        let hero = stored.hero.as_mut().unwrap();
        let layers =
            [stored.depth.as_mut().unwrap(), &mut hero.figure, hero.light.as_mut().unwrap()];
        let layer = random.choice(layers).unwrap();
        let mut bytes = layer.bytes().to_vec();
        let reach = if random.bool() { 40 } else { bytes.len() };
        bytes[random.usize(..reach)] = random.u8(..);
        *layer = crate::pack::Layer::new(bytes);
        match FrameDecoder::default().picture(&stored) {
            Ok(frame) => assert_eq!(frame.to_rgb().dimensions(), SIZE.into()),
            Err(_) => refused += 1,
        }
    }
    assert!((20..180).contains(&refused), "{refused}");
}

#[test]
fn a_shrunk_figure_keeps_a_clear_rim_and_covers_as_much_of_the_picture() {
    let square = RgbaImage::from_pixel(15, 22, image::Rgba([200, 40, 40, 255]));
    let layer = Figure::encode(&square, [41, 20], [128, 72], Anchors::default(), 90).unwrap();
    for scale in [0.5, 0.3] {
        let shrunk = Figure::decode(layer.bytes()).unwrap().shrunk(scale, 90).unwrap();
        let Figure { image, region, .. } = Figure::decode(shrunk.bytes()).unwrap();
        let row = Vec::from_iter((0..image.width()).map(|x| image[(x, image.height() / 2)][3]));
        assert!(row[0] < 20 && row[row.len() - 1] < 20, "{row:?}");
        let share =
            row.iter().map(|&alpha| f32::from(alpha) / 255.0).sum::<f32>() / row.len() as f32;
        assert!((128.0 * share * region.size[0] - 15.0).abs() < 0.5, "{row:?}");
    }
}
