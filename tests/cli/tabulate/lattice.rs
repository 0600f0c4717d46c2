//! The lattice and its nudge, through every command that makes or shows them.

use mutoscope::Pack;
use serde_json::Value;

use crate::support::*;

const BUDGETS: &str = "--algorithm lattice --budget 3000 --frame-budget 110";
const RUNS: [&str; 3] = ["right 12", "left 3\nnone 9", "none 2\nright 5\nleft 2\nnone 3"];

fn puck() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/sources-3"), ".");
    workspace
}

fn tabulated(words: &str) -> Workspace {
    let workspace = puck();
    workspace.run(&format!("tabulate -o game.muto {BUDGETS} -- python3 puck.py {words}"));
    workspace
}

/// Returns the most pixels by which the puck in `replay`'s pictures misses its state's own place.
fn largest_miss(workspace: &Workspace) -> f64 {
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let mut largest = 0f64;
    for run in RUNS {
        for (tick, state) in workspace.replay(run, "--frames out").stdout.lines().enumerate() {
            let picture = workspace.image(&format!("out/{tick:06}.png"));
            let white = (0..picture.width()).filter(|&x| picture[(x, 22)][1] > 165);
            let white = Vec::from_iter(white.map(|x| f64::from(x) + 0.5));
            assert!((13..=15).contains(&white.len()), "{run:?}, tick {tick}: {white:?}");
            let seen =
                white.iter().sum::<f64>() / white.len() as f64 - f64::from(picture.width()) / 2.0;
            let state = pack.states().nth(state.parse().unwrap()).unwrap();
            largest = largest.max((seen - pack.values(state).unwrap()[0]).abs());
        }
    }
    largest
}

#[track_caller]
fn assert_nudged(workspace: &Workspace) {
    let miss = largest_miss(workspace);
    assert!(miss < 1.0, "{miss}");
    assert_eq!(workspace.run("verify game.muto --decode").stderr.matches("warning").count(), 0);
}

fn evaluated(workspace: &Workspace, words: &str) -> (Value, String) {
    let printed = workspace
        .run(&format!("evaluate game.muto --json --attempts 0 -- python3 puck.py {words}"));
    (printed.json()["packs"][0].clone(), printed.stderr)
}

fn ratio(measures: &Value) -> f64 {
    measures["jerk"].as_f64().unwrap() / measures["state_jerk"].as_f64().unwrap()
}

#[test]
fn patches_are_nudged_to_each_state_and_whole_frames_step_as_evaluate_says() {
    let workspace = tabulated("");
    let (measures, said) = evaluated(&workspace, "");
    assert_has(&said, "takes the local variables as nudged");
    assert_eq!((ratio(&measures), &measures["assumes_nudge"]), (1.0, &Value::Bool(true)));

    workspace.run("render game.muto --tier whole --size 192x48 --no-patches -- python3 puck.py");
    let (measures, said) = evaluated(&workspace, "");
    assert!(largest_miss(&workspace) > 2.0 && ratio(&measures) > 2.0 && !said.contains("nudged"));

    workspace.run("tier drop game.muto --tier whole --force");
    assert_eq!(workspace.run("info game.muto --json").json()["format"], FORMAT);
    workspace.run("render game.muto --tier main --size 192x48 -- python3 puck.py");
    assert_nudged(&workspace);
    assert!(ratio(&evaluated(&workspace, "").0) < 1.2);

    workspace.run("render game.muto --tier main --where z=3..6 --redo -- python3 puck.py");
    workspace.run("compact game.muto");
    assert_nudged(&workspace);
    let again =
        workspace.run(&format!("tabulate -o game.muto {BUDGETS} --keep-frames -- python3 puck.py"));
    assert_has(&again.stderr, "keeps 110 frames, with 0 left");
    assert_nudged(&workspace);
}

#[test]
fn a_lattice_that_is_cut_afresh_keeps_the_patches_that_are_near_and_still_places_them_right() {
    let workspace = tabulated("");
    let render = "render game.muto --tier main --size 192x48 --json -- python3 puck.py";
    workspace.run(render);
    workspace
        .run(&format!("tabulate -o game.muto {BUDGETS} --keep-frames -- python3 puck.py left"));
    let rendered = workspace.run(&format!("{render} left")).json()["rendered"].as_u64().unwrap();
    assert!(rendered < 110 / 4, "{rendered}");
    assert_nudged(&workspace);
}

