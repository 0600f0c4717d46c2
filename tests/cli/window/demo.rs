//! The first run. The demo keeps to the graph and the frame size that its cache has, so both are small here.
//! A test in `demo::showcase` checks the graph that users get.

use std::fs::File;
use std::process::Command;

use crate::support::*;
use crate::window::desktop::*;

const PACK: &str = "cache/mutoscope/canyon-short.muto";

fn in_workspace(workspace: &Workspace, arguments: &str) -> Command {
    let mut command = workspace.command(arguments);
    command.env("XDG_CACHE_HOME", workspace.path("cache"));
    command
}

/// Counts the frames that are done, and all that the pack needs.
fn baked(workspace: &Workspace) -> [u64; 2] {
    let summary = workspace.run(&format!("info {PACK} --json")).json();
    let tier = &summary["tiers"][0];
    let [shown, stand_ins, all] = [&tier["frames"], &tier["stand_ins"], &summary["frames"]]
        .map(|count| count.as_u64().unwrap_or(0));
    [shown - stand_ins, all]
}

/// By the white letters of the mark in the corner, below the tallies.
fn is_marked_live(game: &Game) -> bool {
    let corner = image::imageops::crop_imm(&game.screenshot(), 20, 54, 70, 20).to_image();
    corner.pixels().any(|pixel| is_near(pixel, [255; 3]))
        && corner.pixels().any(|pixel| pixel[0] < 90)
}

#[test]
fn a_damaged_cache_is_made_again_with_a_word_to_the_user() {
    let workspace = Workspace::new();
    workspace.write(&format!("{PACK}/manifest.toml"), "half a manif");
    let messages = File::create(workspace.path("messages.txt")).unwrap();
    let _demo = Process::start(in_workspace(&workspace, "demo --no-window").stderr(messages));
    wait_for("the tabulation", || workspace.read("messages.txt").contains("lattice"));
    assert_has(&workspace.read("messages.txt"), "the cached canyon is being made again");
}

#[test]
#[ignore = "needs Xvfb; tools/test runs it"]
fn it_plays_live_while_it_bakes_and_then_from_its_frames() {
    let workspace = Workspace::new();
    std::fs::create_dir_all(workspace.path("cache/mutoscope")).unwrap();
    workspace.run(&format!(
        "tabulate -o {PACK} --algorithm lattice --budget 200000 --frame-budget 1000 --game canyon-short"
    ));
    let desktop = Desktop::new(&workspace);
    let start = |options: &str| {
        desktop.start(in_workspace(
            &workspace,
            &format!("demo --size 640x360 --log log.csv {options}"),
        ))
    };

    // Nothing is baked during a run.
    workspace.write("idle.txt", "none 400");
    let game = start("--controls idle.txt --record lose.txt --exit-at-end");
    let (lost, messages) = game.finish();
    assert_has(&messages, "is partly baked");
    assert!(matches!(baked(&workspace), [0, 1000]));

    workspace
        .run(&format!("render {PACK} --tier baked --size 64x36 --frames 0 --game canyon-short"));
    let game = start("").focused();
    wait_for("the mark", || is_marked_live(&game));
    wait_for("the bake to get on", || baked(&workspace)[0] > 100);
    game.interrupt();
    game.finish();
    let [some, all] = baked(&workspace);
    assert!(some < all);

    let printed = exits_with(0, &mut in_workspace(&workspace, ""));
    assert_has(&printed.stderr, &format!("{} figures at 64x36 will take", all - some));
    for file in ["canyon-short.png", "canyon-short.wav", "canyon-short.controls"] {
        assert_has(
            &printed.stdout,
            &workspace.path(&format!("cache/mutoscope/{file}")).display().to_string(),
        );
    }
    let sheet = workspace.image("cache/mutoscope/canyon-short.png");
    assert_eq!(sheet.dimensions(), (4 * 64, 4 * 36));
    let cell =
        |at: u32| image::imageops::crop_imm(&sheet, at % 4 * 64, at / 4 * 36, 64, 36).to_image();
    assert!((1..16).all(|at| psnr(&cell(at - 1), &cell(at)) < 25.0));
    let [left, _] = workspace.read_wav("cache/mutoscope/canyon-short.wav");
    assert!(
        left.len() > 10 * 48_000
            && left[..10 * 48_000].chunks(12_000).all(|part| peak(part) > 0.02)
    );
    workspace.run(&format!("verify {PACK} --decode"));
    assert_eq!(workspace.run(&format!("info {PACK} --json")).json()["tiers"][0]["layered"], all);
    let shown = workspace
        .run(&format!("replay {PACK} --controls cache/mutoscope/canyon-short.controls --json"));
    assert_eq!(
        shown.json()["tallies"],
        serde_json::json!({"life": 3, "moths": 12}),
        "a perfect run"
    );

    // The last frame is baked while the window is open, and the mark goes.
    workspace.run(&format!(
        "tier derive {PACK} --from baked --tier copy --size 64x36 --frames 1-{}",
        all - 1
    ));
    workspace.run(&format!("tier drop {PACK} --tier baked --force"));
    workspace.run(&format!("tier derive {PACK} --from copy --tier baked --size 64x36"));
    let game = start("");
    wait_for("the mark", || is_marked_live(&game));
    wait_for("the frames", || !is_marked_live(&game));
    game.interrupt();
    assert_has(&game.finish().1, "is baked");

    let (won, _) =
        start("--controls cache/mutoscope/canyon-short.controls --record win.txt --exit-at-end")
            .finish();
    let pack = mutoscope::Pack::open(workspace.path(PACK)).unwrap();
    for (log, outcome) in [(won, "win"), (lost, "lose")] {
        let states: String = log.iter().map(|row| format!("{}\n", row.state)).collect();
        assert_eq!(
            workspace.run(&format!("replay {PACK} --controls {outcome}.txt")).stdout,
            states
        );
        let last = pack.states().nth(log[log.len() - 1].state.parse().unwrap()).unwrap();
        assert_eq!(pack.outcome(last).unwrap().unwrap().to_string(), outcome);
    }
}
