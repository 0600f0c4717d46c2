//! What each part of an overlay's layout takes and gives, and the sizes that all of them share.

use super::panel::{Content, Panel};
use crate::playback::layout::{Area, Framing, PlacedPrompt};
use crate::support::typed_toml::LONGEST_TEXT;

/// The size of letters, as a share of a 16:9 picture's height.
const EM: f32 = 1.0 / 21.0;
/// These two limits keep a panel within the texture size that every graphics device allows.
pub(super) const LARGEST_EM: f32 = 72.0;
pub(super) const LONGEST_SIDE: f32 = 2000.0;
/// The margin round the panels, in ems.
pub(super) const MARGIN: f32 = 0.6;
/// The least size of the letters of a tally, a caption or a subtitle on a screen, in points.
pub(crate) const LEAST_EM: f32 = 16.0;

/// The screen that an overlay is laid out for.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub window: Area,
    pub framing: Framing,
    /// The area along whose top the tallies lie.
    pub tallies: Area,
    /// The buttons and hints that nothing may cover.
    pub taken: &'a [Area],
    /// The pixels per point.
    pub scale: f32,
    /// The smallest size of the letters of a tally, a caption or a subtitle, however small the picture is.
    pub least_em: f32,
    /// The name of each control's key or gamepad button. There are none for a user of touch.
    pub keys: &'a [String],
    pub has_subtitles: bool,
    pub shows_choices: bool,
    pub shows_notes: bool,
}

#[derive(Clone)]
pub(crate) struct Placed {
    pub panel: Panel,
    pub area: Area,
}

#[derive(Clone, Default)]
pub(crate) struct Arrangement {
    /// The panels, in the order in which they are painted.
    pub panels: Vec<Placed>,
    pub prompts: Vec<PlacedPrompt>,
    pub(super) timers: Vec<Timer>,
}

/// The place of the bar that shows the time which a choice has left.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    /// The scene's tick on which the choice opened, and the tick on which it closes.
    pub window: [u32; 2],
    /// The area of the bar when the choice opens.
    pub full: Area,
}

impl Timer {
    pub(super) fn bar(&self, scene_tick: u32) -> Placed {
        let Self { window: [from, to], full } = *self;
        let share = (to.saturating_sub(scene_tick) as f32 / (to - from) as f32).min(1.0);
        let size = [share * full.width.min(LONGEST_SIDE), full.height].map(f32::ceil);
        Placed::at(Panel::sized(size, full.height, Content::Bar), full.left, full.top)
    }
}

impl Placed {
    pub(super) fn at(panel: Panel, left: f32, top: f32) -> Self {
        let [width, height] = panel.size();
        Self { panel, area: Area { left: left.round(), top: top.round(), width, height } }
    }
}

/// Returns the size of the letters of a tally, a caption or a subtitle on this picture.
pub(super) fn text_size(picture: Area, least_em: f32) -> f32 {
    let height = picture.height.min(picture.width * 9.0 / 16.0);
    (EM * height).max(least_em).clamp(1.0, LARGEST_EM).round()
}

/// Cuts a text to the length that `story` allows, since a pack from elsewhere may hold more.
pub(super) fn clipped(text: &str) -> String {
    text.chars().take(LONGEST_TEXT).collect()
}
