//! Draws the pickups, in the scene's colours: what helps glows like the seed, and what stings is magenta.
//! Lengths are in metres from a sprite's centre, with y downward.

use std::f32::consts::TAU;

use fastrand::Rng;
use image::RgbaImage;
use tiny_skia::{
    Color, FillRule, GradientStop, Paint, Path, PathBuilder, Pixmap, Point, RadialGradient,
    SpreadMode, Stroke, Transform,
};

use crate::demo::canyon::course::Course;
use crate::demo::canyon::places::{HOVER, Kind, Place, SIDE};
use crate::support::canvas::straight;

/// The number of images in each animation. Each image lasts one tick.
pub(super) const IMAGES: u32 = 24;
const PIXELS: u32 = 160;

type Colour = [u8; 4];
const GLOW: Colour = [90, 255, 225, 255];
const DEEP_GLOW: Colour = [0, 120, 130, 255];
const WHITE: Colour = [255; 4];
const PALE_GLOW: Colour = [140, 245, 225, 255];
const HUSK: Colour = [176, 140, 60, 255];
const MAGENTA: Colour = [255, 40, 170, 255];
const INFECTED: Colour = [44, 10, 66, 255];
const SHADOW: Colour = [50, 16, 24, 255];

#[derive(Clone, Copy)]
pub(super) enum Look {
    Moth,
    /// A moth over a chasm, which has no ground under it to light.
    HighMoth,
    Drop,
    Flock,
}

pub(super) const LOOKS: [Look; 4] = [Look::Moth, Look::HighMoth, Look::Drop, Look::Flock];

impl Look {
    pub(super) fn of(course: &Course, place: &Place) -> Self {
        match place.kind {
            Kind::Moth if course.gap_at(place.along).is_some() => Self::HighMoth,
            Kind::Moth => Self::Moth,
            Kind::Drop => Self::Drop,
            Kind::Flock => Self::Flock,
        }
    }
}

pub(super) fn draw(look: Look) -> impl Iterator<Item = RgbaImage> {
    (0..IMAGES).filter_map(move |image| {
        let mut canvas = Canvas(Pixmap::new(PIXELS, PIXELS)?);
        let turn = TAU * image as f32 / IMAGES as f32;
        match look {
            Look::Moth | Look::HighMoth => canvas.healthy_moth(turn, matches!(look, Look::Moth)),
            Look::Drop => canvas.glowing_drop(turn),
            Look::Flock => canvas.flock(turn),
        }
        RgbaImage::from_raw(PIXELS, PIXELS, canvas.0.take()).map(straight)
    })
}

struct Canvas(Pixmap);

impl Canvas {
    fn healthy_moth(&mut self, turn: f32, has_ground: bool) {
        let [x, y] = [0.05 * turn.sin(), -0.05 + 0.05 * (2.0 * turn).cos()];
        if has_ground {
            self.light_on_ground(x, GLOW);
        }
        self.puff([x, y], [0.62; 2], DEEP_GLOW, 0.5);
        self.puff([x, y], [0.5; 2], GLOW, 0.75);
        let place =
            Transform::from_translate(x, y).pre_rotate(9.0 * turn.cos()).pre_scale(0.4, 0.4);
        let spread = 0.72 + 0.28 * (4.0 * turn).cos();
        self.moth(place.pre_scale(1.06, 1.08), spread, [HUSK; 2]);
        self.moth(place, spread, [WHITE, PALE_GLOW]);
        self.veins(place.pre_scale(spread, 1.0));
        self.puff([x, y], [0.2; 2], WHITE, 0.8);
        for spark in 0..5u8 {
            let age = (turn / TAU + f32::from(spark) / 5.0).fract();
            let across = 0.3 * (2.4 * f32::from(spark)).sin();
            let opacity = (TAU / 2.0 * age).sin();
            self.puff([x + across, y + 0.15 + 0.4 * age], [0.04; 2], WHITE, opacity);
        }
    }

    fn glowing_drop(&mut self, turn: f32) {
        let y = -0.03 + 0.06 * turn.sin();
        self.light_on_ground(0.0, GLOW);
        self.puff([0.0, y], [0.55 + 0.04 * (2.0 * turn).sin(); 2], GLOW, 0.7);
        let mut path = PathBuilder::new();
        path.move_to(0.0, -1.5);
        path.cubic_to(0.35, -0.75, 0.95, -0.35, 0.95, 0.25);
        path.cubic_to(0.95, 1.4, -0.95, 1.4, -0.95, 0.25);
        path.cubic_to(-0.95, -0.35, -0.35, -0.75, 0.0, -1.5);
        let Some(path) = path.finish() else { return };
        let place = Transform::from_translate(0.0, y).pre_scale(0.24, 0.24);
        let colours = [WHITE, GLOW, [0, 170, 210, 255], [0, 80, 140, 255]];
        self.fill(&path, place, [0.0, 0.45], 1.35, &colours);
        self.puff([-0.1, y - 0.03], [0.05, 0.08], WHITE, 1.0);
    }

