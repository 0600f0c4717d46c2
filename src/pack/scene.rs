//! Reads and writes a tier's `scene.bin`, which records the scene that the tier's pictures are of. A render uses it
//! to find the pictures that an edit has outdated. The player never reads it.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::container::Container;
use super::error::{At, Result, first_fault};
use super::storage::scene_file;
use super::write::container::write_container;
use super::write::{ListBuilder, TierLock};
use super::{Pack, limits, tag};
use crate::support::atomic::{AtomicFile, link_or_copy};

const MAGIC: &[u8; 8] = b"MUTOSCEN";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SceneRecord {
    /// The text by which the renderer named the scene.
    pub version: String,
    /// The names of the variables that the samples have values for.
    pub variables: Vec<String>,
    pub samples: Vec<Sample>,
    /// What an edit has changed on each plate whose frames are still marked for redo, by `Tier::plate_of`.
    pub changes: Vec<(u64, Change)>,
}

/// A small picture of one state.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// True if it leaves out the hero.
    pub is_plate: bool,
    #[serde(skip)]
    pub values: Vec<f64>,
    #[serde(skip)]
    pub jpeg: Vec<u8>,
}

/// Which layers of a frame look different in the scene as it is now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub plate: bool,
    pub figures: bool,
}

impl Change {
    pub(crate) const ALL: Self = Self { plate: true, figures: true };

    pub(crate) fn is_any(self) -> bool {
        self.plate || self.figures
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self { plate: self.plate || other.plate, figures: self.figures || other.figures }
    }
}

impl SceneRecord {
    /// Reads the record and checks every byte of it. Returns None if the pack lacks the tier, or the tier has none.
    pub(crate) fn read(pack: &Pack, tier: &str) -> Result<Option<Self>> {
        if pack.tier(tier).is_none() || !pack.folder.has(scene_file(tier)) {
            return Ok(None);
        }
        let file = Container::open(pack.folder.map(scene_file(tier))?, MAGIC)?;
        first_fault(file.verify())?;
        let mut record: Self = file.json(tag::ABOUT, limits::JSON_BYTES)?;
        let width = record.variables.len();
        let values = file.require::<f64>(tag::VALUES, Some(record.samples.len() * width))?;
        let images = file.require_list::<u8>(tag::IMAGES)?;
        for (at, sample) in record.samples.iter_mut().enumerate() {
            let jpeg = file.rows(&images).row(at);
            sample.jpeg = jpeg.ok_or_else(|| file.invalid("lacks a sample's picture"))?.to_vec();
            sample.values = file.items(&values)[at * width..][..width].to_vec();
        }
        Ok(Some(record))
    }

    /// Replaces the record of the locked tier.
    pub(crate) fn write(&self, pack: &Pack, lock: &TierLock) -> Result<()> {
        let path = pack.path().join(scene_file(lock.tier()));
        let json = serde_json::to_vec(self).map_err(io::Error::from).at(&path)?;
        let values = Vec::from_iter(self.samples.iter().flat_map(|sample| sample.values.clone()));
        let mut images = ListBuilder::default();
        self.samples.iter().for_each(|sample| images.push(&sample.jpeg));
        let sections = vec![
            (tag::ABOUT, &json[..]),
            (tag::VALUES, bytemuck::cast_slice(&values)),
            (tag::IMAGES[0], bytemuck::cast_slice(images.rows().ends)),
            (tag::IMAGES[1], images.rows().items),
        ];
        lock.check()?;
        let file = AtomicFile::beside(&path).at(&path)?;
        write_container(file.path(), MAGIC, sections).and_then(|()| file.persist(&path)).at(&path)
    }

    /// Links a tier's record, if it has one, into the pack that is being built in `folder`.
    pub(crate) fn carry(old: &Pack, tier: &str, folder: &Path) -> Result<()> {
        let [from, to] = [old.path(), folder].map(|pack| pack.join(scene_file(tier)));
        if from.is_file() { link_or_copy(&from, &to).at(&to) } else { Ok(()) }
    }
}
