//! The frozen farm job that is half done. These tests need python3.
//!
//! The job has six chunks: 0 and 1 are merged, 2 is finished, 3 has one frame, and 4 and 5 are not begun.

use super::frozen_text;
use crate::render::farm::{move_job, stored};
use crate::support::*;

const PLAN: &str = "render game.muto --tier full --size 32x18 --farm openjd --chunk 20 \
                    --worker mutoscope -- python3 lanes.py 40";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/half-done-1"), ".");
    workspace.copy_in(format!("{FIXTURES}/sources-1"), ".");
    move_job(&workspace, "game.full.farm");
    workspace
}

#[test]
fn it_counts_its_chunks_and_merges_the_finished_one() {
    let workspace = workspace();
    let status = workspace.run("farm status game.full.farm --json").json();
    let counts = ["chunks", "finished_chunks", "merged_chunks", "frames", "rendered_frames"];
    assert_eq!(counts.map(|name| &status[name]), [6, 3, 2, 119, 61]);
    let held = || workspace.run("info game.muto --json").json()["tiers"][0]["frames"].clone();
    assert_eq!(held(), 40);
    assert_has(&workspace.fail("farm merge game.full.farm"), "3 chunks still to be rendered");
    assert_eq!(held(), 60);
}

#[test]
fn the_command_that_planned_it_takes_it_up_again() {
    let workspace = workspace();
    assert_has(&workspace.run(PLAN).stderr, "going on with the job");
    assert_eq!(workspace.run("farm status game.full.farm --json").json()["rendered_frames"], 61);
}

#[test]
fn it_is_finished_with_no_frame_drawn_twice_and_equals_a_local_render() {
    let workspace = workspace();
    for (chunk, drawn) in [0, 0, 0, 19, 20, 19].into_iter().enumerate() {
        let printed = workspace.run(&format!("farm work game.full.farm --chunk {chunk}"));
        assert_has(&printed.stdout, &format!("drew {drawn} frames"));
    }
    assert_eq!(workspace.run("farm merge game.full.farm --json").json()["frames"], 119);
    assert_eq!(workspace.run("verify game.muto --decode").stderr, "");

    let printed = workspace.replay(&frozen_text("tabulated-1.controls"), "--frames out");
    assert_eq!((printed.stdout.lines().last(), printed.stderr.as_str()), (Some("102"), ""));
    assert!(is_near(workspace.image("out/000020.png").get_pixel(4, 4), [220, 202, 40]));

    let from_farm = stored(&workspace.path("game.muto"));
    workspace.run("tier drop game.muto --tier full --force");
    workspace.run("render game.muto --tier local --size 32x18 -- python3 lanes.py 40");
    assert!(stored(&workspace.path("game.muto")) == from_farm);
}
