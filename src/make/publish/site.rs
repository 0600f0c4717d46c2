//! Publishes a game as static files, and sizes those to keep within what hosts allow.
//!
//! A site has a format of its own, and not a pack's, because some hosts ignore Range requests and some limit
//! the number of files. It also leaves out the states' variables, which are most of a lattice.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::archive::{self, is_zip};
use super::billboards::has_layers;
use super::game::{PublishedGame, Request};
use super::level::{self, Cuts, Footage, LevelReport};
use super::listing::{Listing, Written};
use super::pictures::StillsSize;
use super::site_files::{PAGE, SiteFiles};
use super::video::Encoder;
use super::video::segments::Fit;
use super::{graph, media, page, parts, routing, site_folder};
use crate::pack::Pack;
use crate::playback::game_file::GameFile;
use crate::support::output::Outputs;
use crate::support::progress::Progress;
use crate::support::text::bytes_text;

/// itch.io's limits for a game in a browser.
const MOST_FILES: usize = 1000;
pub(crate) const MOST_BYTES: u64 = 500_000_000;
/// The most files that are kept for the video while the other files' sizes are chosen.
const VIDEO_FILES: usize = 500;
/// Roughly the most bytes that the page takes.
const PAGE_BYTES: u64 = 30_000;
/// The levels' indexes take under one part in this many of a site.
const INDEX_PARTS: u64 = 1000;
/// The sizes that a bundle may have. A smaller one spends most of its time on the round trip, and a larger
/// one takes too long to wait for.
const BUNDLE_BYTES: std::ops::RangeInclusive<u64> = 192_000..=4_000_000;
/// The least time of play that a bundle holds. Six requests at a time bring only tens of files a second.
const BUNDLE_SECONDS: f64 = 0.13;
/// The number of cells in a chunk of the graph, unless the game would then have too many chunks.
const CHUNK_CELLS: usize = 1_400_000;
/// Roughly the most chunks that all the graphs of a game are cut into.
const MOST_CHUNKS: usize = 200;
/// The number of a level's files that are not full: its index, its font, and the last bundle of each series.
const ODD_FILES: usize = 10;
/// The number that the series of depths, figures and lights add to those.
const ODD_LAYER_FILES: usize = 6;

