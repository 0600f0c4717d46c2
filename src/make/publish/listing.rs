//! What a site's page says of its game and its levels. assets/web/progress.js has the same types.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::bundles::Bundle;
use super::level_names::{self, made_distinct, public};
use super::media::{CHUNK_SAMPLES, Sounds};
use crate::pack::Pack;
use crate::pack::rules::Rules;
use crate::playback::game_file::GameFile;
use crate::playback::progress::is_story;

#[derive(Serialize)]
pub(super) struct Listing<'a> {
    title: &'a str,
    language: &'a str,
    words: BTreeMap<&'a str, &'a str>,
    music: Option<ListedMusic>,
    pub levels: Vec<ListedLevel<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedMusic {
    #[serde(flatten)]
    sounds: Sounds,
    chunk_samples: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedLevel<'a> {
    ids: &'a [String],
    name: String,
    /// The names under which a page from before there were ids may have saved the level's progress.
    former_names: Vec<String>,
    title: &'a str,
    goal: Option<String>,
    credits: Option<String>,
    /// Identifies the graph, and what the rules mean for a result. Bests hold while this stays the same.
    key: String,
    /// Also identifies the pickups' order, since a saved run has their numbers. It holds while this stays the same.
    run_key: String,
    fps: f64,
    is_film: bool,
    is_story: bool,
    endings: Vec<String>,
    has_score: bool,
    pub index: Bundle,
}

/// A level as it has been written into the site.
pub(super) struct Written<'a> {
    /// The trimmed pack's path.
    pub pack: &'a std::path::Path,
    pub index: Bundle,
}

impl<'a> Listing<'a> {
    pub(super) fn of(
        file: &'a GameFile,
        written: Vec<Written>,
        music: Option<Sounds>,
    ) -> Result<Self> {
        let names = level_names::published(file, str::to_owned);
        let former_names = level_names::former(file, |paths| {
            vec![made_distinct(paths.iter().map(|path| public(path).to_owned()), str::to_owned)]
        });
        let mut levels = Vec::new();
        for (at, Written { pack, index }) in written.into_iter().enumerate() {
            let level = &file.levels[at];
            let pack = Pack::open(pack)?;
            let rules = pack.rules()?;
            let key = format!("{}-{:08x}", pack.graph().about().id(), rules.checksum());
            levels.push(ListedLevel {
                ids: &level.ids,
                name: names[at].clone(),
                former_names: former_names[at].clone(),
                title: &level.title,
                goal: pack.goal().map(str::to_owned),
                credits: pack.manifest().credits.clone(),
                run_key: format!("{key}-{:08x}", checksum_of_order(rules)?),
                key,
                fps: pack.frame_rate().per_second(),
                is_film: level.is_film,
                is_story: is_story(&pack),
                endings: pack.graph().about().endings.clone(),
                has_score: rules.tallies.iter().any(|tally| tally.score),
                index,
            });
        }
        Ok(Self {
            title: &file.title,
            language: &file.language,
            words: file.words.all(),
            music: music.map(|sounds| ListedMusic { sounds, chunk_samples: CHUNK_SAMPLES }),
            levels,
        })
    }
}

/// Returns a checksum of which pickup has which number. A change of the tallies' order shows in it too, since
/// a pickup names its tallies by number.
fn checksum_of_order(rules: &Rules) -> Result<u32> {
    let pickups = Vec::from_iter(rules.pickups.iter().map(|pickup| (&pickup.ranges, &pickup.add)));
    Ok(crc32fast::hash(&serde_json::to_vec(&pickups)?))
}
