//! Packs a graph by parts for the browser. Such a graph has too many states to store a row for each, so the site
//! carries the parts, and the browser works out each row that it needs. docs/site.md describes the files.

mod chunk;
mod frame_table;
mod rules;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::Serialize;

use self::chunk::Chunk;
use self::rules::SiteRule;
use super::bundles::{Bundle, Series, write_series};
use super::graph::Chunks;
use super::site_files::SiteFiles;
use crate::pack::parts::Parts;
use crate::pack::{GainCurve, Kind, Pack, Part};
use crate::playback::rules::JumpTest;
use crate::support::progress::Progress;

/// The number of columns of a table of states that a row of the parts' tables counts as, when a chunk's size is chosen.
pub(super) const ROW_COLUMNS: usize = 28;
/// The number of rows of the parts' tables that take as many bytes as one frame's anchors.
const FRAME_ROWS: usize = 25;

/// What the browser must know of a graph by parts before it has any chunk. assets/web/parts.js has the same type.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SiteParts<'a> {
    parts: &'a [Part],
    variables: Vec<SiteVariable>,
    nudged: &'a [usize],
    /// The variables that say where the hero is, across and down the picture.
    followed: [Option<SiteFollowed>; 2],
    shots: &'a [Vec<u32>],
    curves: &'a [GainCurve],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SiteVariable {
    /// The part that has the variable. It is `None` for a variable of the rail.
    part: Option<usize>,
    kind: Kind,
    longest_step: f64,
}

#[derive(Serialize)]
struct SiteFollowed {
    variable: usize,
    edges: [f64; 2],
}

impl<'a> SiteParts<'a> {
    /// Returns `None` unless the pack's graph is stored by parts.
    pub(super) fn of(pack: &'a Pack) -> Option<Self> {
        let graph = pack.graph();
        let about = graph.parts()?.about;
        let variable = |at: usize| SiteVariable {
            part: about.parts.iter().position(|part| part.variables.contains(&at)),
            kind: about.variables[at].kind,
            longest_step: JumpTest::of(graph, at).longest_step(),
        };
        let view = &pack.manifest().view;
        let followed = [&view.across, &view.down].map(|followed| {
            let followed = followed.as_ref()?;
            Some(SiteFollowed {
                variable: about.variable(&followed.variable)?,
                edges: followed.edges,
            })
        });
        Some(Self {
            parts: &about.parts,
            variables: (0..about.variables.len()).map(variable).collect(),
            nudged: &about.nudged,
            followed,
            shots: &about.shots,
            curves: &about.curves,
        })
    }
}

/// Estimates the number of rows that a graph's chunks and tables of frames have together.
pub(super) fn row_count(pack: &Pack, parts: &Parts) -> Result<usize> {
    let rules = SiteRule::all(pack.rules()?, parts.about);
    let stored = parts.tick_count() * chunk::TICK_ROWS
        + rules.iter().map(SiteRule::row_count).sum::<usize>()
        + parts.ranks.len().max(parts.values.len())
        + parts.moves.items.len()
        + parts.outcomes.items.len()
        + parts.frames.items.len();
    // What ticks share is repeated in each chunk, and takes at most half of one.
    Ok(2 * stored + FRAME_ROWS * parts.about.frames as usize)
}

/// Writes the chunks, each of which has about `chunk_rows` rows.
pub(super) fn write_chunks(
    pack: &Pack,
    parts: &Parts,
    chunk_rows: usize,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Series> {
    let damaged = || format!("{}: the tables of its parts are damaged", pack.path().display());
    let rules = SiteRule::all(pack.rules()?, parts.about);
    let is_sent = sent_variables(pack)?;
    let mut series = Series::new();
    let mut first = 0;
    progress.stage("Packing the graph", Some(parts.tick_count() as u64));
    while first < parts.tick_count() {
        let chunk =
            Chunk::from_tick(parts, &is_sent, &rules, first, chunk_rows).with_context(damaged)?;
        series.push(Bundle::write(parts.starts[first], &chunk.items()?, files)?);
        progress.advance(chunk.own_ticks() as u64)?;
        first += chunk.own_ticks();
    }
    Ok(series)
}

/// Writes the series that says where each frame's pictures are, and how a state places the hero in them.
pub(super) fn write_frame_tables(
    source: &Chunks,
    chunk_rows: usize,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Series> {
    let frames = Vec::from_iter(0..source.pack.graph().about().frames);
    let groups = Vec::from_iter(frames.chunks(chunk_rows.div_ceil(FRAME_ROWS)));
    progress.stage("Packing the frames' anchors", Some(frames.len() as u64));
    write_series(&groups, |group| frame_table::items(source, group), files, progress)
}

/// Returns, for each variable, whether the browser reads it.
fn sent_variables(pack: &Pack) -> Result<Vec<bool>> {
    let about = pack.graph().about();
    let named = pack.rules()?.variables().chain(pack.manifest().view.variables());
    let mut read = BTreeSet::from_iter(named.filter_map(|name| about.variable(name)));
    read.extend(about.curves.iter().flat_map(|curve| &curve.variables).chain(&about.nudged));
    Ok((0..about.variables.len()).map(|at| read.contains(&at)).collect())
}
