//! Turns a shaped line of text into paths, and paints them.

use parley::{FontData, Layout, PositionedLayoutItem};
use skrifa::instance::{NormalizedCoord, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform};

/// The built-in font is light, so its outlines are thickened by this share of their size.
const WEIGHT: f32 = 0.028;

/// The outlines of one line of text. Measures are in ems, from the left end of the baseline, with y downward.
pub(crate) struct Line {
    pub width: f32,
    /// The font size at which `paths` were made.
    units: f32,
    paths: Vec<Path>,
}

struct Pen {
    path: PathBuilder,
    origin: [f32; 2],
}

impl Line {
    pub(super) fn of(layout: &Layout<()>, is_light: impl Fn(&FontData) -> bool) -> Self {
        let mut paths = Vec::new();
        let mut units = 1.0;
        for item in layout.lines().flat_map(|line| line.items()) {
            let PositionedLayoutItem::GlyphRun(glyphs) = item else { continue };
            let run = glyphs.run();
            let mut pen = Pen { path: PathBuilder::new(), origin: [0.0; 2] };
            let Ok(font) = FontRef::from_index(run.font().data.as_ref(), run.font().index) else {
                continue;
            };
            let coords = run.normalized_coords().iter();
            let coords =
                Vec::from_iter(coords.map(|coord| NormalizedCoord::from_bits(coord.to_bits())));
            let outlines = font.outline_glyphs();
            units = run.font_size();
            for glyph in glyphs.positioned_glyphs() {
                pen.origin = [glyph.x, glyph.y - glyphs.baseline()];
                let settings = DrawSettings::unhinted(Size::new(units), &coords[..]);
                let Some(outline) = outlines.get(GlyphId::new(glyph.id)) else { continue };
                let _ = outline.draw(settings, &mut pen);
            }
            let Some(path) = pen.path.finish() else { continue };
            let stroke = Stroke { width: WEIGHT * units, ..Stroke::default() };
            paths.extend(is_light(run.font()).then(|| path.stroke(&stroke, 0.2)).flatten());
            paths.push(path);
        }
        Self { width: layout.full_width() / units, units, paths }
    }

    /// Paints the line. `place` transforms ems to pixels.
    pub(crate) fn paint(&self, pixmap: &mut Pixmap, paint: &Paint, place: Transform) {
        let place = place.pre_scale(1.0 / self.units, 1.0 / self.units);
        for path in &self.paths {
            pixmap.fill_path(path, paint, FillRule::Winding, place, None);
        }
    }

    /// Returns the box around the outlines, or `None` if the line is blank.
    pub(crate) fn bounds(&self) -> Option<Rect> {
        let corners = self.paths.iter().flat_map(|path| path.points().iter().copied());
        let bounds = Rect::from_points(&Vec::from_iter(corners))?;
        bounds.transform(Transform::from_scale(1.0 / self.units, 1.0 / self.units))
    }
}

impl Pen {
    fn at(&self, x: f32, y: f32) -> [f32; 2] {
        [self.origin[0] + x, self.origin[1] - y]
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.at(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.at(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let [[x1, y1], [x, y]] = [self.at(x1, y1), self.at(x, y)];
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let [[x1, y1], [x2, y2], [x, y]] = [self.at(x1, y1), self.at(x2, y2), self.at(x, y)];
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