#[test]
fn a_game_with_no_marks_is_nudged_once_its_patches_are_derived() {
    let workspace = tabulated("plain");
    assert!(ratio(&evaluated(&workspace, "plain").0) > 2.0);
    workspace.run("render game.muto --tier whole --size 192x48 -- python3 puck.py plain");
    workspace.run("tier derive game.muto --from whole --tier light --patches");
    workspace.run("tier drop game.muto --tier whole --force");
    assert_nudged(&workspace);
}

#[cfg(target_os = "linux")]
#[test]
fn a_farms_output_is_nudged() {
    let workspace = tabulated("");
    workspace.run("render game.muto --tier main --size 192x48 --farm openjd --chunk 60 --worker mutoscope -- python3 puck.py");
    let status = workspace.run("farm status game.main.farm --json").json();
    for chunk in 0..status["chunks"].as_u64().unwrap() {
        workspace.run(&format!("farm work game.main.farm --chunk {chunk}"));
    }
    workspace.run("farm merge game.main.farm");
    assert_nudged(&workspace);
}

#[test]
fn it_gives_the_same_bytes_for_any_jobs_and_exports_every_variable() {
    let workspace = tabulated("");
    workspace.run(&format!("tabulate -o other.muto {BUDGETS} --jobs 5 -- python3 puck.py"));
    assert!(workspace.files("game.muto") == workspace.files("other.muto"));

    workspace.run("export game.muto --folder out");
    workspace.run("import out/states.csv -o back.muto");
    let [pack, back] =
        ["game.muto", "back.muto"].map(|name| Pack::open(workspace.path(name)).unwrap());
    assert!(pack.states().all(|state| pack.values(state).unwrap() == back.values(state).unwrap()));
    let [first, second] =
        ["game", "back"].map(|name| workspace.run(&format!("info {name}.muto --json")).json());
    assert_eq!(first["graph_hash"], second["graph_hash"]);
}

#[test]
fn tabulate_says_which_algorithm_it_chose_and_how_fair_the_pack_is() {
    let workspace = puck();
    let printed =
        workspace.run("tabulate -o game.muto --frame-budget 200 --json -- python3 puck.py");
    assert_has(&printed.stderr, "chose lattice: it follows the game closely");
    assert_has(&printed.stderr, "Agreement with the live game: ");
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    let summary = printed.json();
    assert!(summary["frames"] == 200 && summary["agreement"].as_f64() > Some(0.97));
    let attempts =
        format!("evaluate game.muto --json --attempts {} -- python3 puck.py", summary["attempts"]);
    assert_eq!(workspace.run(&attempts).json()["packs"][0]["agreement"], summary["agreement"]);

    let coarse =
        workspace.run("tabulate -o game.muto --force --budget 60 --chain 12 -- python3 puck.py");
    assert_has(
        &coarse.stderr,
        "% of attempts end as they do in the live game; --algorithm lattice",
    );
    let safe = workspace
        .run("tabulate -o game.muto --force --budget 60 --chain 12 -- python3 puck.py left");
    assert_has(&safe.stderr, "the game can be lost, but this pack cannot");

    let refusal = workspace.fail("tabulate -o game.muto --force --algorithm lattice --budget 900 --chain 4 -- python3 puck.py");
    assert_has(&refusal, "no --chain");
    exits_with(
        2,
        &mut workspace.command("tabulate -o game.muto --frame-budget 0 -- python3 puck.py"),
    );
    exits_with(2, &mut workspace.command("tabulate -o game.muto -- python3 puck.py"));
}

/// These expectations never change.
#[test]
fn the_frozen_pack_of_format_3_plays_as_it_did() {
    let workspace = puck();
    workspace.copy_in(format!("{FIXTURES}/lattice-3.muto"), "game.muto");
    let info = workspace.run("info game.muto --json").json();
    assert_eq!(
        (&info["format"], &info["frames"], &info["graph_hash"]),
        (&3.into(), &110.into(), &"1a97045ca066f3fd".into())
    );
    assert_nudged(&workspace);
    let printed = workspace.replay(RUNS[0], "--audio out.wav");
    assert_eq!(
        printed.stdout.replace('\n', " "),
        "0 3 12 35 81 158 264 416 645 1001 1468 2046 2501 "
    );
    let [left, _] = workspace.read_wav("out.wav");
    assert!(level_at(&left[1600..8000], 3000.0) < level_at(&left[12_800..19_200], 3000.0) - 0.02);
    workspace.run("render game.muto --tier again --size 192x48 -- python3 puck.py");
}
