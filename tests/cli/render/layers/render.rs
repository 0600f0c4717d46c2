//! Layers straight from a renderer.

use std::collections::HashSet;
use std::io::Write;
use std::process::Stdio;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use super::{FRAMES, PLATES, drawn, hero, render_command};
use crate::support::*;

/// Runs that steer behind the post and jump, and that stay near the middle.
const RUNS: [&str; 3] =
    ["right 4\njump 1\nright 5", "left 2\njump 2\nright 6", "none 3\njump 1\nleft 6"];
/// The requests for figures, for plates of the tier's size, and for the small plates and frames of lights.
const LAYERS: [&str; 4] = ["figure", "plate 128x72", "plate 96x54", "render 96x54"];

/// A state's values, what `replay` shows of it, and what the game draws for it.
struct Shown {
    values: Vec<f64>,
    found: RgbImage,
    truth: RgbImage,
}

fn command(options: &str, words: &str) -> String {
    render_command(&format!("--check 0 {options}"), words)
}

fn render(workspace: &Workspace, options: &str, words: &str) -> Value {
    workspace.run(&command(&format!("-j 1 --json {options}"), words)).json()
}

fn tier(workspace: &Workspace) -> Value {
    workspace.run("info game.muto --json").json()["tiers"][0].clone()
}

fn counts<const N: usize>(of: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| of[key].as_u64().unwrap_or_else(|| panic!("{key} is not in {of}")))
}

fn play(workspace: &Workspace, controls: &str, words: &str) -> Vec<Shown> {
    let played = workspace.replay(controls, "--frames shown --json").json();
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let values = |id: &Value| {
        let state = pack.states().nth(id.as_str().unwrap().parse().unwrap()).unwrap();
        pack.values(state).unwrap()
    };
    let states = Vec::from_iter(played["states"].as_array().unwrap().iter().map(values));
    let paths = Vec::from_iter((0..states.len()).map(|tick| format!("truth-{tick}.png")));
    let request = json!({"op": "render", "size": [128, 72], "states": states, "paths": paths});
    let mut game = workspace.tool("python3", &format!("hero.py {words}"));
    let mut game = game.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    writeln!(game.stdin.take().unwrap(), "{request}").unwrap();
    assert!(game.wait().unwrap().success());
    let shown = |(tick, values): (usize, Vec<f64>)| Shown {
        values,
        found: workspace.image(&format!("shown/{tick:06}.png")),
        truth: workspace.image(&paths[tick]),
    };
    states.into_iter().enumerate().map(shown).collect()
}

impl Shown {
    /// Counts the inner pixels of the hero, or of the post where it hides him, that are off by over 24 in a colour.
    /// A pixel is inner if it lies on no outline in the truth.
    fn far_off(&self) -> usize {
        let differ = |a: &Rgb<u8>, b: &Rgb<u8>| (0..3).any(|at| a[at].abs_diff(b[at]) > 24);
        let is_far_off = |&(x, y): &(u32, u32)| {
            let mut around = (y - 1..=y + 1).flat_map(|y| (x - 1..=x + 1).map(move |x| (x, y)));
            differ(&self.found[(x, y)], &self.truth[(x, y)])
                && !around.any(|pixel| differ(&self.truth[pixel], &self.truth[(x, y)]))
        };
        let [across, down] = self.ground();
        let feet = down - self.values[2];
        let columns = ((across - 7.0) as u32).max(1)..((across + 7.0) as u32).min(127);
        let rows = (feet - 21.0) as u32..(feet - 1.0) as u32;
        rows.flat_map(|y| columns.clone().map(move |x| (x, y))).filter(is_far_off).count()
    }

    /// Returns how much darker than the ground beside it the middle of the shadow is, in what is found and in the
    /// truth.
    fn shadow_depths(&self) -> [f64; 2] {
        let [across, down] = self.ground();
        let middle = (across + 0.75 * self.values[2]) as u32;
        [&self.found, &self.truth].map(|image| {
            let columns = middle.saturating_sub(8)..(middle + 8).min(128);
            let darker =
                |x| f64::from(image[(x, 0)][1]) - f64::from(image[(x, (down + 4.5) as u32)][1]);
            columns.map(darker).sum::<f64>() / 16.0
        })
    }

