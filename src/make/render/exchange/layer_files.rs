//! The folders of images and the tables of anchors that a layered tier is imported from.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use image::imageops::{FilterType, resize};
use image::{ImageDecoder, ImageReader, RgbImage, RgbaImage};
use rayon::prelude::*;

use super::parts::{OptionalLayer, Part, anchors_rows};
use super::{anchors_file, frame_files};
use crate::codec::layers::Figure;
use crate::codec::original::FAITHFUL_QUALITY;
use crate::make::media::picture::{self, Change, Loaded};
use crate::make::render::picture::check_fits_tier;
use crate::make::render::transparency::{Transparency, is_opaque};
use crate::make::render::{Options, PixelAnchors};
use crate::make::tier::fill::DrawnPlate;
use crate::make::tier::layers::{LayerSource, anchor_map, light_size};
use crate::pack::{AnchorMap, Layer, OffsetRanges, Pack};
use crate::support::finder::Finder;
use crate::support::progress::Progress;

const ANCHORS_FILE: &str = "anchors.csv";

/// What an import's folders hold.
pub(super) struct Found {
    /// The files of each part, by their numbers.
    pub images: [BTreeMap<i64, PathBuf>; Part::ALL.len()],
    pub tables: Vec<PathBuf>,
    pub anchors: HashMap<u64, PixelAnchors>,
}

/// The files as a source of layers.
pub(super) struct LayerFiles<'a> {
    pub found: Found,
    pub options: &'a Options,
    pub size: [u32; 2],
    pub ranges: Vec<OffsetRanges>,
    /// For each frame, the number of its plate's images.
    pub plate_numbers: HashMap<u32, u32>,
    pub transparency: Transparency,
}

impl Found {
    pub(super) fn in_folders(
        folders: &[PathBuf],
        without: &[OptionalLayer],
        pack: &Pack,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut finder = Finder::beside(Path::new(""));
        let mut sources = Part::ALL.map(|_| Vec::new());
        let mut tables = Vec::new();
        for folder in folders {
            let mut find = |name: &str| finder.respell(&folder.join(name));
            let table = find(ANCHORS_FILE);
            let inner = Part::ALL.map(|part| find(part.name()));
            ensure!(
                table.is_some() || inner.iter().any(Option::is_some),
                "{}: is no folder of layers, which has {ANCHORS_FILE} or one of the folders {}",
                folder.display(),
                Part::ALL.map(Part::name).join(", ")
            );
            tables.extend(table);
            // A renderer may make its folders long before it fills them.
            let is_filled =
                |folder: &PathBuf| !folder.read_dir().is_ok_and(|mut files| files.next().is_none());
            for (sources, inner) in sources.iter_mut().zip(inner) {
                sources.extend(inner.filter(is_filled));
            }
        }
        let mut found = Self { images: Default::default(), tables, anchors: HashMap::new() };
        for part in Part::ALL.into_iter().filter(|part| part.is_used(without)) {
            found.images[part as usize] = frame_files(&sources[part as usize], pack, progress)?;
        }
        found.tables.iter().try_for_each(|table| anchors_file::read(table, &mut found.anchors))?;
        Ok(found)
    }
}

