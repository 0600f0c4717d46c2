//! Places all that lies over a picture: tallies at the top left, a caption below them, prompts at the bottom,
//! a subtitle above those, and a card's text in the room that is left. Lengths are in pixels.

use super::measures::{
    Arrangement, LARGEST_EM, LONGEST_SIDE, MARGIN, Placed, Surroundings, clipped, text_size,
};
use super::panel::{Content, LINE_HEIGHT, PADDING, Panel};
use super::prompts::{self, Grid};
use super::tallies::place_tallies;
use crate::codec::layers::Region;
use crate::pack::{Overlay, Result};
use crate::playback::layout::{Area, PROMPT_HEIGHT};
use crate::playback::session::Session;
use crate::support::typeset::Fonts;

/// The largest share of the window's height that a caption or a subtitle may take. One that takes more than
/// this share of the picture's height lies at the edge of the window, and not of the picture.
const TALLEST_TEXT: f32 = 0.4;
/// The sizes of letters in points: a card's, a prompt's, and the least while there is any room.
const CARD_EM: f32 = 30.0;
const PROMPT_EM: f32 = 18.0;
const READABLE_EM: f32 = 14.0;
/// Each attempt at a layout has letters of this share of the size of the attempt before.
const SHRINK: f32 = 0.9;
const ATTEMPTS: i32 = 40;
/// From this attempt on, prompts may cover an upright screen's picture.
const COVERS_PICTURE: i32 = 4;
/// From this attempt on, letters may be smaller than is readable.
const UNREADABLE: i32 = 9;
/// From this attempt on, prompts may be too low for a finger.
const TOO_LOW: i32 = 13;

/// Lays out the states of one pack, with one set of fonts. It keeps the last layout of an overlay's text, which
/// is slow to find, since only the tallies and the bars of timed choices change from tick to tick.
#[derive(Default)]
pub(crate) struct Arranger {
    inputs: Option<Inputs>,
    kept: Arrangement,
}

/// All that the layout of an overlay depends on.
#[derive(PartialEq)]
struct Inputs {
    overlay: u32,
    /// The window, the picture, and then the areas that are taken.
    areas: Vec<Area>,
    /// The part of the picture that is shown, if anything moves with it.
    shown_part: Option<Region>,
    sizes: [f32; 2],
    keys: Vec<String>,
    shown: [bool; 3],
}

impl Arranger {
    /// Lays out the session's current state.
    pub(crate) fn arrange(
        &mut self,
        fonts: &Fonts,
        session: &Session,
        around: Surroundings,
    ) -> Result<Arrangement> {
        let pack = session.pack();
        let Surroundings { window, framing, scale, least_em, .. } = around;
        let picture = framing.area;
        let rate = pack.frame_rate();
        let tallies =
            place_tallies(fonts, session.tallies(), rate, around.tallies, picture, least_em);
        let taken =
            Vec::from_iter(tallies.iter().map(|it| it.area).chain(around.taken.iter().copied()));
        let (number, overlay) = session.overlay()?;
        let inputs = Some(Inputs {
            overlay: number,
            areas: [&[window, picture], &taken[..]].concat(),
            shown_part: overlay.has_areas().then_some(framing.shown),
            sizes: [scale, least_em],
            keys: around.keys.to_vec(),
            shown: [around.has_subtitles, around.shows_choices, around.shows_notes],
        });
        if inputs != self.inputs {
            self.kept = arrange_overlay(fonts, overlay, Surroundings { taken: &taken, ..around });
            self.inputs = inputs;
        }
        let mut arrangement = self.kept.clone();
        let scene_tick = pack.graph().scene_tick(session.state())?;
        arrangement.panels.extend(self.kept.timers.iter().map(|timer| timer.bar(scene_tick)));
        arrangement.panels.extend(tallies);
        Ok(arrangement)
    }
}

/// Lays an overlay out with the largest letters at which nothing covers anything.
pub(super) fn arrange_overlay(
    fonts: &Fonts,
    overlay: &Overlay,
    around: Surroundings,
) -> Arrangement {
    // A card has the whole window.
    let stage = if overlay.card.is_some() { around.window } else { around.framing.area };
    let painted = overlay.targets.iter().filter(|target| target.is_drawn());
    let painted = painted.filter_map(|target| around.framing.place(target.area));
    let taken = Vec::from_iter(around.taken.iter().copied().chain(painted));
    let attempt = |number| {
        let arrangement = Arrangement::default();
        let mut attempt =
            Attempt { fonts, around, stage, number, taken: taken.clone(), arrangement, fits: true };
        attempt.place(overlay);
        attempt
    };
    let fitting = (0..ATTEMPTS).map(&attempt).find(|attempt| attempt.fits);
    // If the buttons leave no room at any size, readable text over them is the lesser evil.
    fitting.unwrap_or_else(|| attempt(UNREADABLE - 1)).arrangement
}

/// One attempt at a layout, with letters of one size.
struct Attempt<'a> {
    fonts: &'a Fonts,
    around: Surroundings<'a>,
    /// The area that text lies in.
    stage: Area,
    number: i32,
    taken: Vec<Area>,
    arrangement: Arrangement,
    /// False once something has found no room.
    fits: bool,
}

#[derive(Clone, Copy)]
enum Edge {
    Top,
    Bottom,
}

