//! Draws the level from above, with its obstacles, its pickups and the ways through.

use std::path::PathBuf;

use anyhow::Result;
use glam::{Affine2, Vec2};
use image::{Rgb, RgbImage};
use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap, Rect, Transform};

use super::shot::Shot;
use super::survey::Survey;
use super::ways::{COLUMNS, Spot, spots};
use crate::pack::parts::Sweep;
use crate::support::canvas::{paint_on, png};
use crate::support::text::one_line;
use crate::support::typeset::Fonts;

pub(super) const FILE: &str = "map.png";

type Colour = [u8; 3];
const BACKGROUND: Colour = [250, 249, 245];
const INK: Colour = [40, 44, 52];
const GOLD: Colour = [255, 200, 20];
const RED: Colour = [215, 35, 35];
const PURPLE: Colour = [160, 60, 200];
const KEY: [(Spot, Colour, &str); 6] = [
    (Spot::Open, [140, 205, 150], "a way through"),
    (Spot::Cleared, [60, 120, 205], "jump or duck"),
    (Spot::DeadEnd, [245, 205, 150], "no way on"),
    (Spot::Blocked, [75, 78, 88], "obstacle"),
    (Spot::Crash, RED, "runs end here"),
    (Spot::Unreached, [222, 222, 220], "not reached"),
];
/// The way is drawn this many pixels wide, unless the map would then be longer than `LONGEST`.
const WAY_PIXELS: f32 = 140.0;
const LONGEST: f32 = 6000.0;
const MARGIN: f32 = 70.0;
const LEAST_WIDTH: f32 = 900.0;
const TEXT: f32 = 15.0;
const COIN_RADIUS: f32 = 7.0;

struct Map<'a> {
    survey: &'a Survey,
    /// From the scene, seen from above, to the picture.
    to_pixels: Affine2,
    fonts: Fonts,
    /// The rectangles of the labels so far.
    labels: Vec<Rect>,
}

impl Shot<'_> {
    pub(super) fn write_map(&self, png: &[u8]) -> Result<PathBuf> {
        self.folder.write(FILE, png).map(|()| self.folder.path(FILE))
    }
}

/// Returns the map as a PNG. `missed` names the coins that are out of reach.
pub(super) fn draw(survey: &Survey, sweep: &Sweep, missed: &[String]) -> Result<Vec<u8>> {
    let (to_pixels, size) = fit(survey);
    let mut map = Map { survey, to_pixels, fonts: Fonts::default(), labels: Vec::new() };
    let spots = spots(survey, sweep);
    let mut picture = RgbImage::from_pixel(size.x as u32, size.y as u32, Rgb(BACKGROUND));
    paint_on(&mut picture, |pixmap| {
        map.way(pixmap, &spots);
        map.hazards(pixmap);
        map.coins(pixmap, missed);
        map.names(pixmap);
        map.key(pixmap, &spots);
    });
    Ok(png(&picture)?)
}

/// Returns the transform that lays the level from left to right, and the picture's size.
fn fit(survey: &Survey) -> (Affine2, Vec2) {
    let places = Vec::from_iter(survey.rig.places.iter().map(|&[x, y, _]| Vec2::new(x, y)));
    let chord = places[places.len() - 1] - places[0];
    let turn = Affine2::from_scale(Vec2::new(1.0, -1.0)) * Affine2::from_angle(-chord.to_angle());
    let width = survey.game.width as f32;
    let turned = Vec::from_iter(places.iter().map(|&place| turn.transform_point2(place)));
    let least = turned.iter().copied().fold(Vec2::MAX, Vec2::min) - width / 2.0;
    let most = turned.iter().copied().fold(Vec2::MIN, Vec2::max) + width / 2.0;
    let scale = (WAY_PIXELS / width).min(LONGEST / (most - least).max_element());
    let size = ((most - least) * scale + 2.0 * MARGIN).max(Vec2::new(LEAST_WIDTH, 0.0));
    let place =
        Affine2::from_scale_angle_translation(Vec2::splat(scale), 0.0, MARGIN - least * scale);
    (place * turn, size)
}

