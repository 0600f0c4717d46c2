//! Reads a state's cues, from any layout of a graph.

use arrayvec::ArrayVec;

use super::reader::{Graph, Rows};
use crate::pack::{Cues, LoopGain, Result, State, TrackPosition, limits};

/// The gains of a state's loops. They are not on the heap, since each tick reads them.
type Gains = ArrayVec<LoopGain, { limits::LOOPS }>;

impl Graph {
    pub(crate) fn cues(&self, state: State) -> Result<Cues<'_, Gains>> {
        let out_of_range = || self.fault(state, "a sound cue is out of range");
        let (shots, gains) = match &self.rows {
            Rows::Plain { .. } => {
                let gains = self.list(self.gains.as_ref(), state, state.index())?;
                let gains = Gains::try_from(gains).map_err(|_| out_of_range())?;
                (self.list(self.shots.as_ref(), state, state.index())?, gains)
            }
            Rows::Packed { columns, .. } => {
                let set = self.whole_cell(columns, state, columns.layout.shots)?;
                let mut gains = Gains::new();
                for (&sound, column) in self.about.loops.iter().zip(columns.layout.first_gain..) {
                    gains.push(LoopGain { sound, gain: self.cell(columns, state, column)? as f32 });
                }
                (&self.about.shots.get(set as usize).ok_or_else(out_of_range)?[..], gains)
            }
            Rows::Parts { .. } => self.joint(state, |parts, joint| {
                let value_of = |at| parts.value(joint, at).unwrap_or(f64::NAN);
                let curves = self.about.loops.iter().zip(&self.about.curves);
                let gains =
                    curves.map(|(&sound, curve)| LoopGain { sound, gain: curve.gain(value_of) });
                Some((&self.about.shots.get(parts.shot_set(joint)? as usize)?[..], gains.collect()))
            })?,
        };
        let row = self.tracks.as_ref().map(|tracks| self.row(tracks, state, 1)).transpose()?;
        let track = row.map(|row| row[0]).filter(|track| track.sound != TrackPosition::NONE.sound);
        let exists = |sound: u32| sound < self.about.sounds;
        let seconds = 0.0..=f64::from(limits::SOUND_SECONDS);
        let valid = shots.len() <= limits::SHOTS_PER_STATE
            && shots.iter().all(|&sound| exists(sound))
            && gains.iter().all(|g| exists(g.sound) && (0.0..=limits::GAIN).contains(&g.gain))
            && track.is_none_or(|track| exists(track.sound) && seconds.contains(&track.seconds));
        if !valid {
            return Err(out_of_range());
        }
        Ok(Cues { shots, gains, track })
    }
}
