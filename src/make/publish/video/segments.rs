//! Writes a level's video into the site. A *segment* is a file of consecutive GOPs on one rung. Every rung is cut
//! at the same places, so that the player can change rung from one segment to the next.

use anyhow::Result;
use serde::Serialize;

use super::chart::Chart;
use super::fidelity::Fidelity;
use super::h264::Config;
use super::{EncodedGop, Encoder, Video};
use crate::make::publish::bundles::{Series, write_series};
use crate::make::publish::demand::Demand;
use crate::make::publish::site_files::SiteFiles;

/// How all the videos of a game are fitted into its site.
#[derive(Clone, Copy)]
pub(in crate::make::publish) struct Fit {
    /// A rung whose backdrops have more pixels is left out, unless it is a level's last.
    most_pixels: u32,
    /// True if every second rung is left out too, but for a level's last.
    is_thinned: bool,
    gops_in_a_segment: usize,
}

/// The key `video` of a level's index. assets/web/ladder.js has the same type.
#[derive(Serialize)]
pub(in crate::make::publish) struct SiteVideo<'a> {
    chart: &'a Chart,
    /// The largest first.
    rungs: Vec<SiteRung>,
    segments: Vec<SiteSegment>,
}

#[derive(Serialize)]
struct SiteRung {
    size: [u32; 2],
    /// The configuration of the rung's largest track, which a browser must support.
    largest: Option<Config>,
    files: Series,
}

#[derive(Serialize)]
struct SiteSegment {
    pictures: usize,
    /// The number of each GOP's first picture.
    starts: Vec<usize>,
    /// The segment that play is likeliest to enter after this one.
    next: Option<usize>,
    exits: Vec<Exit>,
}

/// Another segment that play can enter, and the first picture of a GOP from which it can.
#[derive(Serialize)]
struct Exit {
    to: usize,
    picture: usize,
}

#[derive(Serialize)]
pub(crate) struct RungReport {
    pub width: u32,
    pub height: u32,
    pub bytes: u64,
    /// The mean rate at which a first run fetches this rung and all else that it needs.
    pub megabits_per_second: f64,
    /// The luma PSNR against the pack's pictures, in dB: over the whole, and over the figure or patch.
    pub psnr: Option<f64>,
    pub hero_psnr: Option<f64>,
}

impl Fit {
    /// Keeps the largest size with which the videos are within `bytes`, or all rungs if there is none. The
    /// segments are the shortest that keep within `files`.
    pub(in crate::make::publish) fn of(videos: &[&Video], bytes: u64, files: usize) -> Self {
        let sizes = videos.iter().flat_map(|video| &video.sizes);
        let mut limits = Vec::from_iter(sizes.map(|[width, height]| width * height));
        limits.sort_unstable();
        let whole = Self { most_pixels: u32::MAX, is_thinned: false, gops_in_a_segment: 1 };
        let mut lowered = limits.into_iter().rev().flat_map(|most_pixels| {
            [false, true].map(|is_thinned| Self { most_pixels, is_thinned, ..whole })
        });
        let fits = |fit: &Self| videos.iter().map(|video| video.bytes(*fit)).sum::<u64>() <= bytes;
        let fit = lowered.find(fits).unwrap_or(whole);
        let file_count = |length: usize| {
            let of_video =
                |video: &&Video| video.gops.len().div_ceil(length) * video.rungs(fit).len();
            videos.iter().map(of_video).sum::<usize>()
        };
        let length = (1..MOST_GOPS).find(|&length| file_count(length) <= files);
        Self { gops_in_a_segment: length.unwrap_or(MOST_GOPS), ..fit }
    }
}

/// The most GOPs in a segment. A longer one would take too long to wait for.
const MOST_GOPS: usize = 10;

impl Video {
    /// Returns the numbers of the rungs that are published.
    fn rungs(&self, fit: Fit) -> Vec<usize> {
        let Some(last) = self.sizes.len().checked_sub(1) else { return Vec::new() };
        let too_large =
            self.sizes.iter().filter(|[width, height]| width * height > fit.most_pixels);
        (too_large.count()..last).step_by(1 + usize::from(fit.is_thinned)).chain([last]).collect()
    }

