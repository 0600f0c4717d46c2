//! Opens any pack and searches its graph for a shortest win. It prints a controls file, which
//! `mutoscope replay --controls` can play. A graph by parts has too many states for so plain a search;
//! `mutoscope solve` is for that.
//!
//! ```sh
//! cargo run --example walk -- tests/fixtures/format-1.muto
//! ```

use std::collections::{HashMap, VecDeque};
use std::error::Error;

use mutoscope::{Outcome, Pack, State};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a pack, such as gates.muto")?;
    let pack = Pack::open(path)?;
    let controls = shortest_win(&pack)?.ok_or("no run of this pack wins")?;

    println!("# {} is won in {} ticks", pack.title(), controls.len());
    for held in controls.chunk_by(|a, b| a == b) {
        println!("{} {}", pack.controls()[held[0]], held.len());
    }
    Ok(())
}

/// Returns the control for each tick of a shortest win, found by breadth-first search. Any call on the pack
/// may fail, since a pack is read only as it is used, and may be damaged.
fn shortest_win(pack: &Pack) -> Result<Option<Vec<usize>>, mutoscope::Error> {
    // Each state that has been reached maps to the state before it, and the control between the two.
    let mut came_from = HashMap::<State, (State, usize)>::new();
    let mut queue = VecDeque::from([pack.start()]);
    while let Some(state) = queue.pop_front() {
        if pack.outcome(state)? == Some(Outcome::Win) {
            let back =
                std::iter::successors(came_from.get(&state), |(before, _)| came_from.get(before));
            let mut controls: Vec<usize> = back.map(|&(_, control)| control).collect();
            controls.reverse();
            return Ok(Some(controls));
        }
        for control in 0..pack.controls().len() {
            let next = pack.next(state, control)?;
            if next != pack.start() && !came_from.contains_key(&next) {
                came_from.insert(next, (state, control));
                queue.push_back(next);
            }
        }
    }
    Ok(None)
}
