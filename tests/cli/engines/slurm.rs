//! A real Slurm of two nodes, on loopback and private to the test.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use super::HOSTILE;
use crate::render::farm::{local_frames, stored};
use crate::render::layers;
use crate::render::layers::farm::{assert_has_figures, farm_command};
use crate::render::tiers::{assert_clean, drawn, misbehave, workspace};
use crate::support::*;
use crate::window::desktop::Process;

struct Cluster {
    _daemons: Vec<Process>,
    /// Not the workspace, because Slurm's configuration cannot hold a path with a space.
    folder: tempfile::TempDir,
}

impl Cluster {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (at, [host, user]) = (
            folder.path().display().to_string(),
            ["hostname -s", "id -un"].map(|line| {
                exits_with(0, Command::new("sh").args(["-c", line])).stdout.trim().to_owned()
            }),
        );
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, one, two] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let node = format!("NodeHostname={host} NodeAddr=127.0.0.1 CPUs=1");
        let configuration = format!(
            "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={port}\n\
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nSlurmUser={user}\nSlurmdUser={user}\n\
             AuthInfo=socket={at}/munge.sock,cred_expire=10\nStateSaveLocation={at}/state\n\
             SlurmdSpoolDir={at}/%n\nSlurmctldPidFile={at}/ctld.pid\nSlurmdPidFile={at}/%n.pid\n\
             ProctrackType=proctrack/linuxproc\nSelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n\
             SlurmdParameters=config_overrides\nSchedulerParameters=batch_sched_delay=0\n\
             MailProg=/bin/true\nMaxArraySize=4\n\
             NodeName=n1 {node} Port={one}\nNodeName=n2 {node} Port={two}\n\
             PartitionName=p Nodes=ALL Default=YES State=UP\n"
        );
        fs::write(folder.path().join("slurm.conf"), configuration).unwrap();
        ["state", "n1", "n2"]
            .iter()
            .for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
        let mut cluster = Self { _daemons: Vec::new(), folder };
        exits_with(0, &mut cluster.tool("mungekey -c -k key"));
        for line in [
            format!(
                "munged -F -f -S {at}/munge.sock --key-file {at}/key --pid-file {at}/munge.pid --seed-file {at}/seed"
            ),
            "slurmctld -D -c".to_owned(),
            "slurmd -D -N n1".to_owned(),
            "slurmd -D -N n2".to_owned(),
        ] {
            let daemon =
                Process::start(cluster.tool(&line).stdout(Stdio::null()).stderr(Stdio::null()));
            cluster._daemons.insert(0, daemon);
            wait_for("munge", || cluster.folder.path().join("munge.sock").exists());
        }
        wait_for("two idle nodes", || cluster.ask("sinfo -h -t idle -o %D") == "2");
        cluster
    }

    fn tool(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.folder.path());
        self.join(command)
    }

    fn join(&self, mut command: Command) -> Command {
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }

    fn ask(&self, line: &str) -> String {
        Printed::of(&self.tool(line).output().unwrap()).stdout.trim().to_owned()
    }
}

/// The first task stops at its second frame, and names its process. The first is a batch by itself.
const STALL: &str = "done = globals().get('done', 0) + 1; \
    print(os.environ['SLURMD_NODENAME'], file=open('nodes', 'a')); \
    done == 2 and os.environ['SLURM_ARRAY_TASK_ID'] == '0' and not os.path.exists('stalled') and (print(os.getppid(), file=open('stalled', 'w'), flush=True), time.sleep(600))";

#[test]
#[ignore = "needs Slurm and munge; tools/check-engines runs it"]
fn a_job_outlives_its_watcher_and_a_killed_task_and_equals_a_local_render() {
    let (workspace, cluster) = (workspace(20, ""), Cluster::start());
    let expected = local_frames(&workspace, 50);
    misbehave(&workspace, STALL);
    workspace.write(HOSTILE, workspace.read("painter.py"));
    let job = format!("{HOSTILE}.farm");
    let render = |options: &str| {
        let mut command =
            workspace.command("render game.muto --tier farm --size 32x18 --farm slurm --chunk 8");
        command.args(options.split_whitespace());
        command.args(["--sbatch=--time=5", "--job", &job, "--", "python3", HOSTILE, "50"]);
        cluster.join(command)
    };
    // Six chunks, of which an array here holds four.
    assert_has(&exits_with(0, &mut render("--detach")).stderr, "submitted 4 chunks");
    wait_for("a task to stall with a frame saved", || {
        let status = exits_with(0, workspace.command("farm status --json").arg(&job)).json();
        workspace.path("stalled").exists() && status["rendered_frames"] == 3 * 8 + 1
    });
    assert_has(&exits_with(1, &mut render("--quality 50")).stderr, "with other options");
    let watcher = Process::start(render("").stderr(Stdio::null()));
    wait_for("the rest to be rendered", || drawn(&workspace).len() == 41 - 7);
    drop(watcher);
    exits_with(
        0,
        Command::new("sh").arg("-c").arg(format!("kill -KILL {}", workspace.read("stalled"))),
    );

    let printed = exits_with(0, cluster.join(workspace.command("farm attach --json")).arg(&job));
    assert_has(&printed.stderr, "1 chunk failed, and will be tried again");
    assert_eq!((&printed.json()["frames"], drawn(&workspace).len()), (&41.into(), 41));
    assert_eq!(stored(&workspace.path("game.muto")), expected);
    assert!(["n1", "n2"].iter().all(|node| workspace.read("nodes").contains(node)));
    assert_clean(&workspace);
}

#[test]
#[ignore = "needs Slurm and munge; tools/check-engines runs it"]
fn retries_are_bounded_and_a_cancelled_job_keeps_its_frames_and_layers_are_made_too() {
    let mischief =
        "n == 3 and side and (print(file=open('tries', 'a')), sys.exit('no such texture'))";
    let (workspace, cluster) = (workspace(5, mischief), Cluster::start());
    let run =
        |status: i32, line: &str| exits_with(status, &mut cluster.join(workspace.command(line)));
    let render = "render game.muto --tier farm --size 32x18 --farm slurm --chunk 6 --retries 1";
    let refusal = run(1, &format!("{render} --sbatch=--partition=nowhere -- python3 painter.py 9"));
    assert_has(&refusal.stderr, "nvalid partition");
    let message = run(1, &format!("{render} -- python3 painter.py 9")).stderr;
    assert_has(&message, "1 chunk failed 2 times: 1.");
    assert_has(&message, "no such texture");
    assert_eq!(workspace.read("tries").lines().count(), 2);

    misbehave(&workspace, "open('begun', 'w'); time.sleep(600)");
    run(0, &format!("{render} --detach -- python3 painter.py 9"));
    wait_for("the task", || workspace.path("begun").exists());
    run(0, "farm cancel game.farm.farm");
    assert_eq!(cluster.ask("squeue -h"), "");
    misbehave(&workspace, "");
    run(0, &format!("{render} -- python3 painter.py 9"));
    assert!(drawn(&workspace).len() < 5);
    assert_eq!(stored(&workspace.path("game.muto")).len(), 11);

    let workspace = layers::hero("");
    let render = farm_command("slurm", "--chunk 80", "dusk");
    exits_with(0, &mut cluster.join(workspace.command(&render)));
    assert_has_figures(&workspace, layers::FRAMES);
}
