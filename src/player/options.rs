//! What the window is started with, and what it gives back when it closes.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use image::{RgbImage, RgbaImage};
use serde::Serialize;

use super::activity::Activity;
use super::live::LiveDrawing;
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
    /// The activity to open at once. None opens the title screen.
    pub opening: Option<Opening>,
    pub run: RunOptions,
    /// A game whose levels replace the library. An activity that opens at once is then its first level.
    pub levels: Option<Levels>,
    pub built_in: Vec<BuiltIn>,
    /// If true and nothing else is to open, the first of `built_in` opens behind the loading screen.
    pub is_first_start: bool,
    pub make_meter: MakeMeter,
}

/// A game's file, and the pictures and music that it names.
pub(crate) struct Levels {
    pub file: GameFile,
    pub icon: Option<RgbaImage>,
    pub cover: Option<RgbImage>,
    pub music: Option<StoredSound>,
}

/// Makes the meter for F3 or a benchmark, given a tick's length in seconds. A published game has none.
pub(crate) type MakeMeter = Option<Rc<dyn Fn(f64) -> Box<dyn Meter>>>;

/// An activity that is ready for the window. Another thread may have prepared it.
pub(crate) enum Opening {
    Pack(Box<Opened>),
    Hosted(Hosted),
}

pub(crate) struct Opened {
    pub pack: Pack,
    pub live_drawing: Option<LiveDrawing>,
}

/// An activity that brings its own screens, as a comparison does.
pub(crate) struct Hosted {
    pub title: &'static str,
    /// The pack that supplies the controls, their keys and the frame rate.
    pub pack: Arc<Pack>,
    pub sounds: Arc<[StoredSound]>,
    pub screens: Box<dyn HostedScreens>,
    /// Makes the activity. The window's thread calls this.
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

/// An entry that the library always offers, even before its pack has been made.
#[derive(Clone)]
pub(crate) struct BuiltIn {
    pub title: &'static str,
    pub blurb: Option<&'static str>,
    /// A JPEG for the card until the pack has frames. The first entry's picture also lies behind the menus.
    pub picture: &'static [u8],
    /// The pack's folder, or None for an entry that is not a pack.
    pub path: Option<PathBuf>,
    pub open: Opener,
}

/// Options for the first pack that is opened. The log and the recording go on through a game's levels.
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

/// A benchmark steers at random for `ticks` ticks under a meter, and then closes the window.
pub(crate) struct Benchmark {
    pub ticks: u64,
    pub disk: RealDisk,
}

/// Counts over all the runs since the window opened.
#[derive(Default, Serialize)]
pub(crate) struct Totals {
    pub states: u64,
    pub late: u64,
    /// The number of states whose frame was corrupt.
    pub corrupt: u64,
    #[serde(skip)]
    pub first_damage: Option<String>,
}
