//! Takes a sample of a graph's states. The same graph always gives the same sample.

use super::reader::Graph;
use crate::pack::State;

/// The size of the sample that stands for all the states of a graph by parts.
const LARGE_SAMPLE: usize = 200_000;
/// The fewest runs that walk a graph by parts, so that some of them get past each obstacle.
const FEWEST_WALKERS: usize = 32;
/// Each walker holds a control for one of these numbers of ticks, on average.
const HOLDS: [u32; 4] = [2, 6, 12, 30];

#[derive(Clone, Copy)]
struct Walker {
    state: State,
    control: usize,
}

impl Graph {
    /// Returns at most `count` states from all over the graph.
    pub(crate) fn sample(&self, count: usize) -> Vec<State> {
        match self.parts() {
            Some(parts) => self.walk(parts.tick_count(), count.min(self.states().len())),
            None => self.states().step_by(self.states().len().div_ceil(count)).collect(),
        }
    }

    /// Lists every state or, in a graph by parts, a large sample.
    pub(crate) fn all_or_sample(&self) -> Box<dyn Iterator<Item = State>> {
        match self.parts() {
            Some(_) => Box::new(self.sample(LARGE_SAMPLE).into_iter()),
            None => Box::new(self.states()),
        }
    }

    /// Samples a graph by parts with random runs, since most of its ids may be of states that no run reaches. A run
    /// that ends goes on from where another is. If all have ended, they go on as if they had not.
    fn walk(&self, ticks: usize, count: usize) -> Vec<State> {
        let mut random = fastrand::Rng::with_seed(1);
        let start = Walker { state: State::START, control: 0 };
        let mut walkers = vec![start; count.div_ceil(ticks.max(1)).max(FEWEST_WALKERS)];
        let mut states = Vec::new();
        for tick in 0..ticks {
            let due = (tick + 1) * count / ticks - states.len();
            let in_turn = walkers.iter().cycle().skip(tick % walkers.len());
            states.extend(in_turn.take(due).map(|walker| walker.state));
            let is_playing = |walker: &Walker| matches!(self.outcome(walker.state), Ok(None));
            let playing = Vec::from_iter(walkers.iter().copied().filter(is_playing));
            for (walker, &hold) in walkers.iter_mut().zip(HOLDS.iter().cycle()) {
                if !is_playing(walker) {
                    *walker = random.choice(&playing).copied().unwrap_or(*walker);
                }
                if random.u32(..hold) == 0 {
                    walker.control = random.u32(..self.about.controls) as usize;
                }
                // A damaged edge is an error only when a real run reaches it.
                walker.state = self.edge(walker.state, walker.control).unwrap_or(walker.state);
            }
        }
        states
    }
}
