//! A *standing* is what a search keeps of a run beside its state: the tallies that can end the run, and which
//! of their pickups it has taken and may meet again. Each standing has a number, and the start's is 0.

use indexmap::IndexSet;

use crate::pack::rules::{Pickup, Tally};
use crate::pack::{Outcome, limits};
use crate::playback::rules::Rulebook;

pub(super) struct Standings<'a> {
    tallies: &'a [Tally],
    pickups: &'a [Pickup],
    /// The effect of each pickup.
    effects: Vec<Effect>,
    counts: IndexSet<Vec<i64>>,
    /// Every standing, as a pair: an index into `counts`, and the taken pickups in rising order.
    all: IndexSet<(u32, Vec<u32>)>,
    size: usize,
}

/// What a pickup does to a run's chances.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Nothing,
    Helps,
    Harms,
    Other,
}

impl<'a> Standings<'a> {
    pub(super) fn new(book: &'a Rulebook) -> Self {
        let tallies = &book.rules.tallies[..];
        let pickups = &book.rules.pickups[..];
        let effect = |pickup: &Pickup| {
            let of_add = |&(tally, amount): &(usize, i64)| match tallies[tally].at_zero? {
                Outcome::Lose if amount > 0 => Some(Effect::Helps),
                Outcome::Lose => Some(Effect::Harms),
                Outcome::Win => Some(Effect::Other),
            };
            let effects = pickup.add.iter().filter_map(of_add);
            effects.reduce(|a, b| if a == b { a } else { Effect::Other }).unwrap_or(Effect::Nothing)
        };
        Self {
            tallies,
            pickups,
            effects: pickups.iter().map(effect).collect(),
            counts: IndexSet::from([tallies.iter().map(|tally| tally.start).collect()]),
            all: IndexSet::from([(0, Vec::new())]),
            size: 0,
        }
    }

    pub(super) fn can_end_run(&self) -> bool {
        self.effects.iter().any(|effect| *effect != Effect::Nothing)
    }

    /// Returns the memory that the standings take, in units of one arrival.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Returns the value of each tally. A tally that cannot end a run stays at its start.
    pub(super) fn tallies(&self, standing: u32) -> &[i64] {
        &self.counts[self.tallies_number(standing) as usize]
    }

    pub(super) fn tallies_number(&self, standing: u32) -> u32 {
        self.all[standing as usize].0
    }

    /// Returns a number that is greater for tallies that are further from a loss, or nearer to a win.
    pub(super) fn promise(&self, standing: u32) -> i64 {
        let signed = |(tally, &count): (&Tally, &i64)| match tally.at_zero {
            Some(Outcome::Win) => -count,
            _ => count,
        };
        self.tallies.iter().zip(self.tallies(standing)).map(signed).fold(0, i64::saturating_add)
    }

    /// Returns the standing after a step that meets `touched`. Pickups left behind are dropped, so runs merge.
    pub(super) fn after(
        &mut self,
        standing: u32,
        touched: &[u32],
        is_ahead: impl Fn(u32) -> bool,
    ) -> u32 {
        let taken = &self.all[standing as usize].1;
        let is_new = |pickup: &&u32| {
            self.effects[**pickup as usize] != Effect::Nothing
                && taken.binary_search(pickup).is_err()
        };
        let new = Vec::from_iter(touched.iter().filter(is_new));
        if new.is_empty() && taken.iter().all(|&pickup| is_ahead(pickup)) {
            return standing;
        }
        let mut added = [0; limits::TALLIES];
        for &(tally, amount) in new.iter().flat_map(|&&pickup| &self.pickups[pickup as usize].add) {
            added[tally] += amount * i64::from(self.tallies[tally].at_zero.is_some());
        }
        let counts = self.tallies.iter().zip(self.tallies(standing)).zip(added);
        let counts = counts.map(|((tally, &count), added)| tally.after(count, added)).collect();
        let mut taken = Vec::from_iter(taken.iter().chain(new).copied().filter(|&p| is_ahead(p)));
        taken.sort_unstable();
        let size = 3 + taken.len() / 5;
        let counts = self.counts.insert_full(counts).0 as u32;
        let (number, is_new) = self.all.insert_full((counts, taken));
        self.size += size * usize::from(is_new);
        number as u32
    }

    /// True if, from the same state, a run with the standing `one` can do all that a run with `other` can.
    pub(super) fn is_as_good(&self, one: u32, other: u32) -> bool {
        let has_enough = |(tally, (one, other)): (&Tally, (&i64, &i64))| {
            one == other || (one > other && tally.at_zero == Some(Outcome::Lose))
        };
        let has_only_more = |more: u32, fewer: u32, effect: Effect| {
            let [more, fewer] = [more, fewer].map(|standing| &self.all[standing as usize].1);
            let mut extra = more.iter().filter(|pickup| fewer.binary_search(pickup).is_err());
            extra.all(|&pickup| self.effects[pickup as usize] == effect)
        };
        let counts = self.tallies(one).iter().zip(self.tallies(other));
        one == other
            || (self.tallies.iter().zip(counts).all(has_enough)
                && has_only_more(one, other, Effect::Harms)
                && has_only_more(other, one, Effect::Helps))
    }
}
