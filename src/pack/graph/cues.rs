//! The sounds that a state starts or keeps playing, as the graph stores them.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};

use super::{Graph, Rows};
use crate::pack::{Result, State, limits};

/// The gains of a state's loops. They are not on the heap, since each tick reads them.
type Gains = ArrayVec<LoopGain, { limits::LOOPS }>;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoopGain {
    pub sound: u32,
    pub gain: f32,
}

/// The position that a soundtrack has reached at a state.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrackPosition {
    pub sound: u32,
    reserved: u32,
    pub seconds: f64,
}

impl TrackPosition {
    pub(in crate::pack) const NONE: Self = Self::new(u32::MAX, 0.0);

    pub(crate) const fn new(sound: u32, seconds: f64) -> Self {
        Self { sound, reserved: 0, seconds }
    }
}

/// What is heard at a state.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cues<'a, Gains = &'a [LoopGain]> {
    pub shots: &'a [u32],
    pub gains: Gains,
    pub track: Option<TrackPosition>,
}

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
