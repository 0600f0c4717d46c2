//! Decides whether the screen's two halves steer a pack, and where its other controls then are.

use serde::Serialize;

use super::area::Area;
use crate::pack::{Chords, Pack};
use crate::playback::bindings::Direction;

/// The room between the buttons and the window's edge.
pub(super) const MARGIN: f32 = 16.0;
/// The room between two buttons.
pub(super) const GAP: f32 = 8.0;
/// The most controls that get buttons beside the halves. More would leave a thumb no room to steer.
const MOST_OTHERS: usize = 8;
/// The width of a corner's buttons together, over which a thumb can reach.
const REACH: f32 = 176.0;

/// The controls of a pack that is steered by the screen's halves. assets/web/level.js has the same type.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Halves {
    /// The controls of the left and the right half. They are the same in a pack with one control.
    pub sides: [usize; 2],
    /// The controls that have buttons.
    pub others: Vec<usize>,
    /// The controls that a swipe up and a swipe down press.
    pub swipes: [Option<usize>; 2],
}

/// What a story shows. Its touches take choices, so its halves have no buttons or swipes beside them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Choices {
    None,
    Painted,
    /// The story has prompts, and a tap that misses one must not choose.
    Prompts,
}

impl Choices {
    pub(super) fn of(pack: &Pack) -> Self {
        match pack.story() {
            Some(story) if story.has_prompts => Self::Prompts,
            _ if pack.graph().has_overlays() => Self::Painted,
            _ => Self::None,
        }
    }
}

impl Halves {
    /// Returns None if every control needs a button, as in a game that moves in all four directions.
    pub(crate) fn of(pack: &Pack) -> Option<Self> {
        Self::new(pack.controls(), Choices::of(pack))
    }

    pub(super) fn new(controls: &[String], choices: Choices) -> Option<Self> {
        if choices == Choices::Prompts {
            return None;
        }
        let mut others = Vec::from_iter(Chords::of(controls).plain());
        if let [only] = others[..] {
            return Some(Self { sides: [only; 2], others: Vec::new(), swipes: [None; 2] });
        }
        let named = |way| (1..controls.len()).find(|&at| Direction::of(&controls[at]) == Some(way));
        let sides = [named(Direction::Left)?, named(Direction::Right)?];
        let [up, down] = [Direction::Up, Direction::Down].map(named);
        others.retain(|control| !sides.contains(control));
        let most = if choices == Choices::None { MOST_OTHERS } else { 0 };
        if others.len() > most || (up.is_some() && down.is_some()) {
            return None;
        }
        let mut swipes = [0, 1].map(|at| others.get(at).copied());
        if (down.is_some() && swipes[0] == down) || (up.is_some() && swipes[1] == up) {
            swipes.reverse();
        }
        Some(Self { sides, others, swipes })
    }

    /// Returns the squares in the lower left and the lower right corner, so that either thumb can press a
    /// button while the other steers. The first square marks the half, and each of `others` has one of the rest.
    pub(crate) fn corners(&self, [width, height]: [f32; 2]) -> [Vec<Area>; 2] {
        let count = 1 + self.others.len();
        let columns = (count as f32).sqrt().ceil();
        let rows = (count as f32 / columns).ceil();
        let step =
            (REACH.min(width / 2.0 - MARGIN) / columns).min((height / 2.0 - MARGIN + GAP) / rows);
        let side = (step - GAP).max(0.0);
        [false, true].map(|is_right| {
            let square = |at: usize| {
                let inset = MARGIN + step * (at % columns as usize) as f32;
                let left = if is_right { width - inset - side } else { inset };
                let top = height - MARGIN - side - step * (at / columns as usize) as f32;
                Area { left, top, width: side, height: side }
            };
            (0..count).map(square).collect()
        })
    }
}
