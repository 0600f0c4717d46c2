//! A tally or some text, in white on a dark panel, so that it can be read over any picture.

use std::cmp::Ordering;

use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::support::canvas::rounded_rectangle;
use crate::support::typeset::FONTS;

/// The lengths in this group are in ems.
pub(super) const LINE_HEIGHT: f32 = 1.25;
pub(super) const PADDING: [f32; 2] = [0.6, 0.2];
const BASELINE: f32 = 0.97;
const LABEL_SIZE: f32 = 0.8;
const GAP: f32 = 0.4;
const PIP_PITCH: f32 = 0.8;
/// A tally whose max is at most this number is shown as a row of dots.
const MOST_PIPS: i64 = 6;

const WHITE: [u8; 4] = [255; 4];
const DIM: [u8; 4] = [226, 220, 214, 255];
const DARK: [u8; 4] = [14, 12, 14, 190];
const GAINED: [u8; 4] = [16, 112, 84, 225];
const LOST: [u8; 4] = [178, 30, 52, 225];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Panel {
    /// The size of letters, in pixels.
    pub(super) em: u32,
    pub(super) content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Lines(Vec<String>),
    /// `change` says whether the tally has just risen or fallen.
    Tally {
        label: String,
        count: i64,
        max: Option<i64>,
        change: Ordering,
    },
}

impl Panel {
    /// Returns the panel's width and height in pixels.
    pub(super) fn size(&self) -> [f32; 2] {
        let (width, lines) = match &self.content {
            Content::Lines(lines) => {
                (lines.iter().map(|line| FONTS.width(line, 1.0)).fold(0.0, f32::max), lines.len())
            }
            Content::Tally { label, count, max, .. } => {
                let reading = match *max {
                    Some(max @ ..=MOST_PIPS) => max as f32 * PIP_PITCH,
                    _ => FONTS.width(&reading(*count, *max), 1.0),
                };
                (label_width(label) + reading, 1)
            }
        };
        let size = [width + 2.0 * PADDING[0], lines as f32 * LINE_HEIGHT + 2.0 * PADDING[1]];
        size.map(|side| (side * self.em as f32).ceil())
    }

    pub(crate) fn draw(&self) -> Option<Pixmap> {
        let size = self.size();
        let em = self.em as f32;
        let mut pixmap = Pixmap::new(size[0] as u32, size[1] as u32)?;
        let fill = match self.content {
            Content::Tally { change: Ordering::Greater, .. } => GAINED,
            Content::Tally { change: Ordering::Less, .. } => LOST,
            _ => DARK,
        };
        let panel = rounded_rectangle([0.0; 2], size, 0.55 * em)?;
        pixmap.fill_path(&panel, &paint(fill), FillRule::Winding, Transform::identity(), None);
        let inside = Transform::from_scale(em, em).pre_translate(PADDING[0], PADDING[1]);
        let mut write = |text: &str, [x, y]: [f32; 2], size: f32, colour| {
            let place = inside.pre_translate(x, y + BASELINE).pre_scale(size, size);
            FONTS.line(text).paint(&mut pixmap, &paint(colour), place);
        };
        match &self.content {
            Content::Lines(lines) => {
                for (row, line) in lines.iter().enumerate() {
                    let left = (size[0] / em - FONTS.width(line, 1.0)) / 2.0 - PADDING[0];
                    write(line, [left, row as f32 * LINE_HEIGHT], 1.0, WHITE);
                }
            }
            Content::Tally { label, count, max, .. } => {
                write(label, [0.0, -0.06], LABEL_SIZE, DIM);
                match (*max, label_width(label)) {
                    (Some(max @ ..=MOST_PIPS), left) => {
                        pips(&mut pixmap, [*count, max], inside.pre_translate(left, 0.0))?
                    }
                    (_, left) => write(&reading(*count, *max), [left, 0.0], 1.0, WHITE),
                }
            }
        }
        Some(pixmap)
    }
}

fn pips(pixmap: &mut Pixmap, [count, max]: [i64; 2], place: Transform) -> Option<()> {
    for pip in 0..max {
        let dot =
            PathBuilder::from_circle((pip as f32 + 0.5) * PIP_PITCH, LINE_HEIGHT / 2.0, 0.26)?;
        let stroke = Stroke { width: 0.08, ..Stroke::default() };
        pixmap.stroke_path(&dot, &paint(WHITE), &stroke, place, None);
        if pip < count {
            pixmap.fill_path(&dot, &paint(WHITE), FillRule::Winding, place, None);
        }
    }
    Some(())
}

fn label_width(label: &str) -> f32 {
    if label.is_empty() { 0.0 } else { FONTS.width(label, LABEL_SIZE) + GAP }
}

fn reading(count: i64, max: Option<i64>) -> String {
    max.map_or(count.to_string(), |max| format!("{count} / {max}"))
}

fn paint([red, green, blue, alpha]: [u8; 4]) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}