impl Map<'_> {
    /// Returns the pixel at a tick, which may be a fraction, and a distance to the hero's right.
    fn point(&self, tick: f32, across: f32) -> Vec2 {
        let rig = &self.survey.rig;
        let at = |tick: usize| {
            let [x, y, _] = rig.places[tick];
            Vec2::new(x, y) - across * Vec2::from(rig.headings[tick]).perp()
        };
        let tick = tick.clamp(0.0, (rig.places.len() - 1) as f32);
        let point = at(tick.floor() as usize).lerp(at(tick.ceil() as usize), tick.fract());
        self.to_pixels.transform_point2(point)
    }

    fn patch(&self, [first, last]: [f32; 2], [left, right]: [f32; 2]) -> Option<Path> {
        let mut path = PathBuilder::new();
        let start = self.point(first, left);
        path.move_to(start.x, start.y);
        for corner in [self.point(first, right), self.point(last, right), self.point(last, left)] {
            path.line_to(corner.x, corner.y);
        }
        path.finish()
    }

    fn way(&self, pixmap: &mut Pixmap, spots: &[[Spot; COLUMNS]]) {
        let across =
            |column: usize| (column as f32 / COLUMNS as f32 - 0.5) * self.survey.game.width as f32;
        for (tick, row) in spots.iter().enumerate() {
            let mut first = 0;
            for same in row.chunk_by(|a, b| a == b) {
                let sides = [first, first + same.len()].map(across);
                first += same.len();
                let colour =
                    KEY.iter().find(|(spot, ..)| *spot == same[0]).map_or(INK, |key| key.1);
                // Each tick reaches under the next, or a seam would show between them.
                let ticks = [tick as f32 - 0.5, tick as f32 + 1.0];
                fill(
                    pixmap,
                    self.patch(ticks, sides),
                    &Paint { anti_alias: false, ..paint(colour) },
                );
            }
        }
    }

    fn hazards(&self, pixmap: &mut Pixmap) {
        let game = &self.survey.game;
        let rate = f64::from(game.frames) / f64::from(game.seconds);
        for hazard in &self.survey.hazards {
            let range = |name: &str| hazard.ranges.get(name).copied().unwrap_or_default();
            let ticks = range("time").map(|time| (time * rate) as f32);
            let sides =
                range("across").map(|it| it.clamp(-game.width / 2.0, game.width / 2.0) as f32);
            fill(pixmap, self.patch(ticks, sides), &paint(PURPLE));
        }
    }

    fn coins(&mut self, pixmap: &mut Pixmap, missed: &[String]) {
        for coin in &self.survey.rig.coins {
            let corner = Vec2::new(pixmap.width() as f32, pixmap.height() as f32) - MARGIN / 2.0;
            let place = self.to_pixels.transform_point2(coin.place.into());
            let place = place.clamp(Vec2::splat(MARGIN / 2.0), corner);
            let is_missed = missed.contains(&coin.pickup.name);
            let rim = if is_missed { (RED, 4.0) } else { (INK, 1.0) };
            for (colour, more) in [rim, (GOLD, 0.0)] {
                let circle = PathBuilder::from_circle(place.x, place.y, COIN_RADIUS + more);
                fill(pixmap, circle, &paint(colour));
            }
            if is_missed {
                let text = format!("{}: out of reach", coin.pickup.name);
                self.label(pixmap, place - Vec2::Y * (COIN_RADIUS + TEXT), &text, RED);
            }
        }
    }

    /// Names the ends and each obstacle, with the frames on which the hero passes them.
    fn names(&mut self, pixmap: &mut Pixmap) {
        let survey = self.survey;
        let mut named = vec![(0, "start"), (survey.ticks() - 1, "finish")];
        for (tick, names) in survey.obstacles.iter().enumerate() {
            let is_new = |name: &&String| tick == 0 || !survey.obstacles[tick - 1].contains(name);
            for name in names.iter().filter(is_new) {
                let ticks =
                    survey.obstacles[tick..].iter().take_while(|it| it.contains(name)).count();
                named.push((tick + ticks / 2, name));
            }
        }
        for (tick, name) in named {
            let text = format!("{name}, frame {}", survey.frame_of(tick));
            let middle = self.point(tick as f32, 0.0);
            for side in [-0.5, 0.5] {
                let edge = self.point(tick as f32, side * survey.game.width as f32);
                let outward = (edge - middle).normalize_or_zero();
                let reach = Vec2::new(self.fonts.width(&text, TEXT) / 2.0 + TEXT, 1.6 * TEXT);
                if self.label(pixmap, edge + outward * reach, &text, INK) {
                    break;
                }
            }
        }
    }

    /// Writes text around a point, unless another label is in the way. Returns true if it has.
    fn label(&mut self, pixmap: &mut Pixmap, middle: Vec2, text: &str, colour: Colour) -> bool {
        let text = self.fonts.shorten(&one_line(text), TEXT, LEAST_WIDTH / 3.0);
        let width = self.fonts.width(&text, TEXT);
        let left = (middle.x - width / 2.0).clamp(4.0, pixmap.width() as f32 - width - 4.0);
        let rect = Rect::from_xywh(left - 4.0, middle.y - TEXT / 2.0, width + 8.0, TEXT);
        let is_free = |rect: &Rect| self.labels.iter().all(|other| other.intersect(rect).is_none());
        let Some(rect) = rect.filter(is_free) else { return false };
        self.labels.push(rect);
        self.text(pixmap, Vec2::new(left, middle.y), &text, colour);
        true
    }

    /// `start` is the text's left end, halfway up.
    fn text(&self, pixmap: &mut Pixmap, start: Vec2, text: &str, colour: Colour) {
        let place = Transform::from_translate(start.x, start.y + TEXT / 3.0).pre_scale(TEXT, TEXT);
        self.fonts.line(text).paint(pixmap, &paint(colour), place);
    }

    fn key(&self, pixmap: &mut Pixmap, spots: &[[Spot; COLUMNS]]) {
        let used = KEY.iter().filter(|(spot, ..)| spots.as_flattened().contains(spot));
        let mut entries = Vec::from_iter(used.map(|&(_, colour, text)| (colour, text)));
        entries.extend((!self.survey.hazards.is_empty()).then_some((PURPLE, "hazard")));
        entries.extend((!self.survey.rig.coins.is_empty()).then_some((GOLD, "coin")));
        let mut start = Vec2::new(TEXT, pixmap.height() as f32 - TEXT);
        for (colour, text) in entries {
            let square = Rect::from_xywh(start.x, start.y - TEXT / 2.0, TEXT, TEXT);
            fill(pixmap, square.map(PathBuilder::from_rect), &paint(colour));
            self.text(pixmap, start + Vec2::X * 1.4 * TEXT, text, INK);
            start.x += self.fonts.width(text, TEXT) + 2.6 * TEXT;
        }
    }
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

fn fill(pixmap: &mut Pixmap, path: Option<Path>, paint: &Paint) {
    if let Some(path) = path {
        pixmap.fill_path(&path, paint, FillRule::Winding, Transform::identity(), None);
    }
}
