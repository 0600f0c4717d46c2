//! What the user sees of a path. A state that shares a frame is seen where that frame was drawn, except in the
//! variables by which its patch is nudged.

use anyhow::Result;

use super::dynamics::{Dynamics, Path};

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
        for point in shown.paths.iter_mut().flat_map(|path| &mut path.points) {
            let Some(state) = point.state else { continue };
            let frame = graph.frame(state)?;
            let drawn = graph.drawn_for(state)?;
            let tier = pack.tiers().iter().find(|tier| tier.has(frame));
            let nudge = tier.map(|tier| tier.nudge_of(frame).unwrap_or_default());
            for (at, variable) in about.variables.iter().enumerate().filter(|_| drawn != state) {
                let place = about.nudged.iter().position(|&nudged| nudged == at);
                let follows = |place| nudge.map_or(variable.local, |nudge| nudge.follows(place));
                if place.is_some_and(follows) {
                    shown.assumes_nudge |= nudge.is_none();
                    let followed = nudge.unwrap_or_default().share_followed(graph.offset(state)?);
                    let behind = point.values[at] - graph.value(drawn, at)?;
                    point.values[at] -= f64::from(1.0 - followed) * behind;
                } else if variable.visible {
                    point.values[at] = graph.value(drawn, at)?;
                }
            }
        }
        Ok(shown)
    }
}
