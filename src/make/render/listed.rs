//! Records which graph each tier's to-do list was exported from. An image file has only a frame number, and
//! that number means another picture once the pack is built again.
//!
//! The record is `NAME.lists`, beside the pack, because the list itself may be piped away and the record must
//! outlast a rebuild. If it cannot be written there, it goes into the user's own data folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::plan::Frames;
use crate::pack::{OffsetRanges, Pack, beside};
use crate::support::atomic::{folder_of, write_file};
use crate::support::paths::resolve;
use crate::support::progress::Progress;

/// The to-do lists that have been exported from a pack.
pub(super) struct Lists {
    beside_pack: PathBuf,
    /// The record in the user's data folder. It is `None` if the user has no such folder.
    personal: Option<PathBuf>,
    by_tier: BTreeMap<String, List>,
    /// The `List::frames` of the pack as it is now.
    frames: String,
}

#[derive(Serialize, Deserialize)]
struct List {
    /// A hash of what each frame number is a picture of.
    frames: String,
    /// The time at which this list replaced another graph's. Any older image was rendered from that graph.
    replaced_at: Option<SystemTime>,
}

impl List {
    /// Returns the `replaced_at` of a list of `frames` that was exported at `time`, in place of `earlier`.
    fn replaced_at(earlier: Option<&Self>, frames: &str, time: SystemTime) -> Option<SystemTime> {
        earlier.and_then(|list| if list.frames == frames { list.replaced_at } else { Some(time) })
    }
}

impl Lists {
    pub(super) fn of(pack: &Pack, frames: &Frames) -> Result<Self> {
        Self::open(pack, ".lists", hash_of_frames(pack, frames))
    }

    /// Opens the record of the lists of layers, whose rows of anchors also depend on the frames' ranges.
    pub(super) fn of_layers(pack: &Pack, frames: &Frames, ranges: &[OffsetRanges]) -> Result<Self> {
        let nudged = pack.graph().about().nudged.iter().map(usize::to_string);
        let mut hasher = blake3::Hasher::new();
        hasher.update(hash_of_frames(pack, frames).as_bytes());
        hasher
            .update(Vec::from_iter(nudged).join(" ").as_bytes())
            .update(bytemuck::cast_slice(ranges));
        Self::open(pack, ".layers.lists", hasher.finalize().to_hex()[..16].to_owned())
    }

    fn open(pack: &Pack, suffix: &str, frames: String) -> Result<Self> {
        let path = resolve(pack.path());
        let name = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
        let personal = directories::BaseDirs::new().map(|folders| {
            folders.data_dir().join("mutoscope").join(format!("{}{suffix}", &name[..32]))
        });
        let beside_pack = beside(&path, suffix);
        let mut lists = Self { beside_pack, personal, by_tier: BTreeMap::new(), frames };
        for (modified, path) in lists.records() {
            lists.add_record(&path, modified).with_context(|| {
                format!("{}: is no record of to-do lists; move or delete it", path.display())
            })?;
        }
        Ok(lists)
    }

    /// Returns the records that exist, each with the time at which it was written, the older first.
    fn records(&self) -> BTreeSet<(SystemTime, PathBuf)> {
        let dated =
            |path: &PathBuf| Some((fs::metadata(path).ok()?.modified().ok()?, path.clone()));
        self.personal.iter().chain([&self.beside_pack]).filter_map(dated).collect()
    }

    /// Adds the lists of a record, which must be newer than those added before. Its writer may be another user,
    /// who could not see the lists that it replaces, so `replaced_at` is worked out again here.
    fn add_record(&mut self, path: &Path, modified: SystemTime) -> Result<()> {
        let lists: BTreeMap<String, List> = serde_json::from_slice(&fs::read(path)?)?;
        for (tier, mut list) in lists {
            let inferred = List::replaced_at(self.by_tier.get(&tier), &list.frames, modified);
            list.replaced_at = list.replaced_at.or(inferred);
            self.by_tier.insert(tier, list);
        }
        Ok(())
    }

    /// Records that the tier's list is being exported now.
    pub(super) fn record(mut self, tier: &str, progress: &dyn Progress) -> Result<()> {
        let replaced_at = List::replaced_at(self.list_for(tier), &self.frames, SystemTime::now());
        self.by_tier.insert(tier.to_owned(), List { frames: self.frames, replaced_at });
        let json = serde_json::to_vec_pretty(&self.by_tier)?;
        match (write_file(&self.beside_pack, &json), self.personal) {
            (Err(cause), Some(personal)) => {
                // If the folder cannot be made, the write says so.
                let _ = fs::create_dir_all(folder_of(&personal));
                write_file(&personal, &json).with_context(|| format!("{cause:#}"))?;
                progress.notice(&format!(
                    "{cause:#}; the list's graph is noted in {} instead, so run `frames import` as this user, on this machine",
                    personal.display()
                ));
                Ok(())
            }
            (written, personal) => written.inspect(|()| drop(personal.map(fs::remove_file))),
        }
    }

    /// Fails if the tier's last list was of another graph, so that no image can be trusted.
    pub(super) fn check(&self, tier: &str) -> Result<()> {
        if self.list_for(tier).is_some_and(|list| list.frames != self.frames) {
            let records =
                Vec::from_iter(self.records().iter().map(|(_, path)| path.display().to_string()));
            bail!(
                "the pack has been built again since its to-do list was exported, so the list's frame numbers now mean other pictures; run `frames export` again and render that list. If these images come from no list, delete {}",
                records.join(" and ")
            );
        }
        Ok(())
    }

    /// Fails if the image dates from before the tier's list replaced that of another graph.
    pub(super) fn check_image(&self, tier: &str, image: &Path) -> Result<()> {
        let Some(replaced_at) = self.list_for(tier).and_then(|list| list.replaced_at) else {
            return Ok(());
        };
        if fs::metadata(image)?.modified()? < replaced_at {
            bail!(
                "it is older than this graph's to-do list, so it shows an earlier graph's frame; render it again"
            );
        }
        Ok(())
    }

    /// Returns the tier's list. A tier with none of its own may get its images from any other tier's list.
    fn list_for(&self, tier: &str) -> Option<&List> {
        let best = || self.by_tier.values().max_by_key(|list| list.frames == self.frames);
        self.by_tier.get(tier).or_else(best)
    }
}

fn hash_of_frames(pack: &Pack, frames: &Frames) -> String {
    let about = pack.graph().about();
    let visible =
        Vec::from_iter((0..about.variables.len()).filter(|&at| about.variables[at].visible));
    let mut hasher = blake3::Hasher::new();
    for frame in 0..about.frames {
        let values = frames.values(frame);
        for value in visible.iter().filter_map(|&at| values.get(at)) {
            hasher.update(&value.to_le_bytes());
        }
        // With no visible variable, only the state's id tells a renderer what to draw.
        if visible.is_empty() {
            hasher.update(pack.name(frames.state(frame)).unwrap_or_default().as_bytes());
        }
        hasher.update(b"\n");
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
