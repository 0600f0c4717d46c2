//! Runs a command under strace, to kill it, pause it or fail it at a chosen system call.

use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};

use crate::support::*;

pub const LOG: &str = "strace.log";

/// The `number`th call of its `name` that a thread makes.
#[derive(Debug)]
pub struct Call {
    pub name: String,
    pub number: usize,
    pub is_on_main_thread: bool,
    pub line: String,
}

/// Runs the command, and gives those of its calls with these names that concern `game.*`.
pub fn calls(workspace: &Workspace, arguments: &str, names: &str) -> Vec<Call> {
    let options = format!("-f -b execve -y -s 0 -e trace=execve,{names}");
    let status = traced(workspace, &options, arguments).output().unwrap().status;
    assert!(status.success(), "{arguments}");
    let (log, mut counts) = (workspace.read(LOG), HashMap::new());
    let main_thread = log.split_whitespace().next().unwrap();
    let mut calls = Vec::new();
    for line in log.lines() {
        let (thread, call) = line.split_once(' ').unwrap();
        let Some((name, _)) = call.trim().split_once('(') else { continue };
        let number = counts.entry((thread, name)).and_modify(|count| *count += 1).or_insert(1);
        if name != "execve" && !name.starts_with('<') && call.contains("game.") {
            let (name, is_on_main_thread) = (name.to_owned(), thread == main_thread);
            calls.push(Call { name, number: *number, is_on_main_thread, line: call.to_owned() });
        }
    }
    calls
}

/// `effect` is such as `signal=KILL` or `error=EIO`. With `repeat`, later calls of that name get it too.
pub fn injected(
    workspace: &Workspace,
    arguments: &str,
    call: &Call,
    effect: &str,
    repeat: bool,
) -> Command {
    let Call { name, number, .. } = call;
    // Each thread counts by itself, so another's call would hide the main thread's of that number.
    let threads = if call.is_on_main_thread { "" } else { "-f -b execve" };
    let when = format!("{number}{}", if repeat { "+" } else { "" });
    traced(
        workspace,
        &format!("{threads} -e trace={name} -e inject={name}:{effect}:when={when}"),
        arguments,
    )
}

pub fn was_injected(workspace: &Workspace) -> bool {
    ["(INJECTED)", "SIGKILL", "SIGSTOP"].iter().any(|mark| workspace.read(LOG).contains(mark))
}

/// Runs the command up to the call, then `meanwhile`, and then the rest of the command.
pub fn paused(
    workspace: &Workspace,
    arguments: &str,
    call: &Call,
    meanwhile: impl FnOnce(),
) -> Output {
    workspace.write(LOG, "");
    let mut command = injected(workspace, arguments, call, "signal=STOP", false);
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    wait_for("the pause", || {
        workspace.read(LOG).contains("stopped by SIGSTOP") || child.try_wait().unwrap().is_some()
    });
    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
    let resume = format!("kill -CONT -{}", child.id());
    workspace.tool("sh", "-c").arg(resume).output().unwrap();
    let output = child.wait_with_output().unwrap();
    done.map_or_else(|panic| std::panic::resume_unwind(panic), |()| output)
}

pub fn traced(workspace: &Workspace, options: &str, arguments: &str) -> Command {
    let mut command = workspace.tool("strace", &format!("-o {LOG} {options}"));
    command.arg(env!("CARGO_BIN_EXE_mutoscope")).args(arguments.split_whitespace());
    command.env("RAYON_NUM_THREADS", "1").env_remove("LD_LIBRARY_PATH");
    command
}
