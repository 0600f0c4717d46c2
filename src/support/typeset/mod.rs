//! Shapes, orders and breaks text in any writing system. Parley does the work, because egui does not order
//! right-to-left text, and Parley shares egui's shaper and font reader.

mod library;
mod outlines;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use parley::{FontFamily, Layout, LayoutContext, OverflowWrap, StyleProperty, WordBreak};

use crate::support::text::composed;
use library::Library;
pub(crate) use outlines::Line;

/// The font size at which all text is shaped, before it is scaled.
const UNITS: f32 = 1000.0;
const MOST_KEPT: usize = 1024;
/// The left-to-right and right-to-left marks, which give a wrapped line the direction of its paragraph.
const DIRECTION_MARKS: [char; 2] = ['\u{200e}', '\u{200f}'];

/// The fonts for all text that is drawn during play.
pub(crate) static FONTS: LazyLock<Fonts> = LazyLock::new(Fonts::default);

/// Sets text. Each letter comes from the user's font, or else a built-in one, or else one of the system's.
pub(crate) struct Fonts(Mutex<Setter>);

struct Setter {
    library: Library,
    layouts: LayoutContext<()>,
    lines: HashMap<String, Arc<Line>>,
}

impl Default for Fonts {
    fn default() -> Self {
        let library = Library::built_in();
        let layouts = LayoutContext::new();
        Self(Mutex::new(Setter { library, layouts, lines: HashMap::new() }))
    }
}

impl Fonts {
    pub(crate) fn new(own: Option<&Path>) -> Result<Self> {
        let fonts = Self::default();
        if let Some(path) = own {
            let prefer = || fonts.setter().library.prefer(std::fs::read(path)?);
            prefer().with_context(|| path.display().to_string())?;
        }
        Ok(fonts)
    }

    pub(crate) fn line(&self, text: &str) -> Arc<Line> {
        let mut setter = self.setter();
        if let Some(line) = setter.lines.get(text) {
            return Arc::clone(line);
        } else if setter.lines.len() >= MOST_KEPT {
            setter.lines.clear();
        }
        let layout = setter.lay_out(&cleaned(text), None, WordBreak::Normal);
        let line = Arc::new(Line::of(&layout, |font| setter.library.is_light(font)));
        setter.lines.insert(text.to_owned(), Arc::clone(&line));
        line
    }

    pub(crate) fn width(&self, text: &str, size: f32) -> f32 {
        self.line(text).width * size
    }

    /// Breaks text into lines where its language allows, and inside any word that is wider than a line.
    pub(crate) fn wrap(&self, text: &str, size: f32, width: f32) -> Vec<String> {
        let paragraphs = text.lines().map(str::trim);
        paragraphs.flat_map(|text| self.broken(text, width / size, WordBreak::Normal)).collect()
    }

    /// Returns the text as one line, cut short with an ellipsis if it would be wider than `width`.
    pub(crate) fn shorten(&self, text: &str, size: f32, width: f32) -> String {
        if self.width(text, size) <= width {
            return cleaned(text);
        }
        let available = width / size - self.line("…").width;
        self.broken(text, available, WordBreak::BreakAll).swap_remove(0) + "…"
    }

    /// The letters that have been asked for, and that no font has.
    pub(crate) fn missing(&self) -> BTreeSet<char> {
        self.setter().library.missing.clone()
    }

    /// Looks up the text's letters without shaping it, so that `missing` covers them.
    pub(crate) fn cover(&self, text: &str) {
        self.setter().library.cover(&cleaned(text));
    }

    /// Breaks one paragraph into at least one line. `width` is in ems.
    fn broken(&self, text: &str, width: f32, breaks: WordBreak) -> Vec<String> {
        let text = cleaned(text);
        let layout = self.setter().lay_out(&text, Some(width.max(0.0) * UNITS), breaks);
        let is_mixed = layout.lines().flat_map(|line| line.runs()).any(|run| run.is_rtl());
        let mark = is_mixed.then_some(DIRECTION_MARKS[usize::from(layout.is_rtl())]);
        let lines = layout.lines().map(|line| text.get(line.text_range()).unwrap_or_default());
        let mut lines = Vec::from_iter(lines.map(|line| String::from_iter(mark) + line.trim_end()));
        lines.resize(lines.len().max(1), String::new());
        lines
    }

    fn setter(&self) -> MutexGuard<'_, Setter> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Setter {
    fn lay_out(&mut self, text: &str, width: Option<f32>, breaks: WordBreak) -> Layout<()> {
        self.library.cover(text);
        let families = FontFamily::List(self.library.families().into());
        let mut builder = self.layouts.ranged_builder(&mut self.library.context, text, 1.0, false);
        builder.push_default(StyleProperty::FontSize(UNITS));
        builder.push_default(StyleProperty::FontFamily(families));
        builder.push_default(StyleProperty::OverflowWrap(OverflowWrap::Anywhere));
        builder.push_default(StyleProperty::WordBreak(breaks));
        let mut layout = builder.build(text);
        layout.break_all_lines(width);
        layout
    }
}

fn cleaned(text: &str) -> String {
    composed(text).replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}
