//! Holds the light, the figure and the sprites of the shaders to those of the processor.

use std::sync::Arc;

use image::{Rgba, RgbaImage};
use wgpu::TextureFormat::{R32Float, Rgba8Unorm, Rgba8UnormSrgb};

use super::device::Gpu;
use super::presenter::Presenter;
use super::resources;
use super::tests::{draw, largest_difference};
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::testing::{HERO_DEPTH, POST_DEPTH, SIZE, layered};
use crate::codec::layers::{Billboard, Region};
use crate::pack::rules::{Pickup, Ranges, Rules, SpritePath};
use crate::pack::testing::TestPack;
use crate::pack::write::NewRules;
use crate::pack::{Offset, State, StoredFrame};
use crate::playback::PictureSink;
use crate::playback::overlay::SpriteImages;
use crate::playback::replay::shown_frame::ShownFrame;
use crate::playback::rules::tests::{COINS, pickup, rules};
use crate::playback::rules::{Rulebook, Tallies};
use crate::playback::view::View;
use crate::support::canvas::png;

/// The x, y, height and depth of sprites that lie behind the hero, beside him, before him, and before the post.
const SPRITES: [[f64; 4]; 5] = [
    [0.613, 0.371, 0.303, HERO_DEPTH as f64 + 2.0],
    [0.583, 0.611, 0.107, HERO_DEPTH as f64],
    [0.671, 0.523, 0.211, POST_DEPTH as f64 + 1.0],
    [0.653, 0.811, 0.153, POST_DEPTH as f64 - 1.0],
    [0.993, 0.013, 0.047, 0.0],
];
/// The hero's offset puts him partly behind the post, between two pixels.
const OFFSET: Offset = [13.3, 0.0, 0.0];

struct Sprites {
    images: Arc<SpriteImages>,
    tallies: Tallies,
}

impl Sprites {
    fn new(places: &[[f64; 4]], is_pixelated: bool) -> Self {
        let coin = |&[x, y, height, depth]: &[f64; 4]| {
            let keys = [-1.0, 1.0].map(|value| [value, x, y, height]).into();
            let depths = if depth > 0.0 { vec![depth; 2] } else { Vec::new() };
            let path = SpritePath { by: "x".into(), keys, depths, ranges: Ranges::new() };
            Pickup { sprite: Some(0), paths: vec![path], ..pickup([9.0; 2], (COINS, 1)) }
        };
        let rules: Rules = rules(1, places.iter().map(coin).collect());
        let image = RgbaImage::from_fn(12, 16, |x, y| {
            Rgba([250, 20 * x as u8, 15 * y as u8, if y < 8 { 255 } else { 140 }])
        });
        let pack = TestPack::with_values(&[[0; 3]], &[], &[[0.0; 3]]);
        let images = vec![png(&image).unwrap()];
        NewRules { rules, images, sounds: Vec::new() }.write(pack.path()).unwrap();
        let pack = pack.with_manifest(|manifest| {
            manifest.rules = true;
            manifest.pixelated = is_pixelated;
        });
        let book = Arc::new(Rulebook::of(&pack).unwrap());
        let tallies = Tallies::new(book, pack.graph(), State::START).unwrap();
        Self { images: Arc::new(SpriteImages::of(&pack).unwrap()), tallies }
    }

    fn billboards(&self, size: [u32; 2], shown: Region) -> Vec<Billboard<'_>> {
        let billboard = |sprite| self.images.billboard(sprite, size, shown).1;
        self.tallies.sprites().into_iter().map(billboard).collect()
    }

    fn show_on(&self, presenter: &mut Presenter) {
        presenter.billboards.show_sprites(&self.images, &self.tallies, None);
    }
}

fn decoded(stored: &StoredFrame) -> DecodedFrame {
    FrameDecoder::default().picture(stored).unwrap()
}

#[test]
fn the_shaders_compose_a_frame_as_the_processor_does_whatever_they_showed_before() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    // More sprites than the first buffer holds.
    let sprites = Sprites::new(&[SPRITES; 14].concat(), false);
    let few_sprites = Sprites::new(&SPRITES, false);
    let whole = StoredFrame::whole(layered(80).plate.unwrap().bytes().to_vec());
    let mut unlit = layered(40);
    unlit.hero.iter_mut().for_each(|hero| hero.light = None);
    let undeep = StoredFrame { depth: None, ..layered(96) };
    for (step, stored) in [layered(80), whole, unlit, undeep, layered(150)].iter().enumerate() {
        let frame = decoded(stored);
        let sprites = if step == 1 { &sprites } else { &few_sprites };
        for (offset, format) in [(OFFSET, Rgba8Unorm), ([-61.7, 0.0, 0.0], Rgba8UnormSrgb)] {
            presenter.show(&frame, offset);
            sprites.show_on(&mut presenter);
            let wanted = frame.compose(offset, &sprites.billboards(SIZE, Region::WHOLE));
            let largest = largest_difference(&draw(&gpu, &mut presenter, format, SIZE), &wanted);
            assert!(largest <= 3, "step {step}, {format:?}: {largest}");
        }
    }
}

