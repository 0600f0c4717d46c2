//! The player's window and sound device, around the pure core in `play`.

mod bake_card;
mod events;
mod hud;
mod journal;
mod keys;
mod live;
mod menu;
mod player;
mod speaker;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub(crate) use live::{Bake, BakeStatus, StandIn};
use serde::Serialize;
use winit::event_loop::EventLoop;

use crate::job::Progress;
use crate::pack::Pack;
use crate::play::script::Script;

pub(crate) struct Options {
    pub size: Option<[u32; 2]>,
    pub fullscreen: bool,
    pub script: Option<Script>,
    pub record: Option<PathBuf>,
    pub log: Option<PathBuf>,
    pub exit_at_end: bool,
    pub stand_in: Option<StandIn>,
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
pub(crate) fn play(pack: Pack, options: Options, progress: &dyn Progress) -> Result<Totals> {
    let pack = Arc::new(pack);
    let keys = keys::Keys::new(&pack)?;
    let event_loop = EventLoop::new().map_err(|_| NoDisplay)?;
    let mut app = events::App::new(&pack, keys, options, progress);
    event_loop.run_app(&mut app)?;
    app.result
}
