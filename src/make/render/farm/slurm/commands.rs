//! Runs sbatch, squeue, scancel and scontrol.
//!
//! The user's text reaches these commands only as whole arguments, and never inside shell code.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::make::render::farm::{Job, SlurmSettings};
use crate::support::text::one_line;

pub(crate) const SCRIPT: &str = "task.sh";
/// The folder that holds `ARRAY.txt`, with the chunk of each task on a line, and `ARRAY-TASK.log`.
pub(crate) const ARRAYS: &str = "slurm";

/// A task that is waiting, running or ending.
#[derive(Debug, PartialEq)]
pub(super) struct QueuedTask {
    /// The number that Mutoscope gave the task's array, which Slurm keeps as the job's comment.
    pub array: u32,
    pub index: usize,
    /// Slurm's reason for holding the task back, unless it only waits for its turn.
    pub obstacle: Option<String>,
}

pub(super) fn array_limit() -> Result<u32> {
    match read_limit(&run(Command::new("scontrol").args(["show", "config"]))?) {
        0 => bail!("this Slurm has job arrays turned off (MaxArraySize is 0)"),
        limit => Ok(limit),
    }
}

pub(super) fn queue(name: &str) -> Result<Vec<QueuedTask>> {
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--all", "--array", "--format=%K %k %r", "--name", name]);
    Ok(run(without_defaults(&mut squeue, "SQUEUE_"))?.lines().filter_map(read_task).collect())
}

pub(super) fn cancel(name: &str) -> Result<()> {
    run(without_defaults(Command::new("scancel").args(["--name", name]), "SCANCEL_")).map(drop)
}

/// Submits an array, and returns Slurm's id for it.
pub(super) fn submit(
    job: &Job,
    settings: &SlurmSettings,
    array: u32,
    tasks: usize,
    list: &Path,
) -> Result<String> {
    let mut sbatch = Command::new("sbatch");
    // Mutoscope's options follow the user's, because the later of two options counts.
    sbatch.args(&settings.arguments).arg("--parsable").arg("--chdir").arg(&job.folder);
    sbatch.arg(format!("--job-name={}", job.settings.name)).arg(format!("--comment={array}"));
    sbatch.arg(format!("--array=0-{}", tasks - 1)).arg("--open-mode=append");
    // `task.sh` writes the log. Slurm is told to add its own messages there, such as that time ran out, unless
    // it would take the folder's name for a pattern.
    sbatch.arg(match job.folder.to_string_lossy().contains(['%', '\\']) {
        true => "--output=/dev/null".to_owned(),
        false => format!("--output={ARRAYS}/{array}-%a.log"),
    });
    sbatch.arg(job.folder.join(SCRIPT)).arg(&job.spec().worker).arg(&job.folder).arg(list);
    let printed = run(sbatch.env_remove("SBATCH_WAIT"))?;
    Ok(one_line(printed.lines().last().unwrap_or_default().split(';').next().unwrap_or_default()))
}

/// Removes the environment variables with this prefix, since a filter such as `SQUEUE_STATES` would hide tasks.
fn without_defaults<'a>(command: &'a mut Command, prefix: &str) -> &'a mut Command {
    let names = std::env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.to_string_lossy().starts_with(prefix)) {
        command.env_remove(name);
    }
    command
}

fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().with_context(|| {
        format!("{name} did not start; run this on a machine that has Slurm's commands")
    })?;
    if !output.status.success() {
        bail!("{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Returns the most tasks that an array may have. Half of the cluster's queue is left to other users.
fn read_limit(config: &str) -> u32 {
    let value = |key: &str| {
        let (_, rest) = config.split_once(key)?;
        let rest = rest.trim_start_matches([' ', '\t', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    let share = value("MaxJobCount").map(|count| count.div_ceil(2));
    let limits = [value("MaxArraySize"), value("max_array_tasks"), share];
    limits.into_iter().flatten().min().unwrap_or(1001)
}

fn read_task(line: &str) -> Option<QueuedTask> {
    const USUAL: [&str; 5] = ["None", "Priority", "Resources", "JobArrayTaskLimit", "Prolog"];
    let mut words = line.trim().splitn(3, ' ');
    let index = words.next()?.parse().ok()?;
    let array = words.next()?.parse().ok()?;
    let obstacle = words.next().filter(|reason| !USUAL.contains(reason)).map(one_line);
    Some(QueuedTask { array, index, obstacle })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts() {
        let config = "MaxArraySize            = 1001\nMaxJobCount             = 10000\n";
        assert_eq!(read_limit(config), 1001);
        assert_eq!(read_limit(&config.replace("10000", "600")), 300);
        let with_task_limit = format!("{config}SchedulerParameters = a,max_array_tasks=40,b");
        assert_eq!(read_limit(&with_task_limit), 40);
        let waiting = QueuedTask { array: 3, index: 12, obstacle: None };
        assert_eq!(read_task(" 12 3 Priority"), Some(waiting));
        assert_eq!(read_task("0 0 launch failed").unwrap().obstacle.unwrap(), "launch failed");
    }
}