    /// Returns the point under the hero, as the game works it out.
    fn ground(&self) -> [f64; 2] {
        [64.0 + self.values[0], 58.0 - 2.5 * (self.values[0] / 4.0).sin()]
    }

    /// Returns the middle column of the red hero of `dusk`, in what is found and in the truth.
    fn red_middles(&self) -> [f64; 2] {
        [&self.found, &self.truth].map(|image| {
            let red = image.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 120);
            let columns = Vec::from_iter(red.map(|(x, ..)| f64::from(x)));
            columns.iter().sum::<f64>() / columns.len() as f64
        })
    }
}

/// The hero has about 250 inner pixels, of which under 2% may be far off over a run. His shadow must lie where it
/// should in every state, and behind the post.
#[track_caller]
fn assert_true_to_the_game(workspace: &Workspace, runs: &[&str], words: &str) {
    for controls in runs {
        let run = play(workspace, controls, words);
        let far_off = Vec::from_iter(run.iter().map(Shown::far_off));
        assert!(far_off.iter().sum::<usize>() < 5 * far_off.len(), "{controls}: {far_off:?}");
        assert!(far_off.iter().all(|&count| count < 20), "{controls}: {far_off:?}");
        let shadows = Vec::from_iter(run.iter().map(Shown::shadow_depths));
        let is_near = |[found, truth]: &[f64; 2]| (found - truth).abs() < 24.0;
        assert!(shadows.iter().all(is_near), "{controls}: {shadows:?}");
        let is_post_unlit = |shown: &Shown| (54..72).all(|y| shown.found[(80, y)][2] > 130);
        assert!(run.iter().all(is_post_unlit), "{controls}: a shadow falls on the post");
    }
}

#[test]
fn layers_show_what_whole_renders_do_from_one_plate_a_tick_and_few_lights() {
    let workspace = hero("");
    let report = render(&workspace, "", "");
    let [figures, plates, small_plates, lights] = drawn(&workspace, LAYERS);
    assert_eq!([figures, plates, small_plates], [FRAMES, PLATES, PLATES]);
    assert!((2 * PLATES..FRAMES / 3).contains(&lights), "{lights}");
    let made = ["rendered", "rendered_plates", "rendered_lights", "layered", "stand_ins"];
    assert_eq!(counts(&report, made), [FRAMES, PLATES, lights, FRAMES, 0]);
    let [bytes, estimate] = counts(&report, ["bytes", "estimated_bytes"]);
    assert!(estimate.abs_diff(bytes) < bytes / 5, "{report}");
    assert_eq!(counts(&tier(&workspace), ["plates", "bytes"]), [PLATES, bytes]);
    assert!(!workspace.run("verify game.muto --decode").stderr.contains("warning"));

    assert_has(&workspace.run(&command("", "")).stdout, "No frame was missing");
    assert_eq!(drawn(&workspace, [""]), [0]);
    assert_true_to_the_game(&workspace, &RUNS, "");
}

#[test]
fn a_tenth_of_a_tier_has_the_hero_in_his_place_and_the_rest_draws_only_the_difference() {
    let workspace = hero("");
    let printed = workspace.run(&command("--fraction 0.1", "dusk")).stdout;
    assert_has(&printed, "Stored 11 plates, 16 figures and ");
    assert_has(&printed, "stands in for 144 frames");
    assert_eq!(drawn(&workspace, ["figure", "plate 128x72"]), [FRAMES / 10, PLATES]);
    for shown in RUNS.iter().flat_map(|controls| play(&workspace, controls, "dusk")) {
        let [found, truth] = shown.red_middles();
        assert!((found - truth).abs() < 1.0, "{found} for {truth} in {:?}", shown.values);
    }
    let report = render(&workspace, "--fraction 0.5", "dusk");
    assert_eq!(
        counts(&report, ["rendered", "frames", "stand_ins"]),
        [FRAMES * 4 / 10, FRAMES, FRAMES / 2]
    );
    render(&workspace, "", "dusk");
    assert_eq!(drawn(&workspace, ["figure", "plate 128x72"]), [FRAMES * 9 / 10, 0]);
    assert_true_to_the_game(&workspace, &RUNS[..1], "dusk");
}

