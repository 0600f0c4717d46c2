//! The player in a real window, with real keys, touch and sound.

mod compare;
mod demo;
pub mod desktop;
mod diagnostics;
mod game;
mod layers;
mod levels;
mod play;
mod tablet;
mod touch;
