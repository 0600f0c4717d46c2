//! `NAME.lists`, beside a pack: which graph each tier's to-do list was exported from. An image file has
//! only a frame number, and that number means another picture once the pack is built again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::plan::Frames;
use crate::pack::{Pack, beside};
use crate::support::atomic::write_file;
use crate::support::paths::resolve;

/// The to-do lists that have been exported from a pack.
pub(super) struct Lists {
    path: PathBuf,
    by_tier: BTreeMap<String, List>,
    /// The `List::frames` of the pack as it is now.
    frames: String,
}

#[derive(Serialize, Deserialize)]
struct List {
    /// A hash of what each frame number is a picture of.
    frames: String,
    /// When this list took the place of another graph's. Any older image was rendered from that one.
    replaced_at: Option<SystemTime>,
}

impl Lists {
    pub(super) fn of(pack: &Pack, frames: &Frames) -> Result<Self> {
        let path = beside(&resolve(pack.path()), ".lists");
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        let by_tier = if path.exists() { read() } else { Ok(BTreeMap::new()) };
        let by_tier = by_tier.with_context(|| {
            format!("{}: is no record of to-do lists; move or delete it", path.display())
        })?;
        Ok(Self { path, by_tier, frames: hash_of_frames(pack, frames) })
    }

    /// Records that the tier's list is being exported now.
    pub(super) fn record(mut self, tier: &str) -> Result<()> {
        let earlier = self.list_for(tier);
        let replaced_at = match earlier {
            Some(list) if list.frames != self.frames => Some(SystemTime::now()),
            _ => earlier.and_then(|list| list.replaced_at),
        };
        self.by_tier.insert(tier.to_owned(), List { frames: self.frames, replaced_at });
        write_file(&self.path, &serde_json::to_vec_pretty(&self.by_tier)?)
    }

    /// Fails if the tier's last list was of another graph, so that no image can be trusted.
    pub(super) fn check(&self, tier: &str) -> Result<()> {
        if self.list_for(tier).is_some_and(|list| list.frames != self.frames) {
            bail!(
                "the pack has been built again since its to-do list was exported, so the list's frame numbers now mean other pictures; run `frames export` again and render that list. If these images come from no list, delete {}",
                self.path.display()
            );
        }
        Ok(())
    }

    /// Fails if the image is older than the tier's list, and so was rendered from another graph's.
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

    /// The images for a tier that has no list of its own may come from any other tier's.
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
