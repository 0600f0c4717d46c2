//! A list of boxes, curves and lines of text, which can be painted on an image or written as SVG.

use std::fmt::Write;

use image::RgbImage;
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::support::canvas::{paint_on, rounded_rectangle};
use crate::support::text::{composed, in_xml};
use crate::support::typeset::Fonts;

pub(super) type Colour = [u8; 4];
pub(super) type Point = [f32; 2];

pub(super) const BACKGROUND: Colour = [22, 26, 34, 255];
pub(super) const PANEL: Colour = [42, 49, 63, 255];
pub(super) const FOREGROUND: Colour = [240, 240, 235, 255];
pub(super) const FAINT: Colour = [158, 167, 183, 255];
pub(super) const AMBER: Colour = [255, 196, 77, 255];
pub(super) const GREEN: Colour = [110, 220, 140, 255];
pub(super) const RED: Colour = [255, 125, 115, 255];

pub(super) enum Shape {
    Panel {
        corner: Point,
        size: Point,
        radius: f32,
    },
    /// A line of text. `start` is the left end of its baseline.
    Text {
        start: Point,
        size: f32,
        text: String,
    },
    /// A cubic Bézier curve.
    Curve {
        points: [Point; 4],
        width: f32,
    },
}

pub(crate) struct Drawing<'a> {
    pub(super) size: Point,
    pub(super) fonts: &'a Fonts,
    pub(super) shapes: Vec<(Shape, Colour)>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(size: Point, fonts: &'a Fonts) -> Self {
        Self { size, fonts, shapes: Vec::new() }
    }

    pub(super) fn panel(&mut self, corner: Point, size: Point, radius: f32, colour: Colour) {
        let radius = radius.min(size[0] / 2.0).min(size[1] / 2.0);
        self.shapes.push((Shape::Panel { corner, size, radius }, colour));
    }

    /// Adds text centred on `y`. `x` is its left end, middle or right end, for an `anchor` of 0, 0.5 or 1.
    pub(super) fn text(
        &mut self,
        [x, y]: Point,
        anchor: f32,
        size: f32,
        colour: Colour,
        text: &str,
    ) {
        let text = composed(text);
        let start = [x - anchor * self.fonts.width(&text, size), y + 0.34 * size];
        self.shapes.push((Shape::Text { start, size, text }, colour));
    }

    /// Stretches the drawing over the picture.
    pub(crate) fn paint_on(&self, picture: &mut RgbImage) {
        let [width, height] = [picture.width(), picture.height()].map(|side| side as f32);
        let scale = Transform::from_scale(width / self.size[0], height / self.size[1]);
        paint_on(picture, |pixmap| {
            for (shape, colour) in &self.shapes {
                self.paint(pixmap, shape, *colour, scale);
            }
        });
    }

    fn paint(&self, pixmap: &mut Pixmap, shape: &Shape, colour: Colour, scale: Transform) {
        let [red, green, blue, alpha] = colour;
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, alpha);
        match *shape {
            Shape::Panel { corner, size, radius } => {
                let Some(path) = rounded_rectangle(corner, size, radius) else { return };
                pixmap.fill_path(&path, &paint, FillRule::Winding, scale, None);
            }
            Shape::Curve { points: [[x0, y0], [x1, y1], [x2, y2], [x3, y3]], width } => {
                let mut path = PathBuilder::new();
                path.move_to(x0, y0);
                path.cubic_to(x1, y1, x2, y2, x3, y3);
                let Some(path) = path.finish() else { return };
                let stroke = Stroke { width, ..Stroke::default() };
                pixmap.stroke_path(&path, &paint, &stroke, scale, None);
            }
            Shape::Text { start: [x, y], size, ref text } => {
                let place = scale.pre_translate(x, y).pre_scale(size, size);
                self.fonts.line(text).paint(pixmap, &paint, place);
            }
        }
    }

    pub(crate) fn to_svg(&self) -> String {
        let [width, height] = self.size;
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-family=\"Ubuntu, sans-serif\" xml:space=\"preserve\">\n"
        );
        for (shape, [red, green, blue, alpha]) in &self.shapes {
            let colour = format!("#{red:02x}{green:02x}{blue:02x}");
            let opacity = f32::from(*alpha) / 255.0;
            let _ = match shape {
                Shape::Panel { corner: [x, y], size: [width, height], radius } => {
                    writeln!(
                        svg,
                        r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" fill="{colour}" opacity="{opacity}"/>"#
                    )
                }
                Shape::Curve { points, width } => {
                    let [from, a, b, to] = points.map(|[x, y]| format!("{x} {y}"));
                    writeln!(
                        svg,
                        r#"<path d="M{from}C{a} {b} {to}" fill="none" stroke="{colour}" stroke-width="{width}" opacity="{opacity}"/>"#
                    )
                }
                // The viewer's font may be wider than ours, so each line is given its length.
                Shape::Text { start: [x, y], size, text } => {
                    let length = self.fonts.width(text, *size);
                    let text = in_xml(text);
                    writeln!(
                        svg,
                        r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}" textLength="{length}" lengthAdjust="spacingAndGlyphs">{text}</text>"#
                    )
                }
            };
        }
        svg + "</svg>\n"
    }
}
