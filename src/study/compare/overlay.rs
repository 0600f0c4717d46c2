//! Paints over a comparison's run: the arms' names, their tallies, the wipe, and the plots.

use egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, pos2, vec2};

use super::run::{Mode, PLOTTED_SECONDS, Run, Sample};
use super::screens::Choices;
use crate::make::game::ROUNDING;
use crate::pack::Outcome;
use crate::playback::layout::Area;
use crate::player::paint::theme::{ACCENT, ALARM, DIM_TEXT, GOLD, INK, PANEL, label, pill};
use crate::player::paint::{PicturePainter, touch_targets};
use crate::player::screens::Screens;
use crate::player::screens::page::{BELOW_HEADER, MARGIN};
use crate::player::{Controls, Hud};
use crate::support::text::one_line;

const ARM_COLOURS: [Color32; 2] = [ACCENT, GOLD];
const UNANSWERED: Color32 = Color32::from_rgb(255, 96, 96);
/// The widths that are left free for the corner buttons, to the left and the right of the plots.
const CORNERS: [f32; 2] = [BELOW_HEADER, 112.0];
/// The distance from arm A's name down to arm B's, in an upright Ghost view.
const UPRIGHT_NAME_STEP: f32 = 36.0;

/// Returns the height of the strip at the top of the window that holds the plots and the buttons.
pub(super) fn plots_height([width, height]: [f32; 2]) -> f32 {
    if width < height { BELOW_HEADER + 84.0 } else { (0.2 * height).max(BELOW_HEADER + 8.0) }
}

pub(super) fn paint(
    painter: &Painter,
    whole: Rect,
    screens: &Screens,
    controls: &Controls,
    run: &Run,
    choices: &Choices,
    hud: Hud,
) {
    let ending = |at: usize| match run.arms.get(at).and_then(|arm_run| arm_run.outcome) {
        Some(Outcome::Win) => ", won",
        Some(Outcome::Lose) => ", lost",
        None => "",
    };
    let top = whole.center_top() + vec2(0.0, MARGIN + 12.0);
    match choices.mode {
        Mode::Blind => {
            let centre = top + vec2(0.0, 16.0);
            painter.circle_filled(centre, 26.0, PANEL);
            let letter = &screens.page().heading;
            label(painter, centre, Align2::CENTER_CENTER, letter, [32.0, 40.0], Color32::WHITE);
        }
        Mode::Switch => {
            let text = format!("{}{}", screens.page().heading, ending(0));
            let width = whole.width() - 2.0 * CORNERS[1];
            tag(painter, top, Align2::CENTER_TOP, &text, width, choices.side);
        }
        Mode::Split | Mode::Ghost => {
            let (strip, picture) = whole.split_top_bottom_at_y(plots_height(whole.size().into()));
            plots(painter, strip, whole.width() < whole.height(), run);
            let second = match picture.width() >= picture.height() {
                true => picture.center_top(),
                false if choices.mode == Mode::Split => picture.left_center(),
                false => picture.left_top() + vec2(0.0, UPRIGHT_NAME_STEP),
            };
            for (at, corner) in [picture.left_top(), second].into_iter().enumerate() {
                let is_ghost = at != run.leader() && choices.mode == Mode::Ghost;
                let role = if is_ghost { ", the ghost" } else { "" };
                let text = format!("{}{role}{}", choices.name_of(at), ending(at));
                let width = if second.x > 0.0 { second.x } else { picture.width() } - 12.0;
                tag(painter, corner + vec2(6.0, 6.0), Align2::LEFT_TOP, &text, width, at);
            }
        }
        Mode::Baked => {
            let wipe = choices.wipe * whole.width();
            painter.vline(wipe, whole.y_range(), Stroke::new(2.0, Color32::WHITE));
            let at = pos2(wipe, (0.25 * whole.height()).max(BELOW_HEADER) + 64.0);
            let (baked, fill) = hud.mark.map_or(("Baked", PANEL), |_| ("Corrupt frame", ALARM));
            pill(painter, at - vec2(8.0, 0.0), Align2::RIGHT_TOP, baked, 200.0, fill);
            pill(painter, at + vec2(8.0, 0.0), Align2::LEFT_TOP, "Drawn live", 200.0, PANEL);
        }
    }
    if screens.is_steering() {
        touch_targets(painter, whole, screens, controls, hud);
    }
}

pub(super) fn paint_tallies(
    painter: &Painter,
    whole: Rect,
    rules: &PicturePainter,
    run: &Run,
    mode: Mode,
) {
    for (at, tallies) in run.arms.iter().filter_map(|arm_run| arm_run.tallies.as_ref()).enumerate()
    {
        let corner = match run.arms.len() {
            2 => tallies_area(whole.size().into(), mode, at),
            _ => Area { top: BELOW_HEADER - MARGIN, ..Area::whole(whole.size().into()) },
        };
        rules.tallies(painter, corner, tallies);
    }
}

/// Returns the area along whose top the tallies of one of two arms lie, just below that arm's name.
fn tallies_area(window: [f32; 2], mode: Mode, arm: usize) -> Area {
    const NAME_HEIGHT: f32 = 30.0;
    let whole = Area::whole(window);
    let plots = plots_height(window);
    let picture_height = whole.height - plots;
    let top = plots + NAME_HEIGHT;
    let place = arm as f32 / 2.0;
    match mode {
        _ if whole.width >= picture_height => {
            Area { left: place * whole.width, top, width: whole.width / 2.0, ..whole }
        }
        Mode::Split => Area { top: top + place * picture_height, ..whole },
        // Both names are at the top left, one below the other.
        _ => Area {
            left: place * whole.width,
            top: top + UPRIGHT_NAME_STEP,
            width: whole.width / 2.0,
            ..whole
        },
    }
}

