//! Turns the runs that arrive together into hubs, and the chains that lead to them.

use anyhow::Result;

use super::cluster::{Arrival, Centres};
use super::growth::{Hub, SectionGrowth};
use crate::make::tabulate::context::Run;
use crate::make::tabulate::draft::OPEN;

/// The number of hubs that a run tries before it becomes a hub of its own.
const TRIES: usize = 3;
/// The most extra cost for keeping two controls apart, as a multiple of the distance between their runs.
const WORTH_OF_INPUT: f64 = 8.0;

/// The centre at which a run ends, and its states on the way once they are bent.
#[derive(Clone, Default)]
struct Ending {
    centre: Option<u32>,
    chain: Option<Vec<f64>>,
    ruled_out: Vec<u32>,
}

impl SectionGrowth<'_> {
    pub(super) fn join(&mut self, runs: Vec<Run>) -> Result<Vec<Hub>> {
        let (ended, mut runs): (Vec<Run>, Vec<Run>) = runs.into_iter().partition(Run::has_ended);
        for run in &ended {
            self.add_chain(run, (1..=run.ticks()).map(|tick| run.at(tick)));
        }
        runs.sort_by_key(|run| (run.from, run.control));
        let space = &self.context.space;
        let arrivals: Vec<Arrival> = runs
            .iter()
            .map(|run| Arrival::new(self.context, run, self.chain, self.traffic_on(run)))
            .collect();
        let mut centres = Centres::new(self.context, &arrivals, self.epsilon, &mut self.random);
        let mut endings = vec![Ending::default(); runs.len()];
        self.bender.learn_units(&runs);
        for _ in 0..TRIES {
            let mut first = 0;
            for siblings in runs.chunk_by(|a, b| a.from == b.from) {
                let range = first..first + siblings.len();
                first = range.end;
                self.choose_centres(&arrivals[range.clone()], &centres, &mut endings[range]);
            }
            let unbent =
                |at: usize| Some((at, endings[at].centre.filter(|_| endings[at].chain.is_none())?));
            let waiting: Vec<(usize, u32)> = (0..runs.len()).filter_map(unbent).collect();
            let joins: Vec<_> = waiting
                .iter()
                .map(|&(at, centre)| (&runs[at], &centres.all[centre as usize].values[..]))
                .collect();
            for (&(at, _), chain) in waiting.iter().zip(self.bender.bend(self.context, &joins)?) {
                let ending = &mut endings[at];
                ending.ruled_out.extend(ending.centre.take_if(|_| chain.is_none()));
                ending.chain = chain;
            }
        }

        let mut hubs: Vec<Hub> = Vec::new();
        for ((run, ending), arrival) in runs.iter().zip(endings).zip(arrivals) {
            let last = match &ending.chain {
                Some(chain) => {
                    self.add_chain(run, chain.chunks_exact(space.width).take(run.ticks() - 1))
                }
                None => self.add_chain(run, (1..run.ticks()).map(|tick| run.at(tick))),
            };
            let centre = ending.centre.unwrap_or_else(|| centres.add(arrival.clone())) as usize;
            hubs.resize_with(centres.all.len(), || Hub {
                state: OPEN,
                traffic: vec![0.0; space.controls],
            });
            if hubs[centre].state == OPEN {
                hubs[centre].state =
                    self.draft.push(&centres.all[centre].values, centres.all[centre].tag, true);
            }
            hubs[centre].traffic[run.control] += arrival.traffic;
            self.draft.lead(last, run.control, hubs[centre].state);
        }
        hubs.retain(|hub| hub.state != OPEN);
        Ok(hubs)
    }

    /// Gives a centre to each of one hub's runs that has none. Two runs that land on one centre lose the user's
    /// input, so the second takes another centre if there is one in its own direction.
    fn choose_centres(&self, siblings: &[Arrival], centres: &Centres, endings: &mut [Ending]) {
        let nearest = |at: usize| {
            let is_allowed = |centre: u32| !endings[at].ruled_out.contains(&centre);
            Some((at, centres.nearest(&siblings[at], is_allowed)?))
        };
        let mut choices: Vec<_> = (0..siblings.len())
            .filter(|&at| endings[at].centre.is_none())
            .filter_map(nearest)
            .collect();
        choices.sort_by(|(_, (_, a)), (_, (_, b))| a.total_cmp(b));
        for (at, (centre, cost)) in choices {
            let own = &siblings[at];
            let ruled_out = &endings[at].ruled_out;
            let sibling = endings
                .iter()
                .position(|ending| ending.centre == Some(centre))
                .map(|other| &siblings[other]);
            let other_centre = sibling.and_then(|sibling| {
                let is_free = |other: u32| {
                    !ruled_out.contains(&other)
                        && endings.iter().all(|ending| ending.centre != Some(other))
                };
                let (other, other_cost) = centres.nearest(own, is_free)?;
                let pull = |centre: u32| {
                    sibling.cost(&centres.all[centre as usize])
                        - own.cost(&centres.all[centre as usize])
                };

                (pull(other) > pull(centre)
                    && other_cost - cost < WORTH_OF_INPUT * own.cost(sibling))
                .then_some(other)
            });
            // A second choice that lies far off would be a jump, and not a bend.
            let is_far = !ruled_out.is_empty() && cost > 4.0 * self.epsilon;
            endings[at].centre = other_centre.or((!is_far).then_some(centre));
        }
    }

    /// Adds states after the run's hub, and returns the last.
    fn add_chain<'v>(&mut self, run: &Run, states: impl Iterator<Item = &'v [f64]>) -> u32 {
        states.zip(&run.tags[1..]).fold(run.from, |from, (values, tag)| {
            self.draft.push_after(from, run.control, values, *tag)
        })
    }
}
