//! How a game that has screens of its own, such as a comparison, plugs them into the player's.

use std::any::Any;

use super::model::Event;
use super::page::Page;

/// They are in front while `Screen::Hosted` is on top. The focus, pointers and fades stay the player's.
pub(crate) trait HostedScreens: Any + Send {
    fn page(&mut self, size: [f32; 2]) -> Page;

    /// Returns false to pass the event on to the player's own screens. It may leave a `notice`.
    fn handle(&mut self, event: &Event, notice: &mut String) -> bool;

    fn update(&mut self, seconds: f64);

    /// Counts up whenever a screen comes to the top.
    fn changes(&self) -> u64;
}
