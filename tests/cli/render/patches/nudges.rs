//! What a nudge does to a partial tier, and to a plate with a ghost. These need python3.

use mutoscope::Pack;

use super::{count, tier};
use crate::support::*;

const PUCK: &str = include_str!("../../../fixtures/sources-3/puck.py");
/// The row of pixels that crosses the puck.
const ROW: u32 = 22;

fn puck(source: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/sources-3"), ".");
    workspace.write("puck.py", source);
    workspace.run("tabulate -o game.muto --algorithm lattice --budget 3000 --frame-budget 200 -- python3 puck.py");
    workspace
}

/// Plays a run, and returns for each tick the state's own `x` and the columns in which a row is white.
fn white_columns(workspace: &Workspace, run: &str, row: u32) -> Vec<(f64, Vec<u32>)> {
    let pack = Pack::open(workspace.path("game.muto")).unwrap();
    let tick = |(tick, state): (usize, &str)| {
        let picture = workspace.image(&format!("out/{tick:06}.png"));
        let state = pack.states().nth(state.parse().unwrap()).unwrap();
        let white = (0..picture.width()).filter(|&x| picture[(x, row)][1] > 165);
        (pack.values(state).unwrap()[0], white.collect())
    };
    workspace.replay(run, "--frames out").stdout.lines().enumerate().map(tick).collect()
}

#[test]
fn a_fraction_of_a_better_tier_leaves_the_puck_in_its_place() {
    let workspace = puck(PUCK);
    let render = |options: &str| {
        workspace.run(&format!("render game.muto --size 192x48 {options} -- python3 puck.py"))
    };
    render("--tier preview");
    for fraction in [0.15, 0.4] {
        render(&format!("--tier full --fraction {fraction}"));
        assert!(count(&tier(&workspace, "full"), "frames") < 110);
        for run in ["none 12", "left 3\nnone 9", "none 2\nright 5\nleft 2\nnone 3"] {
            for (x, white) in white_columns(&workspace, run, ROW) {
                let seen = f64::from(white[0] + white[white.len() - 1] + 1) / 2.0 - 96.0;
                assert!((seen - x).abs() <= 1.0, "{run:?} at {fraction}: {seen} for {x}");
            }
        }
    }
}

#[test]
fn a_reflection_that_moves_less_than_the_puck_is_never_torn() {
    let reflection = "    for row in rows[34:46]:
        start = 3 * round(size[0] / 2 + state[0] / 8 - 12)
        row[start : start + 72] = bytes([255] * 72)
    return rows";
    let workspace = puck(&PUCK.replace("    return rows", reflection));
    workspace.run("render game.muto --tier main --size 192x48 -- python3 puck.py");
    for run in ["none 12", "right 12", "none 2\nright 5\nleft 2\nnone 3"] {
        for (_, white) in white_columns(&workspace, run, 40) {
            let span = white[white.len() - 1] + 1 - white[0];
            assert!(
                span as usize == white.len() && (23..=25).contains(&span),
                "{run:?}: {white:?}"
            );
        }
    }
}
