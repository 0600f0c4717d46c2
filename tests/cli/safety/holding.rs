//! A job holds its pack from its start, and checks it again at each commit. These need python3.

use std::process::Stdio;

use super::{contents, strace, workspace};
use crate::support::*;

const REPLACERS: [&str; 3] = [
    "import new.csv -o game.muto --force",
    "story story.toml -o game.muto --force",
    "tabulate -o game.muto --force --budget 600 --game slope",
];
const PLAN: &str =
    "render game.muto --tier big --size 80x45 --farm openjd --job my-job -- python3 painter.py 9";

/// Runs `meanwhile` while the renderer takes its time over the request `op`.
fn during(
    workspace: &Workspace,
    command: &str,
    op: &str,
    meanwhile: impl FnOnce(),
) -> (bool, String) {
    let wait = format!(
        "request = json.loads(line)
    if request['op'] == '{op}' and not os.path.exists('waited'):
        open('waited', 'w').close(), open('waiting', 'w').close()
        while os.path.exists('waiting'): time.sleep(0.01)"
    );
    let painter = workspace.read("painter.py");
    workspace.write("painter.py", painter.replace("request = json.loads(line)", &wait));
    let child =
        workspace.command(command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for("the renderer", || workspace.path("waiting").exists());
    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
    std::fs::remove_file(workspace.path("waiting")).unwrap();
    let output = child.wait_with_output().unwrap();
    done.unwrap();
    (output.status.success(), Printed::of(&output).stderr)
}

#[test]
fn while_a_renderer_starts_its_pack_and_tier_cannot_be_taken_away() {
    let workspace = workspace(4);
    let render = "render game.muto --tier main --redo -j 1 -- python3 painter.py 9";
    let (is_done, messages) = during(&workspace, render, "describe", || {
        for command in REPLACERS
            .into_iter()
            .chain(["tier drop game.muto --tier main --force", "compact game.muto"])
        {
            assert_has(&workspace.fail(command), "try again when that has finished");
        }
    });
    assert!(is_done, "{messages}");
    workspace.run(REPLACERS[0]);
}

#[test]
fn what_no_lock_can_stop_is_found_at_the_commit() {
    let shell = |script: &'static str| {
        move |workspace: &Workspace| {
            let mut command = workspace.tool("sh", "-ec");
            exits_with(0, command.arg(script).env("M", env!("CARGO_BIN_EXE_mutoscope")));
        }
    };
    for (tier, change, cause) in [
        ("main", shell("rm -r game.muto; \"$M\" import old.csv -o game.muto"), "has been replaced"),
        (
            "big",
            shell("mv game.muto kept.muto; \"$M\" import new.csv -o game.muto"),
            "has been replaced",
        ),
        (
            "main",
            shell("\"$M\" import new.csv -o b.muto; cp -r b.muto/. game.muto"),
            "has been replaced",
        ),
        ("big", shell("rm -r game.muto/tiers/big"), "tier big has been deleted"),
        (
            "big",
            shell("\"$M\" tier derive game.muto --from main --tier big --size 32x18"),
            "has become 32x18",
        ),
        (
            "main",
            shell("sed -i '/^\\[\\[tiers/,/first_segment/d' game.muto/manifest.toml"),
            "taken out of the manifest",
        ),
    ] {
        let (workspace, mut changed) = (workspace(5), None);
        let render = format!(
            "render game.muto --tier {tier} --size 64x36 --redo -j 1 -- python3 painter.py 9"
        );
        let (is_done, messages) = during(&workspace, &render, "render", || {
            change(&workspace);
            changed = contents(&workspace);
        });
        assert!(!is_done && contents(&workspace) == changed, "{cause}: {messages}");
        assert_has(&messages, cause);
    }
}

