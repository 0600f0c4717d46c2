//! The trait by which a latency meter watches the playback loop, for `bench play` and for F3.

use super::devices::{Graphics, SoundBuffer};

/// A meter is told of each step that a state takes from its tick to the screen, and reads its own clock.
pub(crate) trait Meter {
    /// A tick is about to read the input.
    fn sampled(&mut self);

    /// The current state's picture has been looked for.
    fn looked(&mut self, found: Lookup);

    fn presented(&mut self, present: Present);

    /// A cue took this many seconds to leave the mixer.
    fn heard(&mut self, delay: f64);

    /// Names the devices. A window calls this at each present, since either device may change.
    fn runs_on(&mut self, graphics: &Graphics, sound: Option<SoundBuffer>);

    /// Play has paused or jumped, and no state is to be timed across that.
    fn stopped(&mut self);

    /// Returns the name and the current value of each figure.
    fn rows(&self) -> Vec<(&'static str, String)>;

    /// Play is over.
    fn finish(self: Box<Self>);
}

/// The result of looking for a state's picture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lookup {
    NotYet,
    /// The state has no picture, so the lookup says nothing about speed.
    Absent,
    /// The picture's rank: 0 for the best tier that has the frame, and higher for a smaller tier.
    Rank(usize),
}

/// What one present of the window showed.
#[derive(Clone, Copy)]
pub(crate) struct Present {
    /// The number of new states: none for a redraw, and several if the pack's rate is above the display's.
    pub states: u64,
    /// True if the present was more than half a tick late.
    pub is_late: bool,
    pub is_damaged: bool,
    /// The display's rate, if presents follow it.
    pub hertz: Option<f64>,
}
