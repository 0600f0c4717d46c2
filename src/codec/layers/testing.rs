//! A small scene in layers, for tests: a red box that casts a shadow on a ground with a post in front.

use image::{Rgb, RgbImage, Rgba, RgbaImage};

use super::{Depth, Figure, Light};
use crate::codec::encode::encode_sharply;
use crate::pack::{AnchorMap, Anchors, HeroLayers, Knot, Layer, StoredFrame};

pub(crate) const SIZE: [u32; 2] = [160, 96];
pub(crate) const HERO_DEPTH: f32 = 5.0;
pub(crate) const POST_DEPTH: f32 = 3.0;

/// Returns the anchors of a hero whose middle is `x` pixels from the left.
pub(crate) fn anchors(x: u32) -> Anchors {
    let across = x as f32 / SIZE[0] as f32;
    Anchors { figure: [across, 0.5], depth: HERO_DEPTH, light: [across, 0.75] }
}

pub(crate) fn is_post(x: u32) -> bool {
    (100..108).contains(&x)
}

/// Returns the whole picture with the hero's middle `hero` pixels from the left, or the plate.
pub(crate) fn truth(hero: Option<u32>) -> RgbImage {
    RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
        let ground = [90 + x as u8 / 4, 150, 60 + y as u8];
        Rgb(match hero {
            _ if is_post(x) => [40, 60, 200],
            Some(hero) if is_hero(hero, x, y) => [200, 30, 30],
            Some(hero) if x.abs_diff(hero) < 20 && (72..88).contains(&y) => {
                ground.map(|value| value / 2)
            }
            _ => ground,
        })
    })
}

/// Returns the frame that is drawn with the hero at `x`. One unit of the first nudged variable moves him a pixel.
pub(crate) fn layered(x: u32) -> StoredFrame {
    let render = RgbaImage::from_fn(SIZE[0], SIZE[1], |across, down| {
        Rgba(if is_hero(x, across, down) { [200, 30, 30, 255] } else { [0; 4] })
    });
    let figure = Figure::encode(&render, [0; 2], SIZE, anchors(x), 90).unwrap();
    let decoded = Figure::decode(figure.bytes()).unwrap();
    let light = Light::encode(&truth(Some(x)), &truth(None), &decoded, None).unwrap();
    let distance = |at: u32| {
        if is_post(at % SIZE[0]) { POST_DEPTH } else { 20.0 - (at / SIZE[0]) as f32 / 8.0 }
    };
    let distances = Vec::from_iter((0..SIZE[0] * SIZE[1]).map(distance));
    let depth = Depth::encode(&distances, SIZE, Some(HERO_DEPTH..=HERO_DEPTH)).unwrap();
    let mut levels = Depth::default();
    levels.decode(depth.bytes()).unwrap();
    let light_share = Light::decode(light.bytes()).unwrap().share_of_depth(&levels);
    let knots = [vec![Knot { offset: 8.0, anchors: anchors(x + 8) }], Vec::new(), Vec::new()];
    StoredFrame {
        bytes: AnchorMap { drawn: anchors(x), knots, slip: [0.0; 2], light_share }.to_bytes(),
        plate: Some(Layer::new(encode_sharply(&truth(None), 95).unwrap())),
        depth: Some(depth),
        hero: Some(HeroLayers { figure, light: Some(light), is_stand_in: false }),
        ..StoredFrame::default()
    }
}

fn is_hero(hero: u32, x: u32, y: u32) -> bool {
    (hero - 12..hero + 12).contains(&x) && (32..64).contains(&y)
}
