//! Writes `graph.bin` for a graph of many states, with its rows packed into columns of few bits.

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::container::write_versioned;
use super::graph::bit_set;
use crate::pack::columns::{BLOCK_STATES, Layout, MOST_BITS, Strip};
use crate::pack::error::{At, Result};
use crate::pack::graph::{MAGIC, hash};
use crate::pack::limits::PACKED_VERSION;
use crate::pack::storage::GRAPH;
use crate::pack::tag;
use crate::pack::{Description, Outcome};

/// The number of blocks that are packed in parallel.
const BATCH: usize = 256;

pub(crate) struct PackedGraph<'a> {
    /// The description. `write` fills in its counts and its hash.
    pub about: Description,
    pub edges: &'a [u32],
    pub outcomes: &'a [Option<Outcome>],
    pub frames: &'a [u32],
    /// For each frame, the state that it is a picture of.
    pub drawn: &'a [u32],
    /// For each state, its index in the description's `shots`.
    pub shots: &'a [u32],
    /// Appends a state's gain for each loop, and then its variables, to a row.
    pub numbers: &'a (dyn Fn(u32, &mut Vec<f64>) + Sync),
    /// The step of each gain and variable. Its multiples take the fewest bits, but no value is rounded.
    pub steps: &'a [f64],
    /// True for each hub. This and `exact` are empty in a published level, which lacks both sections.
    pub hubs: &'a [bool],
    pub exact: &'a [bool],
}

impl PackedGraph<'_> {
    pub(crate) fn write(mut self, folder: &Path) -> Result<()> {
        let codes = Vec::from_iter(self.outcomes.iter().copied().map(Outcome::code));
        self.about.states = codes.len() as u32;
        self.about.controls = (self.edges.len() / codes.len()) as u32;
        self.about.frames = self.drawn.len() as u32;
        self.about.hash =
            hash(blake3::hash(bytemuck::cast_slice(self.edges)), blake3::hash(&codes));
        let path = folder.join(GRAPH);
        self.write_to(&path).at(&path)
    }

    fn write_to(&self, path: &Path) -> io::Result<()> {
        let steps = [&vec![1.0; Layout::of(&self.about).first_gain], self.steps].concat();
        let mut strips = Vec::new();
        let mut words = Vec::new();
        let firsts = Vec::from_iter((0..self.outcomes.len()).step_by(BLOCK_STATES));
        for firsts in firsts.chunks(BATCH) {
            let blocks: Vec<_> =
                firsts.par_iter().map(|&first| self.block(first, &steps)).collect();
            for (strip, own) in blocks.into_iter().flatten() {
                let first_word = words.len().try_into().map_err(|_| io::ErrorKind::FileTooLarge)?;
                strips.push(Strip { first_word, ..strip });
                words.extend(own);
            }
        }
        let about = serde_json::to_vec(&self.about)?;
        let hubs = bit_set(self.hubs);
        let exact = bit_set(self.exact);
        let mut sections: Vec<(_, &[u8])> = vec![
            (tag::ABOUT, &about),
            (tag::STEPS, bytemuck::cast_slice(&steps)),
            (tag::DRAWN, bytemuck::cast_slice(self.drawn)),
            (tag::STRIPS, bytemuck::cast_slice(&strips)),
            (tag::WORDS, bytemuck::cast_slice(&words)),
        ];
        if !hubs.is_empty() {
            sections.extend([(tag::HUBS, &hubs[..]), (tag::EXACT, &exact[..])]);
        }
        write_versioned(path, MAGIC, PACKED_VERSION, sections)
    }

    fn block(&self, first: usize, steps: &[f64]) -> Vec<(Strip, Vec<u64>)> {
        let controls = self.about.controls as usize;
        let mut rows = Vec::new();
        for state in first..self.outcomes.len().min(first + BLOCK_STATES) {
            let rest =
                [Outcome::code(self.outcomes[state]).into(), self.frames[state], self.shots[state]];
            let whole = self.edges[state * controls..][..controls].iter().chain(&rest);
            rows.extend(whole.map(|&number| f64::from(number)));
            (self.numbers)(state as u32, &mut rows);
        }
        pack_rows(&rows, steps).collect()
    }
}

/// Returns a block's size in the file. `rows` is its rows end to end, and `steps` its columns' steps.
pub(crate) fn packed_bytes(rows: &[f64], steps: &[f64]) -> usize {
    pack_rows(rows, steps).map(|(_, words)| size_of::<Strip>() + size_of_val(&words[..])).sum()
}