impl Attempt<'_> {
    fn place(&mut self, overlay: &Overlay) {
        let around = self.around;
        let em = self.shrunk(text_size(around.framing.area, around.least_em));
        if around.shows_choices {
            self.arrangement.panels = prompts::key_hints(self.fonts, overlay, around);
            self.arrangement.timers = prompts::area_timers(overlay, around);
            self.place_prompts(overlay);
        }
        self.place_text(&overlay.caption, em, Edge::Top);
        if around.has_subtitles {
            self.place_text(&overlay.subtitle, em, Edge::Bottom);
        }
        if around.shows_notes {
            self.place_text(&overlay.notes.join("\n"), (0.75 * em).ceil(), Edge::Top);
        }
        overlay.card.iter().for_each(|text| self.place_card(text));
    }

    /// Returns the size that letters of this size have in this attempt.
    fn shrunk(&self, em: f32) -> f32 {
        let least =
            READABLE_EM * self.around.scale * SHRINK.powi((self.number - UNREADABLE + 1).max(0));
        (em * SHRINK.powi(self.number)).max(least.min(em)).clamp(1.0, LARGEST_EM).round()
    }

    fn place_prompts(&mut self, overlay: &Overlay) {
        let Surroundings { window, framing, scale, .. } = self.around;
        let picture = framing.area;
        let squeeze = SHRINK.powi((self.number - TOO_LOW + 1).max(0));
        let margin = (10.0 * scale * squeeze).round();
        let is_list = overlay.card.is_some() || window.width < window.height;
        let grid = Grid {
            fonts: self.fonts,
            keys: self.around.keys,
            em: self.shrunk(PROMPT_EM * scale),
            least_height: (PROMPT_HEIGHT * scale * squeeze).ceil(),
            width: window.width - 2.0 * margin,
            height: window.height - 2.0 * margin,
            low_enough: if is_list { 0.6 * window.height } else { 0.0 },
        };
        let Some(block) = grid.lay_out(&overlay.choices) else { return };
        let area = self.put(block.size, window, margin, Edge::Bottom);
        let has_room_below =
            overlay.card.is_none() && is_list && picture.bottom() < window.bottom() - 1.0;
        self.fits &=
            !(has_room_below && area.top < picture.bottom() && self.number < COVERS_PICTURE);
        block.add_to(&mut self.arrangement, area);
    }

    /// Places a caption, a subtitle or the notes. A text that is too tall for its share gets smaller letters.
    fn place_text(&mut self, text: &str, mut em: f32, edge: Edge) {
        let margin = (MARGIN * em).round();
        let text = clipped(text);
        if text.is_empty() {
            return;
        }
        let width = (0.9 * self.stage.width).min(LONGEST_SIDE);
        let window = self.around.window;
        let height = (TALLEST_TEXT * window.height).min(LONGEST_SIDE / 2.0);
        let panel = loop {
            let mut lines = self.fonts.wrap(&text, em, width - 2.0 * PADDING[0] * em);
            let most = (height / (LINE_HEIGHT * em)).max(1.0) as usize;
            if lines.len() <= most || em <= 6.0 {
                lines.truncate(most);
                break Panel::fitting(self.fonts, em, Content::Lines(lines));
            }
            em = (SHRINK * em).floor();
        };
        let is_tall = panel.size()[1] > TALLEST_TEXT * self.stage.height;
        let area = self.put(panel.size(), if is_tall { window } else { self.stage }, margin, edge);
        self.arrangement.panels.push(Placed { panel, area });
    }

    /// Places a card's text in the middle of the room that all else has left.
    fn place_card(&mut self, text: &str) {
        let Surroundings { window, scale, .. } = self.around;
        let em =
            self.shrunk(CARD_EM * scale * if window.width < window.height { 0.85 } else { 1.0 });
        let text = clipped(text);
        if text.is_empty() {
            return;
        }
        // In a wide window the text fits between the buttons in the corners.
        let width = window.width - if window.width > window.height { 170.0 } else { 16.0 } * scale;
        let width = width.min(32.0 * em.max(CARD_EM * scale)).min(LONGEST_SIDE);
        let lines = self.fonts.wrap(&text, em, width - 2.0 * PADDING[0] * em);
        let panel = Panel::fitting(self.fonts, em, Content::Card(lines));
        let margin = (0.3 * em).round();
        let mut area = self.put(panel.size(), window, margin, Edge::Top);
        let is_below = |other: &&Area| {
            other.top >= area.bottom() && Area { top: other.top, ..area }.overlaps(other)
        };
        let floor = self
            .taken
            .iter()
            .filter(is_below)
            .map(|other| other.top)
            .fold(window.bottom(), f32::min);
        let middle = (window.top + floor - area.height) / 2.0;
        area.top = area.top.max(middle.floor());
        self.fits &= area.height <= LONGEST_SIDE;
        self.arrangement.panels.push(Placed { panel, area });
    }

    /// Centres something of this size on an edge of `bounds`, and moves it inward until it covers nothing.
    fn put(&mut self, [width, height]: [f32; 2], bounds: Area, margin: f32, edge: Edge) -> Area {
        let top = match edge {
            Edge::Top => bounds.top + margin,
            Edge::Bottom => bounds.bottom() - margin - height,
        };
        let left = (bounds.centre()[0] - width / 2.0).round();
        let mut area = Area { left, top: top.round(), width, height };
        // Each move clears one obstacle for good, since all moves go the same way.
        for _ in 0..self.taken.len() {
            let Some(other) = self.taken.iter().find(|other| other.overlaps(&area)) else { break };
            area.top = match edge {
                Edge::Top => (other.bottom() + margin / 2.0).ceil(),
                Edge::Bottom => (other.top - margin / 2.0 - height).floor(),
            };
        }
        let window = self.around.window;
        self.fits &= area.top >= window.top && area.bottom() <= window.bottom();
        area.top = area.top.min(window.bottom() - height).max(window.top).floor();
        self.taken.push(area);
        area
    }
}
