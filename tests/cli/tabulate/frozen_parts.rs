//! The frozen pack of format 7. These expectations never change.

use mutoscope::{Outcome, Pack};

use crate::support::*;

fn frozen() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/parts-7.muto"), "game.muto");
    workspace
}

#[test]
fn the_pack_replays_to_known_states_values_pictures_and_sounds() {
    let workspace = frozen();
    assert_has(&workspace.run("verify game.muto --decode").stdout, "ok: ");
    let controls = std::fs::read_to_string(format!("{FIXTURES}/parts-7.controls")).unwrap();
    let states = workspace.replay(&controls, "--frames out --audio heard.wav").stdout;
    assert_eq!(states.replace('\n', " "), "0 2 14 59 194 421 765 1239 2393 2668 3547 3899 4645 ");
    let end = workspace.replay(&controls, "--json").json();
    assert_eq!((&end["outcome"], &end["tallies"]["coins"]), (&"win".into(), &1.into()));

    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let state = |id: &str| pack.states().nth(id.parse().unwrap()).unwrap();
    let airborne = state(states.lines().nth(9).unwrap());
    let values = pack.values(airborne).unwrap();
    assert_eq!(values, [17.0, -1.0, 8.0, 2.0 / 30.0, 9.0]);
    let picture = workspace.image("out/000009.png");
    assert!(is_near(&picture[(32 + values[0] as u32, 16)], [255; 3]));
    assert!(is_near(&picture[(10, 26)], [20, 85, 60]));
    let idle = (0..5).fold(pack.start(), |state, _| pack.next(state, 0).unwrap());
    assert_eq!(pack.outcome(idle).unwrap(), Some(Outcome::Lose));
    let [heard, _] = workspace.read_wav("heard.wav");
    assert!([600.0, 1500.0, 3000.0].iter().all(|&hertz| level_at(&heard, hertz) > 0.004));
}

#[test]
fn its_tier_knows_its_scene() {
    let workspace = frozen();
    workspace.copy_in(format!("{FIXTURES}/sources-8"), ".");
    workspace.write("hopper.py", workspace.read("hopper.py").replace("str(ROCK)", "'other'"));
    let said = workspace.run("render game.muto --tier main -- python3 hopper.py").stderr;
    assert_has(&said, "the scene has changed, but tier main looks the same");
}
