//! What the window is started with, and what it gives back when it closes.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use image::RgbaImage;
use serde::Serialize;

use super::activity::Activity;
use super::live::StandIn;
use super::screens::HostedScreens;
use crate::pack::{Pack, StoredSound};
use crate::playback::controls_file::ControlSequence;
use crate::playback::frames::RealDisk;
use crate::playback::game_file::GameFile;
use crate::playback::meter::Meter;
use crate::support::progress::Progress;

#[derive(Default)]
pub(crate) struct Options {
    pub size: Option<[u32; 2]>,
    pub fullscreen: bool,
    /// None opens the title screen.
    pub game: Option<Opening>,
    pub run: RunOptions,
    /// In place of the library. A `game` is then the first level.
    pub levels: Option<Levels>,
    pub built_in: Vec<BuiltIn>,
    /// With no game, it opens the first that is built in, behind the loading screen.
    pub is_first_start: bool,
    pub make_meter: MakeMeter,
}

#[derive(Clone)]
pub(crate) struct Levels {
    pub file: GameFile,
    pub icon: Option<RgbaImage>,
}

/// Makes the meter of F3 or of a benchmark, for ticks of so many seconds. A published game has none.
pub(crate) type MakeMeter = Option<Box<dyn Fn(f64) -> Box<dyn Meter>>>;

/// A game that is ready for the window. It may have been made ready on another thread.
pub(crate) enum Opening {
    Pack(Box<Opened>),
    Hosted(Hosted),
}

pub(crate) struct Opened {
    pub pack: Pack,
    pub stand_in: Option<StandIn>,
}

/// A game that brings its own screens, as a comparison does.
pub(crate) struct Hosted {
    pub title: &'static str,
    /// It names the controls and their keys, and has the frame rate.
    pub pack: Arc<Pack>,
    pub sounds: Arc<[StoredSound]>,
    pub screens: Box<dyn HostedScreens>,
    /// Called on the window's thread.
    pub start: Box<dyn FnOnce() -> Box<dyn Activity> + Send>,
}

impl Opening {
    pub(super) fn pack(&self) -> &Pack {
        match self {
            Self::Pack(opened) => &opened.pack,
            Self::Hosted(hosted) => &hosted.pack,
        }
    }
}

pub(crate) type Opener = Arc<dyn Fn(&dyn Progress) -> Result<Opening> + Send + Sync>;

/// A game that the library offers even before its pack has been made.
#[derive(Clone)]
pub(crate) struct BuiltIn {
    pub title: &'static str,
    pub blurb: Option<&'static str>,
    /// A JPEG, for its card until it has frames. The first game's also lies behind the menus.
    pub picture: &'static [u8],
    /// None for one that is not a pack.
    pub path: Option<PathBuf>,
    pub open: Opener,
}

/// They apply to the first pack that is opened. The log and the recording go on through a game's levels.
#[derive(Default)]
pub(crate) struct RunOptions {
    pub controls: Option<ControlSequence>,
    pub record: Option<PathBuf>,
    pub log: Option<PathBuf>,
    pub exit_at_end: bool,
    pub benchmark: Option<Benchmark>,
}

impl RunOptions {
    pub(super) fn steers_itself(&self) -> bool {
        self.controls.is_some() || self.benchmark.is_some()
    }
}

/// Play is steered at random and metered for so many ticks, and then the window closes.
pub(crate) struct Benchmark {
    pub ticks: u64,
    pub disk: RealDisk,
}

/// Over all the runs since the window opened.
#[derive(Default, Serialize)]
pub(crate) struct Totals {
    pub states: u64,
    pub late: u64,
    /// States whose frame was corrupt.
    pub corrupt: u64,
    #[serde(skip)]
    pub first_damage: Option<String>,
}
