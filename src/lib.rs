//! Mutoscope plays games whose every frame was rendered beforehand.
//!
//! A game is a [`Pack`]: a graph of states, in which a control picks the next state and each state
//! has a picture. To make one from a game of your own:
//!
//! 1. Implement [`game::Game`], and turn it into a graph with [`tabulate::tabulate`].
//! 2. Implement [`render::Renderer`], and add the pictures with [`render::render`].
//!
//! The `examples` folder has a program for each step. This opens a pack and walks it:
//!
//! ```
//! use mutoscope::{Outcome, Pack};
//!
//! let pack = Pack::open("tests/fixtures/format-1.muto")?;
//! let mut state = pack.start();
//! while pack.outcome(state)?.is_none() {
//!     state = pack.next(state, 0)?;
//! }
//! assert_eq!(pack.name(state)?, "goal");
//! assert_eq!(pack.outcome(state)?, Some(Outcome::Win));
//! # Ok::<(), mutoscope::Error>(())
//! ```

#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "player"),
    expect(dead_code, reason = "only the window drives pacing and input")
)]

mod cli;
mod codec;
mod demo;
mod make;
mod pack;
mod playback;
#[cfg(feature = "player")]
mod player;
mod study;
mod support;

/// The binary's entry point, which is no part of the library's interface.
#[doc(hidden)]
pub use cli::main as run_command_line;
#[doc(inline)]
pub use make::{game, render, tabulate};
pub use pack::{Error, FrameRate, Outcome, Pack, State};
/// The entry point of `mutoscope-player`, which is no part of the library's interface.
#[cfg(feature = "player")]
#[doc(hidden)]
pub use player::run_published_game;

#[cfg(test)]
mod tests {
    mod fuzz;
}
