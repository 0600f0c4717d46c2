//! The trait by which a latency meter watches the playback loop, for `bench play` and for F3.

use super::devices::{Graphics, SoundBuffer};

/// Told of each step that a state takes from its tick to the screen. It reads its own clock.
pub(crate) trait Meter {
    /// A tick is about to read the input.
    fn sampled(&mut self);

    /// The current state's picture has been looked for.
    fn looked(&mut self, found: Lookup);

    fn presented(&mut self, present: Present);

    /// A cue took this many seconds to leave the mixer.
    fn heard(&mut self, delay: f64);

    /// Called at each present in a window, since either device may change.
    fn runs_on(&mut self, graphics: &Graphics, sound: Option<SoundBuffer>);

    /// Play has paused or jumped, and no state is to be timed across that.
    fn stopped(&mut self);

    /// The figures so far, each with its name.
    fn rows(&self) -> Vec<(&'static str, String)>;

    /// Play is over.
    fn finish(self: Box<Self>);
}

/// What came of looking for a state's picture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lookup {
    NotYet,
    /// It has none, so this says nothing of speed.
    Absent,
    /// Zero for the best tier that has the frame, and more for a smaller one.
    Level(usize),
}

/// What one present of the window showed.
#[derive(Clone, Copy)]
pub(crate) struct Present {
    /// New states: none for a redraw, and several where the game is faster than the display.
    pub states: u64,
    /// By more than half a tick.
    pub is_late: bool,
    pub is_damaged: bool,
    /// The display's rate, if presents follow it.
    pub hertz: Option<f64>,
}
