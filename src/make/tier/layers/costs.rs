//! Counts what a job draws, and forecasts the whole job from a sample of it.

use std::time::Instant;

/// The number of things of one kind, and the time and the bytes that they took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub count: usize,
    pub seconds: f64,
    pub bytes: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Costs {
    /// The anchors of a frame.
    pub anchors: Cost,
    /// A plate with its depth.
    pub plates: Cost,
    pub figures: Cost,
    pub light_plates: Cost,
    pub lights: Cost,
}

impl Cost {
    /// Counts things that have been drawn since `started`.
    pub(super) fn add(&mut self, count: usize, bytes: usize, started: Instant) {
        self.join(Self { count, seconds: started.elapsed().as_secs_f64(), bytes: bytes as f64 });
    }

    fn join(&mut self, other: Self) {
        self.count += other.count;
        self.seconds += other.seconds;
        self.bytes += other.bytes;
    }
}

impl Costs {
    pub(super) fn join(&mut self, mut other: Self) {
        self.kinds().into_iter().zip(other.kinds()).for_each(|(own, other)| own.join(*other));
    }

    /// Returns the time and the bytes of as many things of each kind as these costs count, judging by the samples.
    pub(super) fn forecast(mut self, samples: &[Self]) -> Cost {
        let sum = |samples: &[Self]| {
            let mut sum = Self::default();
            samples.iter().for_each(|sample| sum.join(*sample));
            sum
        };
        let mut all = sum(samples);
        let mut later = sum(samples.get(1..).unwrap_or_default());
        let mut total = Cost::default();
        for ((planned, all), later) in self.kinds().into_iter().zip(all.kinds()).zip(later.kinds())
        {
            let times = |sample: &Cost| planned.count as f64 / sample.count.max(1) as f64;
            // The first sample's time includes whatever a renderer does only once.
            let timed: &Cost = if later.count > 0 { later } else { all };
            total.seconds += timed.seconds * times(timed);
            total.bytes += all.bytes * times(all);
        }
        total
    }

    fn kinds(&mut self) -> [&mut Cost; 5] {
        let Self { anchors, plates, figures, light_plates, lights } = self;
        [anchors, plates, figures, light_plates, lights]
    }
}
