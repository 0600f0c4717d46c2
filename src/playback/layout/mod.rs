//! Decides which part of the window holds each control for a finger or the mouse. Lengths are in points.

mod area;
mod framing;
mod halves;
pub(crate) mod thumbs;
#[cfg(test)]
mod thumbs_tests;

pub(crate) use area::Area;
pub(crate) use framing::Framing;
pub(super) use framing::{PROMPT_GAP, PROMPT_HEIGHT};
pub(crate) use halves::Halves;
use halves::{Choices, GAP, MARGIN};
use thumbs::Spot;

use super::bindings::Direction;
use crate::pack::{Chords, Overlay, Pack, Target};

/// A tap within this distance of a prompt counts as a tap on it.
const PROMPT_REACH: f32 = 10.0;
const BUTTON_HEIGHT: f32 = 72.0;
/// The width of a button with a word, as a multiple of the width of a button with an arrow.
const WORD_BUTTON_WIDTH: f32 = 1.6;

/// Returns the pixels per point. A button of 56 points is then at least a tenth of the shorter side, which is
/// 9 mm on a seven-inch tablet, whatever scale the system reports. At least 640x360 points always fit.
pub(crate) fn points_scale(pixels: [u32; 2], system_scale: f32) -> f32 {
    let [short, long] =
        [pixels[0].min(pixels[1]), pixels[0].max(pixels[1])].map(|side| side.max(1) as f32);
    system_scale.max(short / 560.0).min(short / 360.0).min(long / 640.0)
}

/// A prompt as it lies on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlacedPrompt {
    pub area: Area,
    /// The control that a tap presses, or None if the choice is not open.
    pub control: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Layout {
    /// The whole window holds this control, which is the only one besides idle.
    Anywhere(usize),
    Halves {
        middle: f32,
        halves: Halves,
        /// Each of the other controls has two buttons, one in each lower corner.
        buttons: Vec<(usize, Area)>,
    },
    Buttons(Vec<(usize, Area)>),
}

/// What a touch does, and to which control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Touch {
    Hold(Option<usize>),
    /// The control is pressed and released at once, so a finger that stays down takes no later choice.
    Tap(Option<usize>),
}

impl Layout {
    pub(crate) fn of(pack: &Pack, size: [f32; 2]) -> Self {
        Self::new(pack.controls(), Choices::of(pack), size)
    }

    fn new(controls: &[String], choices: Choices, size: [f32; 2]) -> Self {
        match Halves::new(controls, choices) {
            Some(Halves { sides: [left, right], .. }) if left == right => Self::Anywhere(left),
            Some(halves) => {
                let of_corner = |squares: Vec<Area>| {
                    halves.others.iter().copied().zip(squares.into_iter().skip(1))
                };
                let buttons = halves.corners(size).into_iter().flat_map(of_corner).collect();
                Self::Halves { middle: size[0] / 2.0, halves, buttons }
            }
            None => {
                let with_direction = |control: usize| (control, Direction::of(&controls[control]));
                let active = Vec::from_iter(Chords::of(controls).plain().map(with_direction));
                let mut sizes =
                    std::iter::successors(Some(1.0), |scale| Some(scale * 0.9)).take(60);
                let placed = sizes.find_map(|scale| buttons(&active, size, scale));
                Self::Buttons(placed.unwrap_or_default())
            }
        }
    }

