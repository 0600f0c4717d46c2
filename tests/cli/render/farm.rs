//! A farm job's chunks and their merge, with no scheduler. These tests need python3.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use crate::render::tiers::{assert_clean, drawn, misbehave, render, workspace};
use crate::support::*;

const PLAN: &str = "render game.muto --tier farm --size 32x18 --farm openjd --chunk 8";

fn plan(workspace: &Workspace, options: &str, blue: u8) -> Printed {
    workspace.run(&format!("{PLAN} {options} -- python3 painter.py {blue}"))
}

fn work(workspace: &Workspace, chunks: std::ops::Range<u32>) {
    for chunk in chunks {
        workspace.run(&format!("farm work game.farm.farm --chunk {chunk}"));
    }
}

/// Every frame that the pack shows, as it is stored.
pub fn stored(pack: &std::path::Path) -> Vec<Vec<u8>> {
    let pack = mutoscope::Pack::open(pack).unwrap();
    pack.states().map(|state| pack.jpeg(state).unwrap().unwrap()).collect()
}

/// Renders the pack on this machine, and takes the tier out again.
pub fn local_frames(workspace: &Workspace, blue: u8) -> Vec<Vec<u8>> {
    render(workspace, "--tier local --size 32x18", blue);
    let frames = stored(&workspace.path("game.muto"));
    workspace.run("tier drop game.muto --tier local --force");
    workspace.write("drawn", "");
    frames
}

fn shard_inodes(workspace: &Workspace, folder: &str) -> Vec<u64> {
    let shards = workspace.files(folder).into_keys().filter(|name| name.ends_with(".shard"));
    let inode = |name| workspace.path(&format!("{folder}/{name}")).metadata().unwrap().ino();
    shards.map(inode).collect()
}

/// A job holds absolute paths and cannot be moved, so a frozen one's two paths are rewritten.
pub fn move_job(workspace: &Workspace, job: &str) {
    let file = format!("{job}/job.json");
    let order = workspace.read(&file);
    assert_eq!(order.matches("\"/tmp/fixture").count(), 2);
    let folder = serde_json::json!(workspace.path("").canonicalize().unwrap()).to_string();
    workspace.write(&file, order.replace("\"/tmp/fixture", folder.strip_suffix('"').unwrap()));
}

