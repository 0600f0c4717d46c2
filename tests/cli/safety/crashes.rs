//! Kills each writing command at each of its file operations in turn, and fails each in turn. The old
//! pack or the new one must then be there, whole, and the command must be able to finish.

use super::{Aftermaths, Contents, Snapshot, contents, strace, workspace};
use crate::support::*;

/// A question mark is for a call that some processors lack.
pub const WRITING: &str = "openat,write,fsync,flock,linkat,unlinkat,mkdirat,?renameat,renameat2,\
                       ?rename,?mkdir,?unlink,?rmdir";
const PAINTER: &str = "-j 1 -- python3 painter.py 90";
const SMALL: &str = "tier derive game.muto --from main --tier small --size 32x18";
/// The algorithm is named, since a trial to choose one would write nothing and triple the requests to the game.
const TABULATE: &str =
    "tabulate -o game.muto --force --algorithm lattice --budget 60 -j 1 -- python3 game.py";
const RULES: &str = "rules game.muto beep.toml";
const RENDER: &str = "render game.muto --tier main --size 64x36 -j 1 -- python3 game.py 90";
const TWINS: &str = "frames import game.muto --tier main --redo twins";
const WHOLE_COPY: &str = "frames import game.muto --tier light new";
const FARM: &str =
    "render game.muto --tier main --redo --farm openjd --chunk 3 -j 1 -- python3 painter.py 90";
const WORK: [&str; 2] =
    ["farm work game.main.farm --chunk 0", "farm work game.main.farm --chunk 1"];
const MERGE: &str = "farm merge game.main.farm";

struct Case<'a> {
    before: &'a [&'a str],
    command: &'a str,
    /// Whether it commits as it goes, so that each frame by itself is old or new.
    is_gradual: bool,
    /// What finishes the job after the command has been run again.
    after: &'a [&'a str],
}

macro_rules! cases {
    ($($name:ident: $before:expr, $command:expr, $is_gradual:expr, $after:expr;)*) => {$(
        mod $name {
            use super::*;

            fn check(is_kill: bool) {
                let (command, is_gradual) = (&*$command, $is_gradual);
                Case { before: &$before, command, is_gradual, after: &$after }.check(is_kill);
            }

            #[test]
            #[ignore = "needs strace; tools/test runs it"]
            fn killed_at_each_file_operation() {
                check(true);
            }

            #[test]
            #[ignore = "needs strace; tools/test runs it"]
            fn with_each_write_failing() {
                check(false);
            }
        }
    )*};
}

cases! {
    import: [], "import new.csv -o game.muto --force", false, [];
    first_import: ["-"], "import new.csv -o game.muto --force", false, [];
    story: [], "story story.toml -o game.muto --force", false, [];
    sound: [], "sound replace game.muto beep boop.wav --force", false, [];
    first_rules: [], "rules game.muto beep.toml --force", false, [];
    rules: [RULES], "rules game.muto boop.toml --force", false, [];
    tabulate: [], TABULATE, false, [];
    render: [], format!("render game.muto --tier big --size 80x45 {PAINTER}"), true, [];
    redo: [], format!("render game.muto --tier main --redo {PAINTER}"), true, [];
    derive: [], "tier derive game.muto --from main --tier soft --size 64x36 --quality 20", true, [];
    derive_patches: [TWINS], "tier derive game.muto --from main --tier light --patches", true, [];
    redo_as_patches: [TWINS, WHOLE_COPY], "tier derive game.muto --from main --tier light --patches --redo", true, [];
    keep_frames: [TABULATE, RENDER], TABULATE.replace("--force", "--keep-frames"), false, [];
    frames_import: [], "frames import game.muto --tier main --redo new", true, [];
    prefer: [SMALL], "tier prefer game.muto --tier small", false, [];
    drop: [SMALL], "tier drop game.muto --tier main --force", false, [];
    compact: [SMALL, "frames import game.muto --tier main --redo new/2.jpg"], "compact game.muto", false, [];
    farm_plan: [], FARM, false, [WORK[0], WORK[1], MERGE];
    farm_work: [FARM, WORK[0]], WORK[1], false, [MERGE];
    farm_merge: [FARM, WORK[0], WORK[1]], MERGE, true, [];
}

