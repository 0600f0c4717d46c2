//! The canyon's pictures. These tests need a graphics adapter; a software one will do.

use std::sync::LazyLock;

use image::RgbImage;

use super::camera::Camera;
use super::hiding::thinned;
use super::offscreen::{Wanted, at_size};
use super::visible::Backdrop;
use super::*;
use crate::codec::decode::FrameDecoder;
use crate::codec::encode::encode_sharply;
use crate::codec::layers::{Depth, Figure, Light};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::course::SHORT;
use crate::demo::canyon::state::{SPLASH, State};
use crate::demo::canyon::tests::{route, run, tabulated};
use crate::make::game::Game;
use crate::make::render::Renderer;
use crate::pack::{AnchorMap, Anchors, HeroLayers, Layer, StoredFrame};
use crate::player::gpu::{Gpu, PixelRect, Readback, Scene};

const SIZE: [u32; 2] = [256, 144];

static RENDERER: LazyLock<CanyonRenderer> =
    LazyLock::new(|| CanyonRenderer::new(Canyon::short()).unwrap());

fn bake(states: &[State]) -> Vec<RgbImage> {
    let pictures =
        RENDERER.render(0, SIZE, &Vec::from_iter(states.iter().map(State::values))).unwrap();
    pictures.iter().map(|picture| picture.pixels().unwrap().into_owned()).collect()
}

fn winning_run() -> Vec<State> {
    run(&Canyon::short(), route(&Canyon::short(), true, true)).0
}

fn at(states: &[State], along: f64) -> State {
    *states.iter().find(|state| state.along() >= along).unwrap()
}

fn changed_pixels(a: &RgbImage, b: &RgbImage, by: u8) -> usize {
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > by))
        .count()
}

fn anchors(state: &State) -> Anchors {
    RENDERER.anchors(0, SIZE, &[state.values()]).unwrap().unwrap()[0].in_shares(SIZE)
}

/// Returns a backdrop's plate, and the distances that are stored with it.
fn plate_and_distances(backdrop: Backdrop) -> (RgbImage, Vec<f32>) {
    let mut offscreen = RENDERER.offscreen();
    let plate = offscreen.plate(SIZE, backdrop).unwrap().clone();
    let camera = backdrop.camera(&SHORT, SIZE);
    (plate, thinned(&offscreen.distances().unwrap(), SIZE, &SHORT, &camera, backdrop.along))
}

/// Returns the picture of the state `shown` that a player makes from the layers of the state `drawn`.
fn from_layers(drawn: &State, shown: &State) -> RgbImage {
    let backdrop = Backdrop::of(drawn);
    let (plate, distances) = plate_and_distances(backdrop);
    let wanted = [Wanted { state: *drawn, rect: PixelRect::whole(SIZE) }];
    let render = RENDERER.offscreen().figures(SIZE, backdrop, &wanted).unwrap().remove(0);
    let figure = Figure::encode(&render, [0; 2], SIZE, anchors(drawn), 100).unwrap();
    let depth =
        Depth::encode(&distances, SIZE, Some(anchors(shown).depth..=anchors(shown).depth)).unwrap();
    let decoded = Figure::decode(figure.bytes()).unwrap();
    let mut hiding = Depth::default();
    hiding.decode(depth.bytes()).unwrap();
    let half = SIZE.map(|side| side / 2);
    let [lit, unlit] =
        [bake(&[*drawn]).remove(0), plate.clone()].map(|picture| at_size(picture, half));
    let light = Light::encode(&lit, &unlit, &decoded, Some(&hiding)).unwrap();
    let stored = StoredFrame {
        bytes: AnchorMap { drawn: anchors(shown), ..AnchorMap::default() }.to_bytes(),
        plate: Some(Layer::new(encode_sharply(&plate, 100).unwrap())),
        depth: Some(depth),
        hero: Some(HeroLayers { figure, light: Some(light), is_stand_in: true }),
        ..StoredFrame::default()
    };
    FrameDecoder::default().picture(&stored).unwrap().to_rgb()
}

#[test]
fn layers_that_are_moved_sideways_give_nearly_the_whole_picture() {
    let states = winning_run();
    for (what, along) in [("pool", 50.0), ("splash", 44.0), ("cave", 84.0), ("grass", 95.0)] {
        let drawn = at(&states, along);
        let shown = State { position: drawn.position + glam::DVec3::X * 0.4, ..drawn };
        let whole = bake(&[shown, drawn]);
        let moved = changed_pixels(&whole[0], &whole[1], 32);
        let wrong = changed_pixels(&whole[0], &from_layers(&drawn, &shown), 32);
        assert!(
            5 * wrong < moved,
            "{what}: {wrong} pixels are wrong, of {moved} that the move changes"
        );
    }
}

#[test]
fn a_crag_hides_the_seed_behind_it_and_most_of_the_depth_is_left_out() {
    let state = at(&winning_run(), 91.0);
    let backdrop = Backdrop::of(&state);
    let camera = backdrop.camera(&SHORT, SIZE);
    let (plate, distances) = plate_and_distances(backdrop);
    let thorns = place(89.0, -1.3, 0.9);
    let reach = camera.depth_of(state.position.as_vec3()) / camera.depth_of(thorns);
    let behind =
        State { position: state.position.with_x(camera.eye.lerp(thorns, reach).x.into()), ..state };
    let [x, y] = [0, 1].map(|axis| (anchors(&behind).figure[axis] * SIZE[axis] as f32) as u32);
    assert!(distances[(y * SIZE[0] + x) as usize] < anchors(&behind).depth - 1.0);
    let is_magenta = |picture: &RgbImage| picture[(x, y)][0] / 2 > picture[(x, y)][1];
    assert!(is_magenta(&plate) && is_magenta(&from_layers(&state, &behind)));
    let kept = distances.iter().filter(|distance| distance.is_finite()).count();
    assert!(4 * kept < distances.len(), "{kept} pixels have a depth");
}