    /// Returns what a touch does. Buttons come first, then prompts, then the picture's areas and targets,
    /// and then the rest of the window.
    pub(crate) fn touch_at(
        &self,
        point: [f32; 2],
        overlay: &Overlay,
        framing: Framing,
        prompts: &[PlacedPrompt],
    ) -> Touch {
        let targets = &overlay.targets;
        let has_buttons = matches!(self, Self::Buttons(_));
        let control = self.control_at(point).filter(|_| !(has_buttons && overlay.hides_buttons));
        if control.is_some() && has_buttons {
            return Touch::Hold(control);
        }
        let areas = overlay.choices.iter().filter_map(|choice| {
            Some(PlacedPrompt { area: framing.place(choice.area?)?, control: Some(choice.control) })
        });
        if let Some(place) = prompts.iter().copied().chain(areas).find(|it| it.area.contains(point))
        {
            return Touch::Tap(place.control);
        }
        let near =
            targets.iter().filter_map(|it| Some((framing.place(it.area)?.distance_to(point), it)));
        let near = near.filter(|(gap, target)| *gap <= PROMPT_REACH * f32::from(target.is_drawn()));
        let has_area = |target: &Target| !target.is_drawn() && target.control == control;
        match near.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, target)) => Touch::Tap(target.control),
            None => Touch::Hold(control.filter(|_| !targets.iter().any(has_area))),
        }
    }

    pub(crate) fn buttons(&self) -> &[(usize, Area)] {
        match self {
            Self::Anywhere(_) => &[],
            Self::Halves { buttons, .. } | Self::Buttons(buttons) => buttons,
        }
    }

    /// Returns what `Thumbs` needs to know of a point, or None if the layout has no swipes.
    pub(crate) fn spot(&self, point: [f32; 2]) -> Option<Spot> {
        let Self::Halves { middle, halves, buttons } = self else { return None };
        (!buttons.is_empty()).then(|| Spot {
            point,
            half: halves.sides[usize::from(point[0] >= *middle)],
            button: self.button_at(point),
            swipes: halves.swipes,
        })
    }

    fn button_at(&self, point: [f32; 2]) -> Option<usize> {
        self.buttons().iter().find(|(_, area)| area.contains(point)).map(|(control, _)| *control)
    }

    fn control_at(&self, point: [f32; 2]) -> Option<usize> {
        match self {
            Self::Anywhere(control) => Some(*control),
            Self::Halves { middle, halves, .. } => {
                self.button_at(point).or(Some(halves.sides[usize::from(point[0] >= *middle)]))
            }
            Self::Buttons(_) => self.button_at(point),
        }
    }
}

/// Places directions under the left thumb, and other controls under the right. Returns None if the buttons do
/// not fit the lower half of the window at this scale.
fn buttons(
    controls: &[(usize, Option<Direction>)],
    [width, height]: [f32; 2],
    scale: f32,
) -> Option<Vec<(usize, Area)>> {
    let (side, gap) = (BUTTON_HEIGHT * scale, GAP * scale);
    let top = |row: f32| height - MARGIN - side - row * (side + gap);
    let vertical = controls
        .iter()
        .any(|(_, direction)| matches!(direction, Some(Direction::Up | Direction::Down)));
    let mut placed = Vec::new();
    for &(control, direction) in controls {
        let (column, row) = match direction {
            None => continue,
            Some(Direction::Left) => (0.0, 0.0),
            Some(Direction::Down) => (1.0, 0.0),
            Some(Direction::Up) => (1.0, 1.0),
            Some(Direction::Right) => (if vertical { 2.0 } else { 1.0 }, 0.0),
        };
        let left = MARGIN + column * (side + gap);
        placed.push((control, Area { left, top: top(row), width: side, height: side }));
    }
    let taken = placed.iter().map(|(_, area)| area.left + area.width + gap).fold(MARGIN, f32::max);
    let words: Vec<usize> =
        controls.iter().filter(|(_, direction)| direction.is_none()).map(|c| c.0).collect();
    let step = side * WORD_BUTTON_WIDTH + gap;
    let per_row = ((width - MARGIN - taken + gap) / step) as usize;
    if taken > width || (per_row == 0 && !words.is_empty()) {
        return None;
    }
    let rows = words.chunks(per_row.max(1));
    for (row, controls) in rows.rev().enumerate() {
        for (from_right, &control) in controls.iter().rev().enumerate() {
            let left = width - MARGIN + gap - (from_right + 1) as f32 * step;
            let area = Area { left, top: top(row as f32), width: step - gap, height: side };
            placed.push((control, area));
        }
    }
    placed.iter().all(|(_, area)| area.top >= height / 2.0).then_some(placed)
}

#[cfg(test)]
mod tests;
