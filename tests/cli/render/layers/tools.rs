//! Layers through `tier derive`, `export`, `evaluate` and a rebuild.

use image::RgbImage;
use serde_json::Value;

use super::{FRAMES, PLATES, drawn, hero, render_command};
use crate::support::*;

/// Renders the tier `main` with a red hero, who is easy to find in a picture.
pub fn render_red(workspace: &Workspace, options: &str) -> Value {
    workspace.run(&render_command(&format!("-j 1 --check 0 --json {options}"), "dusk")).json()
}

/// Returns what `info` says of a tier.
pub fn tier(workspace: &Workspace, name: &str) -> Value {
    let info = workspace.run("info game.muto --json").json();
    info["tiers"].as_array().unwrap().iter().find(|tier| tier["name"] == name).unwrap().clone()
}

pub fn counts<const N: usize>(report: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| report[key].as_u64().unwrap_or_else(|| panic!("no {key} in {report}")))
}

/// Checks that a sample of states shows the red hero in its own place, over his shadow and behind the post.
pub fn assert_shows_hero(workspace: &Workspace) {
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    for state in pack.states().step_by(pack.states().len() / 40) {
        assert_is_picture_of(&pack.jpeg(state).unwrap().unwrap(), &pack.values(state).unwrap());
    }
}

/// Checks that a sample of states shows the red hero with his belt at the height of his pose.
pub fn assert_shows_poses(workspace: &Workspace) {
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    for state in pack.states().step_by(pack.states().len() / 60) {
        let values = pack.values(state).unwrap();
        let across = 64.0 + values[0];
        let feet = 58.0 - 2.5 * (values[0] / 4.0).sin() - values[2];
        let belt = feet - 18.0 + 3.5 * (30.0 * values[3]).round();
        let beside_post = if across < 80.0 { across - 4.0 } else { across + 4.0 };
        let picture = decoded(&pack.jpeg(state).unwrap().unwrap());
        assert!(picture[(beside_post as u32, belt as u32)][1] > 170, "{values:?}");
    }
}

fn decoded(jpeg: &[u8]) -> RgbImage {
    let decoded = libjpeg_turbo_rs::decompress(jpeg).unwrap();
    RgbImage::from_raw(decoded.width as u32, decoded.height as u32, decoded.data).unwrap()
}

fn assert_is_picture_of(jpeg: &[u8], state: &[f64]) {
    let picture = decoded(jpeg);
    let scale = f64::from(picture.width()) / 128.0;
    let pixel = |x: f64, y: f64| picture[((x * scale) as u32, (y * scale) as u32)].0;
    let across = 64.0 + state[0];
    let ground = 58.0 - 2.5 * (state[0] / 4.0).sin();
    let middle = ground - state[2] - 11.0;
    let [red, _, blue] = pixel(80.0, middle);
    assert!(blue > red, "the post is hidden in {state:?}");
    let is_clear_of_post = |x: f64| (x - 80.0).abs() > 5.0;
    for (side, is_inside) in [(-11.0, false), (-5.0, true), (5.0, true), (11.0, false)] {
        let is_red = |down: i32| {
            let [red, green, _] = pixel(across + side, middle + f64::from(down)).map(i32::from);
            red > green + 50
        };
        let is_seen = (-8..8).any(is_red);
        assert!(is_seen == is_inside || !is_clear_of_post(across + side), "{side} in {state:?}");
    }
    if state[2] == 0.0 && is_clear_of_post(across) {
        assert!(pixel(across, ground + 5.0)[1] < 64, "there is no shadow in {state:?}");
    }
}

#[test]
fn a_derived_tier_has_layers_and_follows_its_source_from_stand_ins_to_figures() {
    let workspace = hero("");
    let derive = |options: &str| {
        workspace.run(&format!("tier derive game.muto --from main --json {options}")).json()
    };
    let keys = ["layered", "stand_ins", "plates", "depths", "figures", "lights"];
    render_red(&workspace, "--fraction 0.2");
    derive("--tier small --size 96x54");
    assert_eq!(counts(&tier(&workspace, "small"), keys), counts(&tier(&workspace, "main"), keys));
    assert_eq!(
        counts(&tier(&workspace, "small"), ["frames", "stand_ins"]),
        [FRAMES, FRAMES * 4 / 5]
    );
    assert_eq!(derive("--tier small --redo")["rendered"], FRAMES);
    assert_eq!(derive("--tier small")["rendered"], 0);

    render_red(&workspace, "");
    let [left, stand_ins] = counts(&tier(&workspace, "small"), ["frames", "stand_ins"]);
    assert!(left <= FRAMES / 5 && stand_ins == 0, "outdated frames are withdrawn");
    assert_eq!(derive("--tier small")["rendered"], FRAMES - left);
    assert_eq!(counts(&tier(&workspace, "small"), ["layered", "stand_ins"]), [FRAMES, 0]);

    workspace.run("compact game.muto");
    let [main, same, coarse] = [
        tier(&workspace, "main"),
        derive("--tier same --patches"),
        derive("--tier coarse --patches --quality 40"),
    ]
    .map(|report| counts(&report, ["layered", "bytes"]));
    assert!(
        same == main && coarse[0] == FRAMES && coarse[1] < main[1],
        "{main:?} {same:?} {coarse:?}"
    );
    workspace.run("tier prefer game.muto --tier small");
    assert_shows_hero(&workspace);
    workspace.run("verify game.muto --decode");
}

