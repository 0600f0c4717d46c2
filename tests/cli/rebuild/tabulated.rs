//! Tabulating a game again, over a pack that has frames and edits. These tests need python3.

use std::collections::HashMap;

use crate::render::patches::{ROAD, road};
use crate::support::*;

const AGAIN: &str = "tabulate -o game.muto --budget 500 --chain 1 --no-smooth";
const EDITS: &str = "# Order 4471\ntitle = \"My road\"\ncredits = \"CC0\"\nlatch_ms = 90\nkeys.left = [\"KeyJ\"]\nlabels.right = \"East\"\n";

fn render(workspace: &Workspace, tier: &str, options: &str) -> Printed {
    workspace.run(&format!("render game.muto --tier {tier} -j 1 --json {options}"))
}

fn rendered_and_edited() -> Workspace {
    let workspace = road();
    render(&workspace, "preview", "--size 128x48 --no-patches -- python3 road.py");
    render(&workspace, "full", "--size 256x96 --where z=0..6 -- python3 road.py");
    let manifest = workspace.read("game.muto/manifest.toml");
    workspace.write(
        "game.muto/manifest.toml",
        manifest.replace("title = \"road\"\n", "").replace("latch_ms = 500\n", EDITS),
    );
    workspace
}

/// Each picture, by its state's values.
fn pictures(workspace: &Workspace) -> HashMap<String, Option<Vec<u8>>> {
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    pack.states()
        .map(|state| (format!("{:?}", pack.values(state).unwrap()), pack.jpeg(state).unwrap()))
        .collect()
}

fn assert_has_edits(workspace: &Workspace) {
    let manifest = workspace.read("game.muto/manifest.toml");
    ["4471", "My road", "CC0", "latch_ms = 90", "KeyJ", "East"]
        .iter()
        .for_each(|edit| assert_has(&manifest, edit));
}

#[test]
fn every_unchanged_frame_is_kept_in_every_tier() {
    let workspace = rendered_and_edited();
    let before = pictures(&workspace);
    let said = workspace.run(&format!("{AGAIN} --keep-frames -- python3 road.py wall")).stderr;
    assert_has(&said, "tier preview keeps 35 frames, with 8 left to render, and loses 4");
    assert_has(&said, "tier full keeps 27 frames, with 16 left to render, and loses 2");
    for (values, picture) in pictures(&workspace) {
        assert!(picture == before.get(&values).cloned().flatten(), "{values}");
    }
    assert_has_edits(&workspace);
    assert_eq!(workspace.run("info game.muto --json").json()["format"], FORMAT);
    assert_eq!(workspace.run("verify game.muto --decode").stderr.matches("warning").count(), 0);
    assert_has(
        &workspace.run("publish game.muto -o site --draft").stderr,
        "a placeholder stands for",
    );
    assert_eq!(render(&workspace, "preview", "-- python3 road.py wall").json()["rendered"], 8);
    assert!(!workspace.path("game.muto.partial").exists());
}

#[test]
fn a_frame_that_was_to_be_redone_still_is() {
    let workspace = rendered_and_edited();
    workspace.write("drawn", "");
    let redo = "render game.muto --tier preview --no-patches --redo -j 1 -- python3 road.py dusk";
    exits_with(1, workspace.command(redo).env("FAIL_AFTER", "12"));
    let tiers = || workspace.run("info game.muto --json").json()["tiers"].clone();
    let before = tiers();
    assert!(before[1]["frames_to_redo"].as_u64() > Some(0));
    workspace.run(&format!("{AGAIN} --keep-frames -- python3 road.py"));
    assert_eq!(tiers(), before);
}

#[test]
fn it_refuses_to_keep_next_to_nothing_unless_forced() {
    let workspace = rendered_and_edited();
    let before = workspace.files("game.muto");
    workspace.write("renamed.py", ROAD.replace("\"lane\"", "\"track\""));
    workspace.write("moved.py", ROAD.replace("\"start\": [2, 0]", "\"start\": [2, 0.5]"));
    workspace.write("faster.py", ROAD.replace("state[1] + 1", "state[1] + 1.01"));
    for (game, cause) in [
        ("renamed", "no longer has the visible variable \"lane\""),
        ("moved", "0 frames can be kept"),
        ("faster", "2 frames can be kept"),
    ] {
        let message = workspace.fail(&format!("{AGAIN} --keep-frames -- python3 {game}.py"));
        assert_has(&message, cause);
        assert_has(&message, "add --force to discard");
        assert_has(&message, "tier full (29 frames");
        assert!(workspace.files("game.muto") == before);
    }
    workspace.run(&format!("{AGAIN} --keep-frames --force -- python3 moved.py"));
    assert!(pictures(&workspace).values().all(Option::is_none));
    assert_has_edits(&workspace);
    workspace.run("tabulate -o new.muto --budget 500 --keep-frames -- python3 road.py");
}

#[test]
fn one_tier_that_would_be_lost_needs_force_although_the_others_are_kept() {
    let workspace = road();
    render(&workspace, "preview", "--size 128x48 -- python3 road.py");
    let all = pictures(&workspace);
    workspace
        .run("tabulate -o new.muto --budget 500 --chain 1 --no-smooth -- python3 road.py wall");
    let new = mutoscope::Pack::open(workspace.path("new.muto")).unwrap();
    let stays = |values: &String| {
        new.states().any(|state| format!("{:?}", new.values(state).unwrap()) == *values)
    };
    let gone: [f64; 2] =
        serde_json::from_str(all.keys().filter(|values| !stays(values)).min().unwrap()).unwrap();
    let [lane, z] = gone;
    render(
        &workspace,
        "final",
        &format!("--size 256x96 --where lane={lane}..{lane} --where z={z}..{z} -- python3 road.py"),
    );
    let message = workspace.fail(&format!("{AGAIN} --keep-frames -- python3 road.py wall"));
    assert_has(&message, "add --force to discard tier final (1 frame");
    assert!(!message.contains("tier preview"));
}

#[test]
fn force_says_what_it_discards_and_keeps_the_edits() {
    let workspace = rendered_and_edited();
    let said = workspace.run(&format!("{AGAIN} --force -- python3 road.py")).stderr;
    assert_has(&said, "this will discard tier full (29 frames");
    assert_has(&said, "and tier preview (39 frames");
    assert_has_edits(&workspace);
    let info =
        workspace.run(&format!("{AGAIN} --force --json --title Highway -- python3 road.py")).json();
    assert_eq!((&info["title"], &info["format"]), (&"Highway".into(), &FORMAT.into()));

    workspace.write("other.py", ROAD.replace("\"right\"", "\"east\""));
    assert_has(
        &workspace.run(&format!("{AGAIN} --force -- python3 other.py")).stderr,
        "\"right\" is gone",
    );
    assert_has(&workspace.read("game.muto/manifest.toml"), "KeyJ");
}

#[test]
fn force_says_what_it_discards_of_a_pack_that_does_not_open() {
    let workspace = rendered_and_edited();
    let manifest = workspace.read("game.muto/manifest.toml");
    workspace.write("game.muto/manifest.toml", manifest.replace("\"CC0\"", "CC0"));
    assert_has(
        &workspace.fail(&format!("{AGAIN} --keep-frames -- python3 road.py")),
        "cannot be kept",
    );
    let said = workspace.run(&format!("{AGAIN} --force -- python3 road.py")).stderr;
    assert_has(
        &said,
        "discard all the frames of a pack that does not open, and its manifest's edits",
    );
}
