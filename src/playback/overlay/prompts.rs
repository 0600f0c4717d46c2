//! Lays a state's prompts out in a grid of equal cells, and names the keys of its areas. Lengths are in pixels.

use std::collections::BTreeMap;

use super::measures::{Arrangement, LONGEST_SIDE, Placed, Surroundings, Timer, clipped};
use super::panel::{ARROWS, Content, KEY_SIZE, LINE_HEIGHT, PADDING, Panel};
use crate::pack::{Chords, Manifest, Overlay, ShownChoice, Status, TargetKind};
use crate::playback::bindings::{self, Direction};
use crate::playback::layout::{Area, PROMPT_GAP, PROMPT_HEIGHT, PlacedPrompt};
use crate::playback::words::Words;
use crate::support::typeset::Fonts;

/// The lengths in this group are in ems. A cell is below the least width only if the screen is narrower.
const LEAST_WIDTH: f32 = 11.0;
const MOST_WIDTH: f32 = 32.0;
const LONGEST_KEY: f32 = 4.0;
/// The room above and below a prompt's words. The bar of its time lies in the lower.
const ROOM: f32 = 0.42;
const BAR_HEIGHT: f32 = 0.2;
/// The most counts of columns that are tried, since each wraps every prompt anew.
const GRIDS_TRIED: usize = 6;
/// The size of the letters that name an area's key, in points.
const HINT_EM: f32 = 15.0;
/// The height of the bar of an area's time, in points.
const AREA_BAR_HEIGHT: f32 = 4.0;

/// Returns the name by which a user knows the key with this W3C code. An arrow key's is an arrow.
pub(crate) fn key_name<'a>(key: &'a str, words: &'a Words) -> &'a str {
    match key.strip_prefix("Arrow").and_then(Direction::of) {
        Some(direction) => ARROWS[direction as usize],
        None if key.eq_ignore_ascii_case("Space") => words.get("key_space"),
        None => bindings::short_name(key),
    }
}

/// Returns the name of each control's first key, which is the one that its prompts show. A chord shows
/// its members' keys. `users` has the keys that the user has chosen.
pub(crate) fn first_keys(
    manifest: &Manifest,
    users: &BTreeMap<String, String>,
    words: &Words,
) -> Vec<String> {
    let first = |keys: &Vec<String>| keys.first().map_or("", |key| key_name(key, words)).to_owned();
    let names = bindings::keys(manifest, users).iter().map(first).collect();
    Chords::of(&manifest.controls).fill_names(names)
}

/// Names the key of each area that has no prompt, and of each prompt that is painted in the frame.
pub(super) fn key_hints(fonts: &Fonts, overlay: &Overlay, around: Surroundings) -> Vec<Placed> {
    let hint = |control: usize, area: [f32; 4], is_above: bool| {
        let key = around.keys.get(control).filter(|key| !key.is_empty())?;
        let key = fonts.shorten(&clipped(key), 1.0, 2.0 * LONGEST_KEY);
        let panel =
            Panel::fitting(fonts, (HINT_EM * around.scale).round(), Content::Lines(vec![key]));
        let [width, height] = panel.size();
        let area = around.framing.place(area)?;
        let [x, y] = area.centre();
        let top = if is_above { area.top - height - 2.0 } else { y - height / 2.0 };
        Some(Placed::at(panel, x - width / 2.0, top))
    };
    let areas = overlay.choices.iter().filter(|choice| choice.words.is_none());
    let areas = areas.filter_map(|choice| hint(choice.control, choice.area?, false));
    let targets = overlay.targets.iter().filter(|target| target.kind != TargetKind::Row);
    areas.chain(targets.filter_map(|it| hint(it.control?, it.area, it.is_drawn()))).collect()
}

/// Gives each timed area that has no prompt a timer along its lower edge.
pub(super) fn area_timers(overlay: &Overlay, around: Surroundings) -> Vec<Timer> {
    let height = (AREA_BAR_HEIGHT * around.scale).ceil();
    let timer = |choice: &ShownChoice| {
        let area = around.framing.place(choice.area?)?;
        let full = Area { top: area.bottom() - height, height, ..area };
        Some(Timer { window: choice.window?, full })
    };
    overlay.choices.iter().filter(|choice| choice.words.is_none()).filter_map(timer).collect()
}

pub(super) struct Grid<'a> {
    pub fonts: &'a Fonts,
    pub keys: &'a [String],
    pub em: f32,
    pub least_height: f32,
    /// The room that the grid has.
    pub width: f32,
    pub height: f32,
    /// The grid has the fewest columns that make it this low, or else those that make it lowest.
    pub low_enough: f32,
}

/// The prompts, once they have been wrapped and given their columns.
pub(super) struct Block<'a> {
    pub size: [f32; 2],
    cells: Vec<Cell<'a>>,
    em: f32,
}

