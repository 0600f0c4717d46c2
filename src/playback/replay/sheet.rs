//! A contact sheet: pictures from all through a run, side by side.

use image::RgbImage;
use image::imageops::{self, FilterType};

const COLUMNS: u32 = 4;
const PICTURES: u64 = 16;
const CELL_WIDTH: u32 = 480;

pub(super) struct Sheet {
    /// The ticks that the sheet shows, which include the first and the last.
    ticks: Vec<u64>,
    image: Option<RgbImage>,
}

impl Sheet {
    pub(super) fn new(states: u64) -> Self {
        let count = states.min(PICTURES);
        let ticks = (0..count).map(|at| at * (states - 1) / (count - 1).max(1)).collect();
        Self { ticks, image: None }
    }

    pub(super) fn wants(&self, tick: u64) -> bool {
        self.ticks.contains(&tick)
    }

    /// Adds the picture if its tick is wanted. Every cell has the shape of the first picture.
    pub(super) fn add(&mut self, tick: u64, picture: &RgbImage) {
        let Some(at) = self.ticks.iter().position(|&shown| shown == tick) else { return };
        let at = at as u32;
        let count = self.ticks.len() as u32;
        let columns = count.min(COLUMNS);
        let rows = count.div_ceil(COLUMNS);
        let sheet = self.image.get_or_insert_with(|| {
            let scale =
                (f64::from(CELL_WIDTH) / f64::from(picture.width().max(picture.height()))).min(1.0);
            let [width, height] = [picture.width(), picture.height()]
                .map(|side| (f64::from(side) * scale).ceil() as u32);
            RgbImage::new(columns * width, rows * height)
        });
        let width = sheet.width() / columns;
        let height = sheet.height() / rows;
        let cell = imageops::resize(picture, width, height, FilterType::Triangle);
        let [left, top] = [at % columns * width, at / columns * height];
        imageops::replace(sheet, &cell, left.into(), top.into());
    }

    pub(super) fn finish(self) -> RgbImage {
        self.image.unwrap_or_default()
    }
}