#[test]
fn a_figure_that_is_wider_than_any_texture_is_drawn_thinned() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let mut frame = decoded(&layered(50));
    let width = gpu.device.limits().max_texture_dimension_2d + 100;
    let figure = Arc::make_mut(&mut frame.hero.as_mut().unwrap().figure.decoded);
    figure.image =
        RgbaImage::from_fn(width, 2, |x, y| Rgba([(250 * x / width) as u8, 200 * y as u8, 0, 255]));
    presenter.show(&frame, OFFSET);
    let drawn = draw(&gpu, &mut presenter, Rgba8Unorm, SIZE);
    assert!(largest_difference(&drawn, &frame.compose(OFFSET, &[])) <= 3);
    gpu.check().unwrap();
}

#[test]
fn the_shaders_match_replay_enlarged_shrunk_and_through_a_view() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let frame = decoded(&layered(80));
    let mut replayed = ShownFrame::default();
    replayed.show(&frame, OFFSET);
    presenter.show(&frame, OFFSET);
    let region = Region { corner: [0.3171, 0.2043], size: [0.5, 0.75] };
    let views = [View::whole(SIZE), View { region, pixels: [80, 72] }];
    for is_pixelated in [false, true] {
        let sprites = Sprites::new(&SPRITES, is_pixelated);
        sprites.show_on(&mut presenter);
        presenter.is_pixelated = is_pixelated;
        for (view, eighths) in views.iter().flat_map(|&view| [24, 8, 6, 3].map(|it| (view, it))) {
            let size = view.pixels.map(|side| side * eighths / 8);
            presenter.view = Some(view);
            let drawn = draw(&gpu, &mut presenter, Rgba8Unorm, size);
            let billboards = sprites.billboards(size, view.region);
            let wanted = replayed.draw(view, size, &billboards, is_pixelated);
            // The two shrink a plate with different filters, which shows along the edges of the post and the shadow.
            let allowed = if eighths < 8 { 24 } else { 6 };
            let largest = largest_difference(&drawn, &wanted);
            assert!(
                largest <= allowed,
                "{view:?} at {size:?}, pixelated {is_pixelated}: {largest}"
            );
        }
    }
}

#[test]
fn a_layer_is_uploaded_once_and_showing_it_again_allocates_nothing() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let sprites = Sprites::new(&SPRITES, false);
    let mut frame = decoded(&layered(80));
    presenter.show(&frame, OFFSET);
    sprites.show_on(&mut presenter);
    let first = draw(&gpu, &mut presenter, Rgba8Unorm, SIZE);

    let hero = frame.hero.as_mut().unwrap();
    Arc::make_mut(&mut hero.figure.decoded).image.fill(0);
    Arc::make_mut(&mut hero.light.as_mut().unwrap().decoded).codes.fill(255);
    Arc::make_mut(&mut frame.depth.as_mut().unwrap().decoded).levels.fill(0);
    let counted = allocation_counter::measure(|| {
        presenter.show(&frame, OFFSET);
        sprites.show_on(&mut presenter);
    });
    assert_eq!(counted.count_total, 0);
    assert!(draw(&gpu, &mut presenter, Rgba8Unorm, SIZE) == first);
}

#[test]
fn a_scenes_distances_hide_its_sprites() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let distances =
        resources::texture(&gpu.device, [2, 1], R32Float, wgpu::TextureUsages::COPY_DST);
    let values = bytemuck::bytes_of(&[1.0_f32, 9.0]);
    gpu.queue.write_texture(
        distances.as_image_copy(),
        values,
        Default::default(),
        distances.size(),
    );
    let black = resources::target(&gpu.device, [8, 8], Rgba8Unorm);
    presenter.show_drawn(&black, Some(&distances.create_view(&Default::default())));
    Sprites::new(&[[0.5, 0.5, 9.0, 5.0]], false).show_on(&mut presenter);
    let drawn = draw(&gpu, &mut presenter, Rgba8Unorm, [64, 36]);
    assert_eq!(drawn[(4, 4)].0, [0; 3]);
    assert!(drawn[(60, 4)][0] > 200);
}
