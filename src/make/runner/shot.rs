//! A shot that has been surveyed, and the commands that make Blender play it and draw it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::blender;
use super::settings::Settings;
use super::survey::Survey;
use super::work_folder::{GAME, RIG, WorkFolder};
use crate::make::game::change::ChangedGame;
use crate::make::game::process::{Launch, ProcessRenderer};
use crate::support::faults::Faults;
use crate::support::progress::Progress;

/// The game's name in a pack that `runner` has made.
pub(super) const GAME_NAME: &str = "runner";
const COIN_SOUND: &str = "tone:1320";

pub(crate) struct Request {
    pub settings: PathBuf,
    pub pack: PathBuf,
    pub blender: Option<PathBuf>,
    /// True to let Blender run the file's own scripts.
    pub runs_scripts: bool,
    /// The adapter's options for the final pictures.
    pub final_options: Vec<String>,
    pub force: bool,
    /// How to start Blender. Its command is not used.
    pub launch: Launch,
}

/// Which of a shot's two tiers is meant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quality {
    Preview,
    Final,
}

pub(crate) struct Shot<'a> {
    pub(super) request: Request,
    pub(super) settings: Settings,
    pub(super) survey: Survey,
    pub(super) folder: WorkFolder,
    pub(super) progress: &'a dyn Progress,
    blender: PathBuf,
}

impl Quality {
    pub(crate) fn tier(self) -> &'static str {
        match self {
            Self::Preview => "preview",
            Self::Final => "final",
        }
    }
}

impl<'a> Shot<'a> {
    /// Reads the settings, and surveys the shot. The pack is not touched.
    pub(crate) fn open(request: Request, progress: &'a dyn Progress) -> Result<Self> {
        let faults = Faults::of_toml(&request.settings);
        let settings = Settings::read(&faults, progress)?;
        let blender = blender::find(request.blender.as_deref())?;
        let folder = WorkFolder::take(&request.pack, request.force)?;
        let command = opening(&blender, &request, &settings, &folder)?;
        let launch = Launch { command, ..request.launch.clone() };
        let mut survey = Survey::take(&launch, &settings, &faults, progress)?;
        let coin_sound = settings.sound("coin").unwrap_or(COIN_SOUND);
        survey.rig.rest.insert("coin_sound".to_owned(), coin_sound.into());
        survey.rig.rest.insert("pan".to_owned(), settings.pan.into());
        folder.write(RIG, &serde_json::to_vec(&survey.rig)?)?;
        Ok(Self { request, settings, survey, folder, progress, blender })
    }

    /// Returns how to start the game. Blender runs it, since the user may have no other Python.
    pub(super) fn game(&self) -> Result<Launch> {
        let mut command = vec![self.blender.clone().into()];
        command.extend(["-b", "--factory-startup", "-P"].map(OsString::from));
        command.extend([
            self.folder.argument("runner_game.py")?,
            "--".into(),
            self.folder.argument(GAME)?,
        ]);
        Ok(Launch { command, ..self.request.launch.clone() })
    }

    /// Returns the command that draws the shot.
    pub(crate) fn drawing(&self, quality: Quality) -> Result<Vec<OsString>> {
        let mut command = opening(&self.blender, &self.request, &self.settings, &self.folder)?;
        command.extend(["--".into(), "--rig".into(), self.folder.argument(RIG)?]);
        command.extend((self.settings.pan > 0.0).then(|| "--wide".into()));
        match quality {
            Quality::Preview => command.extend(["--engine", "workbench"].map(OsString::from)),
            Quality::Final => command.extend(self.request.final_options.iter().map(OsString::from)),
        }
        Ok(command)
    }

    pub(crate) fn renderer(&self, quality: Quality, copies: usize) -> Result<ProcessRenderer> {
        self.progress.stage("Starting Blender", None);
        let launch =
            Launch { command: self.drawing(quality)?, copies, ..self.request.launch.clone() };
        ProcessRenderer::start(launch, ChangedGame::Refuse)
    }
}

/// Returns the command that opens the shot, and runs the script on it.
fn opening(
    blender: &Path,
    request: &Request,
    settings: &Settings,
    folder: &WorkFolder,
) -> Result<Vec<OsString>> {
    let mut command = vec![blender.into(), "-b".into()];
    command.extend(request.runs_scripts.then(|| "-y".into()));
    command.extend([&settings.blend.name, "-P"].map(OsString::from));
    command.push(folder.argument("runner_blender.py")?);
    Ok(command)
}
