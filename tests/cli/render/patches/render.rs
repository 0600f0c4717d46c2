//! Patches straight from a renderer, here and on a farm, and from numbered images. These need python3.

use super::{ROAD, assert_alike, assert_clean, count, pictures, road, scaling, tier};
use crate::support::*;

/// The road has this many frames. All ticks but the first have a plate.
const FRAMES: u64 = 39;
const PLATES: u64 = 8;

fn command(tier: &str, options: &str, words: &str) -> String {
    format!(
        "render game.muto --tier {tier} --size 256x96 -j 1 {options} -- python3 road.py {words}"
    )
}

/// Counts the plates, whole frames and parts that have been drawn since the last call.
fn drawn(workspace: &Workspace) -> [usize; 3] {
    let log = workspace.read("drawn");
    workspace.write("drawn", "");
    ["plate", "whole", "part"].map(|kind| log.lines().filter(|line| *line == kind).count())
}

fn whole(workspace: &Workspace, words: &str) -> Vec<Option<image::RgbImage>> {
    workspace.write("drawn", "");
    workspace.run(&command("whole", "--no-patches --redo", &format!("offers {words}")));
    assert_eq!(drawn(workspace), [0, FRAMES as usize, 0]);
    pictures(workspace, "whole")
}

fn plates_and_patches(workspace: &Workspace, name: &str) -> [u64; 2] {
    ["plates", "patches"].map(|key| count(&tier(workspace, name), key))
}

#[test]
fn a_renderer_that_knows_nothing_of_plates_gives_patches_of_a_local_variable() {
    let workspace = road();
    let wanted = whole(&workspace, "");
    assert_eq!(workspace.run("info game.muto --json").json()["format"], FORMAT);
    let report = workspace.run(&command("main", "--json", "plain")).json();
    assert_eq!(drawn(&workspace), [0, FRAMES as usize, 0]);
    assert_eq!(plates_and_patches(&workspace, "main"), [PLATES, FRAMES - 1]);
    let (bytes, estimate) = (count(&report, "bytes"), count(&report, "estimated_bytes"));
    assert!(
        2 * bytes < count(&tier(&workspace, "whole"), "bytes")
            && estimate.abs_diff(bytes) < bytes / 5,
        "{report}"
    );
    assert_alike(&pictures(&workspace, "main"), &wanted);
    assert_clean(&workspace);
}

#[test]
fn a_variable_may_be_marked_after_the_pack_was_tabulated() {
    let workspace = road();
    workspace.run("tabulate -o game.muto --force --budget 500 --chain 1 -- python3 road.py plain");
    workspace.run(&command("before", "", "plain"));
    workspace.run(&command("after", "", ""));
    workspace.run(&command("farm", "--farm openjd", ""));
    assert_eq!(
        ["before", "after"].map(|name| plates_and_patches(&workspace, name)[0]),
        [0, PLATES]
    );
    assert!(workspace.path("game.farm.farm/groups.bin").exists());
}

#[test]
fn a_border_takes_in_a_shadow_that_only_one_lane_has() {
    let workspace = road();
    for lane in [4, 1] {
        let source = ROAD.replace("state[0] == 4", &format!("state[0] == {lane}"));
        workspace.write("road.py", scaling(&source));
        let wanted = whole(&workspace, "long");
        workspace.run(&command("main", "--redo", "offers long"));
        // The first two ticks have too few frames for a plate of their own, and no frame is drawn twice.
        assert_eq!(drawn(&workspace), [7, 4, 35]);
        assert_alike(&pictures(&workspace, "main"), &wanted);
    }
}

#[test]
fn a_far_lamp_that_one_lane_shows_is_kept_however_the_renderer_treats_a_small_size() {
    let workspace = road();
    let lamp = "    for row in rows[76:88] * (state[0] == 2 and not is_empty):\n        row[714:750] = bytes([255] * 36)\n    return rows";
    let cropping = ROAD.replace("    return rows", lamp);
    let ignoring = cropping.replace("request[\"size\"]", "[256, 96]");
    workspace.write("road.py", &cropping);
    let wanted = whole(&workspace, "");
    for (source, has_borders) in [(scaling(&cropping), true), (cropping, false), (ignoring, false)]
    {
        workspace.write("road.py", source);
        workspace.run(&command("main", "--redo", "offers"));
        assert_eq!(drawn(&workspace)[2] > 0, has_borders);
        assert_alike(&pictures(&workspace, "main"), &wanted);
    }
}