impl LayerFiles<'_> {
    pub(super) fn has(&self, part: Part, frame: u32) -> bool {
        self.found.images[part as usize].contains_key(&self.number(part, frame).into())
    }

    /// Returns the number of the image that a frame needs.
    pub(super) fn number(&self, part: Part, frame: u32) -> u32 {
        match part {
            Part::Figure | Part::Light => frame,
            Part::Plate | Part::Depth | Part::LightPlate => {
                self.plate_numbers.get(&frame).copied().unwrap_or(frame)
            }
        }
    }

    pub(super) fn path(&self, part: Part, frame: u32) -> Result<&Path> {
        let number = self.number(part, frame);
        let path = self.found.images[part as usize].get(&number.into());
        Ok(path.with_context(|| format!("there is no {} {number}", part.name()))?)
    }

    /// Returns the first of the frame's rows that the tables of anchors lack.
    pub(super) fn missing_row(&self, frame: u32) -> Option<u64> {
        let mut numbers = anchors_rows(frame, self.ranges[frame as usize]).map(|row| row.number);
        numbers.find(|number| !self.found.anchors.contains_key(number))
    }

    /// Reads an image only to see that it can be used, and returns what reading it changes.
    pub(super) fn check(&self, part: Part, frame: u32) -> Result<Vec<Change>> {
        let path = self.path(part, frame)?;
        let mut changes = Vec::new();
        match part {
            Part::Plate => changes = self.read_plate(path)?.changes,
            Part::Depth => drop(self.read_depth(path)?),
            Part::Figure => drop(self.read_figure(path, &mut changes)?),
            Part::LightPlate | Part::Light => drop(self.read_small(path)?),
        }
        Ok(changes)
    }

    fn read_plate(&self, path: &Path) -> Result<Loaded> {
        let loaded = picture::read(path, self.options.exr_layer.as_deref())?;
        check_fits_tier(loaded.size, self.size).map(|()| loaded)
    }

    fn read_depth(&self, path: &Path) -> Result<Vec<f32>> {
        let depth = picture::depth(path)?;
        check_fits_tier(depth.size, self.size).map(|()| depth.values)
    }

    fn read_figure(&self, path: &Path, changes: &mut Vec<Change>) -> Result<RgbaImage> {
        let image = picture::with_alpha(path, changes)?;
        check_fits_tier(image.dimensions().into(), self.size)?;
        ensure!(
            !is_opaque(&image) || has_alpha_channel(path),
            "it is opaque everywhere and has no alpha channel; save figures as RGBA"
        );
        // A figure that cannot be read is refused by its own check.
        let other = |path: &PathBuf| Ok(picture::with_alpha(path, &mut Vec::new()).ok());
        let others = self.found.images[Part::Figure as usize].values();
        self.transparency.check(&image, others, other).map(|()| image)
    }

    /// Reads a picture of any size but of the tier's shape, and shrinks it if it is larger than a light needs.
    fn read_small(&self, path: &Path) -> Result<RgbImage> {
        let pixels = picture::read(path, self.options.exr_layer.as_deref())?.original.into_rgb()?;
        let (across, down) = pixels.dimensions();
        let [width, height] = self.size;
        // Each side may be off by a pixel, from rounding.
        ensure!(
            (across * height).abs_diff(down * width) <= width.max(height),
            "it is {across}x{down}, which is not the shape of the tier's {width}x{height}"
        );
        let [width, height] = light_size(self.size);
        Ok(if across > width {
            resize(&pixels, width, height, FilterType::Triangle)
        } else {
            pixels
        })
    }

    /// Reads one of a frame's images, and names the file in any error.
    fn read<T>(&self, part: Part, frame: u32, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let path = self.path(part, frame)?;
        read(path).with_context(|| path.display().to_string())
    }
}

impl LayerSource for LayerFiles<'_> {
    fn anchors(&self, _: usize, frames: &[u32]) -> Result<Vec<AnchorMap>> {
        let map = |&frame: &u32| {
            let probed = anchors_rows(frame, self.ranges[frame as usize]).map(|row| {
                let given = self.found.anchors.get(&row.number);
                let given =
                    given.with_context(|| format!("{ANCHORS_FILE} has no row {}", row.number))?;
                Ok((row.probe, given.in_shares(self.size)))
            });
            let probed = probed.collect::<Result<Vec<_>>>()?;
            let (_, drawn) = probed[0];
            Ok(anchor_map(drawn, probed))
        };
        frames.iter().map(map).collect()
    }

    fn plate(&self, _: usize, frame: u32) -> Result<Option<DrawnPlate>> {
        let original = self.read(Part::Plate, frame, |path| self.read_plate(path))?.original;
        let depth = || self.read(Part::Depth, frame, |path| self.read_depth(path));
        let distances = self.has(Part::Depth, frame).then(depth).transpose()?;
        Ok(Some(DrawnPlate { original, distances }))
    }

    fn figures(&self, _: usize, frames: &[u32], maps: &[&AnchorMap]) -> Result<Vec<Arc<Layer>>> {
        let encode = |(&frame, map): (&u32, &&AnchorMap)| {
            self.read(Part::Figure, frame, |path| {
                let image = self.read_figure(path, &mut Vec::new())?;
                Figure::encode(&image, [0; 2], self.size, map.drawn, FAITHFUL_QUALITY)
            })
        };
        frames.par_iter().zip(maps).map(encode).collect()
    }

    fn light_plate(&self, _: usize, frame: u32) -> Result<Option<RgbImage>> {
        self.read(Part::LightPlate, frame, |path| self.read_small(path)).map(Some)
    }

    fn light_frames(&self, _: usize, frames: &[u32]) -> Result<Vec<RgbImage>> {
        frames
            .par_iter()
            .map(|&frame| self.read(Part::Light, frame, |path| self.read_small(path)))
            .collect()
    }

    fn has_light(&self, frame: u32) -> Option<bool> {
        Some(self.has(Part::Light, frame) && self.has(Part::LightPlate, frame))
    }

    fn wants_one_round(&self) -> bool {
        true
    }
}

fn has_alpha_channel(path: &Path) -> bool {
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
    reader.is_ok_and(|reader| reader.into_decoder().is_ok_and(|file| file.color_type().has_alpha()))
}