fn pack_rows(rows: &[f64], steps: &[f64]) -> impl Iterator<Item = (Strip, Vec<u64>)> {
    let column = |at: usize| Vec::from_iter(rows[at..].iter().step_by(steps.len()).copied());
    steps.iter().enumerate().map(move |(at, &step)| pack(&column(at), step))
}

/// Packs one column of a block without loss. It lists the values that are no multiple of the step, or all of
/// the values if that takes less space.
fn pack(values: &[f64], step: f64) -> (Strip, Vec<u64>) {
    let mut distinct = Vec::from_iter(values.iter().map(|value| value.to_bits()));
    distinct.sort_unstable();
    distinct.dedup();
    let multiples = values.iter().filter(|&&value| (value / step).fract() == 0.0);
    let base = multiples.copied().fold(f64::INFINITY, f64::min);
    let steps_to = |value: u64| {
        let count = ((f64::from_bits(value) - base) / step) as u32;
        let is_exact = (base + f64::from(count) * step).to_bits() == value;
        (is_exact && count < 1 << (MOST_BITS - 1)).then_some(count as usize)
    };
    let others =
        Vec::from_iter(distinct.iter().copied().filter(|&value| steps_to(value).is_none()));
    let counted =
        distinct.iter().filter_map(|&value| steps_to(value)).max().map_or(0, |most| most + 1);
    let bits_for = |codes: usize| codes.next_power_of_two().trailing_zeros() as usize;
    let size =
        |listed: usize, counted: usize| 64 * listed + values.len() * bits_for(listed + counted);
    let (listed, counted) = match size(others.len(), counted) <= size(distinct.len(), 0) {
        true => (others, counted),
        false => (distinct, 0),
    };

    let bits = bits_for(listed.len() + counted);
    let mut codes = vec![0; (values.len() * bits).div_ceil(64)];
    for (at, value) in values.iter().enumerate().filter(|_| bits > 0) {
        let past_list = |_| listed.len() + steps_to(value.to_bits()).unwrap_or(0);
        let code = listed.binary_search(&value.to_bits()).unwrap_or_else(past_list);
        let both = (code as u128) << (at * bits % 64);
        codes[at * bits / 64] |= both as u64;
        codes[(at * bits + bits - 1) / 64] |= (both >> 64) as u64;
    }
    let base = if counted > 0 { base } else { 0.0 };
    let strip = Strip { listed: listed.len() as u16, bits: bits as u8, base, ..Strip::default() };
    (strip, [listed, codes].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::{manifest, variable};
    use crate::pack::write::Staging;
    use crate::pack::{Kind, Pack, State};

    #[test]
    fn any_numbers_read_back_bit_for_bit() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20 {
            let states = random.usize(1..1500);
            let step = 2f64.powi(random.i32(-60..60));
            let odd = [0.0, -0.0, 0.1, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY, 5e-324];
            let spread = 1 << random.u32(1..62);
            let mut number = |kind: usize| match kind % 4 {
                0 => random.i64(-spread..spread) as f64 * step,
                1 => odd[random.usize(..odd.len())],
                2 => f64::from_bits(random.u64(..)),
                _ => step,
            };
            let rows = Vec::from_iter((0..states).map(|at| [0, 1, 2, 3, at].map(&mut number)));
            let edges = Vec::from_iter((0..2 * states).map(|_| random.u32(..states as u32)));
            let variables =
                ["a", "b", "c", "d", "e"].map(|name| variable(name, Kind::Continuous)).into();

            let folder = tempfile::tempdir().unwrap();
            let staging = Staging::new(&folder.path().join("pack"), false).unwrap();
            let graph = PackedGraph {
                about: Description { variables, shots: vec![Vec::new()], ..Description::default() },
                edges: &edges,
                outcomes: &vec![None; states],
                frames: &vec![0; states],
                drawn: &[0],
                shots: &vec![0; states],
                numbers: &|state, row| row.extend(rows[state as usize]),
                steps: &[step; 5],
                hubs: &vec![true; states],
                exact: &vec![true; 2 * states],
            };
            graph.write(staging.folder()).unwrap();
            staging.publish(&manifest(&["none", "go"])).unwrap();
            let pack = Pack::open(folder.path().join("pack")).unwrap();
            assert_eq!(*pack.graph().checked_edges().unwrap(), *edges);
            assert_eq!(pack.graph().compute_hash().unwrap(), pack.graph().about().hash);
            for (state, row) in (0..).zip(&rows) {
                let read = pack.values(State(state)).unwrap().into_iter().map(f64::to_bits);
                assert!(read.eq(row.map(f64::to_bits)), "{row:?}");
            }
        }
    }
}