struct Cell<'a> {
    choice: &'a ShownChoice,
    /// The cell's panel, placed from the block's top left.
    placed: Placed,
}

impl Grid<'_> {
    /// Returns None if no choice has a prompt.
    pub(super) fn lay_out<'a>(&self, choices: &'a [ShownChoice]) -> Option<Block<'a>> {
        let prompts = Vec::from_iter(choices.iter().filter(|choice| choice.words.is_some()));
        let most_columns = ((self.width / (LEAST_WIDTH * self.em + self.gap())) as usize).max(1);
        let mut lowest: Option<Block> = None;
        let most_columns = most_columns.min(prompts.len());
        let most_rows = ((self.height / self.least_height) as usize).max(1);
        let fewest_columns = prompts.len().div_ceil(most_rows).min(most_columns).max(1);
        for columns in (fewest_columns..=most_columns).take(GRIDS_TRIED) {
            let block = self.in_columns(&prompts, columns);
            if block.size[1] <= self.low_enough {
                return Some(block);
            }
            lowest = lowest.filter(|lowest| lowest.size[1] <= block.size[1]).or(Some(block));
        }
        lowest
    }

    fn gap(&self) -> f32 {
        (self.least_height * PROMPT_GAP / PROMPT_HEIGHT).floor()
    }

    fn in_columns<'a>(&self, prompts: &[&'a ShownChoice], columns: usize) -> Block<'a> {
        let Self { fonts, em, .. } = *self;
        let gap = self.gap();
        let key = |choice: &ShownChoice| {
            let key = self.keys.get(choice.control).map_or(String::new(), |key| clipped(key));
            fonts.shorten(&key, KEY_SIZE, LONGEST_KEY)
        };
        let key_width = |choice: &&ShownChoice| match key(choice) {
            key if key.is_empty() && choice.status != Status::Taken => 0.0,
            key => (fonts.width(&key, KEY_SIZE) + 0.7).max(1.5) * em,
        };
        let key_width = prompts.iter().map(key_width).fold(0.0, f32::max).ceil();
        let beside_words =
            2.0 * PADDING[0] * em + key_width + if key_width > 0.0 { 0.4 * em } else { 0.0 };
        let widest = ((self.width + gap) / columns as f32 - gap)
            .min(MOST_WIDTH * em)
            .min(LONGEST_SIDE)
            .floor();
        let wrapped = |choice: &&ShownChoice| {
            let words = clipped(choice.words.as_deref().unwrap_or_default());
            fonts.wrap(&words, em, (widest - beside_words).max(em))
        };
        let texts = Vec::from_iter(prompts.iter().map(wrapped));
        let longest = texts.iter().flatten().map(|line| fonts.width(line, em)).fold(0.0, f32::max);
        let width = (longest + beside_words + em).max(LEAST_WIDTH * em).ceil().min(widest);

        let mut cells = Vec::new();
        let mut top = 0.0;
        for (row, texts) in prompts.chunks(columns).zip(texts.chunks(columns)) {
            let lines = texts.iter().map(Vec::len).max().unwrap_or(1) as f32;
            let height = ((lines * LINE_HEIGHT + 2.0 * ROOM) * em).ceil().max(self.least_height);
            let indent = (columns - row.len()) as f32 * (width + gap) / 2.0;
            for (column, (&choice, lines)) in row.iter().zip(texts).enumerate() {
                let content = Content::Prompt {
                    lines: lines.clone(),
                    key: key(choice),
                    key_width: key_width as u32,
                    status: choice.status,
                };
                let panel = Panel::sized([width, height], em, content);
                let placed = Placed::at(panel, indent + column as f32 * (width + gap), top);
                cells.push(Cell { choice, placed });
            }
            top += height + gap;
        }
        Block { size: [columns as f32 * (width + gap) - gap, top - gap], cells, em }
    }
}

impl Block<'_> {
    /// Adds the prompts to the arrangement, at `place`. Each timed one gets a timer.
    pub(super) fn add_to(self, arrangement: &mut Arrangement, place: Area) {
        let inset = PADDING[0] * self.em;
        let height = (BAR_HEIGHT * self.em).ceil();
        for Cell { choice, placed: Placed { panel, area } } in self.cells {
            let placed = Placed::at(panel, place.left + area.left, place.top + area.top);
            let area = placed.area;
            let control = choice.is_open().then_some(choice.control);
            let top = area.bottom() - height - (0.15 * self.em).ceil();
            let full =
                Area { left: area.left + inset, top, width: area.width - 2.0 * inset, height };
            arrangement.panels.push(placed);
            arrangement.prompts.push(PlacedPrompt { area, control });
            arrangement.timers.extend(choice.window.map(|window| Timer { window, full }));
        }
    }
}
