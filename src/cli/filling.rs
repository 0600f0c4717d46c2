//! The options and the report that every command that fills a tier shares.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::values::{
    parse_bounds, parse_bytes, parse_fraction, parse_frames, parse_size, parse_tier,
};
use super::{Terminal, print, print_json};
use crate::make::publish::forecast;
use crate::make::render::{DEFAULT_QUALITY, Options, Renderer, Report, Selection, draw_small};
use crate::pack::Pack;
use crate::support::progress::Progress;
use crate::support::text::{bytes_text, counted, rate_text};

/// The frames that a command is about.
#[derive(clap::Args)]
pub(super) struct Chosen {
    /// The pack's folder
    pub pack: PathBuf,
    /// The tier to fill, such as preview. It is made if the pack has none of that name
    #[arg(long, value_name = "NAME", value_parser = parse_tier)]
    tier: String,
    /// Only this share of the frames, such as 0.3: those that are seen most. With layers it is the share that
    /// gets its own figure, and the rest show stand-ins
    #[arg(long, value_name = "F", value_parser = parse_fraction)]
    fraction: Option<f64>,
    /// Only these frame numbers, such as 0-99,250
    #[arg(long, value_name = "RANGES", value_delimiter = ',', value_parser = parse_frames)]
    frames: Vec<RangeInclusive<u32>>,
    /// Only frames with a variable in this range, such as pos_z=-60..-40. May be repeated
    #[arg(long = "where", value_name = "NAME=FROM..TO", value_parser = parse_bounds)]
    bounds: Vec<(String, RangeInclusive<f64>)>,
}

/// What `render` and `tier derive` share.
#[derive(clap::Args)]
pub(super) struct Filling {
    #[command(flatten)]
    pub chosen: Chosen,
    /// The frames' size in pixels [default: the tier's, or 1280x720 for a new one]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Replace the chosen frames that the tier has already
    #[arg(long, visible_alias = "force")]
    redo: bool,
    /// JPEG quality, from 1 to 100. A program's own pictures are stored as `import` would [default: 90]
    #[arg(long, value_name = "Q", value_parser = clap::value_parser!(u8).range(1..=100))]
    pub quality: Option<u8>,
    /// Refuse to start if the new frames would take more than this, such as 20GB
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    max_disk: Option<u64>,
    /// Make a few frames, say what the job would take, and store nothing
    #[arg(long)]
    estimate: bool,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

impl Chosen {
    pub(super) fn options(&self) -> Options {
        let frames = self.frames.clone();
        let bounds = self.bounds.clone();
        Options {
            selection: Selection { fraction: self.fraction, frames, bounds },
            ..Options::new(&self.tier)
        }
    }
}

impl Filling {
    pub(super) fn options(&self) -> Options {
        Options {
            size: self.size,
            redo: self.redo,
            quality: self.quality.unwrap_or(DEFAULT_QUALITY),
            most_bytes: self.max_disk,
            estimate_only: self.estimate,
            ..self.chosen.options()
        }
    }
}

/// Adds a forecast of the site to the report of an estimate. The estimate stands even if that cannot be made.
pub(super) fn with_site_forecast(
    report: Report,
    renderer: &dyn Renderer,
    pack: &Path,
    options: &Options,
    terminal: &Terminal,
) -> Result<Report> {
    let Some(sample) = &report.sample else { return Ok(report) };
    terminal.stage("Forecasting the site", None);
    let pack = Pack::open(pack)?;
    let draw = |frames: &[u32], size| draw_small(renderer, &pack, options, frames, size);
    let site = forecast::of(&pack, sample, &draw);
    terminal.advance(0)?;
    let site = site
        .inspect_err(|cause| terminal.warning(&format!("the site cannot be forecast: {cause:#}")));
    Ok(Report { site: site.ok(), ..report })
}

pub(super) fn print_site_forecast(report: &Report) -> Result<()> {
    let Some(site) = report.site else { return Ok(()) };
    print(&format!(
        "Its site will be about {}, and will need a link of about {} to play at {}x{}",
        bytes_text(site.bytes),
        rate_text(site.megabits_per_second),
        report.width,
        report.height
    ))
}

pub(super) fn print_report(report: &Report, json: bool, terminal: &Terminal) -> Result<()> {
    terminal.clear();
    if json {
        return print_json(report);
    }
    let Report { tier, frames, total_frames, seconds, .. } = report;
    let made = match [report.rendered_plates, report.rendered_lights] {
        [0, 0] => counted(report.rendered, "frame"),
        [plates, lights] => format!(
            "{}, {} and {}",
            counted(plates, "plate"),
            counted(report.rendered, "figure"),
            counted(lights, "light")
        ),
    };
    let done = match report.rendered {
        _ if report.planned == 0 => "No frame was missing".to_owned(),
        0 if report.rendered_plates == 0 => "Nothing was stored".to_owned(),
        // A farm job may have been left and taken up again, so its time is not known.
        _ if *seconds == 0.0 => format!("Stored {made}"),
        _ => format!("Stored {made} in {seconds:.1} s"),
    };
    // A share is rounded down, so that 100% means all.
    let percent = |share: f64| (share * 1000.0).floor() / 10.0;
    let plates = counted(report.plates, "plate");
    let patches = match [report.layered, report.patches] {
        [0, 0] => String::new(),
        [0, patches] => format!(", {patches} of them patches of {plates}"),
        [layered, 0] => format!(", {layered} of them layered on {plates}"),
        [layered, patches] => {
            format!(", {layered} of them layered and {patches} patches, on {plates}")
        }
    };
    print(&format!(
        "{done}. Tier {tier} has {frames} of {} ({}{patches}), which covers {}% of played frames; all tiers together cover {}%",
        counted(*total_frames, "frame"),
        bytes_text(report.bytes),
        percent(report.coverage),
        percent(report.pack_coverage),
    ))?;
    if report.stand_ins > 0 {
        print(&format!(
            "Another frame's figure stands in for {}; the frames with their own cover {}% of played frames",
            counted(report.stand_ins, "frame"),
            percent(report.coverage_without_stand_ins)
        ))?;
    }
    print_site_forecast(report)?;
    report.check.iter().try_for_each(|check| print(&check.line()))?;
    let Some(gain) = &report.gain else { return Ok(()) };
    let quality = match gain.lowest_psnr {
        Some(decibels) => {
            format!("; the lowest luma PSNR of those just stored is {decibels:.1} dB")
        }
        None if report.rendered > 0 => "; those just stored have the same luma".to_owned(),
        None => String::new(),
    };
    let source = bytes_text(gain.source_bytes);
    print(&format!(
        "The same frames take {source} in the source, for a gain of {:.1} times{quality}",
        gain.gain
    ))
}
