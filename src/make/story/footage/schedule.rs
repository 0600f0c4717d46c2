//! Gives each picture of a clip the tick on which it first shows. A schedule does not depend on the cut, so
//! cuts that meet neither share a picture nor skip one.

use crate::pack::FrameRate;

/// A picture may show up to this many ticks early or late, if that gives it a tick of its own.
const SLACK: u32 = 3;
/// A tiny offset, in seconds, that keeps rounding errors from deciding a tie between two ticks.
const TIE: f64 = 5e-6;

pub(super) struct Schedule {
    /// The time in the clip at which each picture begins. `ticks` has the tick on which each first shows.
    starts: Vec<f64>,
    ticks: Vec<u32>,
    pub seconds: f64,
    /// The clip's length in ticks.
    pub length: u32,
}

impl Schedule {
    /// Puts each picture on the tick nearest to its start. `starts` must be in rising order, and not be empty.
    pub(super) fn nearest(starts: Vec<f64>, seconds: f64, fps: FrameRate) -> Self {
        let ticks = starts.iter().map(|start| ((start + TIE) * fps.per_second()).round() as u32);
        Self::new(ticks.collect(), starts, seconds, fps)
    }

    /// Schedules numbered images, each of which shows from the first tick at or after its time.
    pub(super) fn even(count: usize, rate: FrameRate, fps: FrameRate) -> Self {
        let starts = Vec::from_iter((0..count).map(|at| at as f64 * rate.tick_seconds()));
        let ticks = starts.iter().map(|start| (start * fps.per_second() - TIE).ceil() as u32);
        Self::new(ticks.collect(), starts, count as f64 * rate.tick_seconds(), fps)
    }

    /// Moves pictures from their `due` ticks so that the first and last show, and the others if ticks suffice.
    fn new(due: Vec<u32>, starts: Vec<f64>, seconds: f64, fps: FrameRate) -> Self {
        let count = due.len();
        let length = ((seconds * fps.per_second()).round() as u32).max(count.min(2) as u32);
        let slack = if count <= length as usize { SLACK } else { 0 };
        let mut ticks = vec![0_u32; count];
        for at in 1..count {
            let free = ticks[at - 1].saturating_add(1).min(due[at].saturating_add(slack));
            ticks[at] = due[at].max(free).max(1);
        }
        let mut next = length;
        for at in (1..count).rev() {
            let earliest = due[at].saturating_sub(slack).clamp(1, next.min(length - 1));
            ticks[at] = ticks[at].min(next - 1).max(earliest);
            next = ticks[at];
        }
        Self { starts, ticks, seconds, length }
    }

    pub(super) fn pictures(&self) -> usize {
        self.starts.len()
    }

    /// Returns the number of pictures that never show.
    pub(super) fn left_out(&self) -> usize {
        self.ticks.windows(2).filter(|pair| pair[0] == pair[1]).count()
    }

    pub(super) fn picture_on(&self, tick: u32) -> usize {
        self.ticks.partition_point(|&first| first <= tick) - 1
    }

    /// Returns the picture that begins nearest to `time`.
    pub(super) fn picture_near(&self, time: f64) -> usize {
        let after = self.starts.partition_point(|&start| start < time).min(self.starts.len() - 1);
        let before = after.saturating_sub(1);
        if time - self.starts[before] < self.starts[after] - time { before } else { after }
    }

    pub(super) fn start_of(&self, picture: usize) -> f64 {
        self.starts[picture]
    }

    pub(super) fn tick_of(&self, picture: usize) -> u32 {
        self.ticks[picture]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_always_show_and_so_does_every_picture_of_a_clip_with_a_jittery_rate() {
        let mut random = fastrand::Rng::with_seed(1);
        let fps = FrameRate::DEFAULT;
        for _ in 0..3000 {
            let count = random.usize(1..60);
            let rate = [1.0, 24.0, 30.0, 50.0, 240.0][random.usize(..5)];
            let starts =
                Vec::from_iter((0..count).map(|at| (at as f64 + 0.9 * random.f64()) / rate));
            let schedule = Schedule::nearest(starts.clone(), count as f64 / rate, fps);
            let shown = Vec::from_iter((0..schedule.length).map(|tick| schedule.picture_on(tick)));
            assert!(shown.is_sorted() && shown[0] == 0 && shown.last() == Some(&(count - 1)));
            assert_eq!(shown.chunk_by(usize::eq).count(), count - schedule.left_out());
            assert!(rate > 30.0 || schedule.left_out() == 0, "{starts:?}");
            for (at, start) in starts.iter().enumerate().skip(1) {
                assert!((f64::from(schedule.tick_of(at)) - 30.0 * start).abs() <= 3.6);
                assert_eq!(schedule.picture_near(start + 1e-9), at);
            }
        }
    }
}
