//! Layers from a farm's workers, with no scheduler.

use std::collections::HashMap;

use super::tools::{assert_shows_hero, assert_shows_poses, counts, tier};
use super::{FRAMES, PLATES, drawn, hero};
use crate::support::*;

const JOB: &str = "game.main.farm";

/// The command that plans a job for the tier `main` on `engine`.
pub fn farm_command(engine: &str, options: &str, words: &str) -> String {
    format!(
        "render game.muto --tier main --size 128x72 --farm {engine} {options} -- python3 hero.py {words}"
    )
}

/// Checks that the tier has every frame in layers, of which all but `figures` are stand-ins.
pub fn assert_has_figures(workspace: &Workspace, figures: u64) {
    let keys = ["layered", "stand_ins", "frames_to_redo"];
    assert_eq!(counts(&tier(workspace, "main"), keys), [FRAMES, FRAMES - figures, 0]);
    assert_shows_hero(workspace);
}

fn status(workspace: &Workspace) -> [u64; 2] {
    counts(
        &workspace.run(&format!("farm status {JOB} --json")).json(),
        ["chunks", "rendered_frames"],
    )
}

fn finish(workspace: &Workspace) {
    let [chunks, _] = status(workspace);
    for chunk in 0..chunks {
        workspace.run(&format!("farm work {JOB} --chunk {chunk}"));
    }
    workspace.run(&format!("farm merge {JOB}"));
}

#[test]
fn workers_draw_each_plate_once_through_a_fraction_a_failed_try_and_a_second_job() {
    let workspace = hero("");
    let requests = ["plate 128x72", "figure"];
    // The submitting machine lacks the renderer.
    std::fs::rename(workspace.path("hero.py"), workspace.path("away.py")).unwrap();
    workspace.run(&farm_command("openjd", "--fraction 0.2 --chunk 16", "dusk"));
    std::fs::rename(workspace.path("away.py"), workspace.path("hero.py")).unwrap();
    let mut first_try = workspace.command(&format!("farm work {JOB} --chunk 0"));
    assert_has(&exits_with(1, first_try.env("FAIL_AFTER", "1")).stderr, "out of paint");
    assert_eq!(status(&workspace)[1], 1);
    finish(&workspace);
    assert_eq!(drawn(&workspace, requests), [PLATES, FRAMES / 5]);
    assert_has_figures(&workspace, FRAMES / 5);

    workspace.run(&farm_command("openjd", "", "dusk"));
    let playing = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    finish(&workspace);
    assert!(playing.jpeg(playing.start()).unwrap().is_some());
    assert_eq!(drawn(&workspace, requests), [0, FRAMES - FRAMES / 5]);
    assert_has_figures(&workspace, FRAMES);
    workspace.run("verify game.muto --decode");
}

#[test]
fn a_job_to_redo_replaces_plates_and_stand_ins_although_its_chunks_are_merged_one_by_one() {
    let workspace = hero("");
    workspace.run(&farm_command("openjd", "--fraction 0.1", ""));
    finish(&workspace);
    drawn(&workspace, []);
    workspace.run(&farm_command("openjd", "--redo --fraction 0.2 --chunk 8", "dusk"));
    workspace.run(&format!("farm work {JOB} --chunk 0"));
    assert_has(&workspace.fail(&format!("farm merge {JOB}")), "still to be rendered");
    finish(&workspace);
    assert_eq!(drawn(&workspace, ["plate 128x72", "figure"]), [PLATES, FRAMES / 5]);
    assert_has_figures(&workspace, FRAMES / 5);
}

#[test]
fn the_stand_ins_of_a_plate_that_chunks_share_come_from_all_their_figures() {
    let workspace = hero("static");
    workspace.run("tabulate -o game.muto --force -j 1 --algorithm lattice --budget 6000 --frame-budget 1200 -- python3 hero.py static");
    // One frame is chosen of each pose in the air, so each of the two chunks lacks some pose.
    let list = workspace.run("frames export game.muto --tier main").stdout;
    let column = list.lines().next().unwrap().split(',').position(|name| name == "air").unwrap();
    let mut counts_of_poses = HashMap::new();
    let chosen = list.lines().skip(1).filter_map(|row| {
        let air = row.split(',').nth(column).unwrap();
        let count = counts_of_poses.entry(air).or_insert(0);
        *count += 1;
        row.split(',').next().filter(|_| *count <= if air == "0" { 256 } else { 1 })
    });
    let options = format!("--frames {}", Vec::from_iter(chosen).join(","));
    workspace.run(&farm_command("openjd", &options, "static dusk"));
    assert_eq!(status(&workspace)[0], 2);
    finish(&workspace);
    assert_shows_poses(&workspace);
    assert_shows_hero(&workspace);
}
