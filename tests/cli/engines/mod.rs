//! The adapters and the farms, against the real programs. tools/check-engines installs those.

mod blender;
mod slurm;

use image::RgbImage;
use mutoscope::Pack;

use crate::render::farm::{local_frames, stored};
use crate::render::layers;
use crate::render::layers::farm::{assert_has_figures, farm_command};
use crate::support::*;
use crate::window::desktop::Desktop;

/// A file name that a shell, Slurm or Open Job Description would take for more than text.
const HOSTILE: &str = "a b'c\"$HOME `x` %j {{Param.Job}};.py";

fn starter() -> Workspace {
    let workspace = Workspace::new();
    workspace.run("starter .");
    workspace
}

/// Solves game.muto, plays that run in a window, and gives each of its pictures with its variables.
fn play_a_win(workspace: &Workspace) -> Vec<(RgbImage, Vec<f64>)> {
    let run = workspace.run("solve game.muto").stdout;
    let ids = workspace.replay(&run, "--frames out").stdout;
    let desktop = Desktop::new(workspace);
    let (log, _) = desktop.play("--controls controls.txt --exit-at-end").finish();
    assert!(log.iter().map(|row| &row.state).eq(ids.lines()));
    assert!(log.iter().all(|row| row.corrupt == 0));
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let values = |id: &str| pack.values(pack.states().nth(id.parse().unwrap()).unwrap()).unwrap();
    let shown = |(tick, id)| (workspace.image(&format!("out/{tick:06}.png")), values(id));
    ids.lines().enumerate().map(shown).collect()
}

/// Where the pixels of a kind lie across the picture, from -1 to 1.
fn centre(picture: &RgbImage, is_kind: impl Fn([u8; 3]) -> bool) -> Option<f64> {
    let across: Vec<f64> = (picture.enumerate_pixels())
        .filter(|(_, _, pixel)| is_kind(pixel.0))
        .map(|(x, ..)| (f64::from(x) + 0.5) / f64::from(picture.width()) * 2.0 - 1.0)
        .collect();
    (!across.is_empty()).then(|| across.iter().sum::<f64>() / across.len() as f64)
}

fn correlation(pairs: &[[f64; 2]]) -> f64 {
    let mean = [0, 1].map(|at| pairs.iter().map(|pair| pair[at]).sum::<f64>() / pairs.len() as f64);
    let moment = |a: usize, b: usize| {
        pairs.iter().map(|pair| (pair[a] - mean[a]) * (pair[b] - mean[b])).sum::<f64>()
    };
    moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()
}

#[test]
#[ignore = "needs Gymnasium and Xvfb; tools/check-engines runs it"]
fn mountain_car_is_won_in_its_graph_and_in_the_real_environment() {
    let workspace = starter();
    let game = "python3 gym_adapter.py MountainCar-v0";
    workspace.run(&format!("tabulate -o game.muto --budget 5000 -- {game}"));
    workspace.run(&format!("render game.muto --tier main --size 150x100 -- {game}"));
    let run = play_a_win(&workspace);
    assert!(run.last().unwrap().1[0] >= 0.5);
    // The hill is in every picture, so the car is what is dark here and not at the start.
    let car = |(picture, values): &(RgbImage, Vec<f64>)| {
        let mut rest = picture.clone();
        let start = run[0].0.pixels();
        rest.pixels_mut()
            .zip(start)
            .filter(|(_, old)| old[0] < 200)
            .for_each(|(new, _)| new.0 = [255; 3]);
        Some([centre(&rest, |pixel| pixel[0] < 60)?, values[0]])
    };
    assert!(correlation(&Vec::from_iter(run.iter().filter_map(car))) > 0.98);
    let exact = workspace.run("solve game.muto --exact -o exact.txt").stderr;
    let mut real = workspace.tool("python3", "gym_adapter.py MountainCar-v0 --run exact.txt");
    let verdict = exits_with(0, &mut real).stdout;
    let ticks = exact.split(' ').nth_back(1).unwrap();
    assert_has(&verdict, &format!("win after {ticks} steps"));
}