#[test]
fn chunks_touch_no_shared_file_and_the_merge_copies_no_frame() {
    let workspace = workspace(10, "");
    let expected = local_frames(&workspace, 50);
    assert_has(&plan(&workspace, "", 50).stderr, "21 frames as 3 chunks");
    let pack: BTreeMap<_, _> = workspace.files("game.muto");
    let twins = [(); 2].map(|()| {
        workspace
            .command("farm work game.farm.farm --chunk 1")
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    assert!(twins.map(|mut twin| twin.wait().unwrap().success()) == [true; 2]);
    work(&workspace, 0..3);
    assert_eq!(workspace.files("game.muto"), pack);
    assert_has(&workspace.fail("farm work game.farm.farm --chunk 3"), "has 3 chunks");

    // Chunks lie outside the pack until they are merged, so compacting the pack cannot lose them.
    workspace.run("compact game.muto");
    let shards = shard_inodes(&workspace, "game.farm.farm/done");
    assert_eq!(workspace.run("farm merge game.farm.farm --json").json()["frames"], 21);
    assert_eq!((shards.len(), shard_inodes(&workspace, "game.muto")), (3, shards));
    assert_eq!(stored(&workspace.path("game.muto")), expected);

    let pack = workspace.files("game.muto");
    workspace.write("drawn", "");
    work(&workspace, 0..3);
    workspace.run("farm merge game.farm.farm");
    assert!(workspace.files("game.muto") == pack && drawn(&workspace).is_empty());
    assert_clean(&workspace);

    plan(&workspace, "--redo", 200);
    work(&workspace, 0..3);
    workspace.run("farm merge game.farm.farm");
    assert!(
        stored(&workspace.path("game.muto")).iter().zip(&expected).all(|(new, old)| new != old)
    );
    assert_has(&plan(&workspace, "", 50).stdout, "No frame was missing");
}

#[test]
fn a_failed_or_damaged_chunk_costs_only_its_missing_frames() {
    let workspace = workspace(10, "");
    let expected = local_frames(&workspace, 50);
    plan(&workspace, "", 50);
    misbehave(&workspace, "len(open('drawn').readlines()) == 1 and sys.exit('out of memory')");
    assert_has(&workspace.fail("farm work game.farm.farm --chunk 0"), "out of memory");
    assert_eq!(workspace.run("farm status game.farm.farm --json").json()["rendered_frames"], 1);
    misbehave(&workspace, "");
    work(&workspace, 0..3);
    assert_eq!(drawn(&workspace).len(), 21 - 1);

    workspace.write("game.farm.farm/done/1/tiers/parcel/00000001.shard", "cut");
    assert_has(&workspace.fail("farm merge game.farm.farm"), "chunk 1 must be rendered again");
    assert_has(&plan(&workspace, "", 50).stderr, "going on with the job");
    work(&workspace, 1..2);
    workspace.run("farm merge game.farm.farm");
    assert_eq!(stored(&workspace.path("game.muto")), expected);
    assert_clean(&workspace);
}

#[test]
fn a_job_gives_way_to_another_order_without_loss_and_knows_its_own_graph() {
    let workspace = workspace(10, "");
    plan(&workspace, "", 50);
    work(&workspace, 0..1);
    assert_has(&plan(&workspace, "--quality 80", 50).stderr, "13 frames as 2 chunks");
    work(&workspace, 0..1);
    let table = workspace.read("table.csv").replace(",3,1\n", ",3.5,1\n");
    assert_has(&workspace.fail("import table.csv -o game.muto --force"), "is filling it");
    std::fs::remove_dir_all(workspace.path("game.muto")).unwrap();
    workspace.import(&table);
    for command in ["work game.farm.farm --chunk 1", "merge game.farm.farm"] {
        assert_has(&workspace.fail(&format!("farm {command}")), "has been made anew");
    }
    assert_has(&plan(&workspace, "", 50).stderr, "is dropped");
    workspace.write("notes/job.json", "{}");
    workspace.fail(&format!("{PLAN} --job notes -- true"));
    assert_eq!(workspace.files("notes").len(), 1);
    std::fs::rename(workspace.path("notes/job.json"), workspace.path("notes/mine.txt")).unwrap();
    assert_has(&workspace.fail(&format!("{PLAN} --job notes -- true")), "is not a farm job");
}

#[test]
fn old_frames_never_pass_for_new_ones_nor_lost_ones_for_stored() {
    let workspace = workspace(10, "");
    let pack = workspace.path("game.muto");
    let new = local_frames(&workspace, 200);
    let held = || workspace.run("info game.muto --json").json()["tiers"][0]["frames"].clone();
    plan(&workspace, "", 50);
    work(&workspace, 0..3);
    render(&workspace, "--tier farm --size 32x18", 200);
    workspace.run("farm merge game.farm.farm");
    assert_eq!(stored(&pack), new);

    plan(&workspace, "--redo", 50);
    work(&workspace, 0..1);
    let other = format!("{PLAN} -- python3 painter.py 50");
    assert_has(&workspace.fail(&other), "has redone frames that are not in the pack yet");
    assert_has(&workspace.fail("farm merge game.farm.farm"), "2 chunks still to be rendered");
    assert_eq!(stored(&pack).iter().zip(&new).filter(|(now, old)| now == old).count(), 13);
    assert_has(&workspace.run("info game.muto").stdout, "13 still to redo");
    workspace.run("tier drop game.muto --tier farm --force");
    assert_has(&plan(&workspace, "--redo", 50).stderr, "lost frames of 1 chunk");
    work(&workspace, 0..3);
    workspace.run("farm merge game.farm.farm");
    assert_eq!(held(), 21);
}

#[test]
fn a_job_of_format_1_is_still_read() {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/job-1.farm"), "old.farm");
    assert_eq!(
        workspace.run("farm status old.farm").stdout,
        "1 of 3 chunks finished and 0 merged; 2 of 5 frames rendered\n"
    );
}
