//! Text from a pack or a game stays text in every message and listing. These need python3.

use crate::support::*;

/// An escape sequence, a bell, C1's CSI, an override of direction and a non-character.
const HOSTILE: &str = "\u{1b}]0;x\u{7}\u{9b}31m\u{202e}\u{ffff}";

#[track_caller]
fn assert_inert(text: &str) {
    assert!(text.contains("\\u"), "the text is not even there: {text}");
    assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\u{ffff}']), "{text:?}");
}

#[test]
fn no_command_passes_a_control_character_on() {
    let workspace = Workspace::new();
    workspace.import(&format!("state,on_none,outcome,v{HOSTILE}\na{HOSTILE},b,,1\nb,,win,2\n"));
    workspace.write(&format!("game.muto/sounds/x{HOSTILE}"), "");
    workspace.write("controls.txt", "none\n");
    let hostile = serde_json::to_string(HOSTILE).unwrap();
    workspace.write(
        "error.py",
        format!(
            "import json; input(); print(json.dumps({{'error': {hostile}}}), flush=True); input()"
        ),
    );
    workspace.write("crash.py", format!("import sys; sys.exit({hostile})"));
    for command in [
        "frames export game.muto --tier a --where q=1..2",
        "verify game.muto",
        "verify game.muto --json",
        "info game.muto",
        "info game.muto --json",
        &format!("info no{HOSTILE}"),
        &format!("frames export game.muto --tier {HOSTILE}"),
        "replay game.muto --controls controls.txt",
        "import table.csv -o game.muto --force",
        "tabulate -o t.muto --budget 9 -- python3 error.py",
        "tabulate -o t.muto --budget 9 -- python3 crash.py",
    ] {
        let Printed { stdout, stderr } = Printed::of(&workspace.command(command).output().unwrap());
        assert_inert(&(stdout + &stderr));
    }
    assert_eq!(
        workspace.run("info game.muto --json").json()["variables"][0],
        format!("v{HOSTILE}")
    );
}

#[test]
fn a_table_is_exact_in_a_pipe_and_inert_on_a_terminal() {
    let workspace = Workspace::new();
    workspace.import(&format!("state,on_none,outcome,v{HOSTILE}\na,,win,1\n"));
    for command in ["export game.muto", "frames export game.muto --tier a"] {
        assert_has(&workspace.run(command).stdout, HOSTILE);
        // The progress bar on stderr has escapes of its own.
        let script =
            "import pty, sys; pty.spawn(['sh', '-c', '\"$@\" 2>log', 'sh'] + sys.argv[1:])";
        let mut terminal = workspace.tool("python3", "-c");
        terminal.args([script, env!("CARGO_BIN_EXE_mutoscope")]);
        assert_inert(&exits_with(0, terminal.args(command.split(' '))).stdout);
    }
}

#[test]
fn a_plot_stays_xml() {
    let workspace = Workspace::new();
    workspace.write("results.csv", format!("participant,trial,x,answer\n<&{HOSTILE},1,A,B\n"));
    workspace.run("compare report results.csv --plot plot.svg");
    assert_inert(&workspace.read("plot.svg"));
    exits_with(
        0,
        workspace.tool("python3", "-c").arg("import xml.dom.minidom as d; d.parse('plot.svg')"),
    );
}