/// The settings that only a site has.
pub(crate) struct Settings {
    /// False to publish every frame as a still.
    pub wants_video: bool,
    /// The size that the site is kept within, by leaving out some of the video's rungs.
    pub most_bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct Report {
    pub files: usize,
    pub bytes: u64,
    pub levels: Vec<LevelReport>,
    /// The names of the files, which are all that a preview may serve.
    #[serde(skip)]
    pub names: BTreeSet<String>,
    /// The first level's controls, which a preview needs in order to recognise a controls file.
    #[serde(skip)]
    pub controls: Vec<String>,
}

pub(crate) fn publish(
    request: &Request,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Report> {
    let output = request.output;
    let file = request.read_game(progress)?;
    let mut outputs = Outputs::new(request.force, request.inputs(&file));
    let work = match is_zip(output) {
        true => archive::claim(output, &mut outputs)?,
        false => site_folder::claim(output, &outputs)?,
    };
    let places = (0..file.levels.len()).map(|at| work.levels().join(format!("{at}.muto")));
    let game = request.trim_levels(&file, places.collect(), progress)?;
    let mut files = SiteFiles::new(work.new_output());
    let encoder = Encoder::new(&work.levels(), settings.wants_video, progress);
    let report = write_files(&file, &game, encoder, settings.most_bytes, &mut files, progress)?;
    if is_zip(output) {
        archive::install(work, output, None)?;
    } else {
        site_folder::check_edits(&files, output)?;
        work.commit(|_| site_folder::install(&files, output))?;
    }
    if report.files > MOST_FILES || report.bytes > MOST_BYTES {
        progress.warning(&format!(
            "the site has {} files and {}, and itch.io takes at most {MOST_FILES} and {}; use another host, or publish smaller frames or fewer levels",
            report.files,
            bytes_text(report.bytes),
            bytes_text(MOST_BYTES)
        ));
    } else if report.bytes > settings.most_bytes {
        progress.warning(&format!(
            "the site takes {}, since even the smallest video would not bring it within {}",
            bytes_text(report.bytes),
            bytes_text(settings.most_bytes)
        ));
    }
    Ok(report)
}

/// Writes the music, the levels and the page.
fn write_files(
    file: &GameFile,
    game: &PublishedGame,
    mut encoder: Encoder,
    most_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Report> {
    let music = game.music.as_ref().map(|music| {
        media::write_chunks(&[music.sound()?], &[0], *BUNDLE_BYTES.start(), files, progress)
    });
    let music = music.transpose()?;
    let mut footage = Vec::new();
    for path in &game.levels {
        let pack = Pack::open(path)?;
        progress.stage(&format!("Grouping the frames of {}", pack.title()), None);
        let frames = routing::frame_graph(pack.graph())?;
        footage.push(Footage { video: encoder.encode(&pack, &frames)?, frames });
    }
    let mut open = Vec::new();
    for (at, cuts) in cuts(game, &footage, files.sizes.len())?.into_iter().enumerate() {
        open.push(level::write(
            &Pack::open(&game.levels[at])?,
            &footage[at],
            cuts,
            files,
            progress,
        )?);
    }
    let videos = Vec::from_iter(footage.iter().map(|footage| &footage.video));
    let assets = page::write_assets(game, files)?;
    // Beside the video, only the page and each level's index are still to be written.
    let reserved = PAGE_BYTES + most_bytes / INDEX_PARTS;
    let fit = Fit::of(
        &videos,
        most_bytes.saturating_sub(files.sizes.values().sum::<u64>() + reserved),
        MOST_FILES.saturating_sub(files.sizes.len() + open.len() + 1),
    );
    for loss in BTreeSet::from_iter(videos.iter().filter_map(|video| video.loss(fit))) {
        progress.warning(&format!(
            "{loss}, to keep the site within {}; --max-size allows more",
            bytes_text(most_bytes)
        ));
    }
    let mut written = Vec::new();
    let mut levels = Vec::new();
    for ((open, video), pack) in open.into_iter().zip(videos).zip(&game.levels) {
        let (index, report) = open.finish(&encoder, video, fit, files)?;
        written.push(Written { pack, index });
        levels.push(report);
    }
    let page = page::html(file, game, &Listing::of(file, written, music)?, assets)?;
    files.add_as(PAGE, page.as_bytes())?;
    Ok(Report {
        files: files.sizes.len(),
        bytes: files.sizes.values().sum(),
        levels,
        names: files.sizes.keys().cloned().collect(),
        controls: Pack::open(&game.levels[0])?.controls().to_vec(),
    })
}

/// What `cuts` needs to know of a level.
struct LevelSize {
    /// The number of rows that the level's graph is stored as, and the number of their columns.
    rows: usize,
    columns: usize,
    odd_files: usize,
    /// The estimated size of the level's stills, sounds and sprites, if each of their files were a full bundle.
    bytes: u64,
    /// The bytes of the best stills that a second of play shows.
    bytes_per_second: f64,
}

impl LevelSize {
    fn of(pack: &Pack, footage: &Footage) -> Result<Self> {
        let frames = 0..pack.graph().about().frames;
        let all = StillsSize::of(pack, frames.clone());
        let best = StillsSize::of(pack, frames.filter(|it| !footage.video.places.contains_key(it)));
        let frame_bytes = best.bytes as f64 / f64::from(pack.graph().about().frames);
        let parts = pack.graph().parts();
        let layer_files = if has_layers(pack) { ODD_LAYER_FILES } else { 0 };
        Ok(Self {
            rows: parts.map_or(Ok(pack.states().len()), |parts| parts::row_count(pack, &parts))?,
            columns: parts.map_or_else(|| graph::column_count(pack), |_| parts::ROW_COLUMNS),
            // A graph by parts has one more series, which is its tables of frames.
            odd_files: ODD_FILES + layer_files + usize::from(parts.is_some()),
            bytes: best.bytes + all.of_smaller_bundles + media::estimated_bytes(pack)?,
            bytes_per_second: frame_bytes * pack.frame_rate().per_second(),
        })
    }
}

/// Chooses for each level the smallest files that keep the site within `MOST_FILES`, if any do.
/// `music_files` counts those that have been written already.
fn cuts(game: &PublishedGame, footage: &[Footage], music_files: usize) -> Result<Vec<Cuts>> {
    let levels = game.levels.iter().zip(footage);
    let sizes = levels.map(|(path, footage)| LevelSize::of(&Pack::open(path)?, footage));
    let sizes = sizes.collect::<Result<Vec<_>>>()?;
    let rows: usize = sizes.iter().map(|size| size.rows).sum();
    let chunk_rows =
        |size: &LevelSize| (CHUNK_CELLS / size.columns).max(rows.div_ceil(MOST_CHUNKS));
    let files_of = |size: &LevelSize| size.odd_files + size.rows.div_ceil(chunk_rows(size));
    let video_files =
        footage.iter().map(|it| it.video.most_files()).sum::<usize>().min(VIDEO_FILES);
    let other_files =
        page::FILES + music_files + video_files + sizes.iter().map(files_of).sum::<usize>();
    let bytes: u64 = sizes.iter().map(|size| size.bytes).sum();
    let shared = bytes.div_ceil(MOST_FILES.saturating_sub(other_files).max(1) as u64);
    let cuts = |size: &LevelSize| {
        let lasting = (size.bytes_per_second * BUNDLE_SECONDS) as u64;
        let bundle_bytes = shared.max(lasting).clamp(*BUNDLE_BYTES.start(), *BUNDLE_BYTES.end());
        Cuts { chunk_rows: chunk_rows(size), bundle_bytes }
    };
    Ok(sizes.iter().map(cuts).collect())
}