/// Paints an arm's name, underlined in its colour.
fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: &str, width: f32, side: usize) {
    let area = pill(painter, at, anchor, &one_line(text), width, PANEL).shrink2(vec2(12.0, 3.0));
    painter.hline(area.x_range(), area.bottom(), Stroke::new(2.5, ARM_COLOURS[side]));
}

fn plots(painter: &Painter, strip: Rect, is_upright: bool, run: &Run) {
    painter.rect_filled(strip, 0, INK);
    let all = match is_upright {
        true => strip.with_min_y(BELOW_HEADER - 4.0).shrink2(vec2(4.0, 0.0)),
        false => strip.with_min_x(CORNERS[0] - 4.0).with_max_x(strip.right() - CORNERS[1] + 4.0),
    };
    let game = &run.comparison.description;
    let width = all.width() / 3.0;
    let ticks = PLOTTED_SECONDS * game.fps.per_second();
    let area = |at: f32| {
        Rect::from_min_size(all.min + vec2(at * width, 0.0), vec2(width, all.height())).shrink(4.0)
    };
    let plot = |at: f32| Plot { painter, area: area(at), run, ticks };
    let position = one_line(&game.variables[run.comparison.steered_axis()].name);
    plot(0.0).draw(&position, None, |_, sample| Some(sample.steered));
    plot(0.0).mark_unanswered();
    plot(1.0).draw("drift", Some(0.0), |arm, sample| sample.drift.filter(|_| arm == 1));
    plot(2.0).draw("jerk", Some(0.0), |_, sample| sample.jerk);
}

struct Plot<'a> {
    painter: &'a Painter,
    area: Rect,
    run: &'a Run,
    /// The number of ticks that the plot spans.
    ticks: f64,
}

impl Plot<'_> {
    fn x(&self, tick: u64) -> f32 {
        let first = (self.run.tick as f64 - self.ticks).max(0.0);
        self.area.left() + self.area.width() * ((tick as f64 - first) / self.ticks) as f32
    }

    fn samples(&self, arm: usize) -> impl Iterator<Item = &Sample> {
        self.run.samples[arm].iter().filter(|sample| self.x(sample.tick) >= self.area.left())
    }

    fn draw(&self, name: &str, floor: Option<f64>, value: impl Fn(usize, &Sample) -> Option<f64>) {
        self.painter.rect_filled(self.area, 4, Color32::from_white_alpha(14));
        let lines = [0, 1].map(|arm| {
            let point = |sample: &Sample| Some((self.x(sample.tick), value(arm, sample)?));
            Vec::from_iter(self.samples(arm).filter_map(point))
        });
        let values = || lines.iter().flatten().map(|(_, value)| *value);
        let least = floor.or(values().reduce(f64::min)).unwrap_or_default();
        let most = values().fold(least, f64::max);
        let inside = self.area.with_min_y(self.area.top() + 18.0).shrink2(vec2(0.0, 2.0));
        let span = (most - least).max(ROUNDING * most.abs()).max(f64::MIN_POSITIVE);
        let y = |value: f64| {
            inside.bottom() - 6.0 - (inside.height() - 6.0) * ((value - least) / span) as f32
        };
        for (line, colour) in lines.iter().zip(ARM_COLOURS).rev() {
            let points = line.iter().map(|&(x, value)| pos2(x, y(value))).collect();
            self.painter.line(points, Stroke::new(1.5, colour));
        }
        let text = match floor {
            Some(_) => format!("{name}, up to {}", figure(most)),
            None => format!("{name}, {} to {}", figure(least), figure(most)),
        };
        let corner = self.area.min + vec2(5.0, 2.0);
        let width = self.area.width() - 10.0;
        label(self.painter, corner, Align2::LEFT_TOP, &text, [12.0, width], DIM_TEXT);
    }

    /// Marks the ticks on which input went unanswered, in a row for each arm along the bottom.
    fn mark_unanswered(&self) {
        let width = (self.area.width() / self.ticks as f32).max(1.0);
        for (arm, above) in [(0, 7.0), (1, 3.5)] {
            for sample in self.samples(arm).filter(|sample| sample.is_unanswered) {
                let corner = pos2(self.x(sample.tick) - width, self.area.bottom() - above);
                let mark = Rect::from_min_size(corner, vec2(width, 3.0));
                self.painter.rect_filled(mark, 0, UNANSWERED);
            }
        }
    }
}

fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 0.01..10.0 => format!("{value:.2}"),
        10.0..1e5 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_arms_tallies_begin_in_its_own_half_of_a_split_view() {
        let [wide, upright] = [[640.0, 360.0], [360.0, 640.0]];
        let [a, b] = [0, 1].map(|arm| tallies_area(wide, Mode::Split, arm));
        assert!(a.left + a.width <= 320.0 && b.left >= 320.0 && a.top == b.top);
        let middle = (plots_height(upright) + 640.0) / 2.0;
        let [a, b] = [0, 1].map(|arm| tallies_area(upright, Mode::Split, arm));
        assert!(a.top < middle - 100.0 && b.top > middle && a.left == b.left);
    }
}
