//! Reads and writes `built.bin`, which records what a pack's source gave when the pack was built. A rebuild
//! compares the pack with this record to find what has been changed since. The player never reads it.

use std::io;
use std::path::Path;

use super::container::Container;
use super::error::{At, Result, first_fault};
use super::storage::{BUILT, Folder};
use super::write::container::write_container;
use super::{Manifest, Pack, limits, tag};

const MAGIC: &[u8; 8] = b"MUTOBILT";

pub(crate) struct BuildRecord {
    /// The manifest that the source gave, without its tiers and sounds.
    pub manifest: Manifest,
    /// For each frame, the id of the picture that the source gave, if it gave one. See `Tier::picture_of`.
    pub pictures: Vec<Option<u32>>,
}

impl BuildRecord {
    /// Makes the record of a pack that has just been built, and that has its source's pictures in `tier`.
    pub(crate) fn of(pack: &Pack, tier: &str) -> Self {
        let frames = 0..pack.graph().about().frames;
        let pictures =
            pack.tier(tier).map(|tier| frames.map(|frame| tier.picture_of(frame)).collect());
        let manifest =
            Manifest { tiers: Vec::new(), sounds: Vec::new(), ..pack.manifest().clone() };
        Self { manifest, pictures: pictures.unwrap_or_default() }
    }

    pub(crate) fn picture(&self, frame: u32) -> Option<u32> {
        *self.pictures.get(frame as usize)?
    }

    /// Reads the record and checks every byte of it. Returns None if the pack has no record.
    pub(crate) fn read(pack: &Path) -> Result<Option<Self>> {
        let folder = Folder::open(pack)?;
        if !folder.has(BUILT) {
            return Ok(None);
        }
        let file = Container::open(folder.map(BUILT)?, MAGIC)?;
        first_fault(file.verify())?;
        let pictures = file.items(&file.require::<u32>(tag::PICTURES, None)?);
        Ok(Some(Self {
            manifest: file.json(tag::ABOUT, limits::JSON_BYTES)?,
            pictures: pictures.iter().map(|&picture| (picture != 0).then_some(picture)).collect(),
        }))
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(BUILT);
        let json = serde_json::to_vec(&self.manifest).map_err(io::Error::from).at(&path)?;
        let pictures = Vec::from_iter(self.pictures.iter().map(|picture| picture.unwrap_or(0)));
        let sections =
            vec![(tag::ABOUT, &json[..]), (tag::PICTURES, bytemuck::cast_slice(&pictures))];
        write_container(&path, MAGIC, sections).at(&path)
    }
}