#[test]
fn a_render_that_fails_has_every_plate_and_goes_on_with_no_figure_drawn_twice() {
    let workspace = hero("");
    let failed = exits_with(1, workspace.command(&command("-j 1", "")).env("FAIL_AFTER", "80"));
    assert_has(&failed.stderr, "out of paint");
    assert_has(&failed.stderr, "run it again to go on");
    let [figures] = drawn(&workspace, ["figure"]);
    assert_eq!(counts(&tier(&workspace), ["frames", "stand_ins"]), [FRAMES, FRAMES - figures]);
    render(&workspace, "", "");
    assert_eq!(drawn(&workspace, ["figure", "plate 128x72"]), [FRAMES - figures, 0]);
    assert_true_to_the_game(&workspace, &RUNS[1..2], "");
}

#[test]
fn a_redo_that_is_cut_short_keeps_old_pictures_and_then_leaves_nothing_outdated() {
    let workspace = hero("");
    render(&workspace, "--fraction 0.5", "");
    let mut redo = workspace.command(&command("-j 1 --redo", "dusk"));
    exits_with(1, redo.env("FAIL_AFTER", "75"));
    assert_eq!(counts(&tier(&workspace), ["frames"]), [FRAMES]);
    assert!(counts(&tier(&workspace), ["plates"])[0] > PLATES, "some frames keep the old plates");
    drawn(&workspace, []);
    render(&workspace, "", "dusk");
    assert_eq!(drawn(&workspace, ["plate 128x72"]), [0]);
    assert_eq!(counts(&tier(&workspace), ["plates", "stand_ins"]), [PLATES, 0]);
    assert_true_to_the_game(&workspace, &RUNS, "dusk");
}

#[test]
fn a_redo_of_some_frames_renews_their_plates_stand_ins_and_no_other_plate() {
    let workspace = hero("");
    render(&workspace, "--fraction 0.01", "");
    drawn(&workspace, []);
    render(&workspace, "--redo --where y=6..10 --fraction 0.01", "dusk");
    assert_eq!(drawn(&workspace, LAYERS), [5; 4]);
    for (tick, shown) in play(&workspace, RUNS[0], "dusk").iter().enumerate() {
        let has_red_hero = shown.found.pixels().any(|pixel| pixel[0] > 170 && pixel[1] < 80);
        let has_dark_ground = shown.found[(2, 70)][0] < 64;
        assert_eq!([has_red_hero, has_dark_ground], [tick >= 6; 2], "tick {tick}");
    }
}

#[test]
fn a_mirror_shows_the_hero_in_just_the_frames_that_are_drawn_in_the_middle() {
    let workspace = hero("");
    render(&workspace, "", "mirror");
    let log = workspace.read("drawn");
    let [lights] = drawn(&workspace, ["render"]);
    assert!(lights < FRAMES, "{lights}");
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let states = Vec::from_iter(pack.states().map(|state| pack.values(state).unwrap()));
    let mut in_mirror = 0;
    for line in log.lines().filter(|line| line.starts_with("figure")) {
        let values = &line[line.find('[').unwrap()..=line.find(']').unwrap()];
        let values: Vec<f64> = serde_json::from_str(values).unwrap();
        let state = pack.states().nth(states.iter().position(|other| *other == values).unwrap());
        let jpeg = pack.jpeg(state.unwrap()).unwrap().unwrap();
        let picture =
            libjpeg_turbo_rs::decompress_to(&jpeg, libjpeg_turbo_rs::PixelFormat::Rgb).unwrap();
        let is_lit = picture.as_bytes()[3 * (7 * 128 + 10)] > 200;
        assert_eq!(is_lit, values[0].abs() < 5.0, "{values:?}");
        in_mirror += u64::from(is_lit);
    }
    assert!((PLATES..FRAMES * 3 / 4).contains(&in_mirror), "{in_mirror}");
}

