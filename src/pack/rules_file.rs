//! Reads `rules.bin`: the rules, and the images of their sprites.

use std::io::Cursor;
use std::sync::OnceLock;

use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder, Limits, RgbaImage};

use super::container::Container;
use super::description::Description;
use super::error::{Error, Result};
use super::rules::Rules;
use super::storage::{Folder, RULES};
use super::{limits, tag};
use crate::support::panics::guarded;

pub(super) const MAGIC: &[u8; 8] = b"MUTORULE";

pub(super) struct RulesFile {
    file: OnceLock<Container>,
    rules: OnceLock<Rules>,
}

impl RulesFile {
    /// Opens the file. A fault is reported only when the rules are read, so damaged rules can be replaced.
    pub(super) fn open(folder: &Folder) -> Self {
        let opened = Self { file: OnceLock::new(), rules: OnceLock::new() };
        let _ = opened.file(folder);
        opened
    }

    fn file(&self, folder: &Folder) -> Result<&Container> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let file = Container::open(folder.map(RULES)?, MAGIC)?;
        Ok(self.file.get_or_init(|| file))
    }

    /// Reads and checks the rules on the first call. `sounds` is the number of sounds that follow the graph's.
    pub(super) fn rules(
        &self,
        folder: &Folder,
        graph: &Description,
        sounds: usize,
    ) -> Result<&Rules> {
        if let Some(rules) = self.rules.get() {
            return Ok(rules);
        }
        let file = self.file(folder)?;
        let rules: Rules = file.json(tag::ABOUT, limits::JSON_BYTES)?;
        rules.check(graph, sounds).map_err(|cause| file.invalid(cause))?;
        Ok(self.rules.get_or_init(|| rules))
    }

    pub(super) fn images(&self, folder: &Folder, count: usize) -> Result<Vec<RgbaImage>> {
        let file = self.file(folder)?;
        let list = file.find_list::<u8>(tag::IMAGES, None)?;
        let mut pixels = 0;
        tag::IMAGES.iter().try_for_each(|section| file.check_section(section))?;
        let mut decode = |number: usize| {
            let png = list.as_ref().and_then(|list| file.rows(list).row(number));
            let png = Cursor::new(png.ok_or_else(|| anyhow::anyhow!("it is missing"))?);
            let decoder = PngDecoder::with_limits(png, Limits::default())?;
            let (width, height) = decoder.dimensions();
            pixels += u64::from(width) * u64::from(height);
            if width.max(height) > limits::SPRITE_SIDE || pixels > limits::SPRITE_PIXELS {
                anyhow::bail!("it is past the limit on the size of sprites");
            }
            Ok(DynamicImage::from_decoder(decoder)?.into_rgba8())
        };
        let fault = |number, cause| file.invalid(format!("image {number}: {cause:#}"));
        (0..count).map(|at| guarded(|| decode(at)).map_err(|cause| fault(at, cause))).collect()
    }

    pub(super) fn verify(&self, folder: &Folder) -> Vec<Error> {
        self.file(folder).map_or_else(|fault| vec![fault], Container::verify)
    }
}
