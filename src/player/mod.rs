//! The window, the GPU, the sound device, the screens and the user's profile.
//!
//! It uses nothing from `make`, `study` or `demo`. They plug in through traits: a comparison is an
//! [`Activity`] with [`screens::HostedScreens`], the demo is drawn by a [`gpu::Scene`] while its
//! [`Bake`] runs, and latency is measured by a `playback::meter::Meter`.

mod activity;
mod awake;
mod controls;
pub(crate) mod diagnostics;
mod dispatch;
mod drivers;
mod effects;
mod events;
mod game;
mod gamepad;
pub(crate) mod gpu;
mod journal;
mod keys;
mod library;
mod live;
mod loading;
mod options;
mod pack_play;
pub(crate) mod paint;
mod placement;
pub(crate) mod profile;
mod published;
mod recovery;
mod resolution;
mod results;
pub(crate) mod screens;
mod shell;
mod speaker;
mod stretch;
mod view;
#[cfg(windows)]
pub(crate) mod windows;

pub(crate) use activity::{Activity, Host};
pub(crate) use controls::Controls;
pub(crate) use drivers::quieten_drivers;
pub(crate) use events::{NoDisplay, run};
pub(crate) use library::has_packs;
pub(crate) use live::{Bake, BakeStatus, MakeScene, StandIn};
pub(crate) use options::{
    Benchmark, BuiltIn, Hosted, Levels, Opened, Opening, Options, RunOptions, Totals,
};
pub(crate) use paint::Hud;
pub use published::main as run_published_game;
pub(crate) use resolution::Resolution;
