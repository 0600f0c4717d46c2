//! Pauses each reading command wherever it looks at a pack's files, and lets a writer run meanwhile.

use std::collections::BTreeMap;
use std::process::Output;

use super::{Snapshot, strace, workspace};
use crate::support::*;

const WRITERS: [&str; 3] = [
    "compact game.muto",
    "tier drop game.muto --tier best --force",
    "tier derive game.muto --from main --tier best --quality 20 --frames 3-5",
];

/// A pack with a partial tier in two shards, above a whole one.
fn two_tiers() -> Workspace {
    let workspace = workspace(3);
    for frames in ["new/0.jpg", "new/1.jpg new/2.jpg"] {
        workspace.run(&format!("frames import game.muto --tier best {frames}"));
    }
    workspace
}

/// Its answer must be the one from before the writer or the one from after.
fn check(reader: &str, keeps_stdout: bool) {
    let workspace = two_tiers();
    let answer = |output: Output| {
        let printed = Printed::of(&output);
        assert!(
            output.status.success() && !printed.stderr.contains("warning"),
            "{}",
            printed.stderr
        );
        let files = workspace.path("out").exists().then(|| workspace.files("out"));
        (keeps_stdout.then_some(printed.stdout), files.unwrap_or_else(BTreeMap::new))
    };
    let snapshot = Snapshot::of(&workspace);
    let before = answer(workspace.command(reader).output().unwrap());
    snapshot.restore(&workspace);
    let mut calls = strace::calls(&workspace, reader, "openat,getdents64");
    // A benchmark opens the same files for each frame.
    calls.truncate(24);
    assert!(calls.len() >= 6, "{calls:?}");
    for writer in WRITERS {
        snapshot.restore(&workspace);
        workspace.run(writer);
        let after = answer(workspace.command(reader).output().unwrap());
        for call in &calls {
            snapshot.restore(&workspace);
            println!("{writer} at {call:?}");
            let found =
                answer(strace::paused(&workspace, reader, call, || drop(workspace.run(writer))));
            assert!(strace::was_injected(&workspace));
            assert!(found == before || found == after);
        }
    }
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn verify() {
    check("verify game.muto --decode --json", true);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn info() {
    check("info game.muto --json", true);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn export() {
    check("export game.muto --folder out", true);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn frames_export() {
    check("frames export game.muto --tier best", true);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn replay() {
    check("replay game.muto --controls controls.txt --frames out", true);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn bench_decode() {
    check("bench decode game.muto --frames 6 --no-upload", false);
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn an_export_is_never_part_old_and_part_new() {
    let (workspace, export) = (two_tiers(), "export game.muto --folder out");
    let (snapshot, calls) = (Snapshot::of(&workspace), strace::calls(&workspace, export, "openat"));
    let midway = calls.iter().find(|call| call.line.contains(".shard")).unwrap();
    let during = |writers: &[&str]| {
        snapshot.restore(&workspace);
        let write = || writers.iter().for_each(|writer| drop(workspace.run(writer)));
        let output = strace::paused(&workspace, export, midway, write);
        (output.status.success(), Printed::of(&output).stderr)
    };
    let dropping = "tier drop game.muto --tier main --force";
    assert!(during(&[dropping, "frames import game.muto --tier main new/4.jpg"]).0);
    workspace.run("import out/states.csv -o again.muto");

    let (is_done, messages) = during(&["import old.csv -o game.muto --force"]);
    assert!(!is_done && !workspace.path("out/states.csv").exists());
    assert_has(&messages, "replaced while it was being read");
}

#[test]
fn a_pack_that_a_program_has_open_follows_its_frames() {
    let workspace = two_tiers();
    let open = || mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let pictures = |pack: &mutoscope::Pack| {
        Vec::from_iter(pack.states().map(|state| pack.jpeg(state).unwrap()))
    };
    let pack = open();
    let before = pictures(&pack);
    workspace.run("compact game.muto");
    assert!(pictures(&pack) == before);

    // The new tier has the old one's name, size and file names.
    workspace.run("tier drop game.muto --tier best --force");
    workspace.run("frames import game.muto --tier best new/0.jpg");
    let pack = open();
    workspace.run("tier drop game.muto --tier best --force");
    workspace
        .run("tier derive game.muto --from main --tier best --size 64x36 --quality 20 --frames 0");
    assert!(pictures(&pack) == pictures(&open()));
}