#[test]
fn a_derived_patch_keeps_its_depth() {
    let workspace = hero("");
    workspace.run(&render_command("-j 1 --check 0 --where y=3..3", "dusk no-figure"));
    let keys = ["frames", "patches", "plates", "depths"];
    let source = counts(&tier(&workspace, "main"), keys);
    assert_eq!(source, [source[0], source[0], 1, 1]);
    for (name, options) in
        [("a", "--size 64x36"), ("b", "--patches"), ("c", "--patches --quality 40")]
    {
        workspace.run(&format!("tier derive game.muto --from main --tier {name} {options}"));
        assert_eq!(counts(&tier(&workspace, name), keys), source, "{options}");
    }
}

#[test]
fn an_exported_table_and_the_shown_jerk_have_the_hero_where_each_state_does() {
    let workspace = hero("");
    render_red(&workspace, "--where y=4..4");
    let said = workspace.run("export game.muto --folder out").stderr;
    assert_has(&said, "a table cannot move the hero");
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let table = workspace.read("out/states.csv");
    let files = table.lines().skip(1).map(|row| row.split(',').nth(1).unwrap());
    let shown = Vec::from_iter(pack.states().zip(files).filter(|(_, file)| !file.is_empty()));
    assert!(shown.len() as u64 > 2 * counts(&tier(&workspace, "main"), ["frames"])[0]);
    for (state, file) in shown {
        assert_is_picture_of(
            &std::fs::read(workspace.path(&format!("out/{file}"))).unwrap(),
            &pack.values(state).unwrap(),
        );
    }

    render_red(&workspace, "--fraction 0.1");
    let report = workspace.run("evaluate game.muto -j 1 --json -- python3 hero.py").json();
    let measures = &report["packs"][0];
    let [shown, own] = ["jerk", "state_jerk"].map(|key| measures[key].as_f64().unwrap());
    assert!(shown == own && measures["assumes_nudge"] == false, "{measures}");
}

#[test]
fn a_rebuild_keeps_every_plate_although_the_cells_are_cut_afresh() {
    let workspace = hero("");
    let again = |options: &str| {
        format!(
            "tabulate -o game.muto -j 1 --algorithm lattice --keep-frames {options} -- python3 hero.py"
        )
    };
    render_red(&workspace, "");
    workspace.run("tier derive game.muto --from main --tier small --size 96x54");
    let before = tier(&workspace, "main");
    workspace.run(&again(&format!("--budget 3000 --frame-budget {FRAMES}")));
    assert_eq!(tier(&workspace, "main"), before);

    let said = workspace.run(&again("--budget 4000 --frame-budget 200")).stderr;
    assert_has(&said, &format!("tier main keeps {PLATES} plates with their depths and lights"));
    let [frames, stand_ins] = counts(&tier(&workspace, "main"), ["layered", "stand_ins"]);
    // Most of the old frames are near enough to serve, and each serves once.
    assert!(frames == 200 && (200 - FRAMES..100).contains(&stand_ins), "{frames} {stand_ins}");
    assert_eq!(counts(&tier(&workspace, "small"), ["layered", "stand_ins"]), [frames, stand_ins]);
    workspace.run("verify game.muto --decode");
    assert_shows_hero(&workspace);

    drawn(&workspace, []);
    render_red(&workspace, "");
    assert_eq!(drawn(&workspace, ["plate 128x72", "figure"]), [0, stand_ins]);
    assert_eq!(tier(&workspace, "main")["stand_ins"], 0);
    assert_eq!(tier(&workspace, "small")["stand_ins"], 0, "they are withdrawn");
    assert_shows_hero(&workspace);

    assert_has(
        &workspace.fail(&again("--budget 3000 --frame-budget 60")),
        "add --force to discard",
    );
}

/// The jump is raised, so that no old frame of a jump is near enough to serve.
const RECUT: &str = "tabulate -o game.muto -j 1 --algorithm lattice --keep-frames --budget 4000 --frame-budget 200 -- python3 hero.py higher";

fn render_recut(workspace: &Workspace, options: &str) -> Value {
    let options = format!("-j 1 --check 0 --json {options}");
    workspace.run(&render_command(&options, "dusk higher")).json()
}

#[test]
fn new_figures_replace_only_the_kept_stand_ins_that_they_improve_on() {
    let workspace = hero("");
    render_red(&workspace, "");
    workspace.run(RECUT);
    // A figure that lies in two shards would count twice.
    workspace.run("compact game.muto");
    let [kept] = counts(&tier(&workspace, "main"), ["figures"]);
    assert!(render_recut(&workspace, "--fraction 0.1")["rendered"].as_u64().unwrap() > 0);
    let [figures] = counts(&tier(&workspace, "main"), ["figures"]);
    assert!(figures + 20 >= kept, "{figures} of {kept}");
    assert_shows_poses(&workspace);
}

#[test]
fn a_plate_whose_stand_ins_are_to_redo_is_drawn_once_although_they_stay_stand_ins() {
    let workspace = hero("");
    workspace.run(&render_command("-j 1 --check 0 --where y=6..6", ""));
    // The frames of the tick then lie on two plates, so the rebuild cannot know which is current.
    render_red(&workspace, "--where y=6..6 --redo --fraction 0.5");
    workspace.run(&RECUT.replace(" -- ", " --force -- "));
    assert!(counts(&tier(&workspace, "main"), ["frames_to_redo"])[0] > 8);
    drawn(&workspace, []);
    render_recut(&workspace, "--where y=6..6 --fraction 0.2");
    assert_eq!(counts(&tier(&workspace, "main"), ["frames_to_redo"]), [0]);
    render_recut(&workspace, "--where y=6..6 --fraction 0.6");
    assert_eq!(drawn(&workspace, ["plate 128x72"]), [1]);
}
