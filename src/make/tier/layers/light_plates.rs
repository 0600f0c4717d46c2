//! Keeps the small plates that lights are worked out over from one round to the next, so that each is drawn once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::Result;
use image::RgbImage;

use crate::codec::encode::encode_sharply;
use crate::codec::jpeg::planes_of;
use crate::codec::original::FAITHFUL_QUALITY;

/// The plates as JPEGs in one temporary file, since a level's would not fit in memory.
#[derive(Default)]
pub(super) struct LightPlates {
    file: Option<File>,
    /// Where each plate lies in the file, by its position in the plan.
    places: HashMap<usize, Range<u64>>,
}

impl LightPlates {
    pub(super) fn keep(&mut self, plate: usize, image: &RgbImage) -> Result<()> {
        let jpeg = encode_sharply(image, FAITHFUL_QUALITY)?;
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.file.insert(file);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&jpeg)?;
        self.places.insert(plate, start..start + jpeg.len() as u64);
        Ok(())
    }

    pub(super) fn get(&mut self, plate: usize) -> Option<RgbImage> {
        let place = self.places.get(&plate)?;
        let file = self.file.as_mut()?;
        let mut jpeg = vec![0; (place.end - place.start) as usize];
        file.seek(SeekFrom::Start(place.start)).and_then(|_| file.read_exact(&mut jpeg)).ok()?;
        Some(planes_of(&jpeg).ok()?.to_rgb())
    }
}
