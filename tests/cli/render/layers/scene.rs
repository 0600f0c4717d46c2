//! A render after its scene has been edited.

use super::tools::{counts, tier};
use super::{FRAMES, PLATES, drawn, hero, render_command};
use crate::support::*;

const RUNS: [&str; 2] = ["right 10", "left 2\njump 1\nnone 3\njump 4"];

fn render(workspace: &Workspace, options: &str, words: &str) -> Printed {
    let options = format!("-j 1 --check 0 {options}");
    workspace.run(&render_command(&options, &format!("versioned {words}")))
}

/// Returns a workspace whose tier is whole, with an empty log.
fn rendered(options: &str, words: &str) -> Workspace {
    let workspace = hero("");
    render(&workspace, options, words);
    drawn(&workspace, []);
    workspace
}

fn layers_drawn(workspace: &Workspace) -> [u64; 2] {
    drawn(workspace, ["plate 128x72", "figure"])
}

fn to_redo(workspace: &Workspace) -> u64 {
    counts(&tier(workspace, "main"), ["frames_to_redo"])[0]
}

/// Requires that some runs look as they do in a tier that only ever had this scene.
fn assert_shows(workspace: &Workspace, options: &str, words: &str) {
    let fresh = rendered(options, words);
    for controls in RUNS {
        for each in [workspace, &fresh] {
            each.replay(controls, "--frames out");
        }
        for file in fresh.files("out").keys().map(|name| format!("out/{name}")) {
            let [found, wanted] = [workspace, &fresh].map(|each| each.image(&file));
            let gaps = found.iter().zip(wanted.iter()).map(|(a, b)| a.abs_diff(*b));
            assert!(gaps.max().unwrap() < 40, "{file} of {controls}");
        }
    }
}

#[test]
fn only_the_layers_that_look_different_are_drawn_again() {
    let workspace = rendered("", "");
    assert_has(&render(&workspace, "", "").stdout, "No frame was missing");
    assert_eq!(drawn(&workspace, [""]), [0]);
    assert_has(&render(&workspace, "", "unseen").stderr, "but tier main looks the same");
    assert_eq!(layers_drawn(&workspace), [0, 0]);

    assert_has(&render(&workspace, "", "sign").stderr, "and with it 2 plates of tier main");
    assert_eq!(layers_drawn(&workspace), [2, 0]);
    assert_shows(&workspace, "", "sign");

    render(&workspace, "", "sign stone");
    let [plates, figures] = layers_drawn(&workspace);
    assert!(plates == 1 && (5..FRAMES / 4).contains(&figures), "{plates}, {figures}");

    render(&workspace, "", "sign stone hat");
    assert_eq!(layers_drawn(&workspace), [0, FRAMES]);
    assert_shows(&workspace, "", "sign stone hat");
    assert_eq!(to_redo(&workspace), 0);
    assert!(!workspace.run("verify game.muto").stderr.contains("warning"));
}

#[test]
fn a_stopped_render_leaves_the_outdated_frames_marked_and_goes_on_where_it_was() {
    let workspace = rendered("", "");
    render(&workspace, "--where y=3..3", "sign");
    assert_eq!(layers_drawn(&workspace), [1, 0]);
    assert!(to_redo(&workspace) > 5);
    assert_has(&workspace.fail("publish game.muto -o site"), "half done");
    workspace.run("compact game.muto");
    workspace.run("tabulate -o game.muto -j 1 --algorithm lattice --budget 3000 --frame-budget 160 --keep-frames -- python3 hero.py");
    render(&workspace, "", "sign");
    assert_eq!(drawn(&workspace, ["plate 128x72", "figure", "sample"]), [1, 0, 0]);
    assert_shows(&workspace, "", "sign");

    // Every frame moves to its new plate at once, although few have their own figure again.
    render(&workspace, "--fraction 0.01", "dusk");
    assert_eq!(layers_drawn(&workspace), [PLATES, PLATES]);
    let left = counts(&tier(&workspace, "main"), ["frames_to_redo", "stand_ins"]);
    assert_eq!(left, [0, FRAMES - PLATES]);
}

#[test]
fn an_estimate_counts_an_edit_and_stores_nothing_and_an_edit_may_be_let_pass() {
    let workspace = rendered("", "");
    let before = workspace.files("game.muto");
    let command = render_command("--estimate --json", "versioned dusk");
    assert_eq!(counts(&workspace.run(&command).json(), ["outdated", "planned"]), [FRAMES; 2]);
    assert_eq!(workspace.files("game.muto"), before);

    drawn(&workspace, []);
    render(&workspace, "--allow-changed-scene", "dusk");
    render(&workspace, "", "dusk");
    assert_eq!(layers_drawn(&workspace), [0, 0]);
    workspace.run("tier drop game.muto --tier main --force");
    assert!(!workspace.path("game.muto/tiers/main").exists());
}

#[test]
fn whole_frames_and_patches_are_drawn_again_with_their_plate() {
    for (options, words) in [("--no-patches", "no-plate"), ("", "no-figure")] {
        let workspace = rendered(options, words);
        let words = format!("{words} sign");
        let report = render(&workspace, &format!("--json {options}"), &words).json();
        let [outdated, rendered] = counts(&report, ["outdated", "rendered"]);
        assert!(outdated == rendered && (10..FRAMES / 3).contains(&rendered), "{report}");
        assert_shows(&workspace, options, &words);
    }
}

#[test]
fn a_farm_draws_what_an_edit_has_changed() {
    let workspace = rendered("", "");
    render_on_farm(&workspace);
    assert_eq!(layers_drawn(&workspace), [2, 0]);
    assert_eq!(to_redo(&workspace), 0);
    assert_shows(&workspace, "", "sign");
}

fn render_on_farm(workspace: &Workspace) {
    workspace.run(&render_command("--farm openjd --chunk 1000", "versioned sign"));
    workspace.run("farm work game.main.farm --chunk 0");
    workspace.run("farm merge game.main.farm");
}

#[test]
fn a_damaged_record_is_named_and_a_tier_with_none_is_taken_as_it_is() {
    let workspace = rendered("", "");
    let record = "game.muto/tiers/main/scene.bin";
    let mut bytes = std::fs::read(workspace.path(record)).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    workspace.write(record, bytes);
    assert_has(&workspace.fail("verify game.muto"), "scene.bin");
    assert_has(&workspace.fail(&render_command("", "versioned")), "--allow-changed-scene");
    std::fs::remove_file(workspace.path(record)).unwrap();
    assert_has(&render(&workspace, "", "dusk").stderr, "does not record its scene");
    assert_eq!(layers_drawn(&workspace), [0, 0]);
}