#[test]
fn no_figure_is_cut_by_bounds_that_are_too_small_or_by_the_edge_of_the_picture() {
    let workspace = hero("wide");
    render(&workspace, "", "wide tight one-size");
    assert!(drawn(&workspace, ["figure"])[0] < FRAMES * 5 / 4, "the margin is learnt");
    assert_true_to_the_game(&workspace, &["left 10", "left 9\nnone 1", "none 1\nright 9"], "wide");
}

#[test]
fn a_hero_may_fill_the_whole_picture() {
    let workspace = hero("");
    render(&workspace, "--where y=5..5 --fraction 0.1", "dusk close");
    let shown = &play(&workspace, "none 10", "dusk close")[5].found;
    let [red, green, _] = shown[(120, 66)].0;
    assert!(red > 170 && green < 80 && shown[(80, 66)][2] > 150, "he is behind only the post");
}

#[test]
fn all_workers_share_the_one_plate_of_a_still_backdrop() {
    let workspace = hero("static");
    let report = workspace.run(&command("-j 2 --json", "static slow")).json();
    assert_eq!(counts(&report, ["plates", "stand_ins"]), [1, 0]);
    let log = workspace.read("drawn");
    let figures = log.lines().filter(|line| line.starts_with("figure"));
    assert_eq!(HashSet::<_>::from_iter(figures.map(|line| line.rsplit(' ').next())).len(), 2);
    assert_eq!(drawn(&workspace, ["plate"]), [2]);
    assert_true_to_the_game(&workspace, &RUNS[..1], "static");
}

#[test]
fn each_offer_may_come_alone() {
    let workspace = hero("");
    for (options, words, expected) in [
        ("", "no-depth no-rectangle", [true, false, false]),
        ("", "no-figure", [false, true, true]),
        ("", "no-plate no-depth", [false, true, false]),
        ("--no-patches", "", [false; 3]),
    ] {
        let printed = workspace.run(&command(&format!("-j 1 --where y=5..5 {options}"), words));
        assert_eq!(printed.stderr.contains(r#"needs "plate" too"#), words.contains("no-plate"));
        let found = counts(&tier(&workspace), ["layered", "patches", "depths"]);
        assert_eq!(found.map(|count| count > 0), expected, "{options}{words}");
        workspace.run("tier drop game.muto --tier main --force");
    }
}

#[test]
fn a_pack_with_no_lattice_gets_layers_too() {
    let workspace = hero("");
    workspace.run("tabulate -o game.muto --force -j 1 --algorithm bfs+ --budget 120 --chain 3 -- python3 hero.py");
    let report = render(&workspace, "", "");
    assert_eq!(report["layered"], report["total_frames"]);
    assert_true_to_the_game(&workspace, &RUNS[..1], "");
}

#[test]
fn a_bad_reply_or_a_full_disk_is_refused_with_its_cause_and_stores_nothing() {
    let workspace = hero("");
    for (options, words, cause) in [
        ("", "opaque", "it is opaque everywhere"),
        ("", "small-figure no-rectangle", "it is 128x71, but the tier is 128x72"),
        ("", "small-depth", "128x71"),
        ("", "few-anchors", "anchor"),
        ("", "far-anchors", "anchors"),
        ("--max-disk 20kB", "", "figures would fit"),
    ] {
        assert_has(&workspace.fail(&command(&format!("-j 1 {options}"), words)), cause);
    }
    assert_has(
        &workspace.run(&render_command("-j 1 --estimate", "")).stderr,
        "160 figures at 128x72 will take",
    );
    assert_eq!(tier(&workspace), Value::Null);
}