#[test]
#[ignore = "needs Gymnasium; tools/check-engines runs it"]
fn each_classic_control_game_ends_as_it_should() {
    let workspace = starter();
    let end = |game: &str, state: &str| {
        let step = format!("{{\"op\":\"step\",\"states\":[{state},{state}],\"controls\":[0,0]}}");
        let draw = format!(
            "{{\"op\":\"render\",\"size\":[64,36],\"states\":[{state}],\"paths\":[\"{game}.png\"]}}"
        );
        workspace.write("requests", format!("{step}\n{draw}\n"));
        let mut adapter = workspace.tool("python3", &format!("gym_adapter.py {game}"));
        adapter.stdin(std::fs::File::open(workspace.path("requests")).unwrap());
        let replies = exits_with(0, &mut adapter).stdout;
        let picture = workspace.image(&format!("{game}.png"));
        assert!(picture.dimensions() == (64, 36) && picture.pixels().any(|pixel| pixel[2] < 200));
        let reply: serde_json::Value =
            serde_json::from_str(replies.trim().lines().next().unwrap()).unwrap();
        reply["outcomes"].to_string()
    };
    assert_eq!(end("MountainCarContinuous-v0", "[0.49,0.05]"), r#"["win","win"]"#);
    assert_eq!(end("Acrobot-v1", "[3.1,0,0,0]"), r#"["win","win"]"#);
    assert_eq!(end("CartPole-v1", "[0,0,0.3,0]"), r#"["lose","lose"]"#);
    assert_eq!(end("Pendulum-v1", "[0,0]"), "[null,null]");
}

#[test]
#[ignore = "needs pygame, which comes with Gymnasium; tools/check-engines runs it"]
fn the_documented_python_game_is_stored_in_layers_and_its_ball_rolls_behind_the_post() {
    let page = include_str!("../../../docs/adapters.md");
    let mut blocks = page.split("```python\n").filter_map(|rest| rest.split_once("```"));
    let (game, rest) = blocks.find(|(code, _)| code.contains("import pygame")).unwrap();
    let workspace = starter();
    workspace.write("ball.py", game);
    let commands = rest.lines().filter_map(|line| line.strip_prefix("mutoscope "));
    for command in commands.take(2) {
        let said = workspace.run(command).stderr;
        assert!(!said.contains("warning"), "{said}");
    }
    let ids = workspace.replay("right 11", "--frames out").stdout;
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let mut passes = 0;
    for (tick, id) in ids.lines().enumerate() {
        let x = pack.values(pack.states().nth(id.parse().unwrap()).unwrap()).unwrap()[0];
        let middle = (160.0 * (1.0 + x)) as u32;
        let picture = workspace.image(&format!("out/{tick:06}.png"));
        for across in middle - 40..middle + 40 {
            let [red, green, _] = picture[(across, 108)].0;
            let is_red = red > 200 && green < 80;
            match across.abs_diff(middle) {
                // The post covers the pixels from 224 to 235.
                gap if (226..234).contains(&across) => {
                    assert!(!is_red, "tick {tick}");
                    passes += u32::from(gap < 30);
                }
                _ if (221..239).contains(&across) => {}
                ..=33 => assert!(is_red, "tick {tick}, at {across}"),
                39.. => assert!(!is_red, "tick {tick}, at {across}"),
                _ => {}
            }
        }
    }
    assert!(passes > 0);
}

#[test]
#[ignore = "needs Godot; tools/check-engines runs it"]
fn a_godot_project_is_tabulated_through_its_engine() {
    let workspace = starter();
    let game =
        "--tcp -- godot3-server --path godot --fixed-fps 30 --disable-render-loop -s mutoscope.gd";
    // In this copy the box jumps only under a chord, so both of its members' actions must be pressed.
    let script = workspace.read("godot/game.gd");
    let with_chord = script
        .replace(r#""ui_up"}"#, r#""ui_up", "left": "ui_left", "left+up": ""}"#)
        .replace(r#"["up"]"#, r#"["up", "left"]"#)
        .replace("if is_standing", r#"if Input.is_action_pressed("ui_left") and is_standing"#);
    workspace.write("godot/game.gd", with_chord);
    let said = workspace.run(&format!("tabulate -o game.muto --budget 2000 {game}")).stderr;
    assert_has(&said, "tabulated by parts");
    let run = workspace.run("solve game.muto").stdout;
    assert_has(&run, "left+up");
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let fall = |id: &str| pack.values(pack.states().nth(id.parse().unwrap()).unwrap()).unwrap()[2];
    let falls = Vec::from_iter(workspace.replay(&run, "").stdout.lines().map(fall));
    assert!(falls.windows(2).filter(|pair| pair[1] < pair[0] - 400.0).count() >= 2, "{run}");
    let mut state = pack.start();
    while pack.outcome(state).unwrap().is_none() {
        state = pack.next(state, 0).unwrap();
    }
    // With no jump, the box runs off the first ledge, which ends at 400, and falls.
    let values = pack.values(state).unwrap();
    assert_eq!(pack.outcome(state).unwrap(), Some(mutoscope::Outcome::Lose));
    assert!((416.0..520.0).contains(&values[0]) && values[1] > 300.0, "{values:?}");

    for (old, new, cause) in [
        (":fall", ":fell", "no number at :fell"),
        ("return \"lose\"", "return $Nothing.name", "outcome() failed"),
        (
            "\tbumped = ",
            "\tif fall > 300: get_tree().reload_current_scene()\n\tbumped = ",
            "freed or reloaded",
        ),
    ] {
        workspace.write("godot/game.gd", script.replace(old, new));
        assert_has(&workspace.fail(&format!("tabulate -o bad.muto --budget 999 {game}")), cause);
    }
}

#[test]
#[ignore = "needs openjd; tools/check-engines runs it"]
fn an_open_job_description_bundle_is_accepted_and_completes() {
    let workspace = crate::render::tiers::workspace(10, "");
    let expected = local_frames(&workspace, 50);
    workspace.write(HOSTILE, workspace.read("painter.py"));
    let mut plan =
        workspace.command("render game.muto --tier farm --size 32x18 --farm openjd --chunk 8");
    plan.args(["--job", &format!("{HOSTILE}.farm"), "--", "python3", HOSTILE, "50"]);
    let template = exits_with(0, &mut plan).stdout;
    for action in ["check", "run"] {
        exits_with(0, workspace.tool("openjd", action).arg(template.trim_end()));
    }
    assert_eq!(stored(&workspace.path("game.muto")), expected);

    let workspace = layers::hero("");
    let template =
        workspace.run(&farm_command("openjd", "--fraction 0.2 --chunk 16", "dusk")).stdout;
    exits_with(0, workspace.tool("openjd", "run").arg(template.trim_end()));
    assert_has_figures(&workspace, layers::FRAMES / 5);
}
