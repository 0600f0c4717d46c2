//! Small random graphs by parts, and the same graphs state by state, to hold fast queries to plain ones.

use fastrand::Rng;

use super::{Interval, Look, Move, Parts, Stage};
use crate::pack::testing::{TestPack, variable};
use crate::pack::write::{JointTableBuilder, ListBuilder, write_parts};
use crate::pack::{Description, Kind, Part, State};

/// Each pose and place of a random graph is below this number, and each rank below `RANKS`.
const LOOKS: u16 = 2;
const RANKS: u16 = 12;

/// The sections of a graph by parts, which a test may damage before it makes the pack.
pub(crate) struct RandomParts {
    pub about: Description,
    pub starts: Vec<u32>,
    pub rail: Vec<f64>,
    pub shots: Vec<u32>,
    pub stages: Vec<Stage>,
    pub ranks: Vec<u16>,
    pub looks: Vec<Look>,
    pub values: Vec<f64>,
    pub moves: ListBuilder<Move>,
    pub outcomes: ListBuilder<Interval>,
    pub frames: ListBuilder<Interval>,
    pub drawn: Vec<u32>,
}

/// Makes a pack of one to three parts. The last part has `x`, the first of several has `hop`, and the rail is `y`,
/// which is the tick.
pub(crate) fn random_pack(seed: u64) -> TestPack {
    RandomParts::new(seed).pack()
}

impl RandomParts {
    pub(crate) fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let count = random.usize(1..=3);
        let ticks = random.usize(2..9);
        let mut graph = Self {
            about: description(count, random),
            starts: Vec::new(),
            rail: (0..ticks).map(|tick| tick as f64).collect(),
            shots: vec![0; ticks],
            stages: Vec::new(),
            ranks: Vec::new(),
            looks: Vec::new(),
            values: Vec::new(),
            moves: ListBuilder::default(),
            outcomes: ListBuilder::default(),
            frames: ListBuilder::default(),
            drawn: Vec::new(),
        };
        graph.add_stages(ticks, random);
        graph.add_outcomes(random);
        graph.add_frames();
        graph
    }

    pub(crate) fn pack(&self) -> TestPack {
        TestPack::of_graph(|folder| write_parts(&self.parts(), &self.drawn, folder).unwrap())
    }

    fn parts(&self) -> Parts<'_> {
        Parts {
            about: &self.about,
            starts: &self.starts,
            rail: &self.rail,
            shots: &self.shots,
            stages: &self.stages,
            ranks: &self.ranks,
            looks: &self.looks,
            values: &self.values,
            moves: self.moves.rows(),
            outcomes: self.outcomes.rows(),
            frames: self.frames.rows(),
        }
    }

    /// Half of the stages share their cells with the tick before. Every stage has each pose at each place.
    fn add_stages(&mut self, ticks: usize, random: &mut Rng) {
        let count = self.about.parts.len();
        let mut states = 0;
        for at in 0..ticks * count {
            let most = if at % count == count - 1 { 200 / count as u32 } else { 5 };
            let stage = match at.checked_sub(count).filter(|_| random.bool()) {
                Some(before) => self.stages[before],
                None => self.add_cells(random.u32(u32::from(LOOKS * LOOKS)..=most), random),
            };
            self.stages.push(stage);
        }
        for tick in self.stages.chunks(count) {
            self.starts.push(states);
            states += tick.iter().map(|stage| stage.cells).product::<u32>();
        }
        for at in 0..(ticks - 1) * count {
            let [cells, next] = [at, at + count].map(|at| self.stages[at].cells as u16);
            self.stages[at].first_moves = self.moves.rows().ends.len() as u32;
            (0..3).for_each(|_| self.moves.push(&random_moves(cells, next, random)));
        }
    }

    fn add_cells(&mut self, cells: u32, random: &mut Rng) -> Stage {
        let first = self.ranks.len() as u32;
        let look = |cell: u16| Look { pose: cell % LOOKS, place: cell / LOOKS % LOOKS, shots: 0 };
        let mut looks = Vec::from_iter((0..cells as u16).map(look));
        random.shuffle(&mut looks);
        self.looks.extend(looks);
        self.ranks.extend((0..cells).map(|_| random.u16(..RANKS)));
        self.values.extend((0..cells).map(|_| f64::from(random.u8(..40))));
        Stage { cells, first_cell: first, first_value: first, first_moves: 0 }
    }

    fn add_outcomes(&mut self, random: &mut Rng) {
        fn row(table: &mut JointTableBuilder, keys: usize, codes: &[u32], random: &mut Rng) -> u32 {
            let mut intervals = Vec::new();
            for first in (0..RANKS.into()).step_by(random.usize(2..8)) {
                intervals.push(match keys {
                    1 => Interval { first, add: codes[random.usize(..codes.len())], next: 0 },
                    _ => Interval { first, add: 0, next: row(table, keys - 1, codes, random) },
                });
            }
            table.row(intervals)
        }
        let mut table = JointTableBuilder::default();
        let ticks = self.starts.len() as u32;
        let of_tick = |first: u32| {
            let codes: &[u32] = match first {
                0 | 1 => &[0],
                _ if first + 3 < ticks => &[0, 0, 2],
                _ => &[0, 0, 0, 0, 0, 2, 2, 1],
            };
            Interval { first, add: 0, next: row(&mut table, self.about.parts.len(), codes, random) }
        };
        let of_ticks = Vec::from_iter((0..ticks).map(of_tick));
        self.outcomes = table.finish(of_ticks);
    }

    /// Gives each tick a frame for each combination of poses and places.
    fn add_frames(&mut self) {
        let mut table = JointTableBuilder::default();
        let mut next = 0;
        let mut frames = 1;
        for _ in 0..2 * self.about.parts.len() {
            let interval = |first: u32| Interval { first, add: first * frames, next };
            next = table.row((0..LOOKS.into()).map(interval));
            frames *= u32::from(LOOKS);
        }
        let ticks = self.starts.len() as u32;
        self.frames =
            table.finish((0..ticks).map(|first| Interval { first, add: first * frames, next }));
        let parts = self.parts();
        let mut drawn = vec![0; (ticks * frames) as usize];
        for (state, joint) in (0..).map_while(|state| Some((state, parts.split(State(state))?))) {
            drawn[parts.frame(&joint).unwrap() as usize] = state;
        }
        self.drawn = drawn;
    }
}

