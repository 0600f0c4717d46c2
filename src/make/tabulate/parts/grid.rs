//! Rounds a part's values to a grid, in such a way that the errors do not add up.
//!
//! A *place* is a variable that says where the hero is, and a *speed* is any other that is rounded. A place's
//! *rest point* is where it would stop if the controls were let go. Speeds are rounded with the rest point held
//! fixed, so their errors fade. Only the rounding of the rest point lasts, and that is dithered.

/// The ticks after which the dither repeats. It bounds the number of tables of moves that a part needs.
const DITHER_BITS: u32 = 6;

/// The default grid rounds nothing. Each `at` is a position among the part's variables.
#[derive(Clone, Default)]
pub(super) struct Grid {
    pub speeds: Vec<Speed>,
    pub places: Vec<Place>,
}

#[derive(Clone)]
pub(super) struct Speed {
    pub at: usize,
    pub step: f64,
    /// The share of a difference in this speed that is left a tick later.
    pub persistence: f64,
    /// The highest speed from which friction alone brings the hero to rest in one tick.
    pub gentle: f64,
}

#[derive(Clone)]
pub(super) struct Place {
    pub at: usize,
    pub step: f64,
    /// The start's rest point, which lies on the grid.
    pub origin: f64,
    /// For each speed, how far one unit of it moves the rest point.
    pub leads: Vec<f64>,
}

/// The values of a part's variables.
#[derive(Clone)]
pub(super) struct Point {
    pub values: Vec<f64>,
    /// True if the places are as the game gave them, because it stopped the hero there. A game may ask whether
    /// the hero is exactly on a floor, so such a place is not rounded.
    pub is_stopped: bool,
}

/// The two points of the grid that an arrival lies between.
pub(super) struct Rounded {
    pub points: [Point; 2],
    /// How far the arrival is from the first point to the second, from 0 to 1.
    pub share: f64,
}

/// Returns which of two points a tick rounds to. Over the ticks, the second is taken as often as `share` says.
pub(super) fn dithered(share: f64, tick: usize) -> usize {
    let turn = (tick as u32).reverse_bits() >> (u32::BITS - DITHER_BITS);
    usize::from(share > (f64::from(turn) + 0.5) / f64::from(1 << DITHER_BITS))
}

impl Place {
    pub(super) fn rest_point(&self, speeds: &[Speed], values: &[f64]) -> f64 {
        let ahead = self.leads.iter().zip(speeds).map(|(lead, speed)| lead * values[speed.at]);
        values[self.at] + ahead.sum::<f64>()
    }
}

impl Speed {
    fn round(&self, before: f64, after: f64) -> f64 {
        let [from, to] = [before, after].map(|value| (value / self.step).round());
        let change = (after - before) / self.step;
        // A speed that nears its limit changes by under half a step, and rounding alone would hold it short.
        let is_held_short = from == to && change.abs() > (1.0 - self.persistence) / 2.0;
        (if is_held_short { to + change.signum() } else { to }) * self.step + 0.0
    }
}

impl Grid {
    pub(super) fn is_exact(&self) -> bool {
        self.speeds.is_empty() && self.places.is_empty()
    }

    /// Returns the point of a part's start.
    pub(super) fn start(&self, values: Vec<f64>) -> Point {
        Point { is_stopped: self.is_at_rest(&values), values }
    }

    /// Returns the arrival with its places kept, if the hero is at rest in it.
    pub(super) fn stopped(&self, source: &Point, arrival: &[f64]) -> Option<Point> {
        let values = self.is_at_rest(arrival).then(|| self.round_speeds(source, arrival))?;
        Some(Point { values, is_stopped: true })
    }

    /// Rounds what the game gave for a step from `source`.
    pub(super) fn round(&self, source: &Point, arrival: &[f64]) -> Rounded {
        let is_fast = |speed: &Speed| source.values[speed.at].abs() > speed.gentle;
        let may_stop = source.is_stopped
            || (!self.is_at_rest(&source.values) && self.speeds.iter().any(is_fast));
        if let Some(point) = self.stopped(source, arrival).filter(|_| may_stop) {
            return Rounded::alone(point);
        }
        let mut point = Point { values: self.round_speeds(source, arrival), is_stopped: false };
        let steps_to =
            |place: &Place| (place.rest_point(&self.speeds, arrival) - place.origin) / place.step;
        for place in &self.places {
            self.set(place, steps_to(place).round(), &mut point.values);
        }
        let Some(place) = self.places.first() else { return Rounded::alone(point) };
        let steps = steps_to(place);
        let never_flips = (steps - steps.round()).abs() < 0.5 / f64::from(1 << DITHER_BITS);
        // Leaving a stop rounds only once, so the nearest point is the best.
        if never_flips || source.is_stopped {
            return Rounded::alone(point);
        }
        let points = [steps.floor(), steps.ceil()].map(|steps| {
            let mut point = point.clone();
            self.set(place, steps, &mut point.values);
            point
        });
        Rounded { points, share: steps - steps.floor() }
    }

    /// Sets a place so that its rest point is a number of steps from the origin.
    fn set(&self, place: &Place, steps: f64, values: &mut [f64]) {
        values[place.at] = 0.0;
        values[place.at] =
            place.origin + steps * place.step - place.rest_point(&self.speeds, values);
    }

    fn round_speeds(&self, source: &Point, arrival: &[f64]) -> Vec<f64> {
        let mut values = arrival.to_vec();
        for speed in &self.speeds {
            values[speed.at] = speed.round(source.values[speed.at], arrival[speed.at]);
        }
        values
    }

    /// True if some speed moves a place, and every such speed is zero.
    fn is_at_rest(&self, values: &[f64]) -> bool {
        let moves = |&at: &usize| self.places.iter().any(|place| place.leads[at] != 0.0);
        let mut moving = (0..self.speeds.len()).filter(moves).peekable();
        moving.peek().is_some() && moving.all(|at| values[self.speeds[at].at] == 0.0)
    }
}

impl Rounded {
    pub(super) fn alone(point: Point) -> Self {
        Self { points: [point.clone(), point], share: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dithering_a_steady_push_does_not_add_up() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let share = random.f64();
            let first = random.usize(..1000);
            let mut error = 0.0;
            for tick in first..first + 64 {
                error += dithered(share, tick) as f64 - share;
                assert!(error.abs() < 3.0, "{error} steps for {share} from tick {first}");
            }
            assert!(error.abs() <= 0.5, "{error} steps for {share}");
        }
    }

    #[test]
    fn a_speed_reaches_the_step_that_is_nearest_to_its_limit_and_stays() {
        let speed = Speed { at: 0, step: 0.1, persistence: 0.9, gentle: 0.0 };
        for (limit, nearest) in [(0.0, 0.0), (1.23, 1.2), (-2.87, -2.9)] {
            let step = |value: f64| speed.round(value, limit + 0.9 * (value - limit));
            let settled = (0..200).fold(2.0, |value, _| step(value));
            assert!((settled - nearest).abs() < 1e-9 && step(settled) == settled, "{settled}");
        }
    }
}
