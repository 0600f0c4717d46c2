//! Draws a map from above, for a game with no pictures. Every arm is drawn on the same map.

use anyhow::Result;
use image::{Rgb, RgbImage};

use super::comparison::Comparison;
use crate::make::tabulate::simulator::{BATCH, Simulator};
use crate::pack::{Outcome, State};
use crate::support::progress::Progress;

/// The number of cells across the map. A map that scrolls may be up to `MOST_SCREENS` times as long.
const CELLS: f64 = 96.0;
const MOST_SCREENS: f64 = 200.0;
/// A state marks all cells within this distance, so that a sparse graph still gives unbroken ground.
const SPREAD: isize = 2;
/// The share of the picture's width or height that the map's breadth takes.
const FILL: f64 = 0.8;
/// The hero's place along a picture that scrolls, as a share of the picture's length.
const STANDING: f64 = 0.3;

/// The ground is mapped by this many runs of the live game, each of this many ticks.
const MAPPING_RUNS: usize = 4096;
const MAPPING_TICKS: usize = 40;

/// The kinds of ground. Where two fall on one cell, the later kind shows.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ground {
    Void,
    Open,
    Goal,
    Hazard,
}

const GROUND_COLOURS: [[u8; 3]; 4] = [[22, 26, 34], [58, 68, 84], [50, 140, 90], [170, 56, 70]];
const HERO: [u8; 3] = [255, 255, 255];
const GHOST: [u8; 3] = [255, 208, 110];

pub(crate) struct PlainView {
    /// The variable and its scale factor for each direction of the picture: right, and up.
    axes: [Option<(usize, f64)>; 2],
    /// The direction in which the picture follows the hero.
    scrolls: Option<usize>,
    least: [f64; 2],
    /// A cell's size, in the game's weighted units.
    cell: [f64; 2],
    counts: [usize; 2],
    ground: Vec<Ground>,
}

impl PlainView {
    pub(crate) fn new(comparison: &Comparison, watcher: &dyn Progress) -> Result<Self> {
        let progress = comparison.space.progress;
        let direction = |axis| progress.filter(|(at, _)| *at == axis).map_or(1.0, |(_, sign)| sign);
        let factor = |axis| direction(axis) * comparison.description.unit(axis);
        let axes = comparison.plane().map(|axis| axis.map(|axis| (axis, factor(axis))));
        let is_progress = |axis: &Option<_>| axis.is_some() && *axis == comparison.progress_axis();
        let scrolls = comparison.plane().iter().position(is_progress);
        let mut least = [f64::MAX; 2];
        let mut most = [f64::MIN; 2];
        let points = sample_ground(comparison, axes, watcher)?;
        for (point, _) in &points {
            least = [0, 1].map(|at| least[at].min(point[at]));
            most = [0, 1].map(|at| most[at].max(point[at]));
        }
        let extent = [0, 1].map(|at| (most[at] - least[at]).clamp(1e-100, 1e100));
        let hairline = 1e-9 * extent[0].max(extent[1]);
        let extent = extent.map(|extent| extent.max(hairline));
        // A map that scrolls keeps its proportions, unless it is only a line. Any other fills the picture.
        let cell = match scrolls {
            Some(along) => {
                let across = extent[1 - along];
                let width = if across > hairline { across } else { extent[along] / 10.0 };
                [0, 1].map(|at| if at == along { width.max(extent[at] / MOST_SCREENS) } else { width } / CELLS)
            }
            None => extent.map(|extent| extent / CELLS),
        };
        let counts = [0, 1].map(|at| (extent[at] / cell[at]) as usize + 1 + 2 * SPREAD as usize);
        let least = [0, 1].map(|at| least[at] - SPREAD as f64 * cell[at]);
        let ground = vec![Ground::Void; counts[0] * counts[1]];
        let mut view = Self { axes, scrolls, least, cell, counts, ground };
        for (point, outcome) in points {
            let ground = match outcome {
                None => Ground::Open,
                Some(Outcome::Win) => Ground::Goal,
                Some(Outcome::Lose) => Ground::Hazard,
            };
            view.mark(view.in_cells(point), ground);
        }
        Ok(view)
    }

