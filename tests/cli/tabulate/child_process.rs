//! `tabulate` and `evaluate` on games in child processes. These tests need Python.

use crate::support::*;

const GLIDER: &str = include_str!("../../../tools/examples/glider.py");

/// Returns a workspace with the example game, which runs a line of Python before each reply to a step.
fn workspace(mischief: &str) -> Workspace {
    let workspace = Workspace::new();
    let setup = "import os, random, subprocess, time\nopen('pids', 'a').write(f'{os.getpid()}\\n')\nprint('loading', file=sys.stderr)\nfor line in";
    let before_reply =
        format!("    if request['op'] == 'step':\n        {mischief}\n    print(json");
    workspace.write(
        "game.py",
        GLIDER.replace("for line in", setup).replace("    print(json", &before_reply),
    );
    workspace
}

/// Returns the same workspace with a third of the course, which a small budget can cover.
fn short_workspace(mischief: &str) -> Workspace {
    let workspace = workspace(mischief);
    workspace.write("game.py", shortened(&workspace.read("game.py")));
    workspace
}

fn shortened(game: &str) -> String {
    game.replace("x >= 180", "x >= 60")
}

fn wait_until_all_have_ended(workspace: &Workspace) {
    for pid in workspace.read("pids").lines() {
        wait_for("the game to end", || !is_running(workspace, pid));
    }
}

fn is_running(workspace: &Workspace, pid: &str) -> bool {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
        status.is_ok_and(|status| !status.contains(") Z"))
    } else if cfg!(windows) {
        let mut list = workspace.tool("tasklist", "/NH /FO CSV /FI");
        exits_with(0, list.arg(format!("PID eq {pid}"))).stdout.contains(&format!("\"{pid}\""))
    } else {
        let status = workspace.tool("ps", &format!("-o stat= -p {pid}")).output().unwrap();
        Printed::of(&status).stdout.trim().chars().next().is_some_and(|state| state != 'Z')
    }
}

#[test]
fn the_example_in_the_docs_is_the_one_that_is_tested() {
    assert_has(include_str!("../../../docs/protocol.md"), GLIDER);
}

#[test]
fn pipes_tcp_log_lines_and_any_number_of_copies_give_the_same_pack() {
    let workspace = short_workspace("print('thinking...')");
    let over_tcp = "import os, socket\nlink = socket.create_connection(('127.0.0.1', int(os.environ['MUTOSCOPE_PORT'])))\n\
                    sys.stdin, sys.stdout = link.makefile('r'), link.makefile('w')\nfor line in";
    workspace.write("tcp.py", shortened(GLIDER).replace("for line in", over_tcp));
    let summary = workspace
        .run("tabulate -o game.muto --algorithm sections --budget 4000 --jobs 3 --json -- python3 game.py")
        .json();
    assert_eq!(
        (&summary["tabulation"]["algorithm"], &summary["game"]["name"]),
        (&"sections".into(), &"glider".into())
    );
    assert_eq!(workspace.read("pids").lines().count(), 3);
    workspace.run(
        "tabulate -o tcp.muto --algorithm sections --budget 4000 --jobs 1 --tcp -- python3 tcp.py",
    );
    assert!(workspace.files("game.muto") == workspace.files("tcp.muto"));
    wait_until_all_have_ended(&workspace);

    assert_eq!(workspace.run("verify game.muto --json").json()["unreachable_states"], 0);
    assert!(
        workspace.replay("none 500", "").stdout.lines().count() < 60,
        "the glider falls to the floor"
    );
    workspace.write("table.csv", workspace.run("export game.muto").stdout);
    assert_eq!(
        workspace.run("import table.csv -o again.muto --json").json()["graph_hash"],
        summary["graph_hash"]
    );
}

