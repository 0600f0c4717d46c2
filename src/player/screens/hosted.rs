//! The trait by which an activity, such as a comparison, plugs its own screens into the player's.

use std::any::Any;

use super::model::Event;
use super::page::Page;

/// Screens that show while `Screen::Hosted` is on top. The player still handles focus, pointers and fades.
pub(crate) trait HostedScreens: Any + Send {
    fn page(&mut self, size: [f32; 2]) -> Page;

    /// Returns false to pass the event on to the player's own screens. The handler may set `notice`.
    fn handle(&mut self, event: &Event, notice: &mut String) -> bool;

    fn update(&mut self, seconds: f64);

    /// Returns a counter that rises whenever a screen comes to the top.
    fn changes(&self) -> u64;
}
