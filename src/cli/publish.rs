use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::values::parse_bytes;
use super::{Terminal, print, print_json};
use crate::make::publish::serve::Preview;
use crate::make::publish::{LevelReport, Request, is_zip, native, site};
use crate::support::text::{bytes_text, counted, one_line, rate_text};

/// Make a game into a web site for any static host, or into a folder with its own player
#[derive(clap::Args)]
pub(super) struct Publish {
    /// The pack's folder, or a game.toml
    game: PathBuf,
    /// The folder to write, or FILE.zip, which is ready for itch.io
    #[arg(short, long, value_name = "DIR", required_unless_present = "serve")]
    output: Option<PathBuf>,
    /// Then serve the site on this computer alone, until Ctrl-C
    #[arg(long)]
    serve: bool,
    /// The port to serve on [default: any that is free]
    #[arg(long, requires = "serve")]
    port: Option<u16>,
    /// Write the native player under the game's name, with its packs and the licences
    #[arg(long, conflicts_with = "serve")]
    native: bool,
    /// A mutoscope-player that was built for another system
    #[arg(long, value_name = "FILE", requires = "native")]
    player: Option<PathBuf>,
    /// Publish a game that is unfinished: with frames missing or still to redo, or a level that cannot be won
    #[arg(long)]
    draft: bool,
    /// Send every frame as a JPEG, just as the pack has it, and encode no video
    #[arg(long, conflicts_with = "native")]
    no_video: bool,
    /// Leave out the video's largest sizes if the site would be larger than this [default: 500MB, as on itch.io]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, conflicts_with_all = ["native", "no_video"])]
    max_size: Option<u64>,
    /// Replace what was published there before
    #[arg(long)]
    force: bool,
    /// Print the sizes and bit rates as JSON
    #[arg(long)]
    json: bool,
}

impl Publish {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        terminal.catch_interrupts();
        let scratch = self.output.is_none().then(tempfile::tempdir).transpose()?;
        let output = self.output.as_deref().or(scratch.as_ref().map(|folder| folder.path()));
        let output = output.unwrap_or(Path::new("."));
        if is_zip(output) && self.serve {
            bail!("{}: --serve needs a folder, and not a zip", output.display());
        }
        let preview = self.serve.then(|| Preview::listen(self.port.unwrap_or(0))).transpose()?;
        let request = Request { game: &self.game, output, force: self.force, draft: self.draft };
        if self.native {
            let report = native::publish(&request, self.player.as_deref(), terminal)?;
            terminal.clear();
            let size = bytes_text(report.bytes);
            let program = report.program.display();
            let steps = if is_zip(output) { "extract it and open" } else { "open" };
            let line = format!("{}: {size}. To play, {steps} {program}", output.display());
            return if self.json { print_json(&report) } else { print(&line) };
        }
        let most_bytes = self.max_size.unwrap_or(site::MOST_BYTES);
        let settings = site::Settings { wants_video: !self.no_video, most_bytes };
        let report = site::publish(&request, &settings, terminal)?;
        terminal.clear();
        if self.json {
            print_json(&report)?
        } else {
            print_site(&report, self.output.as_deref().unwrap_or(&self.game))?
        }
        let Some(preview) = preview else { return Ok(()) };
        let line = format!("Play it at {} (Ctrl-C stops)", preview.address());
        if self.json {
            terminal.say(&line)
        } else {
            print(&line)?
        }
        preview.serve(output, &report, terminal)
    }
}

fn print_site(report: &site::Report, output: &Path) -> Result<()> {
    let files = counted(report.files, "file");
    let size = bytes_text(report.bytes);
    print(&format!("{}: {files}, {size}", output.display()))?;
    report.levels.iter().try_for_each(print_level)
}

/// Prints a line for each size of a level's pictures, with what it takes.
fn print_level(level: &LevelReport) -> Result<()> {
    print(&format!("{}:", one_line(&level.title)))?;
    let line = |kind: &str, [width, height]: [u32; 2], bytes, rate: f64, rest: &str| {
        let size = format!("{width}x{height}");
        print(&format!(
            "  {kind:6}{size:10}{:>10}{:>13}  {rest}",
            bytes_text(bytes),
            rate_text(rate)
        ))
    };
    for rung in &level.video {
        let hero = rung.hero_psnr.map(|psnr| format!(", and {psnr:.1} dB around the hero"));
        let near = format!("{:.1} dB{}", rung.psnr.unwrap_or_default(), hero.unwrap_or_default());
        line("video", [rung.width, rung.height], rung.bytes, rung.megabits_per_second, &near)?;
    }
    let [best, small] = &level.tiers;
    let stills = level.frames - level.frames_in_video;
    let has_video = !level.video.is_empty();
    if !has_video {
        let size = [best.width, best.height];
        line("JPEG", size, best.bytes, best.megabits_per_second, "the pack's own pictures")?;
    } else if stills > 0 {
        let frames = counted(stills, "frame");
        let bytes = bytes_text(best.bytes);
        print(&format!(
            "  Each size of video comes with JPEGs of the {frames} that it would not serve ({bytes})"
        ))?;
    }
    let purpose = if has_video { "for a browser with no video decoder" } else { "for a slow link" };
    let source = level.smaller_tier.as_ref().map(|name| format!(", from tier {name}"));
    let rest = format!("{purpose}{}", source.unwrap_or_default());
    line("JPEG", [small.width, small.height], small.bytes, small.megabits_per_second, &rest)
}
