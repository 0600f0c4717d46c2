//! The Blender adapter and the tutorial's scene. tools/check-engines runs these with two releases.

mod layers;
mod runner;

use image::RgbImage;

use super::{centre, correlation, play_a_win, starter};
use crate::render::layers::tools::{counts, tier};
use crate::render::patches::{assert_alike, pictures};
use crate::support::*;

const FRAMES: u64 = 280;
const TABULATE: &str = "tabulate -o game.muto --budget 1000 --frame-budget 280 -- python3 game.py";

fn run_script(workspace: &Workspace, arguments: &str) {
    exits_with(0, &mut workspace.tool("blender", &format!("--python-exit-code 1 -b {arguments}")));
}

fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 90 && green < red / 3 && blue < red / 3
}

fn ask_adapter(workspace: &Workspace, requests: &str) -> String {
    ask_with(workspace, "--engine workbench", requests)
}

fn ask_with(workspace: &Workspace, options: &str, requests: &str) -> String {
    workspace.write("requests", requests);
    let mut blender =
        workspace.tool("blender", &format!("-b scene.blend -P blender_adapter.py -- {options}"));
    blender.stdin(std::fs::File::open(workspace.path("requests")).unwrap());
    exits_with(0, &mut blender).stdout
}

#[test]
#[ignore = "needs Blender and Xvfb; tools/check-engines runs it"]
fn blender_fills_a_whole_workbench_tier_and_part_of_a_cycles_one() {
    let workspace = starter();
    workspace.run(TABULATE);
    run_script(&workspace, "--factory-startup -P build_scene.py");
    let render = |options: &str, engine: &str| {
        let blender = "blender -b scene.blend -P blender_adapter.py -- --engine";
        let mut command =
            workspace.command(&format!("render game.muto --json {options} -- {blender} {engine}"));
        // As on a farm's worker, which changes its folder.
        exits_with(0, command.env("PWD", "/")).json()
    };
    let preview = render("--tier preview --size 96x54", "workbench");
    let [frames, layered, plates, figures] =
        counts(&tier(&workspace, "preview"), ["frames", "layered", "plates", "figures"]);
    assert!(preview["coverage_without_stand_ins"] == 1.0 && layered == frames, "{preview}");
    assert!(preview["rendered"].as_u64().unwrap() > FRAMES * 9 / 10, "{preview}");
    // The ball looks the same on many ticks, and equal figures count as one.
    assert!(figures > plates, "{figures}");
    workspace.replay("", "--frames preview");
    assert_eq!(
        render("--tier full --size 128x72 --frames 0-11 -j 1", "cycles --samples 4")["rendered"],
        12
    );

    let run = play_a_win(&workspace);
    assert_eq!([&run[0], run.last().unwrap()].map(|(picture, _)| picture.width()), [128, 96]);
    // Much of the light in Cycles is the sky's, so this holds only if the sky has its colour.
    let brightness = [&workspace.image("preview/000000.png"), &run[0].0].map(|picture| {
        picture.iter().map(|&level| f64::from(level)).sum::<f64>() / picture.len() as f64
    });
    assert!(
        (brightness[0] - brightness[1]).abs() < 15.0,
        "the tiers would flicker: {brightness:?}"
    );
    let ball =
        |(picture, values): &(RgbImage, Vec<f64>)| Some([centre(picture, is_red)?, values[0]]);
    let seen: Vec<_> = run.iter().filter_map(ball).collect();
    assert!(seen.len() > run.len() * 9 / 10 && correlation(&seen) > 0.99, "{seen:?}");
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn cycles_draws_borders_on_an_empty_plate_that_add_up_to_its_whole_renders() {
    let workspace = starter();
    // Every state's picture is compared, so the graph is a small lattice.
    workspace.run("tabulate -o game.muto --algorithm lattice --budget 20000 --frame-budget 1000 -- python3 game.py");
    run_script(&workspace, "--factory-startup -P build_scene.py");
    let render = |options: &str| {
        let cycles = "blender -b scene.blend -P blender_adapter.py -- --engine cycles --samples 4 --no-denoising --no-layers";
        let some = "--size 384x216 --where y=4.1..4.3 -j 1 --json";
        workspace.run(&format!("render game.muto {some} {options} -- {cycles}")).json()
    };
    let (whole, patched) = (render("--tier whole --no-patches"), render("--tier patched"));
    assert!(whole["frames"].as_u64().unwrap() >= 5, "{whole}");
    assert_eq!([&patched["plates"], &patched["patches"]], [&1.into(), &whole["frames"]]);
    let [wanted, found] = ["whole", "patched"]
        .map(|tier| Vec::from_iter(pictures(&workspace, tier).into_iter().filter(Option::is_some)));
    assert_alike(&found, &wanted);

    let prepare = r#"{"op":"prepare","fps":30,"variables":[{"name":"x","kind":"continuous","visible":true,"local":true}]}"#;
    let plate = r#"{"op":"plate","size":[96,54],"states":[[1]],"paths":["plate.jpg"]}"#;
    let frame = r#"{"op":"render","size":[96,54],"states":[[1]],"paths":["frame.jpg"]}"#;
    assert_has(
        &ask_adapter(&workspace, &format!("{prepare}\n{plate}\n{frame}\n")),
        r#"["plate", "depth", "figure"]"#,
    );
    workspace.import("state,frame,on_none\na,plate.jpg,b\nb,frame.jpg,b\n");
    workspace.replay("none 1", "--frames out");
    let ball = |tick: u32| centre(&workspace.image(&format!("out/{tick:06}.png")), is_red);
    assert!(ball(0).is_none() && ball(1).unwrap() > 0.1);

    // A variable that moves nothing may show anywhere.
    workspace.write(
        "glow.py",
        "import bpy\nbpy.context.scene['glow'] = 0.0\nbpy.ops.wm.save_mainfile()\n",
    );
    run_script(&workspace, "scene.blend -P glow.py");
    let glow = r#"},{"name":"glow","kind":"continuous","visible":true,"local":true}]"#;
    let options = "--engine cycles --no-denoising --no-layers";
    let reply = ask_with(&workspace, options, &(prepare.replace("}]", glow) + "\n"));
    assert_has(&reply, "glow is local but moves no object");
    assert_has(&reply, r#"["plate"]"#);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn blenders_time_follows_the_clock_and_a_variable_that_it_lacks_is_named() {
    let workspace = starter();
    run_script(&workspace, "--factory-startup -P build_scene.py");
    let prepare = r#"{"op":"prepare","fps":30,"variables":[{"name":"y","kind":"continuous","visible":true},{"name":"t","kind":"clock","visible":true},{"name":"wings","kind":"discrete","visible":true}]}"#;
    // The sail looks the same after half a turn, which takes a second.
    let draw = r#"{"op":"render","size":[96,54],"states":[[17,0,0],[17,0.5,0],[17,1,0]],"paths":["0.jpg","1.jpg","2.jpg"]}"#;
    let replies = ask_adapter(&workspace, &format!("{prepare}\n{draw}\n"));
    assert_has(&replies, "no custom property for wings");
    assert!(!replies.contains("keyframes") && !replies.contains("sequencer"), "{replies}");
    workspace.import("state,frame,on_none\na,0.jpg,b\nb,1.jpg,c\nc,2.jpg,c\n");
    workspace.replay("none 2", "--frames out");
    let [start, quarter, half] =
        [0, 1, 2].map(|tick| workspace.image(&format!("out/{tick:06}.png")));
    assert!(psnr(&start, &quarter) < 35.0 && psnr(&start, &half) > 45.0);
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn keyframes_and_sequencer_strips_do_not_override_the_state_and_an_unfit_scene_is_refused() {
    const OVERRIDE: &str = r#"
import bpy
bpy.data.objects["Ball"].keyframe_insert('["x"]', frame=1)
editor = bpy.context.scene.sequence_editor_create()
strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
strips.new_image("Title", "title.png", 1, 1)
bpy.ops.wm.save_mainfile()
"#;
    let workspace = starter();
    run_script(&workspace, "--factory-startup -P build_scene.py");
    let prepare = r#"{"op":"prepare","fps":30,"variables":[{"name":"x","kind":"continuous","visible":true,"local":true}]}"#;
    let draw = |name: &str| {
        let render =
            format!(r#"{{"op":"render","size":[96,54],"states":[[2]],"paths":["{name}"]}}"#);
        ask_adapter(&workspace, &format!("{prepare}\n{render}\n"));
        imported_frame(&workspace, name)
    };
    let wanted = draw("before.jpg");
    workspace.write("override.py", OVERRIDE);
    run_script(&workspace, "scene.blend -P override.py");
    assert!(psnr(&draw("after.jpg"), &wanted) > 45.0);

    let refusal = |prepare: &str| ask_adapter(&workspace, &format!("{prepare}\n"));
    let unknown = |name: &str| {
        let variable =
            format!(r#"}},{{"name":"{name}","kind":"continuous","visible":true,"local":true}}]"#);
        refusal(&prepare.replace("}]", &variable))
    };
    assert_has(&unknown("Y"), "no custom property for Y, but has y");
    assert_has(&unknown("hop"), "no custom property for hop, so the player would not move");
    workspace.write(
        "cloth.py",
        "import bpy\nbpy.data.objects['Ball'].modifiers.new('Cape', 'CLOTH')\nbpy.ops.wm.save_mainfile()\n",
    );
    run_script(&workspace, "scene.blend -P cloth.py");
    assert_has(&refusal(prepare), "Cape of Ball is not baked");
}

fn imported_frame(workspace: &Workspace, file: &str) -> RgbImage {
    workspace.import(&format!("state,frame,on_none\na,{file},a\n"));
    workspace.replay("", "--frames out");
    workspace.image("out/000000.png")
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn progress_needs_no_property_where_the_clock_gives_it() {
    let workspace = starter();
    // The scene has no property for y, which the clock gives, nor for x, which it does not.
    workspace.write(
        "bare.py",
        "import bpy, os\nbpy.ops.wm.save_as_mainfile(filepath=os.path.abspath('scene.blend'))\n",
    );
    run_script(&workspace, "--factory-startup -P bare.py");
    workspace.write("game.py", workspace.read("game.py").replace(", local=True", ""));
    workspace.run(TABULATE);
    let blender = "blender -b scene.blend -P blender_adapter.py -- --engine workbench";
    let said = workspace
        .run(&format!("render game.muto --tier a --size 32x18 --frames 0 -j 1 -- {blender}"))
        .stderr;
    assert_has(&said, "no custom property for x");
    assert!(!said.contains("property for y"), "{said}");
}

#[test]
#[ignore = "needs Blender; tools/check-engines runs it"]
fn marked_coins_leave_the_frames_and_come_back_as_sprites_where_blender_would_draw_them() {
    const BLENDER: &str = "-- blender -b scene.blend -P blender_adapter.py -- --engine workbench";
    let is_gold = |[red, green, blue]: [u8; 3]| red > 150 && green > red / 4 * 3 && blue < red / 3;
    let workspace = starter();
    workspace.run(TABULATE);
    run_script(&workspace, "--factory-startup -P build_scene.py");
    let render = |tier: &str| {
        workspace.run(&format!(
            "render game.muto --tier {tier} --size 320x180 --frames 0 --no-patches {BLENDER}"
        ));
    };
    // The first coin is the only gold there.
    let coin = || {
        workspace.replay("", "--frames out");
        let near = image::imageops::crop_imm(&workspace.image("out/000000.png"), 140, 80, 80, 60)
            .to_image();
        let gold = Vec::from_iter(near.enumerate_pixels().filter(|(.., pixel)| is_gold(pixel.0)));
        let mean = |axis: usize| {
            gold.iter().map(|(x, y, _)| [x, y][axis]).sum::<u32>() as f64 / gold.len() as f64
        };
        (gold.len(), [mean(0), mean(1)])
    };
    render("bare");
    assert_eq!(coin().0, 0);

    workspace.write("rules.toml", "tallies.gems = {}");
    assert_has(
        &workspace.fail(&format!("rules game.muto rules.toml {BLENDER}")),
        "the pickup of Coin is 'coins = 1'",
    );
    workspace.write("rules.toml", "tallies.coins = {}");
    let said = workspace.run(&format!("rules game.muto rules.toml {BLENDER}")).stderr;
    assert!(said.contains("5 pickups") && !said.contains("warning"), "{said}");
    let as_sprite = coin();
    // The first coin is a little to the right.
    for (controls, coins) in [("left 8\nnone 12", 0), ("right 6\nnone 14", 1)] {
        assert_eq!(workspace.replay(controls, "--json").json()["tallies"]["coins"], coins);
    }

    workspace.write("empty.toml", "");
    workspace.run("rules game.muto empty.toml --force");
    workspace.write(
        "unmark.py",
        "import bpy\ndel bpy.data.objects['Coin']['pickup']\nbpy.ops.wm.save_mainfile()\n",
    );
    run_script(&workspace, "scene.blend -P unmark.py");
    render("drawn");
    let (area, place) = coin();
    let gap = (place[0] - as_sprite.1[0]).hypot(place[1] - as_sprite.1[1]);
    assert!(
        area > 40 && area.abs_diff(as_sprite.0) < area / 3 && gap < 1.0,
        "{area} at {place:?}, and {as_sprite:?}"
    );
}
