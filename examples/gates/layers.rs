//! Draws the game in layers. The player can then put the ball in each state's own place, under a bridge.

use mutoscope::game::Error;
use mutoscope::render::{DepthMap, Picture, PixelAnchors, Renderer};

use super::gates::{BALL, BALL_RADIUS, HALF_WIDTH, draw};

pub const BRIDGE: [u8; 3] = [120, 120, 130];
/// The distances from the camera, which looks straight down.
const BRIDGE_DEPTH: f32 = 8.0;
const BALL_DEPTH: f32 = 9.6;
const FLOOR_DEPTH: f32 = 10.0;

pub struct LayeredGates;

impl Renderer for LayeredGates {
    /// Lights are worked out from a few whole pictures, at a smaller size.
    fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
        states.iter().map(|state| picture(size, Some(state[0]), state[2])).collect()
    }

    fn render_plate(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        picture(size, None, state[2]).map(Some)
    }

    fn render_plate_with_depth(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<(Picture, DepthMap)>, Error> {
        let depth = |row| if is_bridge(size, row, state[2]) { BRIDGE_DEPTH } else { FLOOR_DEPTH };
        let distances = (0..size[1]).flat_map(|row| vec![depth(row); size[0] as usize]).collect();
        Ok(Some((picture(size, None, state[2])?, DepthMap::from_distances(size, distances)?)))
    }

    fn anchors(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, Error> {
        // Seen from above, the ground under the ball is at the ball's own place.
        let anchors = |state: &&[f64]| {
            let middle = ball_middle(size, state[0]).map(|pixels| pixels as f32);
            PixelAnchors { figure: middle, depth: BALL_DEPTH, light: middle }
        };
        Ok(Some(states.iter().map(anchors).collect()))
    }

    /// A figure is the whole ball, even under the bridge. The plate's depth hides it there.
    fn render_figures(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
        _: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        let figure = |state: &&[f64]| {
            let [x, y] = ball_middle(size, state[0]);
            let pixel = |column: u32, row: u32| {
                let distance = (f64::from(column) - x).hypot(f64::from(row) - y);
                let is_ball = distance < BALL_RADIUS * pixels_per_metre(size);
                [BALL[0], BALL[1], BALL[2], if is_ball { 255 } else { 0 }]
            };
            let rows =
                (0..size[1]).map(|row| (0..size[0]).flat_map(move |column| pixel(column, row)));
            Picture::from_rgba(size, rows.flatten().collect())
        };
        states.iter().map(figure).collect()
    }
}

fn picture(size: [u32; 2], ball_x: Option<f64>, ball_z: f64) -> Result<Picture, Error> {
    let mut bytes = draw(size, ball_x, ball_z);
    for (row, pixels) in (0..).zip(bytes.chunks_mut(3 * size[0] as usize)) {
        if is_bridge(size, row, ball_z) {
            pixels.as_chunks_mut().0.fill(BRIDGE);
        }
    }
    Picture::from_rgb(size, bytes)
}

/// The bridge crosses the track from 3 to 4.5 metres along it.
fn is_bridge(size: [u32; 2], row: u32, ball_z: f64) -> bool {
    let ahead = (ball_middle(size, 0.0)[1] - f64::from(row)) / pixels_per_metre(size);
    (3.0..4.5).contains(&(ball_z + ahead))
}

fn ball_middle(size: [u32; 2], x: f64) -> [f64; 2] {
    [(x + HALF_WIDTH) * pixels_per_metre(size), 0.75 * f64::from(size[1])]
}

fn pixels_per_metre([width, _]: [u32; 2]) -> f64 {
    f64::from(width) / (2.0 * HALF_WIDTH)
}
