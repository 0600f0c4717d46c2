//! Layers, from a renderer and through every command. These need python3.

mod check;
mod exchange;
pub mod farm;
mod frozen;
mod render;
mod scene;
pub mod tools;

use crate::support::*;

/// The game and its renderer. Its docstring lists the words that change it.
pub const HERO: &str = include_str!("hero.py");
/// The number of the game's frames, and of its plates.
pub const FRAMES: u64 = 160;
pub const PLATES: u64 = 11;

/// The game `hero.py` as the lattice `game.muto`, with no tier.
pub fn hero(words: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("hero.py", HERO);
    workspace.write("drawn", "");
    workspace.run(&format!(
        "tabulate -o game.muto -j 1 --algorithm lattice --budget 3000 --frame-budget {FRAMES} -- python3 hero.py {words}"
    ));
    workspace
}

/// The command that renders the tier `main`.
pub fn render_command(options: &str, words: &str) -> String {
    format!("render game.muto --tier main --size 128x72 {options} -- python3 hero.py {words}")
}

/// Counts the lines of the game's log that start with each of `requests`, such as `figure` or `plate 128x72`,
/// and empties the log.
pub fn drawn<const N: usize>(workspace: &Workspace, requests: [&str; N]) -> [u64; N] {
    let log = workspace.read("drawn");
    workspace.write("drawn", "");
    requests.map(|request| log.lines().filter(|line| line.starts_with(request)).count() as u64)
}
