//! The outlines and widths of letters, from the first font that has each.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::PathBuilder;

use epaint_default_fonts::{HACK_REGULAR, UBUNTU_LIGHT};

/// Outlines are kept at this size.
pub(super) const UNITS: f32 = 1000.0;

pub(crate) struct Fonts {
    /// The script's own font, which comes first.
    own: Vec<u8>,
    glyphs: Mutex<HashMap<char, Arc<Glyph>>>,
}

pub(super) struct Glyph {
    /// With y downward.
    pub outline: Option<tiny_skia::Path>,
    pub advance: f32,
    is_missing: bool,
}

struct Pen(PathBuilder);

impl Fonts {
    pub(crate) fn new(font: Option<&Path>) -> Result<Self> {
        let read = |path: &Path| {
            let bytes = std::fs::read(path)?;
            FontRef::from_index(&bytes, 0).ok().context("it is not a TrueType or OpenType font")?;
            anyhow::Ok(bytes)
        };
        let own =
            font.map(|path| read(path).with_context(|| path.display().to_string())).transpose()?;
        Ok(Self { own: own.unwrap_or_default(), glyphs: Mutex::default() })
    }

    pub(super) fn glyph(&self, letter: char) -> Arc<Glyph> {
        let mut glyphs = self.glyphs.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(glyphs.entry(letter).or_insert_with(|| Arc::new(self.load(letter))))
    }

    pub(super) fn width(&self, text: &str, size: f32) -> f32 {
        text.chars().map(|letter| self.glyph(letter).advance).sum::<f32>() * size / UNITS
    }

    /// The letters that were asked for, and that no font has.
    pub(crate) fn missing(&self) -> Vec<char> {
        let glyphs = self.glyphs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut missing = Vec::from_iter(
            glyphs.iter().filter(|(_, glyph)| glyph.is_missing).map(|(letter, _)| *letter),
        );
        missing.sort_unstable();
        missing
    }

    /// Breaks at spaces, and inside a word that is wider than a line.
    pub(super) fn wrap(&self, text: &str, size: f32, width: f32) -> Vec<String> {
        let mut lines = Vec::new();
        for paragraph in text.lines() {
            let (mut line, mut used) = (String::new(), 0.0);
            for letter in paragraph.trim().chars() {
                line.push(letter);
                used += self.glyph(letter).advance * size / UNITS;
                if used > width && letter != ' ' && line.len() > letter.len_utf8() {
                    let rest = line.split_off(
                        line.rfind(' ').map_or(line.len() - letter.len_utf8(), |at| at + 1),
                    );
                    used = self.width(&rest, size);
                    lines.push(std::mem::replace(&mut line, rest).trim_end().to_owned());
                }
            }
            lines.push(line);
        }
        lines
    }

    /// On one line, ending in an ellipsis if it would be too wide.
    pub(super) fn shorten(&self, text: &str, size: f32, width: f32) -> String {
        let text = text.replace(char::is_control, " ");
        if self.width(&text, size) <= width {
            return text;
        }
        let mut room = width - self.width("…", size);
        let fits = |letter: &char| {
            room -= self.glyph(*letter).advance * size / UNITS;
            room >= 0.0
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    fn load(&self, letter: char) -> Glyph {
        let letter = if letter.is_whitespace() || letter.is_control() { ' ' } else { letter };
        let fonts = [&self.own, UBUNTU_LIGHT, HACK_REGULAR];
        let mut fonts = fonts.into_iter().filter_map(|bytes| FontRef::from_index(bytes, 0).ok());
        let found = fonts.clone().find_map(|font| Some((font.charmap().map(letter)?, font)));
        let is_missing = found.is_none();
        let (size, mut pen, mut advance) = (Size::new(UNITS), Pen(PathBuilder::new()), None);
        if let Some((id, font)) = found.or_else(|| Some((GlyphId::NOTDEF, fonts.next()?))) {
            let settings = DrawSettings::unhinted(size, LocationRef::default());
            let _ = font.outline_glyphs().get(id).map(|outline| outline.draw(settings, &mut pen));
            advance = font.glyph_metrics(size, LocationRef::default()).advance_width(id);
        }
        Glyph { outline: pen.0.finish(), advance: advance.unwrap_or(0.0), is_missing }
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, -y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, -y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, -y1, x, -y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, -y1, x2, -y2, x, -y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
