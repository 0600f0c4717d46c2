//! The latency meter's figures, as JSON and as text.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::playback::devices::{Graphics, SoundBuffer, describe_refresh};
use crate::study::bench::spread::Spread;
use crate::support::text::counted;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Reading {
    /// The time at which the first picture was ready, by the meter's clock.
    #[serde(skip)]
    pub first_frame: Option<f64>,
    pub game_seconds: f64,
    pub real_seconds: f64,
    pub states: u64,
    pub late: u64,
    /// The number of states with no picture, which are left out of the hit rate and the latencies.
    pub without_picture: u64,
    /// The time for which the game stood still and waited for pictures.
    pub held_seconds: f64,
    /// The share of ticks whose picture was ready.
    pub hit_rate: Option<f64>,
    pub input_to_ready_ms: Option<Spread>,
    pub input_to_present_ms: Option<Spread>,
    pub cue_to_sound_ms: Option<Spread>,
    pub refresh_hz: f64,
    pub refresh_measured: bool,
    /// `graphics` and `sound_buffer` are `None` when there is no window.
    pub graphics: Option<Graphics>,
    pub sound_buffer: Option<SoundBuffer>,
    /// Maps a number of refreshes to the number of states that stayed on the screen for that long.
    pub refreshes_per_state: BTreeMap<u64, u64>,
    pub smaller_tier: Option<SmallerTier>,
    pub cpu_cores: Option<f64>,
    /// The peak of private memory.
    pub private_mb: Option<f64>,
    pub private_mb_by_minute: Vec<f64>,
}

/// Counts the states that were shown from a smaller tier than their best. The seconds are game time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct SmallerTier {
    pub states: u64,
    pub first_second: f64,
    pub last_second: f64,
}

impl Reading {
    /// Returns each figure's name and value, and leaves out figures that are not known yet.
    pub(crate) fn rows(&self) -> Vec<(&'static str, String)> {
        let times = |spread: Option<Spread>| {
            spread.map(|Spread { p50, p99, max, .. }| {
                format!("{p50:.2} ms; p99 {p99:.2}, max {max:.2}")
            })
        };
        let held = format!("held for {:.2} s", self.held_seconds);
        let smaller = self.smaller_tier.map(|SmallerTier { states, first_second, last_second }| {
            format!("{}, from {first_second:.1} s to {last_second:.1} s", counted(states, "state"))
        });
        let rows = [
            ("Late frames", Some(format!("{} of {}", self.late, self.states))),
            (
                "With no picture",
                (self.without_picture > 0).then(|| counted(self.without_picture, "state")),
            ),
            ("Input to ready", times(self.input_to_ready_ms)),
            ("Input to present", times(self.input_to_present_ms)),
            ("Cue to sound", times(self.cue_to_sound_ms)),
            ("Refreshes per state", self.cadence()),
            ("Look-ahead hits", self.hit_rate.map(|rate| format!("{}; {held}", percent(rate)))),
            ("Smaller tier", smaller),
            ("CPU", self.cpu_cores.map(|cores| format!("{:.0}% of one core", 100.0 * cores))),
            ("Private memory", self.private_mb.map(|size| format!("{size:.0} MB"))),
        ];
        let rows = rows.into_iter().filter_map(|(name, value)| Some((name, value?)));
        rows.chain(self.graphics.iter().flat_map(|graphics| self.device_rows(graphics))).collect()
    }

    fn device_rows(&self, graphics: &Graphics) -> [(&'static str, String); 5] {
        let software = if graphics.software { ", in software" } else { "" };
        let sound = self.sound_buffer.map(|buffer| buffer.to_string());
        [
            ("Back end", format!("{}{software}", graphics.backend)),
            ("Adapter", graphics.adapter.clone()),
            ("Present mode", graphics.present_mode.clone()),
            ("Refresh", describe_refresh(self.refresh_measured.then_some(self.refresh_hz))),
            ("Sound buffer", sound.unwrap_or("no sound device is open".to_owned())),
        ]
    }

    /// Describes the three commonest numbers of refreshes per state.
    fn cadence(&self) -> Option<String> {
        let mut counts = Vec::from_iter(&self.refreshes_per_state);
        counts.sort_by_key(|(_, states)| std::cmp::Reverse(**states));
        let total = self.refreshes_per_state.values().sum::<u64>() as f64;
        let shares = counts.iter().take(3).map(|(refreshes, states)| {
            format!("{refreshes} for {}", percent(**states as f64 / total))
        });
        let how = if self.refresh_measured { "" } else { ", assumed" };
        (total > 0.0).then(|| {
            format!("{} ({:.0} Hz{how})", Vec::from_iter(shares).join(", "), self.refresh_hz)
        })
    }
}

/// Formats a share as a percentage, and never rounds it to 0% or 100%.
fn percent(share: f64) -> String {
    match share {
        ..=0.0 | 1.0.. => format!("{:.0}%", 100.0 * share),
        _ => format!("{:.1}%", (100.0 * share).clamp(0.1, 99.9)),
    }
}
