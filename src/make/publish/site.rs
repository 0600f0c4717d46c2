//! Publishes a game as static files, and sizes those to keep within what hosts allow.

use std::path::Path;

use anyhow::Result;
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::json;

use super::game::PublishedGame;
use super::level::{self, Cuts, LevelReport};
use super::pictures::{self, MERGED};
use super::site_files::SiteFiles;
pub(crate) use super::site_files::is_zip;
use super::{graph, media, page};
use crate::pack::Pack;
use crate::support::output::Outputs;
use crate::support::progress::Progress;

/// itch.io's limits for a game in a browser.
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 500_000_000;
/// A smaller file spends most of its time on the round trip, and a larger one is too long to wait for.
const BUNDLE_BYTES: std::ops::RangeInclusive<u64> = 192_000..=4_000_000;
/// Six requests at a time can bring only some tens of files a second, so one lasts at least this long.
const BUNDLE_SECONDS: f64 = 0.13;
/// A chunk of the graph has at least so many cells, and a game about so many chunks at most.
const CHUNK_CELLS: usize = 1_400_000;
const MOST_CHUNKS: usize = 200;
/// A level's index, and the last file of each of its series, which is not full.
const ODD_FILES: usize = 9;

#[derive(Serialize)]
pub(crate) struct Report {
    pub files: usize,
    pub bytes: u64,
    pub levels: Vec<LevelReport>,
}

pub(crate) fn publish(
    game: &PublishedGame,
    output: &Path,
    force: bool,
    progress: &dyn Progress,
) -> Result<Report> {
    let mut files = SiteFiles::create(output, Outputs::new(force, &game.inputs))?;
    let packs = Vec::from_iter(game.levels.iter().map(|(_, pack)| &**pack));
    let (mut listed, mut levels) = (Vec::new(), Vec::new());
    for ((name, pack), cuts) in game.levels.iter().zip(cuts(&packs)?) {
        let ((index, bytes), report) = level::write(pack, cuts, &mut files, progress)?;
        listed.push(json!({
            "name": name,
            "title": pack.title(),
            "fps": pack.frame_rate().per_second(),
            "credits": pack.manifest().credits,
            // Saved runs hold as long as the graph and the rules do.
            "key": format!("{}-{:08x}", pack.graph().about().hash, pack.rules()?.checksum()),
            "index": { "first": 0, "name": index, "bytes": bytes, "tick": 0 },
        }));
        levels.push(report);
    }
    let page = page::write_assets(game, &listed, &mut files)?;
    let sizes = files.finish(&page)?;
    let report = Report { files: sizes.len(), bytes: sizes.values().sum(), levels };
    if report.files > MOST_FILES || report.bytes > MOST_BYTES {
        progress.warning(&format!(
            "the site has {} files and {}, and itch.io takes at most {MOST_FILES} and {}; use another host, or publish smaller frames or fewer levels",
            report.files,
            DecimalBytes(report.bytes),
            DecimalBytes(MOST_BYTES)
        ));
    }
    Ok(report)
}

/// The finest that keep the site within `MOST_FILES`, if any do.
fn cuts(packs: &[&Pack]) -> Result<Vec<Cuts>> {
    let states: usize = packs.iter().map(|pack| pack.states().len()).sum();
    let chunk_states =
        |pack: &Pack| (CHUNK_CELLS / graph::column_count(pack)).max(states.div_ceil(MOST_CHUNKS));
    let (mut other_files, mut bytes, mut frame_bytes) = (page::FILES, 0, Vec::new());
    for pack in packs {
        let best = pictures::best_bytes(pack);
        other_files += ODD_FILES + pack.states().len().div_ceil(chunk_states(pack));
        // Each merged bundle adds one file of its own, and one of the best tier that is not full.
        bytes += best + 2 * best / MERGED + media::estimated_bytes(pack)?;
        frame_bytes.push(best as f64 / f64::from(pack.graph().about().frames));
    }
    let shared = bytes.div_ceil(MOST_FILES.saturating_sub(other_files).max(1) as u64);
    let cuts = |(pack, frame_bytes): (&&Pack, f64)| {
        let lasting = (frame_bytes * pack.frame_rate().per_second() * BUNDLE_SECONDS) as u64;
        let bundle_bytes = shared.max(lasting).clamp(*BUNDLE_BYTES.start(), *BUNDLE_BYTES.end());
        Cuts { chunk_states: chunk_states(pack), bundle_bytes }
    };
    Ok(packs.iter().zip(frame_bytes).map(cuts).collect())
}
