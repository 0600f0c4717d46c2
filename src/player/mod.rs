//! The window, the GPU, the sound device, the screens and the user's profile.
//!
//! The player uses nothing from `make`, `study` or `demo`. Those parts plug in through traits: a comparison
//! is an [`Activity`] with [`screens::HostedScreens`], the demo is drawn by a [`gpu::Scene`] while its
//! [`Bake`] runs, and latency is measured by a `playback::meter::Meter`.

mod activity;
mod app;
pub(crate) mod diagnostics;
mod drivers;
mod game;
pub(crate) mod gpu;
mod input;
mod journal;
mod library;
mod live;
mod options;
pub(crate) mod paint;
pub(crate) mod profile;
mod published;
pub(crate) mod screens;
mod shell;
mod speaker;
mod window;
#[cfg(windows)]
pub(crate) mod windows;

pub(crate) use activity::{Activity, Canvas, Host};
pub(crate) use drivers::quieten_drivers;
pub(crate) use input::controls::Controls;
pub(crate) use library::has_packs;
pub(crate) use live::resolution::Resolution;
pub(crate) use live::{Bake, BakeStatus, LiveDrawing, MakeScene};
pub(crate) use options::{
    Benchmark, BuiltIn, Hosted, Levels, Opened, Opening, Options, RunOptions, Totals,
};
pub(crate) use paint::Hud;
pub use published::main as run_published_game;
pub(crate) use shell::events::{NoDisplay, run};
