//! The frozen pack of format version 4.

use super::*;

#[test]
fn the_frozen_pack_plays_with_its_tallies_sprite_sound_text_and_endings() {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/rules-4.muto"), "game.muto");
    assert!(!workspace.run("verify game.muto --decode").stderr.contains("warning"));
    assert_eq!(
        workspace.run("info game.muto --json").json()["endings"],
        json!(["Daylight", "The cellar"])
    );
    let lost = workspace.replay("none 99", "--json").json();
    assert_eq!(
        (&lost["outcome"], &lost["tallies"]),
        (&json!("lose"), &json!({"air": 0, "gems": 5}))
    );
    let won = workspace.replay("none 13\nright", "--json --frames out --audio run.wav").json();
    assert_eq!(
        (&won["ending"], &won["tallies"]),
        (&json!("Daylight"), &json!({"air": 1, "gems": 5}))
    );
    let gem = |tick: u32| *workspace.image(&format!("out/{tick:06}.png")).get_pixel(16, 18);
    for (tick, colour) in [(1, GOLD), (2, [140, 30, 100]), (4, GOLD), (10, GROUND)] {
        assert!(is_near(&gem(tick), colour), "{tick}: {:?}", gem(tick));
    }
    let [heard, _] = workspace.read_wav("run.wav");
    assert!(peak(&heard[..48_000]) == 0.0 && level_at(&heard[48_000..52_800], 880.0) > 0.05);
    workspace.replay("none 13", "--frames bare --no-subtitles");
    let is_subtitled = |tick: u32| {
        workspace.image(&format!("out/{tick:06}.png"))
            != workspace.image(&format!("bare/{tick:06}.png"))
    };
    assert_eq!(Vec::from_iter((0..10).filter(|&tick| is_subtitled(tick))), [2, 3, 4, 5]);
}