fn description(count: usize, random: &mut Rng) -> Description {
    let names = [&["x", "y"][..], &["hop", "x", "y"], &["hop", "lane", "x", "y"]][count - 1];
    let part = |at: usize| Part { variables: vec![at], controls: vec![0, random.u8(..3), 2] };
    Description {
        variables: names.iter().map(|name| variable(name, Kind::Continuous)).collect(),
        parts: (0..count).map(part).collect(),
        nudged: (0..count).collect(),
        shots: vec![Vec::new(); 3],
        ..Description::default()
    }
}

fn random_moves(cells: u16, next: u16, random: &mut Rng) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut first = 0;
    while first < cells {
        let longest = if random.bool() { cells - first } else { (cells - first).min(4) };
        let length = random.u16(1..=longest.min(next));
        let step = u16::from(random.u8(..5) > 0);
        moves.push(Move { first, target: random.u16(..=next - length), step });
        first += length;
    }
    moves
}

/// Returns the same graph with every state stored, and with a frame for each state.
pub(crate) fn listed_copy(pack: &TestPack) -> TestPack {
    let graph = pack.graph();
    let edges = |state| [0, 1, 2].map(|control| graph.edge(state, control).unwrap().0);
    let outcome = |state: State| Some((state.index(), graph.outcome(state).unwrap()?));
    let value = |state, name| graph.value(state, graph.about().variable(name).unwrap()).unwrap();
    let values = |state| [value(state, "x"), value(state, "y"), 0.0];
    TestPack::with_values(
        &Vec::from_iter(graph.states().map(edges)),
        &Vec::from_iter(graph.states().filter_map(outcome)),
        &Vec::from_iter(graph.states().map(values)),
    )
}
