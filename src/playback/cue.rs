//! Cues: the messages by which a run tells the mixer to start, fade or move a sound.

use crate::pack::{Cues, LoopGain, TrackPosition, limits};

/// The most distinct sounds that the pickups of one tick can start.
pub(crate) const PICKUP_SOUNDS: usize = 16;
/// The most cues that one state can give.
pub(crate) const MOST_PER_STATE: usize =
    2 + limits::LOOPS + limits::SHOTS_PER_STATE + PICKUP_SOUNDS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cue {
    /// A run begins: everything fades, and the loops start over.
    Restart,
    /// A state is entered, with its track. Loops fade unless a `Loop` follows.
    Enter(Option<TrackPosition>),
    Loop(LoopGain),
    Shot(u32),
}

/// The run is over: loops and tracks fade, and one-shots ring out.
pub(crate) const END: Cue = Cue::Enter(None);

pub(crate) fn on_entering(
    cues: Cues<'_, impl IntoIterator<Item = LoopGain>>,
) -> impl Iterator<Item = Cue> {
    let loops = cues.gains.into_iter().map(Cue::Loop);
    let shots = cues.shots.iter().copied().map(Cue::Shot);
    [Cue::Enter(cues.track)].into_iter().chain(loops).chain(shots)
}
