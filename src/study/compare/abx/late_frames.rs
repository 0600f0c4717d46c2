//! Tests whether one arm has more late frames than the other, which could give X away.
//!
//! A trial's count covers all its presentations. A and B are played in every trial, and X is a coin toss, so
//! trials are grouped by the arm that X was. Any difference between the groups is due to the arms.

use indexmap::IndexMap;
use serde::Serialize;

use super::score::Side;
use crate::support::text::{counted, quoted};

/// The threshold in standard deviations, which chance exceeds either way about one time in twenty.
const THRESHOLD: f64 = 1.96;

/// The late frames in the scored trials of one pair of arms.
#[derive(Serialize)]
pub(crate) struct LateFrames {
    pub arms: [ArmTotals; 2],
    pub differ: bool,
}

/// The totals over the trials in which X was this arm.
#[derive(Serialize)]
pub(crate) struct ArmTotals {
    pub arm: String,
    pub trials: u64,
    pub late_frames: u64,
}

/// The late frames of each trial, grouped by pair of arms, then by participant, then by the arm that X was.
#[derive(Default)]
pub(super) struct LateFrameCounts(IndexMap<[String; 2], IndexMap<String, [Vec<u64>; 2]>>);

impl LateFrameCounts {
    pub(super) fn add(&mut self, participant: &str, [a, b]: [&str; 2], x: Side, count: u64) {
        // A study may make each arm A for half of its participants.
        let swapped = [b, a].map(str::to_owned);
        let (pair, arm) = match a != b && self.0.contains_key(&swapped) {
            true => (swapped, 1 - x as usize),
            false => ([a, b].map(str::to_owned), x as usize),
        };
        self.0.entry(pair).or_default().entry(participant.to_owned()).or_default()[arm].push(count);
    }

    pub(super) fn by_pair(&self) -> Vec<LateFrames> {
        let describe = |(names, people): (&[String; 2], &IndexMap<String, [Vec<u64>; 2]>)| {
            let totals = |arm: usize| {
                let counts = || people.values().flat_map(|counts| &counts[arm]);
                let trials = counts().count() as u64;
                let late_frames = counts().sum();
                ArmTotals { arm: names[arm].clone(), trials, late_frames }
            };
            LateFrames { arms: [0, 1].map(totals), differ: differ(people.values()) }
        };
        self.0.iter().map(describe).collect()
    }
}

/// Returns true if the arms differ, by the normal approximation to a permutation test. Trials are permuted
/// only within a participant, so a slow device neither hides a difference nor passes for one.
fn differ<'a>(people: impl Iterator<Item = &'a [Vec<u64>; 2]>) -> bool {
    let mut excess = 0.0;
    let mut variance = 0.0;
    for [a, b] in people.filter(|[a, b]| !a.is_empty() && !b.is_empty()) {
        let trials = (a.len() + b.len()) as f64;
        let mean = a.iter().chain(b).sum::<u64>() as f64 / trials;
        let deviation = |count: &u64| *count as f64 - mean;
        let squares: f64 = a.iter().chain(b).map(|count| deviation(count).powi(2)).sum();
        excess += b.iter().map(deviation).sum::<f64>();
        variance += a.len() as f64 * b.len() as f64 / (trials * (trials - 1.0)) * squares;
    }
    excess.abs() > THRESHOLD * variance.sqrt()
}

impl LateFrames {
    pub(super) fn in_words(&self) -> String {
        let [a, b] = self.arms.each_ref().map(|ArmTotals { arm, trials, late_frames }| {
            let mean = match trials {
                0 => "unknown".to_owned(),
                _ => format!("{:.1}", *late_frames as f64 / *trials as f64),
            };
            format!("{mean} when X was {} ({})", quoted(arm), counted(*trials, "trial"))
        });
        let verdict = if self.differ { " That is more than chance." } else { "" };
        format!("Late frames per trial: {a}, and {b}.{verdict}")
    }

    pub(super) fn warning(&self) -> Option<String> {
        let [a, b] = self.arms.each_ref().map(|totals| quoted(&totals.arm));
        self.differ.then(|| format!(
            "late frames differ between {a} and {b}, and may have given X away; run the study with a smaller --size, or with --plain"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the share of simulated studies that get a warning. Devices differ far more than arms do.
    fn share_warned_of(participants: u64, extra_in_b: u64) -> f64 {
        let mut random = fastrand::Rng::with_seed(1);
        let mut study = || {
            let mut counts = LateFrameCounts::default();
            for participant in (0..participants).flat_map(|participant| [participant; 16]) {
                let x = if random.bool() { Side::A } else { Side::B };
                let count = 100 * participant + random.u64(..10) + x as u64 * extra_in_b;
                counts.add(&participant.to_string(), ["A", "B"], x, count);
            }
            counts.by_pair()[0].differ
        };
        (0..2000).filter(|_| study()).count() as f64 / 2000.0
    }

    #[test]
    fn equal_arms_are_warned_of_one_time_in_twenty_and_unequal_ones_nearly_always() {
        for (participants, extra_in_b) in [(1, 8), (6, 3)] {
            assert!((0.03..0.07).contains(&share_warned_of(participants, 0)));
            assert!(share_warned_of(participants, extra_in_b) > 0.95);
        }
    }
}
