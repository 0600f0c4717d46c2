//! Keeps a game's processes from outliving the command.

use std::process::{Child, Command};

/// Gives the game a process group of its own. On Linux the game also dies if this process is killed.
pub(super) fn tie_to_this_process(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is async-signal-safe, and the closure touches nothing else.
    #[expect(unsafe_code)]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let _ = command;
}

/// Kills the game's whole process group, which holds any programs that a launcher started.
pub(super) fn kill_descendants(child: &Child) {
    #[cfg(unix)]
    // SAFETY: killpg takes no pointers. The group is the one that was made for this child.
    #[expect(unsafe_code)]
    unsafe {
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL);
    }
    let _ = child;
}
