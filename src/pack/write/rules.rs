//! Writes `rules.bin`, or takes it over from the pack that a new one replaces.

use std::io;
use std::path::Path;

use super::container::write_container;
use super::sound::carry_sound;
use crate::pack::error::{At, Result};
use crate::pack::rules::Rules;
use crate::pack::rules_file::MAGIC;
use crate::pack::storage::RULES;
use crate::pack::{Manifest, Pack, SoundListing, tag};
use crate::support::atomic::link_or_copy;

#[derive(Default)]
pub(crate) struct NewRules {
    pub rules: Rules,
    /// The images of the sprites, each as the bytes of a PNG file.
    pub images: Vec<Vec<u8>>,
    pub sounds: Vec<SoundListing>,
}

impl NewRules {
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(RULES);
        let json = serde_json::to_vec(&self.rules).map_err(io::Error::from).at(&path)?;
        let ends = Vec::from_iter(self.images.iter().scan(0, |end, image| {
            *end += image.len() as u64;
            Some(*end)
        }));
        let images = self.images.concat();
        let sections = vec![
            (tag::ABOUT, &json[..]),
            (tag::IMAGES[0], bytemuck::cast_slice(&ends)),
            (tag::IMAGES[1], &images[..]),
        ];
        write_container(&path, MAGIC, sections).at(&path)
    }
}

/// Links the old pack's rules and their sounds into a new pack that lists only its graph's sounds.
pub(crate) fn carry_rules(old: &Pack, folder: &Path, manifest: &mut Manifest) -> Result<()> {
    link_or_copy(&old.path().join(RULES), &folder.join(RULES)).at(&folder.join(RULES))?;
    let sounds = (0..).zip(&old.manifest().sounds).skip(old.graph().about().sounds as usize);
    for (number, listing) in sounds {
        carry_sound(old, number, folder, manifest.sounds.len() as u32)?;
        manifest.sounds.push(listing.clone());
    }
    manifest.rules = true;
    Ok(())
}
