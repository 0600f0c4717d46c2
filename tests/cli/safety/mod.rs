//! Nothing is lost or mixed up, whatever else happens to a pack while a command works on it.

mod crashes;
mod deleting;
mod holding;
mod publishing;
mod readers;
mod strace;
mod text;

use std::collections::{BTreeMap, HashSet};
use std::process::ExitStatus;

use serde_json::Value;

use crate::render::tiers::misbehave;
use crate::support::*;

/// Two tables of six states with pictures and a sound, a story, a renderer and a game.
fn workspace(seed: u64) -> Workspace {
    let (workspace, mut random) = (Workspace::new(), fastrand::Rng::with_seed(seed));
    workspace.write_wav("beep.wav", 48_000, &[tone(440.0, 0.5, 48_000, 480)]);
    workspace.write_wav("boop.wav", 48_000, &[tone(220.0, 0.5, 48_000, 960)]);
    for table in ["old", "new"] {
        let mut text = "state,frame,on_none,on_left,outcome,sound,n,side\n".to_owned();
        for state in 0..6 {
            let picture = format!("{table}/{state}.jpg");
            workspace.write(&picture, flat_jpeg([random.u8(..), random.u8(..), 40 * state]));
            let (left, n) = (random.u8(..6), random.u8(..));
            let rest = match state {
                5 => ",,win,beep.wav".to_owned(),
                _ => format!("{},{left},,", state + 1),
            };
            text += &format!("{state},{picture},{rest},{n},0\n");
        }
        workspace.write(&format!("{table}.csv"), text);
    }
    (0..6).for_each(|frame| {
        workspace.write(&format!("twins/{frame}.jpg"), flat_jpeg([9, 9, 200 * (frame / 3)]))
    });
    workspace.write(
        "story.toml",
        "start = 'a'\ncontrols = ['none']\nsize = '64x36'\n\
         [scenes.a]\nclip = 'new/#.jpg'\nenter_sound = 'beep.wav'\noutcome = 'win'\n",
    );
    for sound in ["beep", "boop"] {
        let rules = format!(
            "tallies.{sound} = {{}}\npickups = [{{ where.side = 0, sound = '{sound}.wav' }}]"
        );
        workspace.write(&format!("{sound}.toml"), rules);
    }
    workspace.write("controls.txt", "none 9\n");
    misbehave(&workspace, "");
    let step = "if request['op'] == 'step': reply = {'states': [[n + 1, 0] for n, _ in request['states']], \
                'outcomes': ['win' if n > 3 else None for n, _ in request['states']]}";
    let painter = workspace.read("painter.py");
    workspace.write("game.py", painter.replace("print(json", &format!("{step}\n    print(json")));
    workspace.run("import old.csv -o game.muto");
    workspace
}

/// All that a player can find in `game.muto`.
#[derive(Debug, PartialEq)]
struct Contents {
    graph: Vec<u8>,
    sounds: Value,
    tallies: Value,
    tiers: Vec<Value>,
    pictures: Vec<Option<Vec<u8>>>,
}

/// None if there is no pack. One that is there must be whole.
fn contents(workspace: &Workspace) -> Option<Contents> {
    let verified = workspace.command("verify game.muto --decode").output().unwrap();
    if !workspace.path("game.muto").exists() {
        return None;
    }
    assert!(verified.status.success(), "{}", Printed::of(&verified).stderr);
    let info = workspace.run("info game.muto --json").json();
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    Some(Contents {
        graph: std::fs::read(workspace.path("game.muto/graph.bin")).unwrap(),
        sounds: info["sounds"].clone(),
        tallies: info["tallies"].clone(),
        tiers: info["tiers"].as_array().unwrap().iter().map(|tier| tier["name"].clone()).collect(),
        pictures: pack.states().map(|state| pack.jpeg(state).unwrap()).collect(),
    })
}

/// A copy of a workspace, with its empty folders, which can be put back in the same place.
struct Snapshot(Workspace);

impl Snapshot {
    fn of(workspace: &Workspace) -> Self {
        let copy = Workspace::new();
        exits_with(0, workspace.tool("cp", "-a .").arg(copy.path("")));
        Self(copy)
    }

    fn restore(&self, workspace: &Workspace) {
        std::fs::remove_dir_all(workspace.path("")).unwrap();
        exits_with(0, self.0.tool("cp", "-a .").arg(workspace.path("")));
    }
}

/// What the interrupted runs of a command have left behind so far. Most leave the same files as an earlier
/// run and end in the same way, so they would only repeat its checks.
#[derive(Default)]
struct Aftermaths(HashSet<(Option<i32>, Tree)>);

/// The content of each file, and `None` for each folder, by path.
type Tree = BTreeMap<String, Option<Vec<u8>>>;

impl Aftermaths {
    /// True if no earlier run ended with this status and left these files.
    fn is_new(&mut self, workspace: &Workspace, status: ExitStatus) -> bool {
        let mut tree = Tree::new();
        for entry in walkdir::WalkDir::new(workspace.path("")).into_iter().map(Result::unwrap) {
            let mut path = entry.path().to_str().unwrap().to_owned();
            // The six letters after this mark are random.
            if let Some(mark) = path.rfind("/.tmp") {
                path.replace_range(mark + 5..mark + 11, "");
            }
            while tree.contains_key(&path) {
                path.push('+');
            }
            // No command reads the logs of strace and of the renderer.
            if entry.file_name() != strace::LOG && entry.file_name() != "drawn" {
                tree.insert(path, std::fs::read(entry.path()).ok());
            }
        }
        self.0.insert((status.code(), tree))
    }
}
