//! The player's window and devices, around the pure cores in `play` and `screens`.

mod awake;
mod compare;
mod driver;
mod effects;
mod events;
mod gamepad;
pub(crate) mod gpu;
mod input;
mod journal;
mod keys;
mod library;
mod live;
mod pack_play;
mod paint;
pub(crate) mod profile;
mod resolution;
pub(crate) mod screens;
mod shell;
mod speaker;
mod view;
#[cfg(windows)]
pub(crate) mod windows;

use std::path::PathBuf;

use anyhow::Result;
pub(crate) use compare::{Comparison, Looks, Paint};
pub(crate) use library::{BuiltIn, Opening, has_packs};
pub(crate) use live::{Bake, BakeStatus, StandIn};
use serde::Serialize;
use winit::event_loop::EventLoop;

use crate::pack::Pack;
use crate::playback::script::Script;
use crate::study::bench::play::{Findings, Trial};
use crate::support::progress::Progress;

pub(crate) struct Options {
    pub size: Option<[u32; 2]>,
    pub fullscreen: bool,
    /// None opens the title screen.
    pub game: Option<(Opening, RunOptions)>,
    pub built_in: Vec<BuiltIn>,
}

pub(crate) struct Opened {
    pub pack: Pack,
    pub stand_in: Option<StandIn>,
}

/// They apply to the pack that the command names, and to none that is opened later.
#[derive(Default)]
pub(crate) struct RunOptions {
    pub script: Option<Script>,
    pub record: Option<PathBuf>,
    pub log: Option<PathBuf>,
    pub exit_at_end: bool,
    pub trial: Option<Trial>,
}

impl RunOptions {
    fn steers_itself(&self) -> bool {
        self.script.is_some() || self.trial.is_some()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on; `mutoscope replay` plays a pack without one")]
pub(crate) struct NoDisplay;

/// Over all the runs of a session.
#[derive(Default, Serialize)]
pub(crate) struct Totals {
    pub states: u64,
    pub late: u64,
    /// States whose frame was corrupt.
    pub corrupt: u64,
    #[serde(skip)]
    pub first_damage: Option<String>,
    /// Of a trial.
    #[serde(skip)]
    pub findings: Option<Findings>,
}

/// With no runtime folder, Mesa's device picker prints "error:" lines about a Wayland display that
/// nobody asked for. Call this before any thread is started.
pub(crate) fn quieten_drivers() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: the process has one thread, so nothing reads the environment meanwhile.
        #[expect(unsafe_code)]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
}

/// Returns when the player quits.
pub(crate) fn run(options: Options, progress: &dyn Progress) -> Result<Totals> {
    if let Some((opening, _)) = &options.game {
        let pack = match opening {
            Opening::Pack(opened) => &opened.pack,
            Opening::Comparison(comparison) => comparison.contest.reference()?,
        };
        keys::Keys::new(pack, &Default::default())?;
    }
    let event_loop = EventLoop::with_user_event().build().map_err(|_| NoDisplay)?;
    let mut app = events::App::new(options, event_loop.create_proxy(), progress);
    event_loop.run_app(&mut app)?;
    app.result
}
