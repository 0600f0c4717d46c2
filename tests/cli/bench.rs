//! The benchmarks. They are held to what they count, and never to a time.
//! `study::bench::play` has the tests of pacing, on a simulated clock.

use image::RgbImage;
use serde_json::Value;

use crate::support::*;

/// With no restart markers.
fn noise(side: u32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    encoder(&RgbImage::from_fn(side, side, |_, _| [(); 3].map(|()| random.u8(..)).into()))
        .encode()
        .unwrap()
}

/// A run is two or three states long, and one of them has no picture.
fn short_game() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("a.jpg", noise(256));
    workspace.write("b.jpg", flat_jpeg([9, 9, 200]));
    workspace
        .import("state,frame,on_none,on_left,outcome\na,a.jpg,b,end\nb,,end\nend,b.jpg,,,win\n");
    workspace
}

fn assert_ordered(spread: &Value) {
    let figures = ["p50", "p95", "p99", "max"].map(|name| spread[name].as_f64().unwrap());
    assert!(figures[0] > 0.0 && figures.is_sorted(), "{spread}");
}

#[test]
fn import_adds_restart_markers_to_a_large_frame_and_changes_no_pixel() {
    let workspace = short_game();
    workspace.run("export game.muto --folder out");
    let stored = workspace.files("out").into_values().max_by_key(Vec::len).unwrap();
    let markers =
        |jpeg: &[u8]| jpeg.windows(2).filter(|pair| matches!(pair, [0xFF, 0xD0..=0xD7])).count();
    assert_eq!([markers(&noise(256)), markers(&stored)], [0, 15]);
    let pixels = |jpeg: &[u8]| libjpeg_turbo_rs::decompress(jpeg).unwrap().data;
    assert!(pixels(&stored) == pixels(&noise(256)));
}

#[test]
fn decode_reports_four_passes_each_frame_and_a_verdict() {
    let workspace = short_game();
    let command = "bench decode game.muto --frames 20 --csv times.csv --plot times.svg";
    let report = workspace.run(&format!("{command} --json")).json();
    assert_eq!([&report["frames"], &report["frames_without_markers"]], [20, 0]);
    let passes = report["passes"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(passes.iter().map(|pass| &pass["cache"])),
        ["warm", "warm", "evicted", "evicted"]
    );
    assert_eq!([&passes[1]["threads"], &passes[3]["threads"]], [1, 1]);
    assert_eq!(report["decode_ms"], passes[0]["decode_ms"]);
    for pass in passes {
        assert_ordered(&pass["read_ms"]);
        assert_ordered(&pass["decode_ms"]);
        assert_eq!(pass["upload_ms"].is_object(), cfg!(feature = "player"));
    }
    assert_ordered(&report["tick_ms"]);
    let rows = workspace.read("times.csv");
    let decodes =
        rows.lines().skip(1).take(20).map(|row| row.split(',').nth(7).unwrap().parse().unwrap());
    assert!(
        (decodes.fold(0.0, f64::max) - report["decode_ms"]["max"].as_f64().unwrap()).abs() < 1e-3
    );
    assert_eq!(rows.lines().count(), 1 + 4 * 20);
    assert_has(&workspace.read("times.svg"), "evicted, 1 thread");
    assert_has(&workspace.fail(command), "times.csv: already exists");
    let text = workspace.run("bench decode game.muto --frames 1 --no-upload").stdout;
    assert!(
        text.lines().last().unwrap().starts_with("Verdict: this device holds up to "),
        "{text}"
    );
}

#[test]
fn play_goes_on_through_outcomes_for_as_many_ticks_as_it_is_told() {
    let workspace = short_game();
    let report = workspace.run("bench play game.muto --seconds 1 --json").json();
    assert_eq!(report["states"], 30);
    for name in ["input_to_ready_ms", "input_to_present_ms", "cue_to_sound_ms"] {
        assert_ordered(&report[name]);
    }
    let refreshes = report["refreshes_per_state"].as_object().unwrap();
    assert_eq!(refreshes.values().filter_map(Value::as_u64).sum::<u64>(), 29);
    assert_has(&workspace.run("bench play game.muto --seconds 0").stdout, "First frame");
    assert_eq!(
        workspace.run("bench play game.muto --seconds 5 --unpaced --json").json()["states"],
        150
    );
    assert!(report["without_picture"].as_u64().unwrap() > 0);
    workspace.import("state,on_none\na,a\n");
    assert_has(&workspace.fail("bench play game.muto --seconds 0.1"), "play met no picture");
}

#[cfg(target_os = "linux")]
fn scale_pack(workspace: &Workspace, arguments: &str) {
    let mut tool =
        workspace.tool(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/scale_pack.py"), arguments);
    exits_with(0, tool.args(["--mutoscope", env!("CARGO_BIN_EXE_mutoscope")]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_pack_plays_from_more_shards_than_files_may_be_open() {
    let workspace = Workspace::new();
    workspace.write("a.jpg", noise(1024));
    scale_pack(&workspace, "vast.muto a.jpg --states 60000 --real 50");
    assert!(std::fs::read_dir(workspace.path("vast.muto/tiers/tier1")).unwrap().count() > 50);
    let mut limited = workspace.tool("prlimit", "--nofile=32");
    limited
        .arg(env!("CARGO_BIN_EXE_mutoscope"))
        .args("bench play vast.muto --seconds 2 --unpaced --json".split(' '));
    assert_eq!(exits_with(0, &mut limited).json()["states"], 60);
}

#[test]
#[cfg(target_os = "linux")]
fn slow_reads_bring_the_smaller_tier_and_skip_no_state() {
    let workspace = Workspace::new();
    workspace.write("a.jpg", noise(512));
    workspace.write("b.jpg", encoder(&gradient(256, 256)).encode().unwrap());
    let play = |name: &str, tiers: &str| {
        scale_pack(&workspace, &format!("{name} {tiers} --states 200 --fps 200"));
        workspace.run(&format!("bench play {name} --seconds 0.2 --slow-reads --json")).json()
    };
    assert!(play("two.muto", "a.jpg b.jpg")["smaller_tier"]["states"].as_u64().unwrap() > 20);
    let held = play("one.muto", "a.jpg");
    assert_eq!((&held["states"], &held["smaller_tier"]), (&40.into(), &Value::Null));
}
