//! The adapter's figures, anchors and depths, asked for directly and held to its whole renders.

use image::{RgbImage, RgbaImage};
use serde_json::{Value, json};
use tiff::decoder::{Decoder, DecodingResult};

use super::{run_script, starter};
use crate::support::*;

const SIZE: [u32; 2] = [160, 90];
const BEHIND_THE_POST: [f64; 2] = [-2.0, 0.0];
const UNDER_THE_ROOF: [f64; 2] = [2.0, 0.0];
const IN_A_JUMP: [f64; 2] = [0.0, 1.0];
const WALL_DEPTH: f32 = 11.0;
/// The pixels that a length of one takes, at the hero's distance of 8.
const SCALE: f64 = 20.0;

/// The scene of yard.py, changed by these words.
fn yard(words: &str) -> Workspace {
    let workspace = starter();
    workspace.write("yard.py", include_str!("yard.py"));
    run_script(&workspace, &format!("--factory-startup -P yard.py -- {words}"));
    workspace
}

/// Prepares the adapter for some local variables, and sends it the requests. Returns all of its replies.
fn ask(workspace: &Workspace, options: &str, variables: &[&str], requests: &[Value]) -> Vec<Value> {
    let local = |name| json!({"name": name, "kind": "continuous", "visible": true, "local": true});
    let variables = Vec::from_iter(variables.iter().map(local));
    let prepare = json!({"op": "prepare", "fps": 30, "variables": variables});
    let lines = [&prepare].into_iter().chain(requests).map(|request| format!("{request}\n"));
    let printed = super::ask_with(workspace, options, &String::from_iter(lines));
    let replies = printed.lines().filter(|line| line.starts_with('{'));
    let replies: Vec<Value> = replies.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(replies.iter().all(|reply| reply["error"].is_null()), "{printed}");
    replies
}

/// A request whose files are named after its `op`, and numbered.
fn request(op: &str, states: &[[f64; 2]]) -> Value {
    let paths = |name: &str| Vec::from_iter((0..states.len()).map(|at| format!("{name}{at}")));
    let mut request = json!({"op": op, "size": SIZE, "states": states, "paths": paths(op)});
    if op == "plate" {
        request["depth_paths"] = paths("depth").into();
    }
    request
}

fn picture(workspace: &Workspace, name: &str) -> RgbImage {
    let bytes = std::fs::read(workspace.path(name)).unwrap();
    let decoded = libjpeg_turbo_rs::decompress_to(&bytes, libjpeg_turbo_rs::PixelFormat::Rgb);
    let decoded = decoded.unwrap();
    RgbImage::from_raw(decoded.width as u32, decoded.height as u32, decoded.data).unwrap()
}

fn figure(workspace: &Workspace, at: usize) -> RgbaImage {
    let bytes = std::fs::read(workspace.path(&format!("figure{at}"))).unwrap();
    image::load_from_memory(&bytes).unwrap().into_rgba8()
}

