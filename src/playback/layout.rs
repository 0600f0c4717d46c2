//! Decides which part of the window holds each control for a finger or the mouse. Lengths are in points.

use super::bindings::Direction;
use crate::pack::{Overlay, Target};

const MARGIN: f32 = 16.0;
const GAP: f32 = 8.0;
/// A tap within this distance of a prompt counts as a tap on it.
const PROMPT_REACH: f32 = 10.0;
const BUTTON_HEIGHT: f32 = 72.0;
/// The width of a button with a word, as a multiple of the width of a button with an arrow.
const WORD_BUTTON_WIDTH: f32 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub(crate) fn whole([width, height]: [f32; 2]) -> Self {
        Self { left: 0.0, top: 0.0, width, height }
    }

    /// Returns the largest centred part of this area that has the picture's shape.
    pub(crate) fn letterbox(&self, picture: [u32; 2]) -> Self {
        let [width, height] = picture.map(|side| side as f32);
        let scale = (self.width / width).min(self.height / height);
        let [x, y] = self.centre();
        let [width, height] = [width * scale, height * scale];
        Self { left: x - width / 2.0, top: y - height / 2.0, width, height }
    }

    /// Returns a part of this area, given its left, top, width and height as shares of the whole.
    pub(crate) fn part(&self, [left, top, width, height]: [f32; 4]) -> Self {
        Self {
            left: self.left + left * self.width,
            top: self.top + top * self.height,
            width: width * self.width,
            height: height * self.height,
        }
    }

    pub(crate) fn scaled(&self, by: f32) -> Self {
        Self {
            left: self.left * by,
            top: self.top * by,
            width: self.width * by,
            height: self.height * by,
        }
    }

    pub(crate) fn bottom(&self) -> f32 {
        self.top + self.height
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let gap = |axis: usize| 2.0 * (self.centre()[axis] - other.centre()[axis]).abs();
        gap(0) < self.width + other.width && gap(1) < self.height + other.height
    }

    /// Returns the distance to the point, which is zero if the point is inside.
    fn distance_to(&self, [x, y]: [f32; 2]) -> f32 {
        let across = (self.left - x).max(x - self.left - self.width).max(0.0);
        across.hypot((self.top - y).max(y - self.bottom()).max(0.0))
    }

    pub(crate) fn centre(&self) -> [f32; 2] {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub(crate) fn contains(&self, [x, y]: [f32; 2]) -> bool {
        (self.left..self.left + self.width).contains(&x)
            && (self.top..self.top + self.height).contains(&y)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Layout {
    /// The whole window holds this control, which is the only one besides idle.
    Anywhere(usize),
    Halves {
        middle: f32,
        left: usize,
        right: usize,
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
    pub(crate) fn new(controls: &[String], size: [f32; 2]) -> Self {
        let active: Vec<_> =
            controls.iter().map(|name| Direction::of(name)).enumerate().skip(1).collect();
        match active[..] {
            [(control, _)] => Self::Anywhere(control),
            [(left, Some(Direction::Left)), (right, Some(Direction::Right))]
            | [(right, Some(Direction::Right)), (left, Some(Direction::Left))] => {
                Self::Halves { middle: size[0] / 2.0, left, right }
            }
            _ => {
                let mut sizes =
                    std::iter::successors(Some(1.0), |scale| Some(scale * 0.9)).take(60);
                let placed = sizes.find_map(|scale| buttons(&active, size, scale));
                Self::Buttons(placed.unwrap_or_default())
            }
        }
    }

    /// Returns what a touch does. Buttons come first, then the picture's targets, then the rest of the window.
    pub(crate) fn touch_at(&self, point: [f32; 2], overlay: &Overlay, picture: Area) -> Touch {
        let targets = &overlay.targets;
        let has_buttons = matches!(self, Self::Buttons(_));
        let control = self.control_at(point).filter(|_| !(has_buttons && overlay.hides_buttons));
        if control.is_some() && has_buttons {
            return Touch::Hold(control);
        }
        let near =
            targets.iter().map(|target| (picture.part(target.area).distance_to(point), target));
        let near = near.filter(|(gap, target)| *gap <= PROMPT_REACH * f32::from(target.is_drawn()));
        let has_area = |target: &Target| !target.is_drawn() && target.control == control;
        match near.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, target)) => Touch::Tap(target.control),
            None => Touch::Hold(control.filter(|_| !targets.iter().any(has_area))),
        }
    }

    pub(crate) fn buttons(&self) -> &[(usize, Area)] {
        if let Self::Buttons(buttons) = self { buttons } else { &[] }
    }

    fn control_at(&self, point: [f32; 2]) -> Option<usize> {
        match self {
            Self::Anywhere(control) => Some(*control),
            Self::Halves { middle, left, right } => {
                Some(if point[0] < *middle { *left } else { *right })
            }
            Self::Buttons(buttons) => {
                buttons.iter().find(|(_, area)| area.contains(point)).map(|b| b.0)
            }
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
mod tests {
    use super::*;
    use crate::pack::TargetKind::{self, Prompt, Row};

    fn names(controls: &[&str]) -> Vec<String> {
        controls.iter().map(|&name| name.to_owned()).collect()
    }

    #[test]
    fn left_and_right_alone_split_the_screen() {
        let layout = Layout::new(&names(&["none", "right", "left"]), [640.0, 360.0]);
        assert_eq!(layout.control_at([319.0, 5.0]), Some(2));
        assert_eq!(layout.control_at([320.0, 355.0]), Some(1));
    }

    #[test]
    fn a_target_takes_a_tap_from_the_halves_and_an_area_is_its_controls_only_place() {
        let target = |left, control, kind| Target { area: [left, 0.5, 0.1, 0.1], control, kind };
        let targets = vec![
            target(0.1, Some(2), Prompt),
            target(0.21, None, Row),
            target(0.8, Some(1), TargetKind::Area),
        ];
        let mut overlay = Overlay { targets, ..Overlay::default() };
        let layout = Layout::new(&names(&["none", "left", "right"]), [1000.0, 1000.0]);
        let picture = Area::whole([1000.0; 2]).letterbox([200, 100]);
        for (point, touch) in [
            ([150.0, 520.0], Touch::Tap(Some(2))),
            ([204.0, 555.0], Touch::Tap(Some(2))),
            ([206.0, 520.0], Touch::Tap(None)),
            ([850.0, 520.0], Touch::Tap(Some(1))),
            ([850.0, 555.0], Touch::Hold(Some(2))),
            ([150.0, 580.0], Touch::Hold(None)),
        ] {
            assert_eq!(layout.touch_at(point, &overlay, picture), touch, "{point:?}");
        }
        overlay.targets.pop();
        assert_eq!(layout.touch_at([150.0, 580.0], &overlay, picture), Touch::Hold(Some(1)));
    }

    #[test]
    fn a_hidden_button_takes_no_touch() {
        let window = [640.0, 360.0];
        let layout = Layout::new(&names(&["none", "knock", "leave"]), window);
        let targets = vec![Target { area: [0.0, 0.8, 0.8, 0.1], control: Some(2), kind: Row }];
        for (hides_buttons, touches) in [
            (false, [Touch::Hold(Some(1)), Touch::Hold(Some(2))]),
            (true, [Touch::Tap(Some(2)), Touch::Hold(None)]),
        ] {
            let overlay = Overlay { targets: targets.clone(), hides_buttons, ..Overlay::default() };
            let touch = |x| layout.touch_at([x, 300.0], &overlay, Area::whole(window));
            assert_eq!([450.0, 600.0].map(touch), touches);
        }
    }

    #[test]
    fn a_lone_control_is_everywhere_and_any_other_has_a_button_of_its_own() {
        for size in [[640.0, 360.0], [360.0, 640.0], [1440.0, 960.0], [200.0, 150.0]] {
            for directions in
                [&[][..], &["left"], &["left", "right"], &["up", "down", "right", "left"]]
            {
                for words in [1, 2, 7, 250] {
                    let mut controls = names(&[&["none"], directions].concat());
                    controls.extend((0..words).map(|word| format!("act{word}")));
                    let layout = Layout::new(&controls, size);
                    if controls.len() == 2 {
                        assert_eq!(layout.control_at([size[0] / 2.0, 10.0]), Some(1));
                        continue;
                    }
                    let Layout::Buttons(buttons) = &layout else { panic!("{controls:?}") };
                    assert_eq!(buttons.len(), controls.len() - 1);
                    for &(control, Area { left, top, width, height }) in buttons {
                        assert!(left >= 0.0 && left + width <= size[0] && top + height <= size[1]);
                        for corner in [[left, top], [left + width * 0.99, top + height * 0.99]] {
                            assert_eq!(layout.control_at(corner), Some(control));
                        }
                    }
                    assert_eq!(layout.control_at([size[0] / 2.0, 10.0]), None);
                }
            }
        }
    }
}