#[test]
fn a_fraction_a_failure_and_a_redo_lose_no_frame_and_mix_no_plates() {
    for offers in ["", "offers"] {
        let workspace = road();
        let [day, dusk] = ["", "dusk"].map(|words| whole(&workspace, words));
        assert_eq!(
            workspace.run(&command("main", "--fraction 0.5 --json", offers)).json()["frames"],
            20
        );
        drawn(&workspace);
        exits_with(1, workspace.command(&command("main", "", offers)).env("FAIL_AFTER", "1"));
        assert_eq!(count(&tier(&workspace, "main"), "frames"), 20 + drawn(&workspace)[1] as u64);
        workspace.run(&command("main", "", offers));
        assert_alike(&pictures(&workspace, "main"), &day);

        workspace.run(&command("main", "--redo --where lane=0..2", &format!("dusk {offers}")));
        workspace.run("compact game.muto");
        let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
        let wanted = (pack.states().zip(day).zip(dusk)).map(|((state, day), dusk)| {
            if pack.values(state).unwrap()[0] <= 2.0 { dusk } else { day }
        });
        assert_alike(&pictures(&workspace, "main"), &Vec::from_iter(wanted));
        assert_clean(&workspace);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_farms_task_takes_whole_groups_and_gives_what_a_local_render_does() {
    let workspace = road();
    workspace.run(&command("local", "", "offers"));
    let (wanted, asked) = (pictures(&workspace, "local"), drawn(&workspace));
    assert_has(
        &workspace.run(&command("farm", "--farm openjd --chunk 7", "offers")).stderr,
        "39 frames as 4 chunks",
    );
    assert_has(&workspace.read("game.farm.farm/job.json"), "\"format\": 2");
    (0..4)
        .for_each(|chunk| _ = workspace.run(&format!("farm work game.farm.farm --chunk {chunk}")));
    workspace.run("farm merge game.farm.farm");
    assert_eq!(
        (drawn(&workspace), plates_and_patches(&workspace, "farm")),
        (asked, [PLATES, FRAMES - 1])
    );
    assert!(pictures(&workspace, "farm") == wanted);

    workspace.run(&command("again", "--farm openjd --chunk 99", "offers"));
    let work = "farm work game.again.farm --chunk 0";
    exits_with(1, workspace.command(work).env("FAIL_AFTER", "20"));
    drawn(&workspace);
    workspace.run(work);
    assert!(drawn(&workspace)[1..].iter().sum::<usize>() < 30, "the first try's patches are kept");
    workspace.run("farm merge game.again.farm");
    assert_alike(&pictures(&workspace, "again"), &wanted);

    workspace.run(&command("whole", "--farm openjd --no-patches", "offers"));
    assert_has(&workspace.read("game.whole.farm/job.json"), "\"format\": 2");
    let many = command("many", "--farm openjd", "offers").replace("-j 1", "-j 16");
    workspace.run(&many);
    assert_has(&workspace.read("game.many.farm/job.json"), "\"frames_in_chunk\": 61");
    workspace.run(&command("hurt", "--farm openjd", "offers"));
    workspace.write("game.hurt.farm/groups.bin", [9, 0, 0, 0]);
    assert_has(&workspace.fail("farm work game.hurt.farm --chunk 0"), "groups.bin: it is damaged");
    assert_clean(&workspace);
}

#[test]
fn the_to_do_list_names_each_frames_plate_and_its_images_become_patches() {
    let workspace = road();
    let wanted = whole(&workspace, "");
    let list = workspace.run("frames export game.muto --tier film").stdout;
    assert!(list.starts_with("frame,lane,z,plate\n"), "{list}");
    let cells = list.lines().skip(1).map(|row| row.splitn(3, ',').last().unwrap());
    assert_eq!(std::collections::HashSet::<&str>::from_iter(cells).len() as u64, PLATES + 1);

    workspace.run("export game.muto --folder out");
    let sound = workspace.files("out/frames")["000020.jpg"].clone();
    workspace.write("out/frames/000020.jpg", &sound[..900]);
    assert_has(&workspace.fail("frames import game.muto --tier film out/frames"), "frame 20");
    assert_eq!(plates_and_patches(&workspace, "film"), [PLATES, FRAMES - 2]);
    workspace.write("out/frames/000020.jpg", sound);
    workspace.run("frames import game.muto --tier film out/frames");
    assert_alike(&pictures(&workspace, "film"), &wanted);
    workspace.run("frames import game.muto --tier plain --no-patches out/frames");
    assert!(pictures(&workspace, "plain") == wanted);
}
