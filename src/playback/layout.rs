//! Which part of the window holds each control for a finger or the mouse. Lengths are in points.

use super::bindings::Direction;

const MARGIN: f32 = 16.0;
const GAP: f32 = 8.0;
const BUTTON_HEIGHT: f32 = 72.0;
/// Buttons with a word on them are wider than those with an arrow.
const WORD_BUTTON_WIDTH: f32 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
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
    Halves { middle: f32, left: usize, right: usize },
    Buttons(Vec<(usize, Area)>),
}

impl Layout {
    pub(crate) fn new(controls: &[String], size: [f32; 2]) -> Self {
        let active: Vec<_> =
            controls.iter().map(|name| Direction::of(name)).enumerate().skip(1).collect();
        match active[..] {
            [(left, Some(Direction::Left)), (right, Some(Direction::Right))]
            | [(right, Some(Direction::Right)), (left, Some(Direction::Left))] => {
                Self::Halves { middle: size[0] / 2.0, left, right }
            }
            _ => {
                let mut sizes =
                    std::iter::successors(Some(1.0), |scale| Some(scale * 0.9)).take(60);
                Self::Buttons(
                    sizes.find_map(|scale| buttons(&active, size, scale)).unwrap_or_default(),
                )
            }
        }
    }

    pub(crate) fn control_at(&self, point: [f32; 2]) -> Option<usize> {
        match self {
            Self::Halves { middle, left, right } => {
                Some(if point[0] < *middle { *left } else { *right })
            }
            Self::Buttons(buttons) => {
                buttons.iter().find(|(_, area)| area.contains(point)).map(|b| b.0)
            }
        }
    }
}

/// Directions go under the left thumb and the rest under the right. None if they do not fit the
/// lower half of the screen at this scale.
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
            placed.push((
                control,
                Area { left, top: top(row as f32), width: step - gap, height: side },
            ));
        }
    }
    placed.iter().all(|(_, area)| area.top >= height / 2.0).then_some(placed)
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn every_other_control_has_a_button_of_its_own_on_the_screen() {
        for size in [[640.0, 360.0], [360.0, 640.0], [1440.0, 960.0], [200.0, 150.0]] {
            for directions in
                [&[][..], &["left"], &["left", "right"], &["up", "down", "right", "left"]]
            {
                for words in [1, 2, 7, 250] {
                    let mut controls = names(&[&["none"], directions].concat());
                    controls.extend((0..words).map(|word| format!("act{word}")));
                    let layout = Layout::new(&controls, size);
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