    fn bytes(&self, fit: Fit) -> u64 {
        let of_rung = |rung: usize| self.gops.iter().map(move |gop| gop.rungs[rung].0.bytes);
        self.rungs(fit).into_iter().flat_map(of_rung).sum()
    }

    /// Says in what way the published video is less than the whole, if it is.
    pub(in crate::make::publish) fn loss(&self, fit: Fit) -> Option<String> {
        let rungs = self.rungs(fit);
        if self.gops.is_empty() || rungs.len() == self.sizes.len() {
            return None;
        }
        let [own, largest, second] =
            [0, rungs[0], 1].map(|at| format!("{}x{}", self.sizes[at][0], self.sizes[at][1]));
        Some(match rungs[0] {
            0 => format!("the video has no size of {second} for slower links"),
            _ => format!("the video's largest size is {largest} and not {own}"),
        })
    }
}

impl Encoder<'_> {
    /// Writes a video's segments. Returns `None` and no reports for a level that is all stills.
    pub(in crate::make::publish) fn write(
        &self,
        video: &Video,
        fit: Fit,
        demand: &Demand,
        files: &mut SiteFiles,
    ) -> Result<(Option<SiteVideo<'_>>, Vec<RungReport>)> {
        let Some(started) = self.started.as_ref().filter(|_| !video.gops.is_empty()) else {
            return Ok((None, Vec::new()));
        };
        let length = fit.gops_in_a_segment;
        let groups = Vec::from_iter(video.gops.chunks(length));
        let total = video.gops.len() * video.rungs(fit).len();
        self.progress.stage("Packing the video", Some(total as u64));
        let mut rungs = Vec::new();
        let mut reports = Vec::new();
        for rung in video.rungs(fit) {
            let items = |group: &[EncodedGop]| {
                group.iter().map(|gop| started.spool.get(gop.rungs[rung].0)).collect()
            };
            let mut series = write_series(&groups, items, files, self.progress)?;
            let mut fetched = 0;
            for (file, needs) in series.iter_mut().zip(demand.gops.chunks(length)) {
                file.tick = needs.iter().filter_map(|need| need.tick).min();
                fetched +=
                    file.bytes as u64 * needs.iter().map(|need| need.runs).max().unwrap_or(0);
            }
            let summaries = || video.gops.iter().map(|gop| &gop.rungs[rung].1);
            let fidelity =
                summaries().map(|it| it.fidelity).fold(Fidelity::default(), Fidelity::plus);
            let size @ [width, height] = video.sizes[rung];
            reports.push(RungReport {
                width,
                height,
                bytes: series.iter().map(|file| file.bytes as u64).sum(),
                megabits_per_second: demand.megabits_per_second(demand.bytes[0] + fetched),
                psnr: fidelity.picture.decibels(),
                hero_psnr: fidelity.hero.decibels(),
            });
            let configs = summaries().flat_map(|summary| &summary.configs);
            let largest = configs.max_by_key(|it| it.coded_width * it.coded_height).cloned();
            rungs.push(SiteRung { size, largest, files: series });
        }
        let segments =
            (0..groups.len()).map(|at| SiteSegment::of(at, groups[at], length)).collect();
        Ok((Some(SiteVideo { chart: &started.chart, rungs, segments }), reports))
    }
}

impl SiteSegment {
    /// `length` is the number of GOPs in every segment but the last.
    fn of(number: usize, gops: &[EncodedGop], length: usize) -> Self {
        let next = gops.last().and_then(|gop| Some(gop.next? / length)).filter(|&it| it != number);
        let mut segment = Self { pictures: 0, starts: Vec::new(), next, exits: Vec::new() };
        for gop in gops {
            let start = segment.pictures;
            let exits =
                gop.exits.iter().map(|(to, at)| Exit { to: to / length, picture: start + at });
            segment.exits.extend(exits.filter(|exit| exit.to != number && Some(exit.to) != next));
            segment.starts.push(start);
            segment.pictures += gop.pictures;
        }
        segment
    }
}
