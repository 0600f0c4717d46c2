//! How large a graph fits in memory.

use anyhow::Result;
use indicatif::DecimalBytes;

use super::census::Census;
use super::context::{Context, WAVE};
use super::options::Algorithm;
use super::refusal::Refusal;
use super::space::Tag;
use crate::pack::limits;

/// For buffers, the probes and the heap's own waste.
const FIXED_BYTES: f64 = 8e6;
/// The budget that is named leaves a margin, since free memory varies from run to run.
const NAMED_SHARE: f64 = 0.9;

/// What decides the memory that a graph takes, apart from its size.
pub(super) struct Footprint {
    pub algorithm: Algorithm,
    pub chain: usize,
    /// Variables that are smoothed or retimed.
    pub solved: usize,
}

pub(super) struct Room {
    bytes: u64,
    /// The largest budget that fits.
    pub states: usize,
    /// The game is known to have more states than that.
    pub is_outgrown: bool,
}

impl Room {
    /// It samples the game only if the budget might not fit.
    pub(super) fn new(
        context: &Context,
        footprint: &Footprint,
        budget: usize,
        bytes: u64,
    ) -> Result<Self> {
        let fitting = |census: &Census| {
            let (mut fits, mut too_many) = (0, limits::STATES + 1);
            while fits + 1 < too_many {
                let states = fits.midpoint(too_many);
                let is_fitting = footprint.peak(context, census, states) <= bytes as f64;
                *(if is_fitting { &mut fits } else { &mut too_many }) = states;
            }
            fits
        };
        let mut census = Census { least_states: 0.0, is_short: true, class_share: 1.0 };
        if budget > fitting(&census) {
            census = Census::take(context)?;
        }
        let states = fitting(&census);
        Ok(Self { bytes, states, is_outgrown: census.least_states > states as f64 || states == 0 })
    }

    pub(super) fn refusal(&self, budget: usize) -> anyhow::Error {
        let named = (NAMED_SHARE * self.states as f64) as usize;
        let round = 10usize.pow(named.checked_ilog10().unwrap_or(0).saturating_sub(1));
        let remedy = match named / round * round {
            0 => "nor does any other; free some, or raise the limit".to_owned(),
            named => format!("about {named} would"),
        };
        Refusal::Unsuitable(format!(
            "a budget of {budget} states does not fit in the {} of memory that is free to this process; {remedy}",
            DecimalBytes(self.bytes)
        )).into()
    }
}

impl Footprint {
    /// The most bytes that tabulating holds at one time.
    fn peak(&self, context: &Context, census: &Census, budget: usize) -> f64 {
        let space = &context.space;
        let [values, axes, controls, chain, tag] = [
            8 * space.width,
            8 * space.counted().count(),
            space.controls,
            self.chain,
            size_of::<Tag>(),
        ]
        .map(|count| count as f64);
        let state = values + 4.0 * controls + tag + 1.0;
        let successor = 2.0 * values + tag + 72.0;
        // A search tree is rebuilt beside its old self, and each class has one.
        let indexed = 4.0 * (axes + 16.0) + 600.0 * census.class_share;
        // An attempt may overshoot by half, with room to grow, beside the best one so far.
        let attempts = 2.7 * state + 1.5 * (16.0 + 4.0 * controls);
        let (growing, wave) = match self.algorithm {
            Algorithm::Pq => {
                let queued = (controls - 1.0) * (values + 2.0 * tag + 112.0);
                (1.2 * state + indexed + queued, 0.0)
            }
            Algorithm::BfsPlus => {
                (attempts + 1.5 * indexed * (2.0 / chain).min(1.0), chain * (controls + 1.0))
            }
            Algorithm::Lattice => {
                // A wave's arrivals are held together, and a short game has few waves.
                let in_wave = if census.is_short || space.progress.is_none() { 0.7 } else { 0.02 };
                let arrivals = in_wave * controls * (successor + 3.0 * axes + 300.0);
                (1.15 * state + 2.0 * controls + (indexed + arrivals).max(2.0 * axes + 100.0), 0.0)
            }
            Algorithm::Sections => {
                // The runs to one section are held together, and a short game has few sections.
                let in_section = if census.is_short { 1.5 } else { chain / 40.0 };
                (attempts + in_section * (3.0 * (values + tag) + 600.0 / chain), 0.0)
            }
        };
        let solving = self.solved.min(rayon::current_num_threads());
        let smoothing = match self.solved {
            0 => 32.0,
            _ if self.algorithm == Algorithm::Lattice => 48.0 + 4.0 * controls,
            solved => 100.0 + 40.0 * controls + 16.0 * solved as f64 + 48.0 * solving as f64,
        };
        let per_state = growing.max(state + controls + smoothing);
        let in_wave = (budget as f64 * controls).min(WAVE as f64 * wave.max(controls));
        FIXED_BYTES + budget as f64 * per_state + in_wave * successor
    }
}
