use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::tabulate::parse_budget;
use super::{Terminal, print_json};
use crate::make::rebuild::Consent;
use crate::make::story::{self, Built, Options};
use crate::pack::{Pack, Summary};
use crate::support::output::Outputs;
use crate::support::text::counted;

/// Make a pack from a story script: scenes of text or film, and choices between them
#[derive(clap::Args)]
pub(super) struct Story {
    /// The script, in TOML
    script: PathBuf,
    /// The pack to write, such as game.muto
    #[arg(short, long, value_name = "PACK", required_unless_present = "map")]
    output: Option<PathBuf>,
    /// Draw the scenes and choices, as PNG or SVG [default: the script's name, with .map.png]
    #[arg(long, value_name = "FILE")]
    map: Option<Option<PathBuf>>,
    /// Refuse a script that has more states than this
    #[arg(long, value_name = "N", value_parser = parse_budget, default_value_t = story::USUAL_BUDGET)]
    budget: usize,
    /// Replace the pack if it exists, unless its rules or most of a rendered tier would be lost
    #[arg(long, requires = "output")]
    keep_frames: bool,
    /// Replace the pack or the map if it exists, and discard whatever of the pack cannot be kept
    #[arg(long)]
    force: bool,
    /// Print the new pack's summary as JSON
    #[arg(long, requires = "output")]
    json: bool,
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    built: Built,
}

impl Story {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        terminal.catch_interrupts();
        let map = self.map.map(|map| map.unwrap_or_else(|| self.script.with_extension("map.png")));
        let mut outputs = Outputs::new(self.force, [&self.script]);
        self.output.iter().try_for_each(|pack| outputs.claim(pack))?;
        // The map is drawn first, so that a command that fails to draw it has not replaced the pack.
        let map = map.as_ref().map(|map| {
            let is_svg = is_svg(map)?;
            let file = outputs.file(map)?;
            anyhow::Ok((map, file, story::draw_map(&self.script, map, is_svg, terminal)?))
        });
        let map = map.transpose()?;
        if let Some(output) = &self.output {
            let consent = Consent { keep_frames: self.keep_frames, force: self.force };
            let options = Options { budget: self.budget, consent };
            let built = story::build(&self.script, output, &options, terminal)?;
            terminal.clear();
            let summary = Summary::of(&Pack::open(output)?)?;
            let clips = match (built.clips_converted, built.clips_reused) {
                (0, 0) => String::new(),
                (new, old) => format!("; {} converted and {old} reused", counted(new, "clip")),
            };
            terminal.say(&format!("Wrote {}: {}{clips}", output.display(), summary.in_brief()));
            if self.json {
                print_json(&Report { summary, built })?;
            }
        }
        if let Some((map, file, picture)) = map {
            file.fill(picture)?;
            terminal.say(&format!("Wrote {}", map.display()));
        }
        Ok(())
    }
}

fn is_svg(map: &Path) -> Result<bool> {
    match map.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" || extension == "png" => Ok(extension == "svg"),
        _ => bail!("{}: a map's name ends in .png or .svg", map.display()),
    }
}
