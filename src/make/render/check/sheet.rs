//! Draws the worst states of a check, each beside its whole render.

use anyhow::Result;
use image::imageops::{FilterType, crop_imm, replace, resize};
use image::{Rgb, RgbImage};
use tiny_skia::{Paint, Transform};

use super::mask::Mask;
use super::measure::Pair;
use crate::codec::rect::PixelRect;
use crate::support::canvas::{paint_on, png};
use crate::support::typeset::FONTS;

/// The side of one enlarged picture, in pixels.
const SIDE: u32 = 384;
const LABEL_HEIGHT: u32 = 28;
const TEXT_SIZE: f32 = 17.0;
const MARK: Rgb<u8> = Rgb([255, 0, 255]);

/// Draws one row of the sheet: the whole render, the player's picture, and that with its far-off pixels marked.
pub(super) fn row(pair: &Pair, inner: &Mask, name: &str, far_off: f64) -> RgbImage {
    let mut marked = pair.shown.clone();
    inner
        .members()
        .filter(|&pixel| pair.is_far_off(pixel))
        .for_each(|pixel| marked[pixel.into()] = MARK);
    let part = around_hero(inner, pair.truth.dimensions().into());
    let longer = part.width.max(part.height);
    let [width, height] = part.size().map(|side| (side * SIDE / longer).max(1));
    let filter = if longer <= SIDE { FilterType::Nearest } else { FilterType::Triangle };
    let mut row = RgbImage::new(3 * SIDE, LABEL_HEIGHT + height);
    for (column, picture) in (0..).zip([&pair.truth, &pair.shown, &marked]) {
        let cropped = crop_imm(picture, part.left, part.top, part.width, part.height).to_image();
        let enlarged = resize(&cropped, width, height, filter);
        replace(&mut row, &enlarged, column * i64::from(SIDE), LABEL_HEIGHT.into());
    }
    let labels = [
        format!("Whole render of {name}"),
        "As played".to_owned(),
        format!("{:.1}% far off", 100.0 * far_off),
    ];
    paint_on(&mut row, |pixmap| {
        let mut white = Paint::default();
        white.set_color_rgba8(255, 255, 255, 255);
        for (column, label) in (0..).zip(&labels) {
            let place = Transform::from_translate((column * SIDE + 6) as f32, TEXT_SIZE + 3.0);
            FONTS.line(label).paint(pixmap, &white, place.pre_scale(TEXT_SIZE, TEXT_SIZE));
        }
    });
    row
}

/// Returns a PNG of the rows, one below another.
pub(super) fn to_png(rows: &[&RgbImage]) -> Result<Vec<u8>> {
    let mut sheet = RgbImage::new(3 * SIDE, rows.iter().map(|row| row.height()).sum());
    let mut top = 0;
    for &row in rows {
        replace(&mut sheet, row, 0, top);
        top += i64::from(row.height());
    }
    Ok(png(&sheet)?)
}

/// Returns a square around the hero, with a margin, as far as the picture has room for one.
fn around_hero(inner: &Mask, picture: [u32; 2]) -> PixelRect {
    let hero = PixelRect::around(inner.members()).unwrap_or(PixelRect::whole(picture));
    let side = hero.width.max(hero.height) * 3 / 2 + 8;
    let [width, height] = picture.map(|most| side.min(most));
    let [left, top] = [0, 1].map(|axis| {
        let length = [width, height][axis];
        (hero.start()[axis] + hero.size()[axis] / 2)
            .saturating_sub(length / 2)
            .min(picture[axis] - length)
    });
    PixelRect { left, top, width, height }
}
