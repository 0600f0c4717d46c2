//! `runner`, and the add-on that runs it. `lane.py` describes the shot.

use serde_json::Value;

use super::{is_red, run_script};
use crate::engines::{centre, starter};
use crate::render::layers::tools::{counts, tier};
use crate::support::*;

const SETTINGS: &str = r#"blend = "lane.blend"
hero = "Runner"
ground = ["Floor"]
obstacles = ["Fence", "Posts", "Lift"]
"#;
const RUNNER: &str = "runner lane.toml -o game.muto --fraction 0.001";
const TICKS: u64 = 25;

fn build(workspace: &Workspace, arguments: &str) {
    workspace.write("lane.py", include_str!("lane.py"));
    run_script(workspace, &format!("--factory-startup -P lane.py -- {arguments}"));
}

/// Returns the tick on which a run ends, and the report of its end.
fn ending(workspace: &Workspace, controls: &str) -> (usize, Value) {
    let ticks = workspace.replay(controls, "").stdout.lines().count() - 1;
    (ticks, workspace.replay(controls, "--json").json())
}

/// Returns where the hero is across the last picture of a run, and how many of its pixels he has.
fn hero(workspace: &Workspace, controls: &str) -> (f64, usize) {
    let ticks = workspace.replay(controls, "--frames out").stdout.lines().count() - 1;
    let picture = workspace.image(&format!("out/{ticks:06}.png"));
    (centre(&picture, is_red).unwrap(), picture.pixels().filter(|it| is_red(it.0)).count())
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn a_shot_becomes_a_game_and_a_second_run_does_only_what_has_changed() {
    let workspace = Workspace::new();
    build(&workspace, "1");
    let film = std::fs::read(workspace.path("lane.blend")).unwrap();
    let settings = |height: f64| {
        let more = "coins = ['Near', 'High']\nhazards = 'Spikes'\nwidth = 4\nfigures = 12";
        workspace.write("lane.toml", format!("{SETTINGS}{more}\n[jump]\nheight = {height}\n"));
    };
    let run = || workspace.run(&format!("{RUNNER} --json"));
    settings(0.8);
    let first = run();
    assert_has(&first.stderr, "The preview can be played now");
    assert!(!first.stderr.contains("out of the picture"));
    assert_has(&first.stderr, r#"the coin "High" is out of reach"#);
    let report = first.json();
    assert_eq!(report["coins_out_of_reach"], serde_json::json!(["High"]));
    assert!(report["agreement"].as_f64().unwrap() >= 0.98, "{report}");
    assert_eq!(counts(&report, ["rendered_plates", "width"]), [TICKS, 96]);
    assert!(workspace.image("game.muto.runner/map.png").width() > 500);
    assert_eq!(std::fs::read(workspace.path("lane.blend")).unwrap(), film);

    assert_eq!(ending(&workspace, "none 30").0, 8);
    let (ticks, end) = ending(&workspace, "left 30");
    assert_eq!((ticks, &end["tallies"]), (14, &serde_json::json!({ "coins": 1, "lives": 2 })));
    assert_eq!(ending(&workspace, "left 2\nnone 30").0, 20);
    assert_eq!(ending(&workspace, "left 2\nnone 14\njump 1\nnone 9").1["outcome"], "win");
    assert!(hero(&workspace, "left 4").0 < -0.15 && hero(&workspace, "right 4").0 > 0.15);

    let again = run().json();
    assert_eq!((&again["planned"], &again["agreement"]), (&0.into(), &Value::Null));
    settings(1.1);
    let higher = run().json();
    assert!(higher["rendered_plates"] == 0 && higher["agreement"].is_f64(), "{higher}");

    build(&workspace, "1 moved");
    let [plates] = counts(&run().json(), ["rendered_plates"]);
    assert!((2..8).contains(&plates), "{plates}");
    assert_eq!(counts(&tier(&workspace, "preview"), ["frames_to_redo"]), [0]);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn a_huge_shot_seen_from_the_front_handles_the_same_and_its_jump_plays_the_action() {
    let workspace = Workspace::new();
    build(&workspace, "100 facing");
    workspace
        .write("lane.toml", format!("{SETTINGS}pan = true\nfigures = 1\njump.action = 'Spread'"));
    let report = workspace.run("runner lane.toml -o game.muto --size 64x36 --json").json();
    assert_eq!(counts(&report, ["width", "stand_ins"]), [83, 0]);
    // The fence is now on the screen's left.
    assert_eq!(ending(&workspace, "left 30").0, 8);
    assert_eq!(ending(&workspace, "right 30").0, 14);
    let [running, jumping] = ["none 3", "jump 3"].map(|controls| hero(&workspace, controls).1);
    assert!(jumping > 2 * running, "{jumping} and {running}");
    assert_eq!(workspace.image("out/000000.png").dimensions(), (64, 36));

    let estimate = workspace.run("runner lane.toml -o game.muto --estimate").stdout;
    assert_has(&estimate, "The final pictures will take about");
    assert!(!workspace.path("game.muto/tiers/final").exists());
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn a_shot_that_cannot_be_a_game_is_refused_with_the_line_and_a_remedy() {
    let workspace = Workspace::new();
    let refusal = |settings: &str| {
        workspace.write("lane.toml", settings);
        workspace.fail(RUNNER)
    };
    build(&workspace, "1");
    let said = refusal(&(SETTINGS.replace("Fence", "Fense") + "jump.action = 'spred'"));
    assert_has(&said, r#"line 4: unknown object or collection "Fense"; did you mean "Fence"?"#);
    assert_has(&said, r#"line 5: unknown action "spred"; did you mean "Spread"?"#);
    assert_has(&refusal(&format!("{SETTINGS}width = 9")), "line 3: the ground ends 3.9");
    let said = refusal(&format!("{SETTINGS}width = 7.9").replace("Lift", "Wall"));
    assert_has(&said, "the hero can be steered out of the picture on 25 frames");
    assert_has(&said, r#"every run has ended by frame 33, the last at "Wall""#);
    assert_has(&said, "add [jump]");
    let map = workspace.image("game.muto.runner/map.png");
    assert!(map.pixels().filter(|pixel| is_red(pixel.0)).count() > 1000);
    for (word, cause) in [
        ("still", r#"line 2: "Runner" does not move"#),
        ("short", "line 3: there is no ground under the hero on frame 30"),
        ("blind", "line 1: the shot has no camera"),
    ] {
        build(&workspace, &format!("1 {word}"));
        assert_has(&refusal(SETTINGS), cause);
    }
    assert!(!workspace.path("game.muto").exists());
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn the_addon_installs_from_its_zip_and_its_buttons_make_and_publish_a_game() {
    let workspace = starter();
    build(&workspace, "1");
    workspace.write("panel.py", include_str!("panel.py"));
    let mut blender =
        workspace.tool("blender", "--python-exit-code 1 -b lane.blend -P panel.py --");
    blender.arg(env!("CARGO_BIN_EXE_mutoscope")).env("XDG_CONFIG_HOME", workspace.path("config"));
    exits_with(0, &mut blender);
    assert_has(&workspace.read("lane.toml"), "obstacles = [\"Fence\"]\n");
    let info = workspace.run("info lane.muto --json").json();
    assert_eq!(
        (&info["title"], &info["tiers"][0]["name"]),
        (&"The \"lane\" é".into(), &"final".into())
    );
    assert!(workspace.path("lane.site.zip").is_file());
}