#[test]
fn a_farm_job_holds_its_pack_until_it_is_merged_or_deleted() {
    let workspace = workspace(6);
    workspace.run(PLAN);
    for command in REPLACERS {
        assert_has(&workspace.fail(command), "my-job is filling it");
    }
    // As another machine may see it.
    let elsewhere = Workspace::new();
    std::fs::rename(workspace.path(""), elsewhere.path("mounted")).unwrap();
    assert_has(
        &elsewhere.fail("import mounted/new.csv -o mounted/game.muto --force"),
        "is filling it",
    );
    std::fs::rename(elsewhere.path("mounted"), workspace.path("")).unwrap();
    workspace.copy_in(workspace.path("game.muto"), "copy.muto");
    workspace.run("import new.csv -o copy.muto --force");
    workspace.run("farm work my-job --chunk 0");
    workspace.fail(REPLACERS[0]);
    workspace.run("farm merge my-job");
    assert!(!workspace.path("game.muto.jobs").exists());
    workspace.run(REPLACERS[0]);

    workspace.run(PLAN);
    std::fs::remove_dir_all(workspace.path("my-job")).unwrap();
    workspace.run(REPLACERS[0]);
    assert!(!workspace.path("game.muto.jobs").exists());
}

/// A job that an earlier release planned has no reservation.
#[test]
fn a_farms_worker_holds_the_pack_by_itself() {
    let workspace = workspace(7);
    workspace.run(PLAN);
    std::fs::remove_dir_all(workspace.path("game.muto.jobs")).unwrap();
    let (is_done, messages) = during(&workspace, "farm work my-job --chunk 0", "describe", || {
        assert_has(&workspace.fail(REPLACERS[0]), "another command is rendering into it");
    });
    assert!(is_done, "{messages}");
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn wherever_a_job_and_a_replacement_meet_one_is_refused_or_they_take_turns() {
    let (job, replace) =
        ("tier derive game.muto --from main --tier soft --size 64x36", REPLACERS[0]);
    let workspace = workspace(8);
    let snapshot = super::Snapshot::of(&workspace);
    let mut allowed = Vec::new();
    for commands in [&[job][..], &[replace], &[replace, job]] {
        snapshot.restore(&workspace);
        commands.iter().for_each(|command| drop(workspace.run(command)));
        allowed.push(contents(&workspace));
    }
    for (first, second) in [(job, replace), (replace, job)] {
        snapshot.restore(&workspace);
        let mut calls = strace::calls(&workspace, first, "openat,flock");
        calls.retain(|call| call.is_on_main_thread);
        for call in calls {
            snapshot.restore(&workspace);
            println!("{second} at {call:?}");
            strace::paused(&workspace, first, &call, || drop(workspace.command(second).output()));
            assert!(allowed.contains(&contents(&workspace)));
        }
    }
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn where_locks_fail_nothing_is_deleted_but_frames_can_be_added() {
    let workspace = workspace(9);
    let old = contents(&workspace);
    let run = |code, command: &str| {
        exits_with(
            code,
            &mut strace::traced(
                &workspace,
                "-y -e trace=flock,openat -e inject=flock:error=ENOLCK",
                command,
            ),
        )
    };
    for command in ["compact game.muto", "tier drop game.muto --tier main --force", REPLACERS[0]] {
        assert_has(&run(1, command).stderr, "cannot be locked, so it may be in use");
    }
    // NFS refuses an exclusive lock on a file that is open only for reading.
    assert!(
        workspace.read("strace.log").lines().any(|line| line.contains("graph.bin\", O_WRONLY"))
    );
    assert!(contents(&workspace) == old);
    run(0, "tier derive game.muto --from main --tier small --size 32x18");
    run(0, "import new.csv -o other.muto");

    workspace.run(PLAN);
    let mut unreadable = workspace.tool("strace", "-o strace.log -e inject=openat:error=ESTALE -P");
    unreadable.arg(workspace.path("my-job/job.json").canonicalize().unwrap());
    exits_with(1, unreadable.arg(env!("CARGO_BIN_EXE_mutoscope")).args(REPLACERS[0].split(' ')));
    assert_has(&workspace.fail(REPLACERS[0]), "is filling it");
}
