//! Drives the playback loop a tick at a time, as fast as it will go.

use std::sync::Arc;

use anyhow::Result;

use crate::pack::Pack;
use crate::playback::controls_file::ControlSequence;
use crate::playback::cue::Cue;
use crate::playback::frames::Lookahead;
use crate::playback::session::Session;
use crate::playback::simulation::Step;
use crate::playback::{Pace, PictureSink, Playback};

pub(super) struct ReplayRun {
    pub playback: Playback<Session>,
}

impl ReplayRun {
    pub(super) fn new(pack: &Arc<Pack>, sequence: &ControlSequence) -> Result<Self> {
        let session = Session::new(Arc::clone(pack), Some(sequence.clone()))?;
        let frames = Lookahead::on_demand(Arc::clone(pack));
        let mut playback = Playback::new(session, pack.frame_rate(), Some(frames));
        playback.start_clock(Pace::Unpaced);
        Ok(Self { playback })
    }

    /// Runs one tick, or returns None once the run is over. A frame is decoded only if there is a sink.
    pub(super) fn next(
        &mut self,
        sink: Option<&mut dyn PictureSink>,
        play: impl FnOnce(&[Cue]),
    ) -> Result<Option<Step>> {
        anyhow::ensure!(self.playback.advance(0.0, sink)?, "a frame was not decoded");
        self.playback.play_cues(play);
        self.playback.presented(0.0);
        Ok(self.playback.presented_steps().first().copied())
    }
}
