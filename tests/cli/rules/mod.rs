//! Tests of `rules`, and of what `replay`, `solve` and the other commands do with a pack that has rules.

mod faults;
mod frozen;
mod stored;
pub mod view;

use image::{Rgba, RgbaImage};
use serde_json::json;

use crate::support::*;

pub const GROUND: [u8; 3] = [30, 60, 200];
pub const GOLD: [u8; 3] = [250, 200, 0];

/// A coin in the left lane at z = 5, a sting in the middle one at z = 3 and at z = 7, and a sprite for the coin.
pub const RULES: &str = r#"
[tallies.coins]
label = "Coins"
score = true

[tallies.life]
start = 2
max = 2
at_zero = "lose"

[[pickups]]
where = { x = [-1.5, -0.5], z = [4.4, 4.6] }
add = { coins = 1 }
sound = "ding.wav"
sprite = "coin.png"
path = { by = "z", keys = [[6, 0.8, 0.6, 0.4], [2, 0.4, 0.6, 0.2]] }

[[pickups]]
where = { x = 0, z = [3, 3] }
add = { life = -1 }

[[pickups]]
where = { x = 0, z = [7, 7] }
add = { life = -1 }
"#;

/// Three lanes of `length` ticks, with the files that `RULES` names. Each control holds its own lane.
pub fn lanes(length: u32) -> Workspace {
    let workspace = Workspace::new();
    let ground = image::RgbImage::from_pixel(320, 180, image::Rgb(GROUND));
    workspace.write("ground.jpg", encoder(&ground).encode().unwrap());
    let mut table = "state,frame,on_none,on_left,on_right,outcome,x,z\n".to_owned();
    for (z, x) in
        (0..=length).flat_map(|z| [0, -1, 1].map(|x| (z, x))).filter(|&(z, x)| z > 0 || x == 0)
    {
        let next = |x: i32| format!("{}_{x}", z + 1);
        let rest =
            if z == length { ",,,win".to_owned() } else { [0, -1, 1].map(next).join(",") + "," };
        table += &format!("{z}_{x},ground.jpg,{rest},{x},{z}\n");
    }
    workspace.import(&table);
    workspace.write_wav("ding.wav", 48_000, &[tone(2000.0, 0.3, 48_000, 4800)]);
    // The sprite's left half is transparent, and has a colour that must not show.
    let coin = |x, _| Rgba(if x < 32 { [255, 0, 0, 0] } else { [GOLD[0], GOLD[1], GOLD[2], 255] });
    RgbaImage::from_fn(64, 32, coin).save(workspace.path("coin.png")).unwrap();
    workspace.write("rules.toml", RULES);
    workspace
}

fn ruled() -> Workspace {
    let workspace = lanes(10);
    assert!(!workspace.run("rules game.muto rules.toml").stderr.contains("warning"));
    workspace
}

#[test]
fn replay_gives_the_tallies_and_stops_on_the_tick_when_life_runs_out() {
    let workspace = ruled();
    let lost = workspace.replay("none 99", "--json").json();
    let states = Vec::from_iter((0..=7).map(|z| format!("{z}_0")));
    assert_eq!(
        lost,
        json!({"states": states, "outcome": "lose", "ending": null, "tallies": {"coins": 0, "life": 0}})
    );
    assert_eq!(workspace.replay("none 99", "").stdout, states.join("\n") + "\n");
    for (controls, outcome, coins, life) in [
        ("left 99", json!("win"), 1, 2),
        ("none 4\nleft", json!(null), 1, 1),
        ("none 4\nright 9", json!("win"), 0, 1),
    ] {
        let run = workspace.replay(controls, "--json").json();
        assert_eq!(
            (&run["outcome"], &run["tallies"]),
            (&outcome, &json!({"coins": coins, "life": life}))
        );
    }
}