impl Case<'_> {
    fn check(&self, is_kill: bool) {
        let mut random = fastrand::Rng::with_seed(self.command.len() as u64 + u64::from(is_kill));
        let workspace = workspace(random.u64(..));
        for &command in self.before {
            match command {
                "-" => std::fs::remove_dir_all(workspace.path("game.muto")).unwrap(),
                command => _ = workspace.run(command),
            }
        }
        let (snapshot, old) = (Snapshot::of(&workspace), contents(&workspace));
        let mut calls = strace::calls(&workspace, self.command, WRITING);
        calls.retain(|call| call.name != "openat" || !call.line.contains("O_RDONLY"));
        let new = contents(&workspace);
        let finished = self.finish(&workspace);
        if self.command.contains("--patches") {
            let info = workspace.run("info game.muto --json").json();
            assert!(info["tiers"].as_array().unwrap().iter().any(|tier| tier["patches"] != 0));
        }

        let mut hits = 0;
        // Runs that `compact` follows are kept apart from the others.
        let mut aftermaths: [Aftermaths; 2] = Default::default();
        let mut second_aftermaths = Aftermaths::default();
        for call in &calls {
            snapshot.restore(&workspace);
            let effect = match is_kill {
                true => "signal=KILL",
                false => random.choice(["error=ENOSPC", "error=EIO", "error=EDQUOT"]).unwrap(),
            };
            // A full disk stays full. Calls that read, or that free space, fail once.
            let repeat = !is_kill && ["write", "fsync"].contains(&&*call.name) && random.bool();
            println!("{effect} at {call:?}, repeated: {repeat}");
            let output =
                strace::injected(&workspace, self.command, call, effect, repeat).output().unwrap();
            hits += usize::from(strace::was_injected(&workspace));
            let compacts = is_kill && self.after.is_empty() && random.bool();
            if !aftermaths[usize::from(compacts)].is_new(&workspace, output.status) {
                continue;
            }
            let (found, messages) = (contents(&workspace), Printed::of(&output).stderr);
            match output.status.code() {
                Some(0) => assert!(found == new, "it claimed success\n{messages}"),
                Some(1) | None => assert!(self.is_old_or_new(&found, &old, &new), "{messages}"),
                Some(_) => panic!("{messages}"),
            }
            if compacts && found.is_some() {
                workspace.run("compact game.muto");
                assert!(!workspace.path("game.muto.partial").exists());
            }
            // A drop that was finished has no tier to drop.
            let again = workspace.command(self.command).output().unwrap();
            let messages = Printed::of(&again).stderr;
            assert!(again.status.success() || messages.contains("has no tier"), "{messages}");
            if second_aftermaths.is_new(&workspace, again.status) {
                assert!(self.finish(&workspace) == finished, "it did not finish as it would have");
            }
        }
        // A slow run may commit once more, so not every call need come again.
        assert!(hits >= 4 && 2 * hits > calls.len(), "{hits} of {}", calls.len());
    }

    /// Nothing may be left over in the end.
    fn finish(&self, workspace: &Workspace) -> Option<Contents> {
        self.after.iter().for_each(|command| _ = workspace.run(command));
        workspace.run("compact game.muto");
        assert!(!workspace.path("game.muto.partial").exists());
        assert_eq!(workspace.run("verify game.muto").stderr.matches("warning").count(), 0);
        contents(workspace)
    }

    fn is_old_or_new(
        &self,
        found: &Option<Contents>,
        old: &Option<Contents>,
        new: &Option<Contents>,
    ) -> bool {
        let (true, Some(found), Some(old), Some(new)) = (self.is_gradual, found, old, new) else {
            return found == old || found == new;
        };
        let mut pictures = found.pictures.iter().zip(old.pictures.iter().zip(&new.pictures));
        found.graph == old.graph
            && (found.tiers == old.tiers || found.tiers == new.tiers)
            && pictures.all(|(found, (old, new))| found == old || found == new)
    }
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn a_failing_command_after_a_kill_between_the_renames_brings_the_old_pack_back() {
    let workspace = workspace(1);
    let (old, import) = (contents(&workspace), "import new.csv -o game.muto --force");
    workspace.write("bad.csv", "state,on_none\na,typo\n");
    std::os::unix::fs::symlink("game.muto", workspace.path("link.muto")).unwrap();
    let snapshot = Snapshot::of(&workspace);
    let last = strace::calls(&workspace, import, "?rename,?renameat,renameat2").pop().unwrap();
    for next in [
        "import bad.csv -o game.muto",
        "import bad.csv -o game.muto --force",
        "solve link.muto -o .",
    ] {
        snapshot.restore(&workspace);
        strace::injected(&workspace, import, &last, "signal=KILL", false).output().unwrap();
        assert!(!workspace.path("game.muto").exists());
        workspace.fail(next);
        assert!(workspace.path("game.muto").exists() && contents(&workspace) == old);
    }
}

/// As on Windows, while a player or a virus scanner has a file of the folder open.
#[test]
#[ignore = "needs strace; tools/test runs it"]
fn a_blocked_rename_is_tried_again_and_then_the_finished_work_is_kept() {
    for (before, command, kept) in [
        (None, "import new.csv -o game.muto --force", "game.muto.partial/new"),
        (None, "story story.toml -o game.muto --force", ".partial"),
        (Some(FARM), WORK[0], "game.main.farm/work/0."),
    ] {
        let workspace = workspace(2);
        before.map(|command| workspace.run(command));
        let (snapshot, old) = (Snapshot::of(&workspace), contents(&workspace));
        let calls = strace::calls(&workspace, command, "?rename,?renameat,renameat2");
        let of_a_folder = calls.iter().find(|call| !call.line.contains(".tmp")).unwrap();
        snapshot.restore(&workspace);
        exits_with(
            0,
            &mut strace::injected(&workspace, command, of_a_folder, "error=EACCES", false),
        );

        snapshot.restore(&workspace);
        let mut blocked = strace::injected(&workspace, command, of_a_folder, "error=EACCES", true);
        let message = exits_with(1, &mut blocked).stderr;
        assert_has(&message, "; close ");
        let folder = message.split_once("kept in ").unwrap().1.split_once(';').unwrap().0;
        assert_has(folder, kept);
        workspace.fail("import missing.csv -o game.muto --force");
        assert!(workspace.files(folder).keys().any(|file| file.ends_with(".shard")));
        assert!(contents(&workspace) == old);
        workspace.run(command);
        assert!(!workspace.path("game.muto.partial").exists());
    }
}
