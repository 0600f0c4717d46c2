//! What the user sees of a path. A state that shares a frame is seen where that frame was drawn, except in the
//! variables by which its patch is nudged or its figure is moved.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::dynamics::{Dynamics, Path};
use crate::pack::limits::NUDGED;
use crate::pack::{AnchorMap, FrameReader, Knot, Pack};

pub(super) struct Shown {
    pub paths: Vec<Path>,
    /// True if a frame with no picture was taken to follow the local variables.
    pub assumes_nudge: bool,
}

impl Shown {
    pub(super) fn of(dynamics: Dynamics, paths: &[Path]) -> Result<Self> {
        let mut shown = Self { paths: paths.to_vec(), assumes_nudge: false };
        let Dynamics::Graph(pack) = dynamics else { return Ok(shown) };
        let graph = pack.graph();
        let about = pack.graph().about();
        let mut reader = FrameReader::default();
        let mut of_frame = HashMap::new();
        for point in shown.paths.iter_mut().flat_map(|path| &mut path.points) {
            let Some(state) = point.state else { continue };
            let frame = graph.frame(state)?;
            let drawn = graph.drawn_for(state)?;
            let followed = match of_frame.get(&frame) {
                Some(&followed) => followed,
                None => *of_frame.entry(frame).or_insert(followed_by(pack, frame, &mut reader)?),
            };
            for (at, variable) in about.variables.iter().enumerate().filter(|_| drawn != state) {
                let place = about.nudged.iter().position(|&nudged| nudged == at);
                let follows =
                    |place: usize| followed.map_or(variable.local, |followed| followed[place]);
                if place.is_some_and(follows) {
                    shown.assumes_nudge |= followed.is_none();
                    let nudge = pack.best_tier(frame).and_then(|tier| tier.nudge_of(frame));
                    let share = nudge.unwrap_or_default().share_followed(graph.offset(state)?);
                    let behind = point.values[at] - graph.value(drawn, at)?;
                    point.values[at] -= f64::from(1.0 - share) * behind;
                } else if variable.visible {
                    point.values[at] = graph.value(drawn, at)?;
                }
            }
        }
        Ok(shown)
    }
}

/// Returns, for each nudged variable, whether the hero of a frame moves with it. A frame with no picture gives
/// `None`.
fn followed_by(
    pack: &Pack,
    frame: u32,
    reader: &mut FrameReader,
) -> Result<Option<[bool; NUDGED]>> {
    let Some(tier) = pack.best_tier(frame) else { return Ok(None) };
    if !tier.is_layered(frame) {
        let nudge = tier.nudge_of(frame).unwrap_or_default();
        return Ok(Some(std::array::from_fn(|place| nudge.follows(place))));
    }
    let stored = reader.read(pack, frame)?.filter(|stored| stored.hero.is_some());
    let map = stored.map(|stored| AnchorMap::from_bytes(&stored.bytes)).transpose();
    let map = map.map_err(|cause| anyhow!("{}: frame {frame}: {cause}", pack.path().display()))?;
    let moves = |map: AnchorMap| {
        let is_elsewhere = |knot: &Knot| {
            knot.anchors.figure != map.drawn.figure || knot.anchors.depth != map.drawn.depth
        };
        map.knots.each_ref().map(|knots| knots.iter().any(is_elsewhere))
    };
    Ok(map.map(moves))
}
