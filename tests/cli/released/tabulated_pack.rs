//! The frozen pack of lanes.py, with two tiers, withdrawn frames, probes and sound.

use mutoscope::Pack;

use super::{frozen_text, workspace_with};
use crate::support::*;

/// The frozen recording's states. In lanes.py, z is the tick.
const STATES: [usize; 21] =
    [0, 4, 5, 6, 21, 22, 11, 29, 30, 31, 53, 54, 46, 76, 77, 61, 86, 87, 88, 101, 102];
/// The x of each of the frozen recording's states, as the release smoothed it.
const X: [f64; 21] = [
    0.0, -0.5, -1.0, -1.5, -0.607, 0.482, 1.375, 1.723, 2.0, 1.705, 1.75, 1.818, 1.863, 1.251,
    0.583, -0.029, 0.661, 1.375, 1.853, 1.853, 1.853,
];
const SAMPLES_IN_TICK: usize = 48_000 / 20;

/// A picture's size and its blue, which tells the render that made it.
type Source = ((u32, u32), u8);

fn as_frozen(tick: usize) -> Source {
    match tick {
        // These frames were withdrawn by `--redo`, and drawn again before it was cut short.
        6 | 12 => ((64, 36), 200),
        // These frames are withdrawn, or were never in the full tier, so the preview shows.
        7..=11 | 17.. => ((32, 18), 40),
        _ => ((64, 36), 120),
    }
}

#[track_caller]
fn assert_replays(workspace: &Workspace, source: impl Fn(usize) -> Source) {
    let printed = workspace.replay(&frozen_text("tabulated-1.controls"), "--frames out");
    assert_eq!(printed.stdout, STATES.map(|state| format!("{state}\n")).concat());
    assert_eq!(printed.stderr, "");
    for (tick, x) in X.into_iter().enumerate() {
        let (picture, (size, blue)) =
            (workspace.image(&format!("out/{tick:06}.png")), source(tick));
        let colour = [20 + 10 * tick as u8, (128.0 + 40.0 * x) as u8, blue];
        assert_eq!(picture.dimensions(), size, "tick {tick}");
        assert!(is_near(picture.get_pixel(4, 4), colour), "tick {tick}");
        assert!(is_near(picture.get_pixel(size.0 - 4, 4), [128; 3]), "tick {tick}");
    }
}

#[test]
fn it_verifies_and_tells_how_it_was_made() {
    let workspace = workspace_with("tabulated-1.muto");
    let findings = workspace.run("verify game.muto --decode --json").json();
    assert_eq!(findings["warnings"], serde_json::json!([]));
    assert_eq!([&findings["states"], &findings["states_without_frame"]], [119, 0]);
    let info = workspace.run("info game.muto --json").json();
    assert_eq!([&info["game"]["name"], &info["tabulation"]["algorithm"]], ["lanes", "sections"]);
    assert_eq!([&info["tiers"][0]["name"], &info["tiers"][1]["name"]], ["full", "preview"]);
    assert_eq!([&info["tiers"][0]["frames"], &info["tiers"][1]["frames"]], [59, 119]);
    assert_eq!(info["hubs"], 17);

    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    for (tick, (state, x)) in STATES.into_iter().zip(X).enumerate() {
        let values = pack.values(pack.states().nth(state).unwrap()).unwrap();
        assert!((values[0] - x).abs() < 1e-3 && values[1] == tick as f64, "{tick}: {values:?}");
    }
}

#[test]
fn each_state_shows_the_best_tier_that_has_not_withdrawn_its_frame() {
    assert_replays(&workspace_with("tabulated-1.muto"), as_frozen);
}

#[test]
fn it_sounds_as_the_game_describes() {
    let workspace = workspace_with("tabulated-1.muto");
    workspace.replay(&frozen_text("tabulated-1.controls"), "--audio out.wav");
    let [left, right] = workspace.read_wav("out.wav");
    assert!(left == right);
    assert_eq!(left.len(), 52_960);
    for (tick, (heard, x)) in left.chunks(SAMPLES_IN_TICK).zip(X).enumerate() {
        // Each tone's amplitude is 0.2. The hum is measured once its gain has settled.
        for (samples, hertz, gain) in [
            (&heard[..1920], 3000.0, f64::from(tick == 8)),
            (&heard[..1920], 1500.0, f64::from(tick == 20)),
            (&heard[1600..], 600.0, x.max(0.0) / 2.0),
        ] {
            assert!((level_at(samples, hertz) - 0.2 * gain).abs() < 0.005, "{hertz} Hz at {tick}");
        }
    }
}

#[test]
fn compacting_frees_the_withdrawn_frames_and_brings_none_back() {
    let workspace = workspace_with("tabulated-1.muto");
    let report = workspace.run("compact game.muto --json").json();
    assert_eq!(report["bytes_before"], 158_033);
    // 38 frames of over 700 bytes each were withdrawn.
    assert!(report["bytes_after"].as_u64().unwrap() < 158_033 - 38 * 700, "{report}");
    assert_eq!(workspace.run("verify game.muto --decode").stderr, "");
    assert_replays(&workspace, as_frozen);
}

#[test]
fn rendering_goes_on_with_just_the_frames_that_the_tier_lacks() {
    let workspace = workspace_with("tabulated-1.muto");
    let report =
        workspace.run("render game.muto --tier full --json -- python3 lanes.py 250").json();
    assert_eq!([&report["rendered"], &report["frames"]], [60, 119]);
    let filled = |tick| match as_frozen(tick) {
        ((32, 18), _) => ((64, 36), 250),
        kept => kept,
    };
    assert_replays(&workspace, filled);
    workspace.run("compact game.muto");
    assert_eq!(workspace.run("verify game.muto --decode").stderr, "");
    assert_replays(&workspace, filled);
}

#[test]
fn it_evaluates_to_the_released_figures() {
    let workspace = workspace_with("tabulated-1.muto");
    let report = workspace.run("evaluate game.muto --json -- python3 lanes.py").json();
    for (name, wanted) in [
        ("approximate_edges", 0.658_333),
        ("jerk", 3_434.218_987),
        ("jerk_ratio", 2.138_973),
        ("lag_median", 1.0),
        ("lag_p95", 3.0),
        ("lost_taps", 1.0),
        ("lost_taps_with_latch", 1.0),
        ("drift", 0.437_498),
    ] {
        let found = report["packs"][0][name].as_f64().unwrap();
        assert!((found - wanted).abs() < 1e-5, "{name} is {found}");
    }
}

#[test]
#[cfg(all(target_os = "linux", feature = "player"))]
fn its_probes_tell_its_own_game_from_one_with_another_rule() {
    let workspace = workspace_with("tabulated-1.muto");
    let compare = "compare game.muto --plain -- python3 lanes.py";
    // The probes are tried before the window opens.
    assert_has(&workspace.fail(compare), "there is no display");
    workspace.write("lanes.py", workspace.read("lanes.py").replace("[0, -0.5,", "[0.1, -0.5,"));
    assert_has(&workspace.fail(compare), "x was 0 and is now 0.1");
}
