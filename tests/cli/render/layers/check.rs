//! The check that ends a render, and what it does to nudges.

use serde_json::Value;

use super::{FRAMES, HERO, drawn, hero, render_command};
use crate::support::*;

fn share(check: &Value, key: &str) -> f64 {
    check[key].as_f64().unwrap()
}

#[test]
fn right_layers_pass_and_anchors_that_lag_behind_the_hero_do_not() {
    let workspace = hero("");
    let printed = workspace.run(&render_command("--json", ""));
    let check = &printed.json()["check"];
    assert!(check["states"] == 8 && check["has_figures"] == true, "{check}");
    // The body is 16 by 22 pixels, less an edge of one pixel and those that it covers in part.
    assert!(
        (8.0 * 13.0 * 19.0..=8.0 * 14.0 * 20.0).contains(&share(check, "inner_pixels")),
        "{check}"
    );
    assert!(share(check, "far_off") < 0.02 && !printed.stderr.contains("warning"), "{check}");

    drawn(&workspace, []);
    assert!(workspace.run(&render_command("--json", "")).json()["check"].is_null());
    assert_eq!(drawn(&workspace, [""]), [0]);
    assert_has(
        &workspace.run(&render_command("--check 5", "")).stdout,
        "whole renders of 5 states",
    );
    assert_eq!(drawn(&workspace, ["render 128x72", "figure 128x72", "plate"]), [5, 5, 0]);

    workspace.write(
        "hero.py",
        HERO.replace("[scale * across, scale * (down", "[-scale * across, scale * (down"),
    );
    let printed = workspace.run(&render_command("--redo --json --check-pictures worst.png", ""));
    let check = &printed.json()["check"];
    assert!(
        share(check, "far_off") > 0.05
            && share(&check["worst"], "far_off") > share(check, "far_off"),
        "{check}"
    );
    assert_has(&printed.stderr, "warning: the hero looks wrong");
    assert!(workspace.image("worst.png").pixels().any(|pixel| pixel.0 == [255, 0, 255]));
    assert_has(
        &workspace.fail(&render_command("--check-pictures worst.png", "")),
        "add --overwrite",
    );
    workspace.run(&render_command("--check 1 --check-pictures worst.png --overwrite", ""));
}

#[test]
fn a_check_that_fails_loses_no_frame() {
    let workspace = hero("");
    let printed = exits_with(
        0,
        workspace.command(&render_command("-j 1 --json", "")).env("FAIL_AFTER", FRAMES.to_string()),
    );
    assert_has(&printed.stderr, "their check failed");
    assert!(printed.json()["check"].is_null() && printed.json()["frames"] == FRAMES);
}

#[test]
fn with_no_figure_something_in_front_of_the_hero_that_only_whole_renders_show_stops_the_nudge() {
    let words = "no-figure dusk flat";
    let workspace = hero(words);
    let nudged =
        || workspace.run("info game.muto --json").json()["tiers"][0]["nudged"].as_u64().unwrap();
    workspace.run(&render_command("--check 0", words));
    let before = nudged();
    assert!(before > FRAMES / 4, "{before}");

    // The post now stands before the hero in just the states that are drawn for no frame.
    let log = workspace.read("drawn");
    let states = Vec::from_iter(
        log.lines().filter_map(|line| Some(&line[line.find('[')?..=line.find(']')?])),
    );
    let post = format!(
        "    cover(rows, (body(state)[0] + 4, 0, 8 * (has_hero and state not in [{}]), 72), lambda _: row[len(row) // 2])\n    cover(rows, POST,",
        states.join(", ")
    );
    workspace.write("hero.py", HERO.replace("    cover(rows, POST,", &post));
    let printed = workspace.run(&render_command("--check 12 --json", words));
    let check = &printed.json()["check"];
    assert!(check["has_figures"] == false && share(check, "far_off") > 0.2, "{check}");
    assert_has(&printed.stderr, "offer `figure` and `depth`");
    assert_eq!(nudged(), before, "a check alone changes nothing");
    assert_has(&workspace.run(&render_command("--check 12 --redo", words)).stderr, "cut short");
    assert!(nudged() < before);
}