    fn flock(&mut self, turn: f32) {
        let mut random = Rng::with_seed(3);
        self.puff([0.0, HOVER as f32], [0.7, 0.28], SHADOW, 0.6);
        self.puff([0.0, 0.05], [0.68; 2], INFECTED, 0.6);
        self.puff([0.0, 0.15], [0.55; 2], MAGENTA, 0.55);
        for _ in 0..46 {
            let phase = TAU * random.f32();
            let way = if random.bool() { 1.0 } else { -1.0 };
            let height = 0.45 - 1.05 * random.f32().powf(1.3);
            let radius = 0.14 + 0.3 * random.f32();
            let (sin, cos) = (phase + way * turn).sin_cos();
            let size = (0.075 + 0.045 * random.f32()) * (1.0 + 0.15 * sin);
            let place = Transform::from_translate(radius * cos, height + 0.3 * radius * sin)
                .pre_rotate(-55.0 * way * sin)
                .pre_scale(size, size);
            let colours = match random.f32() < 0.45 {
                true => [[255, 130, 215, 255], MAGENTA],
                false => [[120, 30, 150, 255], INFECTED],
            };
            self.moth(place, 0.65 + 0.35 * (3.0 * phase + 6.0 * turn).sin(), colours);
        }
    }

    /// Draws a moth whose wings reach one unit from its body. `colours` are for the body and the wing tips.
    fn moth(&mut self, place: Transform, spread: f32, colours: [Colour; 2]) {
        let mut path = PathBuilder::new();
        for side in [-spread, spread] {
            path.move_to(0.0, -0.2);
            path.cubic_to(0.3 * side, -0.7, 0.9 * side, -0.85, 1.05 * side, -0.6);
            path.cubic_to(1.05 * side, -0.2, 0.8 * side, 0.05, 0.45 * side, 0.08);
            path.cubic_to(0.9 * side, 0.3, 0.6 * side, 0.85, 0.3 * side, 0.65);
            path.quad_to(0.1 * side, 0.5, 0.0, 0.25);
            path.close();
        }
        let body =
            tiny_skia::Rect::from_ltrb(-0.09, -0.42, 0.09, 0.5).and_then(PathBuilder::from_oval);
        for path in path.finish().iter().chain(&body) {
            self.fill(path, place, [0.0; 2], 1.1, &colours);
        }
    }

    /// Draws the veins in a healthy moth's wings, which look like the ribs of the seed's husk.
    fn veins(&mut self, place: Transform) {
        let mut path = PathBuilder::new();
        for [x, y] in [[0.85, -0.68], [0.95, -0.35], [0.62, 0.32], [0.36, 0.6]] {
            for side in [-1.0, 1.0] {
                path.move_to(0.0, 0.0);
                path.quad_to(0.4 * x * side, 0.75 * y, x * side, y);
            }
        }
        let stroke = Stroke { width: 0.04, ..Stroke::default() };
        let veins = path.finish().and_then(|path| path.stroke(&stroke, 40.0));
        veins.iter().for_each(|veins| self.fill(veins, place, [0.0; 2], 1.0, &[HUSK; 2]));
    }

    /// Draws a pool of light under the pickup, which shows where it is on the track.
    fn light_on_ground(&mut self, x: f32, colour: Colour) {
        self.puff([x, HOVER as f32], [0.62, 0.26], colour, 0.7);
        self.puff([x, HOVER as f32], [0.26, 0.1], DEEP_GLOW, 0.6);
    }

    /// Draws an ellipse that fades toward its edge.
    fn puff(&mut self, [x, y]: [f32; 2], [across, down]: [f32; 2], colour: Colour, opacity: f32) {
        let [r, g, b, _] = colour;
        let colours =
            [1.0, 0.84, 0.5, 0.16, 0.0].map(|share| [r, g, b, (255.0 * opacity * share) as u8]);
        let place = Transform::from_row(across, 0.0, 0.0, down, x, y);
        let Some(disc) = PathBuilder::from_circle(0.0, 0.0, 1.0) else { return };
        self.fill(&disc, place, [0.0; 2], 1.0, &colours);
    }

    /// Fills a path with a radial gradient, whose colours are evenly spaced out to `radius`.
    fn fill(
        &mut self,
        path: &Path,
        place: Transform,
        [x, y]: [f32; 2],
        radius: f32,
        colours: &[Colour],
    ) {
        let stop = |(at, &[r, g, b, a]): (usize, &Colour)| {
            GradientStop::new(at as f32 / (colours.len() - 1) as f32, Color::from_rgba8(r, g, b, a))
        };
        let centre = Point::from_xy(x, y);
        let stops = colours.iter().enumerate().map(stop).collect();
        let identity = Transform::identity();
        let shader = RadialGradient::new(centre, centre, radius, stops, SpreadMode::Pad, identity);
        let Some(shader) = shader else { return };
        let scale = PIXELS as f32 / SIDE as f32;
        let middle = PIXELS as f32 / 2.0;
        let place = place.post_scale(scale, scale).post_translate(middle, middle);
        let paint = Paint { shader, ..Paint::default() };
        self.0.fill_path(path, &paint, FillRule::Winding, place, None);
    }
}