#[test]
fn a_patch_on_a_shared_backdrop_is_the_picture_that_a_whole_drawing_gives() {
    let canyon = Canyon::short();
    let crashes = [0.0, 23.0, 56.0].map(|from| {
        let good = route(&canyon, false, true);
        run(&canyon, |along| if along < from { good(along) } else { 0.0 }).0.pop().unwrap()
    });
    let wet = winning_run();
    let dry = run(&canyon, route(&canyon, false, false)).0;
    let splash = wet.iter().filter(|state| state.event_timers[SPLASH] > 0.0).step_by(4);
    for state in
        wet.iter().step_by(23).chain(splash).chain(dry[130..].iter().step_by(22)).chain(&crashes)
    {
        let patched = &bake(&[*state])[0];
        let wanted = [Wanted { state: *state, rect: PixelRect::whole(SIZE) }];
        let whole = RENDERER.offscreen().pictures(SIZE, Backdrop::of(state), &wanted).unwrap();
        assert_eq!(changed_pixels(patched, &whole[0], 1), 0, "at {}", state.along());
    }
}

#[test]
fn the_picture_follows_every_visible_variable_and_no_other() {
    let states = winning_run();
    let variables = Canyon::short().description().variables;
    for (number, variable) in variables.iter().enumerate() {
        let state = match variable.name.as_str() {
            "event_timer_0" => at(&states, 63.5),
            "event_timer_1" => at(&states, 79.0),
            "event_timer_2" => at(&states, 43.0),
            _ => at(&states, 36.0),
        };
        let mut values = state.values().to_vec();
        values[number] += if variable.name.starts_with("vel") { 4.0 } else { 0.3 };
        // Another backdrop in between shows that nothing is left over from one picture to the next.
        let pictures = bake(&[state, states[0], State::of(&values).unwrap()]);
        assert_eq!(pictures[0] != pictures[2], variable.visible, "{}", variable.name);
    }
}

#[test]
fn grass_and_water_are_disturbed_more_behind_the_seed_than_ahead() {
    let states = winning_run();
    for (what, state) in [("grass", at(&states, 95.0)), ("water", at(&states, 47.0))] {
        // A seed that has almost stopped disturbs nothing, so its picture is the baseline.
        let moving =
            State { velocity: glam::dvec3(0.0, 0.0, -10.0), event_timers: [0.0; 3], ..state };
        let pictures = bake(&[moving, State { velocity: glam::dvec3(0.0, 0.0, -0.1), ..moving }]);
        let Backdrop { time, cameras, .. } = Backdrop::of(&state);
        let camera = Camera::new(&SHORT, time, cameras, 16.0 / 9.0);
        let row = camera.rect_around(state.position.as_vec3(), 0.0).pixels(SIZE).top;
        let part = |top, height| {
            let crop = |picture| image::imageops::crop_imm(picture, 0, top, SIZE[0], height);
            Vec::from_iter(pictures.iter().map(|picture| crop(picture).to_image()))
        };
        let [ahead, behind] = [part(0, row), part(row, SIZE[1] - row)]
            .map(|pair| changed_pixels(&pair[0], &pair[1], 12));
        assert!(behind > 40 && behind > 2 * ahead, "{what}: {behind} behind and {ahead} ahead");
    }
}

#[test]
fn the_live_scene_draws_at_any_size_and_looks_like_the_bake() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let state = at(&winning_run(), 36.0);
    let mut live = LiveScene::new(&gpu, Canyon::short());
    let mut draw = |size: [u32; 2]| {
        let view = live.draw(&gpu, size, state.values()).unwrap();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let readback = Readback::new(&gpu, &mut encoder, view.texture(), PixelRect::whole(size));
        gpu.queue.submit([encoder.finish()]);
        gpu.wait().unwrap();
        let mut picture = RgbImage::new(size[0], size[1]);
        readback.paste_into(&mut picture).unwrap();
        picture
    };
    for size in [[1, 1], [3, 401], [501, 2]] {
        assert!(draw(size).pixels().any(|pixel| pixel.0 != [0; 3]), "{size:?}");
    }
    let blurred = |picture: &RgbImage| image::imageops::thumbnail(picture, 16, 9);
    let differing = changed_pixels(&blurred(&draw(SIZE)), &blurred(&bake(&[state])[0]), 48);
    assert!(differing < 16 * 9 / 4, "{differing} of the coarse pixels differ");
}

#[test]
fn dozens_of_states_share_each_backdrop() {
    let (pack, _folder) = tabulated(&Canyon::short(), 12_000);
    let backdrop = |state| RENDERER.backdrop(&pack.graph().values(state).unwrap());
    let backdrops: std::collections::HashSet<_> = pack.states().map(backdrop).collect();
    assert!(pack.states().len() > 20 * backdrops.len(), "{} backdrops", backdrops.len());
}