    pub(crate) fn draw(&self, size: [u32; 2], state: &[f64], ghost: Option<&[f64]>) -> RgbImage {
        let sides = size.map(f64::from);
        let hero = self.in_cells(place(self.axes, state));
        let scale = match self.scrolls {
            Some(along) => [(FILL * sides[1 - along]).min(0.9 * sides[along]) / CELLS; 2],
            None => sides.map(|side| FILL * side / CELLS),
        };
        // `corner` is the cell at the picture's bottom left.
        let corner = [0, 1].map(|at| match Some(at) == self.scrolls {
            true => hero[at] - STANDING * sides[at] / scale[at],
            false => (self.counts[at] as f64 - sides[at] / scale[at]) / 2.0,
        });
        let cells = |at: usize| {
            let cell =
                |pixel: u32| (corner[at] + (f64::from(pixel) + 0.5) / scale[at]).floor() as isize;
            Vec::from_iter((0..size[at]).map(cell))
        };
        let columns = cells(0);
        let rows = cells(1);
        let mut picture = RgbImage::from_fn(size[0], size[1], |x, y| {
            let column = columns[x as usize];
            let row = rows[(size[1] - 1 - y) as usize];
            let ground = self.index(column, row).map_or(Ground::Void, |at| self.ground[at]);
            // A chequered pattern shows motion where the ground is even.
            let shade = 7 * ((column.div_euclid(12) ^ row.div_euclid(12)) & 1) as u8;
            Rgb(GROUND_COLOURS[ground as usize].map(|channel| channel + shade))
        });
        let marks = ghost.map(|ghost| (self.in_cells(place(self.axes, ghost)), GHOST, 1.3));
        for (cell, colour, weight) in marks.into_iter().chain([(hero, HERO, 1.0)]) {
            let [x, y] = [0, 1].map(|at| (cell[at] - corner[at]) * scale[at]);
            disc(&mut picture, [x, sides[1] - y], weight * 0.022 * sides[0].min(sides[1]), colour);
        }
        picture
    }

    fn in_cells(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|at| ((point[at] - self.least[at]) / self.cell[at]).clamp(-1e9, 1e9))
    }

    fn index(&self, column: isize, row: isize) -> Option<usize> {
        let column = usize::try_from(column).ok()?;
        let row = usize::try_from(row).ok()?;
        (column < self.counts[0] && row < self.counts[1]).then(|| row * self.counts[0] + column)
    }

    fn mark(&mut self, [x, y]: [f64; 2], ground: Ground) {
        let spread = if ground == Ground::Hazard { SPREAD - 1 } else { SPREAD };
        for row in y as isize - spread..=y as isize + spread {
            for column in x as isize - spread..=x as isize + spread {
                if let Some(at) = self.index(column, row).filter(|&at| self.ground[at] < ground) {
                    self.ground[at] = ground;
                }
            }
        }
    }
}

/// Returns the places of the first pack's states, and of short live runs from them. If the ground were made
/// of the pack's states alone, only the live arm would ever leave it, which would give that arm away.
fn sample_ground(
    comparison: &Comparison,
    axes: [Option<(usize, f64)>; 2],
    progress: &dyn Progress,
) -> Result<Vec<([f64; 2], Option<Outcome>)>> {
    let graph = comparison.reference()?.graph();
    let game = &comparison.description;
    let mut random = fastrand::Rng::with_seed(1);
    let mut points = Vec::new();
    let mut states = Vec::new();
    let mut controls = Vec::new();
    let known = Vec::from_iter(graph.all_or_sample());
    for &state in &known {
        points.push((place(axes, &graph.values(state)?), graph.outcome(state)?));
    }
    for run in 0..MAPPING_RUNS {
        // A graph has few states near its start, so some runs always begin there.
        let state = if run % 32 == 0 {
            State::START
        } else {
            known[random.u32(..known.len() as u32) as usize]
        };
        if graph.outcome(state)?.is_none() {
            states.extend(&*graph.values(state)?);
            controls.push(random.usize(..game.controls.len()));
        }
    }
    progress.stage("Mapping the ground", Some(MAPPING_TICKS as u64));
    for _ in 0..MAPPING_TICKS {
        progress.advance(1)?;
        if controls.is_empty() {
            break;
        }
        let mut outcomes = Vec::new();
        let batch = *BATCH.end();
        for (states, controls) in
            states.chunks_mut(batch * game.start.len()).zip(controls.chunks(batch))
        {
            outcomes.extend(Simulator::step_batch(&*comparison.game, game, states, controls)?);
        }
        let stepped = std::mem::take(&mut states);
        let held = std::mem::take(&mut controls);
        for ((state, control), outcome) in
            stepped.chunks_exact(game.start.len()).zip(held).zip(outcomes)
        {
            points.push((place(axes, state), outcome));
            if outcome.is_none() {
                states.extend(state);
                let changes = random.u8(..16) == 0;
                controls.push(if changes { random.usize(..game.controls.len()) } else { control });
            }
        }
    }
    Ok(points)
}

fn place(axes: [Option<(usize, f64)>; 2], state: &[f64]) -> [f64; 2] {
    axes.map(|axis| axis.map_or(0.0, |(at, factor)| state[at] * factor))
}

/// Draws a disc with a soft edge, so that it can move by less than a pixel.
fn disc(picture: &mut RgbImage, centre: [f64; 2], radius: f64, colour: [u8; 3]) {
    let span = |at: usize, side: u32| {
        (centre[at] - radius - 1.0) as u32..((centre[at] + radius + 2.0) as u32).min(side)
    };
    for y in span(1, picture.height()) {
        for x in span(0, picture.width()) {
            let distance = (f64::from(x) + 0.5 - centre[0]).hypot(f64::from(y) + 0.5 - centre[1]);
            let cover = (radius + 0.5 - distance).clamp(0.0, 1.0);
            for (channel, own) in picture[(x, y)].0.iter_mut().zip(colour) {
                let behind = f64::from(*channel);
                *channel = (behind + (f64::from(own) - behind) * cover).round() as u8;
            }
        }
    }
}
