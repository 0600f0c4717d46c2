//! A table of frames of a graph by parts, with what the browser needs to place the hero for any of their states.

use anyhow::Result;

use crate::make::publish::columns::{floats, records};
use crate::make::publish::graph::Chunks;
use crate::pack::limits::NUDGED;
use crate::pack::{Anchors, Knot};

/// The number of an f32's lowest bits that are rounded off. The rest give it to one part in 4,096.
const DROPPED_BITS: u32 = 12;
/// A smaller move than this, in shares of the picture or of the hero's depth, is only noise.
const LEAST_MOVE: f32 = 1.0 / 65_536.0;

/// The columns of the table that says how each frame's states place the hero. assets/web/placing.js has the same names.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct PlacingColumns {
    is_rendered: i32,
    slopes: [[i32; 2]; NUDGED],
    reach: i32,
    first_knot: i32,
    knot_counts: [i32; NUDGED],
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct KnotColumns {
    offset: f32,
    /// How far each of the knot's anchors is from the drawn state's.
    moves: [i32; 5],
}

/// Returns the items of a bundle: its counts, its three tables, and the drawn states' values of each nudged variable.
pub(super) fn items(source: &Chunks, frames: &[u32]) -> Result<Vec<Vec<u8>>> {
    let graph = source.pack.graph();
    let nudged = &graph.about().nudged;
    let mut placings = Vec::new();
    let mut knots = Vec::new();
    let mut origins = vec![Vec::new(); nudged.len()];
    // A state that no run reaches may have no picture, and then shows the start's, as a blank state does.
    let start = graph.frame(source.pack.start())?;
    let shown = |&frame: &u32| if source.places[frame as usize].is_empty() { start } else { frame };
    let frames = Vec::from_iter(frames.iter().map(shown));
    for &frame in &frames {
        let tier = source.pack.best_tier(frame);
        let nudge = tier.and_then(|tier| tier.nudge_of(frame));
        let map = source.billboards.anchors(frame);
        placings.push(PlacingColumns {
            is_rendered: tier.is_some().into(),
            slopes: nudge.unwrap_or_default().slopes.map(|slope| slope.map(shortened)),
            reach: nudge.map_or(0, |nudge| nudge.reach.into()),
            first_knot: knots.len() as i32,
            knot_counts: std::array::from_fn(|at| map.map_or(0, |map| map.knots[at].len() as i32)),
        });
        if let Some(map) = map {
            knots.extend(map.knots.iter().flatten().map(|knot| KnotColumns::of(knot, map.drawn)));
        }
        let drawn = graph.drawn(frame)?;
        for (values, &at) in origins.iter_mut().zip(nudged) {
            values.push(graph.value(drawn, at)?);
        }
    }
    let mut items = vec![
        serde_json::to_vec(&serde_json::json!({ "frames": frames.len(), "knots": knots.len() }))?,
        source.frame_table(&frames),
        records(&placings),
        records(&knots),
    ];
    items.extend(origins.iter().map(|values| floats(values)));
    Ok(items)
}

impl KnotColumns {
    fn of(knot: &Knot, drawn: Anchors) -> Self {
        let units =
            Anchors { figure: [1.0; 2], depth: drawn.depth.abs(), light: [1.0; 2] }.numbers();
        let moves = std::array::from_fn(|at| {
            let moved = knot.anchors.numbers()[at] - drawn.numbers()[at];
            if moved.abs() < LEAST_MOVE * units[at] { 0 } else { shortened(moved) }
        });
        Self { offset: knot.offset, moves }
    }
}

/// Returns the upper bits of a float, rounded to the nearest.
fn shortened(number: f32) -> i32 {
    (number.to_bits().saturating_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS) as i32
}