/// Returns the function from a pixel to its distance in the first plate.
fn depths(workspace: &Workspace) -> impl Fn(u32, u32) -> f32 {
    let file = std::fs::File::open(workspace.path("depth0")).unwrap();
    let mut decoder = Decoder::new(std::io::BufReader::new(file)).unwrap();
    assert_eq!(decoder.dimensions().unwrap(), SIZE.into());
    let DecodingResult::F32(distances) = decoder.read_image().unwrap() else { panic!() };
    move |x, y| distances[(y * SIZE[0] + x) as usize]
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// Lists the pixels that are opaque in a figure, with all that are within two pixels of them.
fn inner_pixels(figure: &RgbaImage) -> Vec<(u32, u32)> {
    let is_opaque = |x, y| figure.get_pixel_checked(x, y).is_some_and(|pixel| pixel[3] == 255);
    let is_inner = |&(x, y): &(u32, u32)| (0..25).all(|at| is_opaque(x + at % 5, y + at / 5));
    let corners = figure.enumerate_pixels().map(|(x, y, _)| (x, y));
    corners.filter(is_inner).map(|(x, y)| (x + 2, y + 2)).collect()
}

/// Checks the layers of two states against their whole renders, which are drawn last, so that anything which the
/// layers left changed would show. Returns the mean red of each figure.
fn check_layers(workspace: &Workspace, engine: &str, added_depth: f32) -> [f64; 2] {
    let states = [BEHIND_THE_POST, UNDER_THE_ROOF];
    let requests = [
        request("anchors", &states),
        request("figure", &states),
        request("plate", &states[..1]),
        request("render", &states),
    ];
    let options = format!("--quality 100 --engine {engine}");
    let replies = ask(workspace, &options, &["x", "hop"], &requests);
    assert_eq!(replies[0]["warnings"], json!([]));
    assert_has(&replies[0]["offers"].to_string(), r#"["plate","depth","figure""#);
    let depth = depths(workspace);
    // A depth that was measured from the lens would be a tenth more at the sides.
    for x in [3, 80, 156] {
        assert!((depth(x, 45) - added_depth - WALL_DEPTH).abs() < 0.02, "{}", depth(x, 45));
    }
    [0, 1].map(|at| {
        let figure = figure(workspace, at);
        let whole = picture(workspace, &format!("render{at}"));
        let anchor = numbers(&replies[1]["anchors"][at]["figure"]);
        let is_seen = |x, y| f64::from(depth(x, y)) > anchor[2];
        let drawn = Vec::from_iter(figure.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0));
        let is_his = |&(x, y, _): &(u32, u32, _)| {
            (f64::from(x) - anchor[0]).abs() < SCALE && (f64::from(y) - anchor[1]).abs() < 26.0
        };
        assert!(drawn.iter().all(is_his), "scenery is in the figure, or the anchor is not on it");
        let opaque = drawn.iter().filter(|(.., pixel)| pixel[3] == 255);
        let hidden = opaque.filter(|&&(x, y, _)| !is_seen(x, y)).count();
        assert!(if at == 0 { hidden > 100 } else { hidden == 0 }, "{hidden} pixels are hidden");

        let mut inner = inner_pixels(&figure);
        inner.retain(|&(x, y)| (x - 2..x + 3).all(|x| is_seen(x, y)));
        let is_off = |&&pixel: &&(u32, u32)| {
            (0..3).any(|colour| figure[pixel][colour].abs_diff(whole[pixel][colour]) > 24)
        };
        let off = inner.iter().filter(is_off).count();
        assert!(inner.len() > 50 && off * 50 < inner.len(), "{off} of {} are off", inner.len());
        inner.iter().map(|&pixel| f64::from(figure[pixel][0])).sum::<f64>() / inner.len() as f64
    })
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn workbench_draws_the_hero_alone_in_the_shade_of_the_scenery() {
    let workspace = yard("");
    let [lit, shaded] = check_layers(&workspace, "workbench", 0.0);
    assert!(shaded < 0.8 * lit, "{lit} and {shaded}");
    let after_layers = picture(&workspace, "render0");
    let options = "--quality 100 --engine workbench --no-layers";
    let replies = ask(&workspace, options, &["x", "hop"], &[request("render", &[BEHIND_THE_POST])]);
    assert_eq!(replies[0]["offers"], json!(["plate"]));
    assert!(picture(&workspace, "render0") == after_layers, "layers changed the whole render");
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn eevee_draws_the_hero_alone_in_the_shade_of_the_scenery() {
    let [lit, shaded] = check_layers(&yard(""), "eevee --samples 1", 0.0);
    assert!(shaded < 0.8 * lit, "{lit} and {shaded}");
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn cycles_draws_a_graded_figure_and_a_plate_without_the_heros_lamp() {
    let workspace = yard("graded lamp");
    let [lit, shaded] = check_layers(&workspace, "cycles --samples 4", 0.0);
    assert!(shaded > lit + 20.0, "the compositor inverts the colours: {lit} and {shaded}");
    let blue_of_wall = |name| picture(&workspace, name)[(55, 50)][2];
    assert!(blue_of_wall("plate0") > blue_of_wall("render0") + 40);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn an_orthographic_camera_adds_one_large_number_to_every_depth() {
    check_layers(&yard("ortho"), "workbench", 8000.0);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn depth_stays_sharp_in_a_plate_that_is_out_of_focus() {
    let workspace = yard("blur");
    let requests = [request("plate", &[IN_A_JUMP])];
    ask(&workspace, "--engine cycles --samples 2", &["x", "hop"], &requests);
    let depth = depths(&workspace);
    let post = |y| Vec::from_iter((0..SIZE[0]).filter(|&x| depth(x, y) < 8.0));
    assert!(post(45).len() > 5 && (45..65).all(|y| post(y) == post(45)), "{:?}", post(45));
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn anchors_follow_the_trunk_and_the_ground_and_a_wide_picture_keeps_the_film_in_its_middle() {
    let workspace = yard("wave");
    let states = [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.5]];
    let anchors = |options: &str, size: [u32; 2]| {
        let request = json!({"op": "anchors", "size": size, "states": states});
        let replies = ask(&workspace, options, &["x", "hop", "wave"], &[request]);
        let both = |each: &Value| [numbers(&each["figure"]), numbers(&each["light"])].concat();
        [0, 1, 2, 3].map(|at| both(&replies[1]["anchors"][at]))
    };
    #[track_caller]
    fn assert_moved(from: &[f64], to: &[f64], figure: [f64; 2], light: [f64; 2]) {
        let moves = [0, 1, 3, 4].map(|at| to[at] - from[at]);
        let is_right = moves.iter().zip([figure, light].concat()).all(|(a, b)| (a - b).abs() < 0.3);
        assert!(is_right, "from {from:?} to {to:?}");
    }
    let [standing, jumping, aside, waving] = anchors("--engine cycles", SIZE);
    // The camera's shift moves everything 8 pixels left and 8 up.
    assert!((standing[4] - (45.0 + 2.0 * SCALE - 8.0)).abs() < 0.3, "{standing:?}");
    // The figure's anchor is on the trunk's near face, which is at a distance of 7.5.
    let near_scale = SCALE * 8.0 / 7.5;
    assert_moved(&standing, &jumping, [0.0, -near_scale], [0.0; 2]);
    assert_moved(&standing, &aside, [near_scale, 0.0], [SCALE, 0.0]);
    assert_moved(&standing, &waving, [0.0; 2], [0.0; 2]);
    let [_, _, in_wide, _] = anchors("--engine cycles --wide", [240, 90]);
    assert_moved(&aside, &in_wide, [40.0, 0.0], [40.0, 0.0]);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn a_layer_that_would_be_wrong_is_not_offered() {
    let crowded = yard("door sunset fog");
    for (workspace, variable, offers, cause) in [
        (&crowded, "door", "plate depth", "Body and Door, which are not one body"),
        (&crowded, "sunset", "plate depth", "which is no part of the hero"),
        (&crowded, "hop", "plate depth", "cannot be hidden from the camera"),
        (&yard("flipped"), "hop", "plate", "node Flip moves pixels"),
        (&yard("panorama"), "hop", "plate", "the camera is panoramic"),
    ] {
        let reply = &ask(workspace, "--engine cycles --no-borders", &["x", variable], &[])[0];
        assert_eq!(reply["offers"], json!(Vec::from_iter(offers.split(' '))), "{cause}");
        assert_has(&reply["warnings"].to_string(), cause);
    }
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn a_pickup_that_is_partly_hidden_gets_a_depth_and_is_left_out_of_the_plates() {
    let workspace = yard("coin");
    let states = [[0.0, 0.0], [-2.0, 0.0]];
    let pickups = json!(
        {"op": "pickups", "size": [240, 90], "states": states, "tallies": ["coins"], "path": "p.toml"}
    );
    let requests = [request("plate", &[IN_A_JUMP]), pickups];
    ask(&workspace, "--engine cycles --samples 1 --wide", &["x", "hop"], &requests);
    let rules: Value = toml::from_str(&workspace.read("p.toml")).unwrap();
    let key = numbers(&rules["pickups"][0]["path"][0]["keys"][0]);
    // The post is 8 / 7 times as far from the middle as it would be at the hero's distance.
    let across = 120.0 - 8.0 - 2.0 * SCALE * 8.0 / 7.0;
    assert!((240.0 * key[1] - across).abs() < 0.3 && (key[4] - 9.0).abs() < 0.01, "{key:?}");
    let beside_the_post = depths(&workspace)((across - 40.0) as u32 + 6, (90.0 * key[2]) as u32);
    assert!((beside_the_post - WALL_DEPTH).abs() < 0.02, "{beside_the_post}");

    let replies = ask(&workspace, "--engine cycles --no-layers", &["x", "hop"], &requests[1..]);
    assert_has(&replies[1]["warnings"].to_string(), "the camera never sees Coin");
}
