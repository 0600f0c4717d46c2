//! Rounds a lattice's variables, as little as will let its states be stored in a few dozen bytes.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::growth::Record;
use crate::make::game::Kind;
use crate::make::game::soundtrack::Soundtrack;
use crate::make::tabulate::bounds::Bounds;
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::graph::Precision;
use crate::pack::BLOCK_STATES;
use crate::pack::write::packed_bytes;

/// For a state's edges, variables and gains, and its share of the probes. The rest takes under 4.
const MOST_BYTES: f64 = 35.0;
/// The most that the probes take. In a graph of few states they outweigh all else, and are not counted.
const PROBE_BYTES: f64 = 120_000.0;
const FEW: usize = 8192;
/// The parts into which a variable's usual step is cut at least, and a gain of one. The first that fits is used.
const PARTS: [[f64; 2]; 4] =
    [[2048.0, 2_097_152.0], [2048.0, 1024.0], [256.0, 1024.0], [32.0, 256.0]];
/// No variable's range is cut into more.
const MOST_PARTS: f64 = (1 << 28) as f64;
/// A larger graph that is not exact has errors far above any rounding, and its bytes matter.
const SMALL: usize = 100_000;
const SAMPLED_BLOCKS: usize = 128;
const SAMPLED_STATES: usize = 1 << 16;
/// A value that the sample has this often, such as the height of a floor, is kept as it is.
const COMMON: u32 = 4;
/// Of a usual step. Values that differ by less are the same.
const SAME: f64 = 1e-6;

struct Rounding {
    grid: f64,
    same: f64,
    common: HashMap<i64, f64>,
    is_clock: bool,
}

/// The start stays as it is, and so does all of a small or exact graph if that fits.
pub(super) fn round(context: &Context, draft: &mut Draft, record: &Record) -> Precision {
    let game = &context.simulator.description;
    let bounds = Bounds::of(&draft.values, draft.width);
    let cut_into = |[parts, gain_parts]: [f64; 2]| {
        let of = |at: usize| {
            let step = Some(record.steps[at])
                .filter(|&step| step > 0.0)
                .unwrap_or(bounds.range(at) / 100.0);
            let kind = game.variables[at].kind;
            let widest = (step / parts).max(bounds.range(at) / MOST_PARTS);
            // A clock that was not set afresh has few values.
            let is_kept = kind == Kind::Discrete || (kind == Kind::Clock && record.mistimed == 0);
            (!is_kept && step > 0.0).then(|| Rounding::new(draft, at, kind, step, widest))
        };
        let roundings: Vec<_> = (0..draft.width).into_par_iter().map(of).collect();
        let grids =
            roundings.iter().map(|each| each.as_ref().map_or(1.0, |each| each.grid)).collect();
        (Precision { grids, gain_grid: gain_parts.recip() }, roundings)
    };
    let probes = if draft.len() > FEW { PROBE_BYTES / draft.len() as f64 } else { 0.0 };
    let soundtrack = Soundtrack::new(game);
    let fits = |precision: &Precision, roundings: &[Option<Rounding>]| {
        bytes_a_state(draft, &soundtrack, precision, roundings) + probes <= MOST_BYTES
    };
    let is_small = record.is_exact || draft.len() <= SMALL;
    let (mut precision, mut roundings) = cut_into(PARTS[usize::from(!is_small)]);
    if draft.len() < BLOCK_STATES || (is_small && fits(&precision, &[])) {
        return precision;
    }
    for &parts in &PARTS[1..] {
        if fits(&precision, &roundings) {
            break;
        }
        (precision, roundings) = cut_into(parts);
    }
    let states = draft.values[draft.width..].par_chunks_mut(draft.width);
    states.for_each(|state| round_state(state, &roundings));
    precision
}

fn round_state(state: &mut [f64], roundings: &[Option<Rounding>]) {
    for (value, rounding) in state.iter_mut().zip(roundings) {
        *value = rounding.as_ref().map_or(*value, |rounding| rounding.apply(*value));
    }
}

fn bytes_a_state(
    draft: &Draft,
    soundtrack: &Soundtrack,
    precision: &Precision,
    roundings: &[Option<Rounding>],
) -> f64 {
    let stride = draft.len().div_ceil(SAMPLED_BLOCKS * BLOCK_STATES) * BLOCK_STATES;
    let steps = [precision.steps(soundtrack), vec![1.0; draft.controls]].concat();
    let mut bytes = 0;
    let mut states = 0;
    for first in draft.states().step_by(stride) {
        let mut rows = Vec::new();
        for state in draft.states().skip(first as usize).take(BLOCK_STATES) {
            let mut values = draft.state(state).to_vec();
            round_state(&mut values, roundings);
            precision.add_numbers(soundtrack, &values, &mut rows);
            rows.extend(draft.targets(state).iter().copied().map(f64::from));
        }
        bytes += packed_bytes(&rows, &steps);
        states += rows.len() / steps.len();
    }
    bytes as f64 / states as f64
}

impl Rounding {
    fn new(draft: &Draft, at: usize, kind: Kind, step: f64, widest: f64) -> Self {
        let grid = f64::from_bits(widest.max(f64::MIN_POSITIVE).to_bits() >> 52 << 52);
        let mut rounding =
            Self { grid, same: SAME * step, common: HashMap::new(), is_clock: kind == Kind::Clock };
        let mut counts = HashMap::<i64, u32>::new();
        for state in draft.states().step_by(draft.len().div_ceil(SAMPLED_STATES)) {
            let value = draft.state(state)[at];
            let count = counts.entry(rounding.key(value)).or_default();
            *count += 1;
            if *count == COMMON {
                rounding.common.insert(rounding.key(value), value);
            }
        }
        rounding
    }

    fn key(&self, value: f64) -> i64 {
        (value / self.same).round() as i64
    }

    fn apply(&self, value: f64) -> f64 {
        // Always one way, or it could come to run backward.
        if self.is_clock {
            return (value / self.grid).ceil() * self.grid;
        }
        let common =
            self.common.get(&self.key(value)).filter(|&common| (common - value).abs() <= self.same);
        // Only zero rounds to zero, so that a timer stays running.
        let rounded =
            Some((value / self.grid).round() * self.grid).filter(|&rounded| rounded != 0.0);
        common.copied().or(rounded).unwrap_or(if value > 0.0 { self.grid } else { 0.0 })
    }
}
