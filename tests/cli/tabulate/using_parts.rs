//! A graph by parts, through the commands that read one.

use serde_json::Value;

use crate::support::*;

const TABULATE: &str = "tabulate -o game.muto -j 1 --budget 300 --frame-budget 240";
const RENDER: &str = "render game.muto --tier main --size 64x32 -j 1 --json -- python3 hopper.py";

fn tabulated() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/sources-8"), ".");
    workspace.run(&format!("{TABULATE} -- python3 hopper.py"));
    workspace
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn render_skips_what_no_run_shows_and_no_command_counts_that_as_missing() {
    let workspace = tabulated();
    let info = || workspace.run("info game.muto --json").json();
    assert_eq!(info()["states_without_frame"], info()["states"]);
    let rendered = number(&workspace.run(RENDER).json()["rendered"]);
    assert!(rendered < number(&info()["frames"]), "{rendered}");
    assert_eq!(info()["states_without_frame"], 0);
    assert_eq!(workspace.run("verify game.muto --json").json()["states_without_frame"], 0);
    assert_has(&workspace.run("info game.muto").stdout, "not rendered, since no run shows them");

    let said =
        workspace.run(&format!("{TABULATE} --keep-frames -- python3 hopper.py moved")).stderr;
    let kept = number(&info()["tiers"][0]["frames"]);
    let more = number(&workspace.run(&format!("{RENDER} moved")).json()["rendered"]);
    assert_has(&said, &format!("keeps {kept} frames, with {more} left to render"));
    assert_eq!(info()["states_without_frame"], 0);
}

#[test]
fn rules_and_solve_know_which_pickups_a_run_can_take() {
    let workspace = tabulated();
    let coin = |place: &str| format!("[[pickups]]\nwhere = {{ {place} }}\nadd.coins = -1\n");
    let high = coin("z = [8.5, 9.5], x = [17, 20], hop = [7, 9]");
    let in_rock = coin("z = [5, 5.01], x = [-1, 1], hop = [20, 30]");
    workspace.write("score.toml", format!("[tallies.coins]\n{high}{in_rock}"));
    let said = workspace.run("rules game.muto score.toml").stderr;
    assert_eq!(said.matches("lies where no run can reach it; check").count(), 1, "{said}");

    let left = coin("z = [1, 1], x = [-3, -1]");
    workspace.write(
        "goal.toml",
        format!("tallies.coins = {{ start = 2, at_zero = 'win' }}\n{left}{high}"),
    );
    assert!(!workspace.run("rules game.muto goal.toml --force").stderr.contains("warning"));
    let run = workspace.replay(&workspace.run("solve game.muto").stdout, "--json").json();
    assert_eq!((&run["outcome"], &run["tallies"]["coins"]), (&"win".into(), &0.into()));
    assert_has(&workspace.fail("solve game.muto --exact"), "does not record which edges are exact");
}

#[test]
fn its_exported_table_plays_the_same_run() {
    let workspace = tabulated();
    let controls = workspace.run("solve game.muto").stdout;
    let states = workspace.replay(&controls, "").stdout;
    let last = states.lines().last().unwrap();
    assert_eq!(workspace.replay("none 1", &format!("--from {last}")).stdout.trim(), last);
    workspace.run("export game.muto -o table.csv");
    workspace.run("import table.csv -o game.muto --force");
    assert_eq!(workspace.replay(&controls, "").stdout, states);
    assert_eq!(states.lines().count(), 13);
}
