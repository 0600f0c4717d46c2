//! `built.bin`: what a pack's source gave when the pack was built. A rebuild compares the pack with it
//! to find what has been changed by hand since. A player never reads it.

use std::io::{self, Cursor};
use std::path::Path;

use super::container::Container;
use super::error::{At, Result, first_fault};
use super::storage::{BUILT, Folder};
use super::write::container::{Sections, write_container};
use super::{Manifest, Pack, limits, tag};

const MAGIC: &[u8; 8] = b"MUTOBILT";

pub(crate) struct BuildRecord {
    /// It lists no tier or sound.
    pub manifest: Manifest,
    /// For each frame, the `Tier::picture_of` the picture that the source gave, if it gave one.
    pub pictures: Vec<Option<u32>>,
}

impl BuildRecord {
    /// For a pack that has just been built, with its source's pictures in that tier.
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

    /// None if the pack has no such file. It checks every byte.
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
        let sections: Sections = vec![
            (tag::ABOUT, Box::new(Cursor::new(json))),
            (tag::PICTURES, Box::new(bytemuck::cast_slice::<_, u8>(&pictures))),
        ];
        write_container(&path, MAGIC, sections).at(&path)
    }
}
