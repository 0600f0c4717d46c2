//! The released JSON keys with their types, and the columns of the CSV files.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{assert_keeps, workspace_with};
use crate::support::*;

/// The interface as lines of text: one for each key, and another for its type unless its value is null.
#[derive(Default)]
struct Keys(BTreeSet<String>);

impl Keys {
    fn add(&mut self, command: &str, printed: Printed) {
        self.add_value(format!("{command}: $"), &printed.json());
    }

    fn add_value(&mut self, path: String, value: &Value) {
        let kind = match value {
            Value::Null => None,
            Value::Bool(_) => Some("boolean"),
            Value::Number(number) => Some(if number.is_f64() { "float" } else { "integer" }),
            Value::String(_) => Some("string"),
            Value::Array(items) => {
                items.iter().for_each(|item| self.add_value(format!("{path}[]"), item));
                Some("array")
            }
            Value::Object(members) => {
                for (key, member) in members {
                    // A number as a key is a measurement, as in `refreshes_per_state`.
                    let key = if key.parse::<u64>().is_ok() { "N" } else { key };
                    self.add_value(format!("{path}.{key}"), member);
                }
                Some("object")
            }
        };
        self.0.extend(kind.map(|kind| format!("{path} {kind}")));
        self.0.insert(path);
    }

    /// Records a CSV file's columns with their positions, since a user's program may count columns.
    fn add_columns(&mut self, command: &str, table: &str) {
        let columns = (1..).zip(table.lines().next().unwrap().split(','));
        self.0.extend(columns.map(|(place, name)| format!("{command}: column {place} {name}")));
    }
}

#[test]
fn commands_on_packs_keep_their_keys() {
    let (workspace, mut keys) = (workspace_with("tabulated-1.muto"), Keys::default());
    workspace.copy_in(format!("{FIXTURES}/format-1.muto"), "imported.muto");
    workspace.copy_in(format!("{FIXTURES}/results-1"), ".");
    workspace.write("table.csv", "state,frame,on_none,sound,speed\na,red.png,a,bell.wav,1.5\n");
    for (command, arguments) in [
        ("info", "game.muto"),
        ("verify", "imported.muto"),
        ("import", "table.csv -o table.muto --credits nobody"),
        ("story", "vault.toml -o vault.muto"),
        ("tabulate", "-o slope.muto --budget 12000 --game slope"),
        ("evaluate", "slope.muto --traces 2 --game slope"),
        ("tier derive", "game.muto --from full --tier small --size 16x9"),
        ("compact", "game.muto"),
        ("compare report", "results.csv"),
    ] {
        keys.add(command, workspace.run(&format!("{command} --json {arguments}")));
    }
    keys.add_columns("frames export", &workspace.run("frames export game.muto --tier film").stdout);

    // These lists have items only when something is wrong.
    workspace.write("film/0.jpg", flat_jpeg([9; 3]));
    workspace.write("film/1.jpg", "");
    let import = "frames import game.muto --tier film --frames 0-2 film --json";
    keys.add("frames import", exits_with(1, &mut workspace.command(import)));
    let manifest = workspace.read("game.muto/manifest.toml");
    workspace.write("game.muto/manifest.toml", format!("unknown = 1\n{manifest}"));
    keys.add("verify", workspace.run("verify game.muto --json"));
    keys.add("verify", exits_with(1, &mut workspace.command("verify absent.muto --json")));
    assert_keeps("packs.txt", &keys.0);
}

#[test]
fn the_benchmarks_keep_their_keys() {
    let (workspace, mut keys) = (workspace_with("tabulated-1.muto"), Keys::default());
    let decode = "bench decode game.muto --frames 4 --no-upload --csv times.csv --json";
    keys.add("bench decode", workspace.run(decode));
    keys.add_columns("bench decode --csv", &workspace.read("times.csv"));
    keys.add("bench play", workspace.run("bench play game.muto --seconds 1 --json"));
    // Each slowed read lasts five ticks at this rate, so play falls back to the smaller tier.
    let manifest = workspace.read("game.muto/manifest.toml");
    workspace.write("game.muto/manifest.toml", manifest.replace("fps = 20", "fps = 1000"));
    keys.add("bench play", workspace.run("bench play game.muto --seconds 0.2 --slow-reads --json"));
    assert_keeps("benchmarks.txt", &keys.0);
}

#[test]
#[cfg(feature = "player")]
fn the_decode_benchmark_keeps_its_keys_for_uploads() {
    let (workspace, mut keys) = (workspace_with("tabulated-1.muto"), Keys::default());
    keys.add("bench decode", workspace.run("bench decode game.muto --frames 4 --json"));
    keys.0.retain(|line| line.contains("upload_ms") || line.contains("adapter"));
    assert_keeps("uploads.txt", &keys.0);
}

#[test]
#[cfg(target_os = "linux")]
fn render_and_farm_keep_their_keys() {
    use std::os::unix::fs::PermissionsExt;

    let (workspace, mut keys) = (workspace_with("tabulated-1.muto"), Keys::default());
    // Stand-ins for Slurm, which accept a job and run nothing.
    for name in ["sbatch", "scancel", "scontrol", "squeue"] {
        let file = format!("slurm/{name}");
        workspace.write(&file, "#!/bin/sh\n");
        std::fs::set_permissions(workspace.path(&file), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", workspace.path("slurm").display(), std::env::var("PATH").unwrap());
    let run = |arguments: &str| exits_with(0, workspace.command(arguments).env("PATH", &path));
    for (command, tier) in [
        ("render", "local"),
        ("render --estimate", "estimated"),
        ("render --farm openjd", "openjd"),
        ("render --farm slurm --detach", "slurm"),
    ] {
        let options = format!("--tier {tier} --size 16x9 --frames 0-3 --json");
        keys.add(command, run(&format!("{command} game.muto {options} -- python3 lanes.py 40")));
    }
    run("farm work game.slurm.farm --chunk 0");
    for command in ["farm status", "farm merge", "farm attach", "farm cancel"] {
        keys.add(command, run(&format!("{command} game.slurm.farm --json")));
    }
    assert_keeps("rendering.txt", &keys.0);
}

#[test]
#[cfg(all(target_os = "linux", feature = "player"))]
#[ignore = "needs Xvfb; tools/test runs it"]
fn play_in_a_window_keeps_its_keys_and_the_columns_of_its_log() {
    let (workspace, mut keys) = (workspace_with("tabulated-1.muto"), Keys::default());
    let desktop = crate::window::desktop::Desktop::new(&workspace);
    workspace.write("run.txt", "none 20\n");
    for (command, options) in [
        ("play", "--controls run.txt --exit-at-end --log log.csv"),
        ("bench play --window", "--seconds 1"),
    ] {
        let arguments = format!("{command} game.muto --size 320x180 --json {options}");
        let mut player = desktop.tool(env!("CARGO_BIN_EXE_mutoscope"), &arguments);
        // The desktop's own configuration, which has no sound device.
        player.env("ALSA_CONFIG_PATH", "/proc/self/cwd/alsa.conf");
        keys.add(command, exits_with(0, &mut player));
    }
    keys.add_columns("play --log", &workspace.read("log.csv"));
    assert_keeps("window.txt", &keys.0);
}
