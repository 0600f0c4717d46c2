//! Places a run's tallies along the top of an area. Lengths are in pixels.

use std::cmp::Ordering;

use super::measures::{MARGIN, Placed, clipped, text_size};
use super::panel::{Content, Panel};
use crate::pack::FrameRate;
use crate::playback::layout::Area;
use crate::playback::rules::Tallies;
use crate::support::typeset::Fonts;

/// The width of the longest label, in ems.
const LONGEST_LABEL: f32 = 10.0;
/// Seconds for which a tally is coloured after a pickup has changed it.
const FLASH_SECONDS: f64 = 0.35;

/// Places the tallies in a row along the top of `bounds`, and in further rows if the first is full. The size
/// of their letters suits `picture`, and is at least `least_em`.
pub(crate) fn place_tallies(
    fonts: &Fonts,
    tallies: &Tallies,
    rate: FrameRate,
    bounds: Area,
    picture: Area,
    least_em: f32,
) -> Vec<Placed> {
    let em = text_size(picture, least_em);
    let margin = (MARGIN * em).round();
    let gap = (MARGIN * em / 2.0).round();
    let first = (bounds.left + margin).round();
    let mut left = first;
    let mut top = (bounds.top + margin).round();
    let mut placed = Vec::new();
    for ((tally, count), change) in tallies.counts().zip(flashes(tallies, rate)) {
        let label = fonts.shorten(&clipped(&tally.label), 1.0, LONGEST_LABEL);
        let content = Content::Tally { label, count, max: tally.max, change };
        let panel = Panel::fitting(fonts, em, content);
        let [width, height] = panel.size();
        if left > first && left + width > bounds.left + bounds.width {
            left = first;
            top += height + gap;
        }
        placed.push(Placed::at(panel, left, top));
        left += width + gap;
    }
    placed
}

/// Returns a number that changes whenever the tallies look different.
#[cfg(feature = "player")]
pub(crate) fn tallies_stamp(tallies: &Tallies, rate: FrameRate) -> u64 {
    use std::hash::{DefaultHasher, Hash, Hasher};

    let mut hasher = DefaultHasher::new();
    let counts = tallies.counts().map(|(_, count)| count);
    counts.zip(flashes(tallies, rate)).for_each(|look| look.hash(&mut hasher));
    hasher.finish()
}

/// Says of each tally whether it has just risen or fallen.
fn flashes(tallies: &Tallies, rate: FrameRate) -> impl Iterator<Item = Ordering> {
    let ticks = (FLASH_SECONDS * rate.per_second()).ceil() as u64;
    tallies.recent_changes(ticks).map(|change| change.cmp(&0))
}
