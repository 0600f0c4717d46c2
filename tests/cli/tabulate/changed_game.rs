//! Every command that takes a game and a pack notices when the game has changed.

use crate::support::*;

const RENDER: &str = "render game.muto --tier new --size 16x9 --frames 0-3 --redo -j 2";
const GAME: &str = "-- python3 lanes.py 40";
const STEP: &str = "results = list(map(step, request[\"states\"], request[\"controls\"]))";

/// Returns a workspace with the released pack of lanes.py.
fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/tabulated-1.muto"), "game.muto");
    workspace.copy_in(format!("{FIXTURES}/sources-1"), ".");
    workspace
}

fn edit(workspace: &Workspace, from: &str, to: &str) {
    let source = std::fs::read_to_string(format!("{FIXTURES}/sources-1/lanes.py")).unwrap();
    assert_has(&source, from);
    workspace.write("lanes.py", source.replace(from, to));
}

#[test]
fn a_changed_constant_is_named_and_stops_each_command_unless_it_is_allowed() {
    let workspace = workspace();
    for (from, to, change) in [
        ("z += 1", "z += 1.01", "z was 1 and is now 1.01"),
        (
            "\"start\": [0, 0, 0]",
            "\"start\": [1e-3, 0, 0]",
            "at the start, x was 0 and is now 0.001",
        ),
        ("\"fps\": 20", "\"fps\": 25", "it runs at 20 fps, and the game at 25"),
        ("\"version\": \"1\"", "\"version\": \"2\"", "another version of the game"),
    ] {
        edit(&workspace, from, to);
        for command in [RENDER, "evaluate game.muto --traces 2", &format!("{RENDER} --farm openjd")]
        {
            let before = workspace.files("");
            let refusal = workspace.fail(&format!("{command} {GAME}"));
            assert_has(&refusal, change);
            assert_has(&refusal, "--allow-changed-rules");
            assert!(workspace.files("") == before, "{command}");
            let warning = workspace.run(&format!("{command} --allow-changed-rules {GAME}")).stderr;
            assert_has(&warning, "warning: game.muto was tabulated from");
            assert_has(&warning, change);
        }
        assert_has(&workspace.run("farm work game.new.farm --chunk 0").stderr, change);
        workspace.run("farm merge game.new.farm");
    }
    if cfg!(all(target_os = "linux", feature = "player")) {
        let compare = format!("compare game.muto --plain --allow-changed-rules {GAME}");
        let messages = workspace.fail(&compare);
        assert_has(&messages, "warning: game.muto was tabulated from");
        assert_has(&messages, "there is no display");
    }
}

#[test]
fn a_farms_worker_checks_its_own_copy_of_the_game() {
    let workspace = workspace();
    std::fs::remove_file(workspace.path("lanes.py")).unwrap();
    let planned = workspace.run(&format!("{RENDER} --farm openjd {GAME}"));
    assert_has(&planned.stderr, "the workers will check the rules");
    edit(&workspace, "-0.5, 0.5]", "-0.5, 0.6]");
    assert_has(&workspace.fail("farm work game.new.farm --chunk 0"), "after \"right\" in state");
    workspace.run("farm work game.new.farm --chunk 0 --allow-changed-rules");
}

#[test]
fn other_last_bits_are_no_change_and_a_program_that_cannot_step_still_renders() {
    let workspace = workspace();
    for (instead, is_quiet) in [
        (
            &format!("{STEP}; results = [([v * (1 + 1e-15) for v in s], o) for s, o in results]")[..],
            true,
        ),
        ("print('{\"error\": \"unknown op\"}', flush=True); continue", true),
        ("print('{\"ok\": true}', flush=True); continue", true),
        ("results = [(state, None) for state in request['states']]", true),
        ("raise KeyError('paths')", true),
        ("continue", false),
    ] {
        edit(&workspace, STEP, instead);
        let printed = workspace.run(&format!("{RENDER} --json {GAME}"));
        assert_eq!(printed.json()["rendered"], 4, "{instead}");
        assert_eq!(!printed.stderr.contains("warning"), is_quiet, "{instead}: {}", printed.stderr);
    }
}

#[test]
fn render_notices_a_change_wherever_the_game_lists_its_idle_control() {
    let workspace = Workspace::new();
    workspace.write(
        "walk.py",
        "import json, sys
controls, stride = sys.argv[1].split(','), float(sys.argv[2])
for request in map(json.loads, sys.stdin):
    reply = {'protocol': 1, 'fps': 30, 'controls': controls, 'start': [0]}
    reply |= {'variables': [{'name': 'x'}], 'position': ['x']}
    if request['op'] == 'step':
        moves = zip(request['states'], request['controls'])
        states = [[x + stride * (controls[control] == 'right')] for (x,), control in moves]
        reply = {'states': states, 'outcomes': ['win' if x > 5 else None for x, in states]}
    print(json.dumps(reply), flush=True)",
    );
    for controls in ["none,right", "right,none"] {
        workspace.run(&format!(
            "tabulate -o game.muto --force --budget 99 -- python3 walk.py {controls} 1"
        ));
        let refusal = workspace.fail(&format!("{RENDER} -- python3 walk.py {controls} 2"));
        assert_has(&refusal, "--allow-changed-rules");
    }
}