#[test]
fn replay_draws_a_sprite_along_its_keys_until_it_is_taken_and_sounds_it_then() {
    let workspace = ruled();
    // For each picture of a run, `gold` gives the left, top, right and bottom of the gold pixels.
    let gold = |controls: &str| {
        workspace.replay(controls, "--frames out --audio run.wav");
        Vec::from_iter((0..8).map(|tick| {
            let picture = workspace.image(&format!("out/{tick:06}.png"));
            assert!(
                !picture.pixels().any(|pixel| pixel[0] > pixel[1].saturating_add(70)),
                "red shows"
            );
            let found = Vec::from_iter(
                picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 140 && pixel[2] < 100),
            );
            let first = found.first()?;
            let last = found.last()?;
            Some([first.0, first.1, last.0 + 1, last.1 + 1])
        }))
    };
    let [near, middle, far] =
        [[256, 72, 320, 144], [192, 81, 246, 135], [128, 90, 164, 126]].map(Some);
    let missed = gold("right 99");
    assert_eq!([1, 2, 4, 6, 7].map(|tick| missed[tick]), [None, far, middle, near, None]);
    assert_eq!(peak(&workspace.read_wav("run.wav")[0]), 0.0);
    let before = workspace.image("out/000007.png");
    assert_eq!(gold("left 99")[4..], [middle, None, None, None]);
    let [heard, _] = workspace.read_wav("run.wav");
    assert!(
        peak(&heard[..8000]) == 0.0 && (level_at(&heard[8000..12_800], 2000.0) - 0.3).abs() < 0.01
    );
    let after = workspace.image("out/000007.png");
    let changed = Vec::from_iter(
        before.enumerate_pixels().filter(|(x, y, pixel)| after.get_pixel(*x, *y) != *pixel),
    );
    assert!(
        !changed.is_empty() && changed.iter().all(|&(x, y, _)| x < 160 && y < 30),
        "only the count"
    );
}

#[test]
fn a_numbered_sequence_or_a_gif_is_an_animation() {
    let workspace = lanes(10);
    let colours = [[255, 0, 0, 255], [0, 255, 0, 255]];
    let images = colours.map(|colour| RgbaImage::from_pixel(4, 4, Rgba(colour)));
    (0..2).for_each(|at| {
        images[at].save(workspace.path(&format!("spin.{:03}.png", at + 9))).unwrap()
    });
    let frame =
        |image| image::Frame::from_parts(image, 0, 0, image::Delay::from_numer_denom_ms(100, 1));
    let file = std::fs::File::create(workspace.path("spin.gif")).unwrap();
    image::codecs::gif::GifEncoder::new(file).encode_frames(images.map(frame)).unwrap();
    for (sprite, shown) in [
        ("'spin.###.png'", [0, 1, 0, 1, 0, 1, 0]),
        ("'spin.%03d.png'\nsprite_fps = 15", [0, 0, 1, 1, 0, 0, 1]),
        ("'spin.gif'", [0, 0, 0, 1, 1, 1, 0]),
    ] {
        let path = "path = { by = 'z', keys = [[0, 0.5, 0.5, 0.5], [9, 0.5, 0.5, 0.5]] }";
        workspace
            .write("rules.toml", format!("[[pickups]]\nwhere.z = 10\n{path}\nsprite = {sprite}"));
        workspace.run("rules game.muto rules.toml --force");
        workspace.replay("none 6", "--frames out");
        for (tick, image) in shown.into_iter().enumerate() {
            assert_eq!(
                workspace.image(&format!("out/{tick:06}.png")).get_pixel(160, 90).0,
                colours[image][..3],
                "{sprite}"
            );
        }
    }
}

#[test]
fn solve_keeps_clear_of_what_would_end_the_run_and_rules_says_when_nothing_can() {
    let workspace = ruled();
    let run = workspace.replay(&workspace.run("solve game.muto").stdout, "--json").json();
    assert_eq!((&run["outcome"], run["states"].as_array().unwrap().len()), (&json!("win"), 11));

    let wall = "[[pickups]]\nwhere.z = 8.5\nadd.life = -9\n";
    workspace.write(
        "rules.toml",
        format!(
            "{RULES}{wall}[[pickups]]\nwhere.z = 10\n[[pickups]]\nname = 'Far'\nwhere.x = [2, 3]"
        ),
    );
    let said = workspace.run("rules game.muto rules.toml --force").stderr;
    assert_has(
        &said,
        "rules.toml: line 28: this pickup lies where no run can reach it, since a tally ends",
    );
    assert_has(&said, "rules.toml: line 30: pickup \"Far\" lies where no run can reach it; check");
    assert_has(&said, "game.muto can no longer be won");
    assert_eq!(said.matches("warning").count(), 3);
    assert_has(&workspace.fail("solve game.muto"), "no run wins under its rules");
}

#[test]
fn a_wrap_passes_through_nothing_in_rules_solve_and_replay() {
    let workspace = Workspace::new();
    workspace.import("state,on_none,outcome,x\na,b,,2\nb,c,,1\nc,d,,0\nd,e,,9\ne,,win,8\n");
    workspace.write(
        "rules.toml",
        "tallies.life = { start = 1, at_zero = 'lose' }\npickups = [{ where.x = 5, add.life = -1 }]\n",
    );
    let said = workspace.run("rules game.muto rules.toml").stderr;
    assert!(said.contains("no run can reach it") && !said.contains("no longer be won"), "{said}");
    let win = workspace.run("solve game.muto").stdout;
    assert_eq!(workspace.replay(&win, "--json").json()["outcome"], "win");
}
