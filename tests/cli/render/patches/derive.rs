//! `tier derive --patches` and `import --patches`, and the commands that read what they make.

use image::{Rgb, RgbImage};

use super::{assert_alike, assert_clean, count, pictures, tier};
use crate::support::*;

const DERIVE: &str = "tier derive game.muto --from main --tier light --patches";
const TICKS: u32 = 5;
const LANES: u32 = 12;

fn scenery(pan: u32) -> RgbImage {
    let noise =
        |x: u32, y: u32| fastrand::Rng::with_seed(u64::from(x) << 32 | u64::from(y)).u8(40..200);
    RgbImage::from_fn(320, 180, |x, y| {
        Rgb([noise((x + pan) / 3, y / 3), noise((x + pan) / 9, y / 9), 90])
    })
}

/// A table with no variables, whose rows but the first are shuffled. The left control changes lane.
fn imported(picture: impl Fn(u32, u32) -> RgbImage) -> Workspace {
    let (workspace, mut rows) = (Workspace::new(), Vec::new());
    for (tick, lane) in (0..TICKS).flat_map(|tick| (0..LANES).map(move |lane| (tick, lane))) {
        let (image, next) = (picture(tick, lane), (tick + 1) % TICKS);
        let jpeg =
            encoder(&image).quality(85).subsampling(libjpeg_turbo_rs::Subsampling::S420).encode();
        workspace.write(&format!("{tick}-{lane}.jpg"), jpeg.unwrap());
        rows.push(format!(
            "{tick}-{lane},{tick}-{lane}.jpg,{next}-{lane},{next}-{}\n",
            (lane + 1) % LANES
        ));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut rows[1..]);
    workspace.import(&format!("state,frame,on_none,on_left\n{}", rows.concat()));
    workspace
}

/// The last lane has no hero, and each other has one and a mark far from it.
fn with_hero(tick: u32, lane: u32) -> RgbImage {
    let mut picture = scenery(2 * tick);
    for (left, top, side) in
        [(10 + 18 * lane, 130, 20), (300, 4 + 2 * lane, 3)].into_iter().filter(|_| lane + 1 < LANES)
    {
        let square = RgbImage::from_pixel(side, side, Rgb([250, 250, 250]));
        image::imageops::replace(&mut picture, &square, left.into(), top.into());
    }
    picture
}

#[test]
fn a_table_in_any_order_gets_a_plate_for_each_backdrop() {
    let workspace = imported(with_hero);
    let (wanted, before) =
        (pictures(&workspace, "main"), workspace.run("info game.muto --json").json());
    let estimate = workspace.run(&format!("{DERIVE} --estimate --json")).json();
    assert_eq!(workspace.run("info game.muto --json").json(), before);
    let report = workspace.run(&format!("{DERIVE} --json")).json();
    let (main, light) = (tier(&workspace, "main"), tier(&workspace, "light"));
    assert_eq!(["plates", "patches", "width"].map(|key| count(&light, key)), [5, 60, 320]);
    assert_eq!(count(&light, "bytes"), count(&light, "plate_bytes") + count(&light, "patch_bytes"));
    assert_eq!(estimate["estimated_bytes"], light["bytes"]);
    let gain = count(&main, "bytes") as f64 / count(&light, "bytes") as f64;
    assert!(gain > 7.0 && report["gain"] == gain, "{report}");
    assert!(report["lowest_psnr"].as_f64().unwrap() > 45.0, "{report}");
    assert_eq!(
        [&before["format"], &workspace.run("info game.muto --json").json()["format"]],
        [FORMAT; 2]
    );
    assert_has(&workspace.run("info game.muto").stdout, "5 plates (");
    assert_alike(&pictures(&workspace, "light"), &wanted);
    assert_has(&workspace.run(DERIVE).stdout, "No frame was missing");

    workspace.run("tier drop game.muto --tier main --force");
    workspace.run("compact game.muto");
    assert_eq!(tier(&workspace, "light"), light);
    assert_clean(&workspace);
    let ids = workspace.replay("left 12", "--frames out").stdout;
    for (at, id) in ids.lines().enumerate() {
        let lane: u32 = id.split_once('-').unwrap().1.parse().unwrap();
        let centre = workspace.image(&format!("out/{at:06}.png")).get_pixel(20 + 18 * lane, 140).0;
        assert_eq!(
            centre.iter().all(|&channel| channel > 235),
            lane + 1 < LANES,
            "{id}: {centre:?}"
        );
    }
    assert_eq!(
        workspace.run("bench play game.muto --seconds 1 --unpaced --json").json()["states"],
        30
    );
    workspace.run("bench decode game.muto --frames 5 --no-upload");

    workspace.run("export game.muto --folder folder");
    workspace.run("import folder/states.csv -o game.muto --force");
    assert_alike(&pictures(&workspace, "main"), &wanted);
}

