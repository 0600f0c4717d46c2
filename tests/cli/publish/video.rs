//! A site's video. tests/web plays it, and holds its pixels to `replay`'s.

use serde_json::Value;

use super::{items, listing};
use crate::render::layers::{FRAMES, hero, render_command};
use crate::support::*;

const TICKS: usize = 75;

/// Imports a film of two and a half seconds as `game.muto`. `edges` gives a state's cells for its two controls.
fn film(size: &str, edges: impl Fn(usize) -> [usize; 2]) -> Workspace {
    let workspace = Workspace::new();
    let source = format!("-v error -f lavfi -i testsrc2=s={size} -frames:v {TICKS} -q:v 3 %d.jpg");
    exits_with(0, &mut workspace.tool("ffmpeg", &source));
    let row = |at: usize| {
        let [none, go] = edges(at);
        format!("{at},{at}.jpg,{none},{go},\n")
    };
    let rows = String::from_iter((1..TICKS).map(row));
    workspace
        .import(&format!("state,frame,on_none,on_go,outcome\n{rows}{TICKS},{TICKS}.jpg,,,win\n"));
    workspace
}

fn publish(workspace: &Workspace, options: &str) -> Value {
    workspace.run(&format!("publish game.muto -o site --force --json {options}")).json()
}

fn widths(report: &Value) -> Vec<u64> {
    let rungs = report["levels"][0]["video"].as_array().unwrap();
    rungs.iter().map(|rung| rung["width"].as_u64().unwrap()).collect()
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_film_becomes_a_ladder_whose_bytes_and_psnr_are_those_that_are_reported() {
    let workspace = film("640x360", |at| [at + 1; 2]);
    let report = publish(&workspace, "");
    let level = &report["levels"][0];
    assert_eq!(widths(&report), [640, 428, 320]);
    assert_eq!(
        [&level["frames_in_video"], &level["gops"], &level["tiers"][0]["bytes"]],
        [TICKS, 3, 0]
    );
    let index = items(&workspace, &listing(&workspace, "site")["levels"][0]["index"]);
    let index: Value = serde_json::from_slice(&index[0]).unwrap();
    for (at, rung) in index["video"]["rungs"].as_array().unwrap().iter().enumerate() {
        let files = rung["files"].as_array().unwrap();
        let bytes: u64 = files.iter().map(|file| file["bytes"].as_u64().unwrap()).sum();
        assert_eq!(level["video"][at]["bytes"], bytes);
        // A whole frame has no layers, so a GOP's pictures are all that follows its header and its slots.
        let gops = files.iter().flat_map(|file| items(&workspace, file));
        let stream = gops.flat_map(|gop| super::split(&gop).split_off(2)).collect::<Vec<_>>();
        assert_eq!(stream.len(), TICKS);
        workspace.write("rung.h264", stream.concat());
        let to_luma = "scale=640:360:flags=bilinear+accurate_rnd+full_chroma_int,format=rgb24,\
            scale=flags=accurate_rnd+full_chroma_inp:out_color_matrix=bt709:out_range=full,format=yuv444p,extractplanes=y";
        let filters = format!("[0]{to_luma}[a];[1]{to_luma}[b];[a][b]psnr");
        let compare = format!("-r 25 -i rung.h264 -r 25 -i %d.jpg -lavfi {filters} -f null -");
        let printed = exits_with(0, &mut workspace.tool("ffmpeg", &compare)).stderr;
        let psnr = printed.split_once("average:").unwrap().1.split(' ').next().unwrap();
        let [measured, reported] =
            [psnr.parse().unwrap(), level["video"][at]["psnr"].as_f64().unwrap()];
        assert!((measured - reported).abs() < 1.5, "rung {at}: {measured} and {reported}");
        assert!(measured > if at == 0 { 35.0 } else { 27.0 }, "rung {at}: {measured}");
    }
    let stills = publish(&workspace, "--no-video");
    assert_eq!(widths(&stills), [0; 0]);
    let bytes = |entry: &Value| entry["bytes"].as_u64().unwrap();
    assert!(3 * bytes(&level["video"][0]) < bytes(&stills["levels"][0]["tiers"][0]));

    for (too_many, kept, warning) in [
        (1, [640, 320], "has no size of 428x240 for slower links, to keep the site within"),
        (bytes(&level["video"][1]), [428, 320], "is 428x240 and not 640x360, to keep the site"),
    ] {
        let room = bytes(&report) - too_many;
        let fitted =
            workspace.run(&format!("publish game.muto -o site --force --json --max-size {room}"));
        assert_eq!(widths(&fitted.json()), kept);
        assert!(bytes(&fitted.json()) <= room);
        assert_has(&fitted.stderr, warning);
    }
    let too_small = workspace.run("publish game.muto -o site --force --max-size 100kB");
    assert_has(&too_small.stderr, "even the smallest video would not bring it within 100");
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn only_what_has_changed_or_was_lost_is_encoded_again_and_the_site_is_the_same_either_way() {
    let workspace = film("256x144", |at| [at + 1; 2]);
    let encoded = || publish(&workspace, "")["levels"][0]["encoded_gops"].clone();
    assert_eq!(encoded(), 3);
    let first = workspace.files("site");
    assert_eq!(encoded(), 0);
    let cached = Vec::from_iter(workspace.files("cache"));
    std::fs::remove_file(workspace.path(&format!("cache/{}", cached[0].0))).unwrap();
    workspace.write(&format!("cache/{}", cached[1].0), &cached[1].1[1..]);
    assert_eq!(encoded(), 2);
    assert!(workspace.files("site") == first);

    workspace.write("40.jpg", encoder(&gradient(256, 144)).encode().unwrap());
    workspace.import(&workspace.read("table.csv"));
    assert_eq!(encoded(), 1);
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn what_branches_densely_or_is_pixelated_stays_as_stills() {
    let in_video =
        |workspace: &Workspace| publish(workspace, "")["levels"][0]["frames_in_video"].clone();
    // Each of the first 30 frames can be entered from far away.
    let workspace =
        film("256x144", |at| [at + 1, if at <= 30 { (at + 14) % 30 + 1 } else { at + 1 }]);
    assert_eq!(in_video(&workspace), TICKS - 29);
    workspace.write(
        "game.muto/manifest.toml",
        format!("pixelated = true\n{}", workspace.read("game.muto/manifest.toml")),
    );
    assert_eq!(in_video(&workspace), 0);
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn with_no_ffmpeg_the_site_is_all_stills_and_the_message_says_how_to_get_one() {
    let workspace = film("256x144", |at| [at + 1; 2]);
    let mut command = workspace.command("publish game.muto -o site");
    assert_has(&exits_with(0, command.env("PATH", "")).stderr, "apt install ffmpeg");
    workspace.run("publish game.muto -o stills --no-video");
    assert!(workspace.files("site") == workspace.files("stills"));
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn an_estimate_forecasts_the_site_of_layers_to_within_a_half() {
    let workspace = hero("");
    let forecast = workspace.run(&render_command("--estimate --json", "")).json()["site"].clone();
    workspace.run(&render_command("", ""));
    let report = publish(&workspace, "");
    let level = &report["levels"][0];
    assert_eq!(level["frames_in_video"], FRAMES);
    assert!(level["video"][0]["hero_psnr"].as_f64().unwrap() > 30.0, "{level}");
    for (key, real) in [("bytes", &report), ("megabits_per_second", &level["video"][0])] {
        let ratio = forecast[key].as_f64().unwrap() / real[key].as_f64().unwrap();
        assert!((0.5..1.5).contains(&ratio), "{key}: {ratio}");
    }
}
