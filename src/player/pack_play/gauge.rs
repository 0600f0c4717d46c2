//! A meter, with the figures that F3 shows of it.

use crate::study::bench::meter::Meter;

/// In seconds. Each change lays the overlay out again.
const INTERVAL: f64 = 0.5;

pub(super) struct Gauge {
    pub meter: Meter,
    pub is_shown: bool,
    rows: Vec<(&'static str, String)>,
    /// The interval in which the rows were read, counted from 1.
    stamp: u64,
}

impl Gauge {
    pub(super) fn new(tick: f64, now: f64, is_shown: bool) -> Self {
        Self { meter: Meter::new(tick, now), is_shown, rows: Vec::new(), stamp: 0 }
    }

    pub(super) fn update(&mut self, now: f64) {
        let stamp = if self.is_shown { 1 + (now / INTERVAL) as u64 } else { 0 };
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.rows = if self.is_shown { self.meter.reading(now).rows() } else { Vec::new() };
        }
    }

    pub(super) fn rows(&self) -> &[(&'static str, String)] {
        &self.rows
    }

    pub(super) fn stamp(&self) -> u64 {
        self.stamp
    }
}