#[test]
fn a_misbehaving_game_is_named_with_the_request_and_its_stderr_and_nothing_is_left() {
    let quit = if cfg!(windows) { "replied (exit code: 3)" } else { "replied (exit status: 3)" };
    // The processes that a game has started end with it only on Unix.
    let hang = match cfg!(unix) {
        true => {
            "print(subprocess.Popen(['sleep', '600']).pid, file=open('pids', 'a')); time.sleep(600)"
        }
        false => "time.sleep(600)",
    };
    for (mischief, cause) in [
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(3)", &format!("crashed or quit before it {quit}")),
        (hang, "gave no reply within the timeout of 2 s"),
        ("print('{rubbish')", "gave a reply that cannot be read"),
        ("reply = {'error': 'out of cheese'}", "reported an error: out of cheese"),
        ("reply['states'][0][1] = math.nan", "returned NaN"),
        ("reply['states'][0][1] = -math.inf", "returned NaN or infinity"),
        ("reply['states'][0][1] = None", "returned NaN"),
        ("reply['states'][0].pop()", "wrong length: 3 numbers for 4 variables"),
        ("reply['outcomes'].pop()", "gave the wrong length"),
        ("reply['outcomes'][0] = 'draw'", "unknown variant `draw`"),
        (
            "reply['states'] = [[v + random.random() / 1000 for v in s] for s in reply['states']]",
            "is not deterministic",
        ),
    ] {
        let workspace = workspace(mischief);
        let message =
            workspace.fail("tabulate -o game.muto --budget 5000 --timeout 2 -- python3 game.py");
        for part in [
            cause,
            &format!("the game `{} game.py`", *PYTHON),
            "request: {\"op\":\"step\",\"states\":[[",
            "    loading",
        ] {
            assert_has(&message, part);
        }
        assert_eq!(workspace.files("").len(), 2, "{mischief}");
        wait_until_all_have_ended(&workspace);
    }
}

#[test]
fn noise_as_small_as_a_physics_engines_is_allowed() {
    let workspace = short_workspace(
        "reply['states'] = [[v + random.random() * 2e-6 for v in s] for s in reply['states']]",
    );
    workspace.run("tabulate -o game.muto --budget 3000 --algorithm bfs+ -- python3 game.py");
}

#[test]
fn in_small_units_or_far_from_zero_noise_is_still_told_from_chance() {
    for (unit, zero) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 1e6)] {
        for (noise, is_allowed) in [(2e-6, true), (1e-3, false)] {
            let workspace = workspace(&format!(
                "reply['states'] = [[(v + random.random() * {noise:e}) * {unit:e} + {zero:e} for v in s] for s in reply['states']]"
            ));
            let inward =
                format!("[[(v - {zero:e}) / {unit:e} for v in s] for s in request['states']]");
            let source = (workspace.read("game.py").replace("request[\"states\"]", &inward))
                .replace(
                    "[0, 9, 0, 0]",
                    &format!("[v * {unit:e} + {zero:e} for v in (0, 9, 0, 0)]"),
                );
            workspace.write("game.py", source.replace("x >= 180", "x >= 30"));
            let command = "tabulate -o game.muto --budget 2000 --algorithm bfs+ -- python3 game.py";
            let printed = exits_with(i32::from(!is_allowed), &mut workspace.command(command));
            assert_eq!(printed.stderr.contains("is not deterministic"), !is_allowed);
        }
    }
}

#[test]
fn weights_that_ignore_the_units_get_a_warning() {
    let workspace = short_workspace("pass");
    let tabulate = |options: &str| {
        workspace.run(&format!(
            "tabulate -o game.muto --force --budget 3000 {options} -- python3 game.py"
        ))
    };
    assert_has(&tabulate("--weight height=1e-6").stderr, "times as much as height");
    assert!(!tabulate("").stderr.contains("times as much"));
}

