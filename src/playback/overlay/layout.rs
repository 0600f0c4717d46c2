//! Places the panels: tallies at the top left, a caption below them, and a subtitle at the bottom. Lengths
//! are in pixels.

use super::panel::{Content, LINE_HEIGHT, PADDING, Panel};
use crate::pack::{FrameRate, Overlay};
use crate::playback::layout::Area;
use crate::playback::rules::Tallies;
use crate::support::typed_toml::LONGEST_TEXT;
use crate::support::typeset::FONTS;

/// The size of letters, as a share of a 16:9 picture's height.
const EM: f32 = 1.0 / 21.0;
/// These two limits keep a panel within the texture size that every graphics device allows.
const LARGEST_EM: f32 = 72.0;
const LONGEST_SIDE: f32 = 2000.0;
/// The margin round the panels, and the width of the longest label, both in ems.
const MARGIN: f32 = 0.6;
const LONGEST_LABEL: f32 = 10.0;
/// The largest share of the picture's height that a text may take. A taller text is made smaller.
const TALLEST_TEXT: f32 = 0.4;
/// Seconds for which a tally is coloured after a pickup has changed it.
const FLASH_SECONDS: f64 = 0.35;

#[derive(Clone, Copy)]
pub(crate) struct PanelBounds<'a> {
    pub picture: Area,
    /// The area along whose top the tallies lie.
    pub tallies: Area,
    /// The smallest size of letters, however small the picture is.
    pub least_em: f32,
    /// The buttons that a caption and a subtitle must avoid.
    pub buttons: &'a [Area],
}

/// Returns each panel with its area.
pub(crate) fn panels(
    tallies: &Tallies,
    rate: FrameRate,
    overlay: &Overlay,
    has_subtitles: bool,
    bounds: PanelBounds,
) -> Vec<(Panel, Area)> {
    let picture = bounds.picture;
    let height = picture.height.min(picture.width * 9.0 / 16.0);
    let em = (EM * height).max(bounds.least_em).clamp(1.0, LARGEST_EM).round();
    let margin = (MARGIN * em).round();
    let mut placed = place_tallies(tallies, rate, bounds.tallies, em);
    let centred = |text: &str| {
        let panel = text_panel(text, picture, em)?;
        let [width, height] = panel.size();
        let left = (picture.centre()[0] - width / 2.0).round();
        Some((panel, Area { left, top: (picture.top + margin).round(), width, height }))
    };
    if let Some((panel, mut area)) = centred(&overlay.caption) {
        for other in placed.iter().map(|(_, other)| other).chain(bounds.buttons) {
            if other.overlaps(&area) && other.top < picture.centre()[1] {
                area.top = (other.bottom() + margin / 2.0).round();
            }
        }
        placed.push((panel, area));
    }
    if let Some((panel, mut area)) = centred(&overlay.subtitle).filter(|_| has_subtitles) {
        let prompts = overlay.targets.iter().filter(|target| target.is_drawn());
        let mut others = Vec::from_iter(prompts.map(|target| picture.part(target.area)));
        others.extend(bounds.buttons.iter().filter(|button| button.top > picture.centre()[1]));
        others.sort_by(|a, b| b.bottom().total_cmp(&a.bottom()));
        area.top = (picture.bottom() - margin - area.height).round();
        for other in others {
            if other.overlaps(&area) {
                area.top = (other.top - margin / 2.0 - area.height).max(picture.top).floor();
            }
        }
        placed.push((panel, area));
    }
    placed
}

/// Places the tallies in a row, and in further rows if the first is full.
fn place_tallies(tallies: &Tallies, rate: FrameRate, bounds: Area, em: f32) -> Vec<(Panel, Area)> {
    let margin = (MARGIN * em).round();
    let gap = (MARGIN * em / 2.0).round();
    let first = (bounds.left + margin).round();
    let mut left = first;
    let mut top = (bounds.top + margin).round();
    let changes = tallies.recent_changes((FLASH_SECONDS * rate.per_second()).ceil() as u64);
    let mut placed = Vec::new();
    for ((tally, count), change) in tallies.counts().zip(changes) {
        let label = FONTS.shorten(&clipped(&tally.label), 1.0, LONGEST_LABEL);
        let content = Content::Tally { label, count, max: tally.max, change: change.cmp(&0) };
        let panel = Panel { em: em as u32, content };
        let [width, height] = panel.size();
        if left > first && left + width > bounds.left + bounds.width {
            (left, top) = (first, top + height + gap);
        }
        placed.push((panel, Area { left, top, width, height }));
        left += width + gap;
    }
    placed
}

fn text_panel(text: &str, picture: Area, mut em: f32) -> Option<Panel> {
    let text = Some(clipped(text)).filter(|text| !text.is_empty())?;
    let width = (0.9 * picture.width).min(LONGEST_SIDE);
    let height = (TALLEST_TEXT * picture.height).min(LONGEST_SIDE / 2.0);
    loop {
        let mut lines = FONTS.wrap(&text, em, width - 2.0 * PADDING[0] * em);
        let most = (height / (LINE_HEIGHT * em)).max(1.0) as usize;
        if lines.len() <= most || em <= 6.0 {
            lines.truncate(most);
            return Some(Panel { em: em as u32, content: Content::Lines(lines) });
        }
        em = (0.9 * em).floor();
    }
}

/// Cuts a text to the length that `story` allows, since a pack from elsewhere may hold more.
fn clipped(text: &str) -> String {
    text.chars().take(LONGEST_TEXT).collect()
}
