use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::farm::FarmOptions;
use super::filling::{print_report, print_site_forecast, with_site_forecast};
use super::game::{ChangedGameOption, GameOptions};
use super::values::{parse_bytes, parse_fraction, parse_size};
use super::{Terminal, print, print_json};
use crate::make::render::{self, Report, Selection};
use crate::make::runner::{Level, Quality, Request, Shot};
use crate::support::text::{bytes_text, duration_text};

/// Make a Blender shot into a game in which its hero steers and jumps
///
/// Without --final it draws a preview, which can be played while it improves. It can be stopped at any moment.
/// When it is run again, it does only what is left or has changed.
#[derive(clap::Args)]
pub(super) struct Runner {
    /// A TOML file that names the .blend, the hero, the ground and the obstacles
    settings: PathBuf,
    /// The pack to write or bring up to date, such as film.muto
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,
    /// Draw with the file's own engine and size
    #[arg(long = "final")]
    is_final: bool,
    /// The size on the screen [default: the tier's; for a new one, 360 pixels high, or the file's with --final]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Say what the final pictures and their site would take, and draw none
    #[arg(long)]
    estimate: bool,
    /// Open the preview in a window as soon as it can be played
    #[arg(long, conflicts_with_all = ["is_final", "estimate", "farm"])]
    play: bool,
    /// Draw only this share of the figures, such as 0.1. Every plate gets at least one
    #[arg(long, value_name = "F", value_parser = parse_fraction)]
    fraction: Option<f64>,
    /// Refuse to start if the new pictures would take more than this, such as 20GB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    max_disk: Option<u64>,
    /// Replace a pack that this command did not make, or final pictures that cannot be kept
    #[arg(long)]
    force: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    blender: BlenderOptions,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Blender")]
struct BlenderOptions {
    /// Its program or its folder [default: on the PATH, or in this system's usual place]
    #[arg(long, value_name = "PATH")]
    blender: Option<PathBuf>,
    /// Copies of it [default: one for each core, but one for the final pictures]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Let it run the file's own scripts and Python drivers
    #[arg(long, short = 'y')]
    enable_autoexec: bool,
    /// The samples of a final picture, in Cycles or Eevee [default: the file's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    samples: Option<u32>,
    /// Leave the final pictures as Cycles draws them, whatever the file says
    #[arg(long)]
    no_denoising: bool,
}

#[derive(serde::Serialize)]
struct Outcome<'a> {
    #[serde(flatten)]
    level: &'a Level,
    #[serde(flatten)]
    report: &'a Report,
    /// The size of the pack, with the pictures that an estimate has not drawn.
    pack_bytes: u64,
}

impl Runner {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self { output: pack, blender, estimate, json, .. } = self;
        let launch = GameOptions::of_program(Vec::new(), blender.jobs).prepare(terminal)?;
        let is_final = self.is_final || estimate || self.farm.is_wanted();
        let quality = if is_final { Quality::Final } else { Quality::Preview };
        // Cycles takes every core by itself.
        let copies = if is_final { blender.jobs.map_or(1, usize::from) } else { launch.copies };
        let samples = blender.samples.map(|samples| format!("--samples={samples}"));
        let no_denoising = blender.no_denoising.then(|| "--no-denoising".to_owned());
        let request = Request {
            settings: self.settings,
            pack: pack.clone(),
            blender: blender.blender,
            runs_scripts: blender.enable_autoexec,
            final_options: samples.into_iter().chain(no_denoising).collect(),
            force: self.force,
            launch,
        };
        let shot = Shot::open(request, terminal)?;
        let renderer = shot.renderer(quality, copies)?;
        let sprites = if estimate { Quality::Preview } else { quality };
        let level = shot.update(&renderer, quality, sprites, self.size)?;
        if let Some(words) = level.agreement.as_ref().and_then(|it| it.in_words()) {
            terminal.say(&format!("Agreement with the live game: {words}"));
        }
        terminal.say(&format!("The level can be won; {} is its map", level.map.display()));
        let options = render::Options {
            size: Some(level.size),
            selection: Selection { fraction: self.fraction, ..Selection::default() },
            most_bytes: self.max_disk,
            estimate_only: estimate,
            ..render::Options::new(quality.tier())
        };
        if self.farm.is_wanted() {
            drop(renderer);
            let game = GameOptions::of_program(shot.drawing(quality)?, blender.jobs);
            let rules = ChangedGameOption { allow_changed_rules: false };
            return self.farm.run(&pack, &options, &game, rules, json, terminal);
        }
        let report = shot.draw(&level, &renderer, &options, || {
            let shown = pack.display();
            terminal.say(&format!(
                "The preview can be played now, and improves meanwhile: mutoscope play {shown}"
            ));
            if self.play { open_window(&pack) } else { Ok(()) }
        })?;
        let report = with_site_forecast(report, &renderer, &pack, &options, terminal)?;
        terminal.clear();
        let pack_bytes = folder_bytes(&pack) + if estimate { report.estimated_bytes } else { 0 };
        if json {
            print_json(&Outcome { level: &level, report: &report, pack_bytes })
        } else if estimate {
            let time = duration_text(report.estimated_seconds as u64);
            let size = bytes_text(pack_bytes);
            print(&format!(
                "The final pictures will take about {time}, and the pack will then be about {size}"
            ))?;
            print_site_forecast(&report)
        } else {
            print_report(&report, false, terminal)
        }
    }
}

/// Starts the player as a program of its own, so that closing it does not stop the drawing.
fn open_window(pack: &Path) -> Result<()> {
    let mut player = Command::new(std::env::current_exe()?);
    player.arg("play").arg("--").arg(pack).stdin(Stdio::null()).stdout(Stdio::null());
    player.spawn().map(drop).context("the player did not start")
}

fn folder_bytes(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().flat_map(|it| it.metadata());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}