#[test]
fn a_missing_python_is_named_with_the_names_to_try() {
    let workspace = Workspace::new();
    let refusal = || {
        let mut command = workspace.command("tabulate -o game.muto --budget 5000 --");
        exits_with(1, command.args(["python3", "game.py"]).env("PATH", workspace.path("bin")))
            .stderr
    };
    assert_has(&refusal(), "there is no `python3` here; write `python` or `py` in its place");
    #[cfg(unix)]
    {
        workspace.write("bin/python3", "#!/bin/sh\nexit 49\n");
        exits_with(0, &mut workspace.tool("chmod", "+x bin/python3"));
        assert_has(&refusal(), "stand-in for Python; write `python` or `py` in its place");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_budget_beyond_a_limit_on_memory_is_refused_with_one_that_runs_under_it() {
    let workspace = Workspace::new();
    for (algorithm, limit) in [
        ("sections", "-d 60000"),
        ("bfs+", "-d 60000"),
        ("pq", "-d 50000"),
        ("sections", "-v 220000"),
    ] {
        let tabulate = |status, budget: &str| {
            let shell_line = format!(
                "ulimit {limit}; exec \"$0\" tabulate -o game.muto --force --game slope -j 1 --algorithm {algorithm} --budget {budget}"
            );
            let program = env!("CARGO_BIN_EXE_mutoscope");
            exits_with(status, workspace.tool("sh", "-c").args([&shell_line, program])).stderr
        };
        let refusal = tabulate(1, "100000000");
        let named = refusal.split("; about ").nth(1).expect(&refusal).split(' ').next().unwrap();
        assert!(named.parse::<u32>().unwrap() > 20_000, "{refusal}");
        tabulate(0, named);
    }
}

#[test]
fn a_wrong_description_or_command_is_explained() {
    let workspace = Workspace::new();
    for (from, to, cause) in [
        ("\"protocol\": 1", "\"protocol\": 2", "speaks protocol 2"),
        ("[0, 9, 0, 0]", "[0, 9]", "start must hold a finite number for each of the 4 variables"),
        ("\"variable\": \"x\"", "\"variable\": \"z\"", "progress: \"z\" is not a variable"),
        ("\"fps\": 30,", "", "missing field `fps`"),
        (
            "\"fps\": 30,",
            "\"fps\": 30, \"sounds\": [{\"file\": \"a.wav\", \"event\": \"x\"}],",
            "\"x\" is not a timer",
        ),
        (
            "\"fps\": 30,",
            "\"fps\": 30, \"sounds\": [{\"file\": \"a.wav\", \"outcome\": \"win\"}],",
            "the game's sound a.wav",
        ),
    ] {
        workspace.write("game.py", GLIDER.replace(from, to));
        assert_has(
            &workspace.fail("tabulate -o game.muto --budget 5000 -- python3 game.py"),
            cause,
        );
    }
    assert_has(
        &workspace.fail("tabulate -o game.muto --budget 5000 -- ./nothing"),
        "the game `./nothing` did not start",
    );
    workspace.write("mute.py", "input()");
    assert_has(
        &workspace.fail("tabulate -o game.muto --budget 5000 --tcp --timeout 1 -- python3 mute.py"),
        "did not connect",
    );
    assert_has(
        &workspace.fail("tabulate -o game.muto --budget 5000 --game slope --weight y=1"),
        "\"y\" is not a variable",
    );
    exits_with(2, &mut workspace.command("tabulate -o game.muto --budget 5000"));
}

#[test]
#[cfg(unix)]
fn no_game_outlives_an_interrupted_or_killed_command() {
    // Only Linux ends a process with its parent.
    for &signal in if cfg!(target_os = "linux") { &["INT", "KILL"][..] } else { &["INT"] } {
        let workspace = workspace("open('busy', 'w'); time.sleep(600)");
        let mut command = workspace
            .command("tabulate -o game.muto --budget 5000 -- python3 game.py")
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_for("the first step", || workspace.path("busy").exists());
        exits_with(0, workspace.tool("sh", "-c").arg(format!("kill -{signal} {}", command.id())));
        assert!(!command.wait().unwrap().success());
        wait_until_all_have_ended(&workspace);
        assert!(!workspace.path("game.muto").exists());
        assert_eq!(workspace.path("game.muto.partial").exists(), signal == "KILL");
    }
}

#[test]
fn a_disagreement_replays_to_another_ending_than_the_live_games() {
    let workspace = Workspace::new();
    workspace.run("tabulate -o game.muto --budget 3000 --game canyon-short");
    let evaluate = "evaluate game.muto --traces 1 --game canyon-short";
    let report =
        workspace.run(&format!("{evaluate} --disagreements out --plots plots --json")).json();
    let found = &report["packs"][0];
    let [attempts, wins, lose, losses, win] =
        ["attempts", "live_wins", "live_wins_that_lose", "live_losses", "live_losses_that_win"]
            .map(|key| found[key].as_u64().unwrap());
    assert!(attempts == 1000 && wins + losses == 1000 && lose > 10, "{found}");
    assert_eq!(found["agreement"], (1000 - lose - win) as f64 / 1000.0);
    assert_has(&workspace.run(evaluate).stderr, &format!("{lose} of {wins} live wins lose"));
    assert_eq!(workspace.read("plots/agreement.svg").matches("<polyline").count(), 20);
    assert_eq!(workspace.files("out").len(), 20);

    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    for attempt in 1..=3 {
        let file = format!("out/pack1-{attempt:02}");
        let states = workspace.run(&format!("replay game.muto --controls {file}-graph.txt")).stdout;
        let last = pack.states().nth(states.lines().last().unwrap().parse().unwrap()).unwrap();
        // Attempts aim at a recorded trace only if it wins. Otherwise they are the same as before, as is the
        // figure.
        let live = workspace
            .run(&format!(
                "evaluate game.muto --controls {file}-live.txt --json --game canyon-short"
            ))
            .json();
        let has_won_live = live["packs"][0]["agreement"] != found["agreement"];
        assert_eq!(pack.outcome(last).unwrap() == Some(mutoscope::Outcome::Win), !has_won_live);
    }
    let skipped = workspace.run(&format!("{evaluate} --attempts 0 --json")).json();
    assert!(skipped["packs"][0]["agreement"].is_null());
}

#[test]
fn evaluate_prints_every_measure_draws_its_plots_and_refuses_another_game() {
    let workspace = short_workspace("pass");
    workspace.run("tabulate -o a&'.muto --budget 3500 -- python3 game.py");
    workspace.run("tabulate -o b.muto --budget 3500 --algorithm bfs+ -- python3 game.py");
    let Printed { stdout: table, stderr } =
        workspace.run("evaluate a&'.muto b.muto --traces 5 --plots plots -- python3 game.py");
    assert_has(&stderr, "followed for 60:\n  live: 0.0%, latched 0.0%\n  a&'.muto: ");
    let rows: Vec<Vec<&str>> =
        table.lines().skip(1).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), ["live", "a&'.muto", "b.muto"]);
    assert!(rows[1..].iter().all(|row| row.len() == 10 && !row.contains(&"-")), "{table}");
    for (name, mark) in [("tradeoff", "circle"), ("traces", "polyline"), ("states", "path")] {
        let parse = format!(
            "import xml.dom.minidom as d; assert len(d.parse('plots/{name}.svg').getElementsByTagName('{mark}')) >= 15"
        );
        exits_with(0, workspace.tool("python3", "-c").arg(parse));
    }
    workspace.write("run.txt", "up 12\nnone 9\nup 12\n");
    let report =
        workspace.run("evaluate b.muto --controls run.txt --json -- python3 game.py").json();
    assert_eq!((&report["traces"], &report["live"]["lag_median"]), (&1.into(), &3.0.into()));
    assert_has(
        &workspace.fail("evaluate b.muto --game slope"),
        "another game (glider, version 1) than this one (slope, version 1)",
    );
}

#[test]
fn a_near_miss_of_a_key_of_the_description_is_a_fault() {
    let workspace = Workspace::new();
    for (meant, typed) in [("smooth", "smoth"), ("progress", "Progress"), ("weight", "wieght")] {
        workspace
            .write("game.py", GLIDER.replace(&format!("\"{meant}\""), &format!("\"{typed}\"")));
        let message = workspace.fail("tabulate -o game.muto --budget 2000 -- python3 game.py");
        assert_has(&message, &format!("unknown key \"{typed}\"; did you mean \"{meant}\"?"));
    }
}
