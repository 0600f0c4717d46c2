//! What release 0.1.0 wrote and promised. These expectations never change: every later release
//! must meet them. tests/fixtures/README.md describes the files.

mod commands;
#[cfg(target_os = "linux")]
mod farm_job;
mod imported_pack;
mod json;
mod library;
mod story_pack;
mod tabulated_pack;
mod writing;

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

/// A copy of a frozen pack as `game.muto`, beside the files that it was made from.
fn workspace_with(pack: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/{pack}"), "game.muto");
    workspace.copy_in(format!("{FIXTURES}/sources-1"), ".");
    workspace
}

fn frozen_text(name: &str) -> String {
    fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// Asserts that today's list has every line of the frozen one. Today's list is left in target/tmp, ready to be
/// frozen.
#[track_caller]
fn assert_keeps(list: &str, today: &BTreeSet<String>) {
    let text: String = today.iter().map(|line| format!("{line}\n")).collect();
    fs::write(format!("{}/{list}", env!("CARGO_TARGET_TMPDIR")), text).unwrap();
    let frozen = frozen_text(&format!("interface-1/{list}"));
    assert!(!frozen.is_empty(), "{list} is empty");
    let lost: Vec<&str> = frozen.lines().filter(|line| !today.contains(*line)).collect();
    assert!(lost.is_empty(), "these lines of {list} no longer hold:\n{}", lost.join("\n"));
}