#[test]
fn it_resumes_and_takes_a_size_a_quality_and_a_tier_of_patches() {
    let workspace = imported(with_hero);
    assert_has(&workspace.run(&format!("{DERIVE} --fraction 0.5")).stdout, "the lowest luma PSNR");
    assert_eq!(workspace.run(&format!("{DERIVE} --json")).json()["rendered"], 30);
    assert_alike(&pictures(&workspace, "light"), &pictures(&workspace, "main"));
    let derive = |name: &str, options: &str| {
        workspace.run(&format!("tier derive game.muto --tier {name} {options}"));
        tier(&workspace, name)
    };
    let fresh = derive("fresh", "--from main --patches");
    assert_eq!(derive("finer", "--from main --patches --quality 99")["bytes"], fresh["bytes"]);
    assert!(
        count(&derive("coarse", "--from main --patches --quality 30"), "bytes")
            < count(&fresh, "bytes") * 2 / 3
    );
    assert_eq!(derive("copy", "--from fresh --patches")["bytes"], fresh["bytes"]);
    assert!(pictures(&workspace, "copy") == pictures(&workspace, "fresh"));
    let small = derive("small", "--from fresh --patches --size 160x90");
    assert_eq!(["plates", "patches", "width"].map(|key| count(&small, key)), [5, 60, 160]);
    assert_eq!(derive("whole", "--from fresh --size 160x90")["patches"], 0);
    assert_alike(&pictures(&workspace, "small"), &pictures(&workspace, "whole"));
    assert_clean(&workspace);
}

#[test]
fn a_film_with_no_sharing_stays_whole_and_in_version_1() {
    let workspace = imported(|tick, lane| scenery(7 * (tick * LANES + lane)));
    let report = workspace.run(&format!("{DERIVE} --json")).json();
    assert_eq!((&report["gain"], &report["patches"]), (&1.0.into(), &0.into()));
    assert_eq!(workspace.run("info game.muto --json").json()["format"], FORMAT);
}

#[test]
fn a_damaged_plate_or_patch_is_a_corrupt_frame() {
    for (is_plate, cause, corrupt) in
        [(true, "the plate of frame", "2 corrupt frames"), (false, "frame", "1 corrupt frame")]
    {
        let workspace = imported(with_hero);
        workspace.run(DERIVE);
        workspace.run("compact game.muto");
        // The start's plate comes first, and then its patch.
        let files = workspace.files("game.muto/tiers/light");
        let (name, mut shard) =
            files.into_iter().find(|(name, _)| name.ends_with(".shard")).unwrap();
        let plate_end = shard.windows(2).position(|marker| marker == [0xFF, 0xD9]).unwrap();
        shard[if is_plate { plate_end - 99 } else { plate_end + 99 }] ^= 1;
        workspace.write(&format!("game.muto/tiers/light/{name}"), shard);
        assert_has(&workspace.fail("verify game.muto"), &format!("{name}: {cause} "));
        workspace.write("run.txt", "left 5");
        let replayed = exits_with(
            1,
            &mut workspace.command("replay game.muto --controls run.txt --frames out"),
        );
        assert_eq!(replayed.stdout.lines().count(), 6);
        assert_has(&replayed.stderr, corrupt);
        let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
        assert_has(
            &pack.jpeg(pack.start()).unwrap_err().to_string(),
            "does not match its checksum",
        );
        // Windows cannot delete a file that is mapped, so an open pack would keep its old index.
        drop(pack);

        let advice = workspace.fail("compact game.muto");
        let frames = advice.split_once("--frames ").unwrap().1.split(' ').next().unwrap();
        workspace.run(&format!("{DERIVE} --frames {frames} --redo"));
        workspace.run("compact game.muto");
        assert_clean(&workspace);
    }
}

#[test]
fn import_stores_patches_if_asked_and_a_rebuild_keeps_the_other_tiers() {
    let workspace = imported(with_hero);
    let wanted = pictures(&workspace, "main");
    let whole = tier(&workspace, "main");
    let import = "import table.csv -o game.muto --keep-frames";
    workspace.run(&format!("{import} --patches"));
    let patched = tier(&workspace, "main");
    assert_eq!(["plates", "patches"].map(|key| count(&patched, key)), [5, 60]);
    assert!(7 * count(&patched, "bytes") < count(&whole, "bytes"), "{patched}");
    assert_alike(&pictures(&workspace, "main"), &wanted);

    (0..60).for_each(|frame| workspace.write(&format!("film/{frame}.jpg"), flat_jpeg([frame; 3])));
    workspace.run("frames import game.muto --tier film film");
    workspace.run(&format!("{import} --patches"));
    assert_eq!(tier(&workspace, "main"), patched);
    assert_eq!(count(&tier(&workspace, "film"), "frames"), 60);
    workspace.run(import);
    assert_eq!(tier(&workspace, "main"), whole);
    assert_eq!(count(&tier(&workspace, "film"), "frames"), 60);
    assert_clean(&workspace);
}
