//! Finds the frames that a pack needs and that none of its tiers has.

use super::{Pack, Result};

pub(super) struct MissingFrames {
    pub frames: Vec<u32>,
    /// The number of states that show them.
    pub states: usize,
    /// The number of further frames that no tier has, and that `render` skips since no run shows them.
    pub skipped: u32,
}

impl Pack {
    /// A graph by parts is swept only if it is partly rendered, so no frame counts as skipped until it has a tier.
    pub(super) fn missing_frames(&self) -> Result<MissingFrames> {
        let graph = self.graph();
        let states = graph.states_by_frame()?;
        let all = 0..graph.about().frames;
        let mut frames = Vec::from_iter(all.filter(|&frame| self.best_tier(frame).is_none()));
        let absent = frames.len();
        if graph.parts().is_some() && absent > 0 && !self.tiers().is_empty() {
            let is_shown = graph.reachable_frames()?;
            frames.retain(|&frame| is_shown[frame as usize]);
        }
        Ok(MissingFrames {
            states: frames.iter().map(|&frame| states[frame as usize] as usize).sum(),
            skipped: (absent - frames.len()) as u32,
            frames,
        })
    }
}
