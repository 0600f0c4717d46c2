//! What a run carries beside its state: its tallies, and which pickups it has taken. A tick allocates nothing.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::ranges::Taken;
use super::rulebook::{Rulebook, SpriteInView};
use crate::pack::rules::Tally;
use crate::pack::{Graph, Outcome, Result, State, limits};
use crate::playback::cue::{Cue, PICKUP_SOUNDS};

#[derive(Clone)]
pub(crate) struct Tallies {
    book: Arc<Rulebook>,
    counts: Vec<i64>,
    /// For each tally: the value of `entered` when a pickup last changed it, and by how much.
    changes: Vec<(u64, i64)>,
    is_taken: Vec<bool>,
    /// The same facts as `is_taken`, in the form that the index keeps.
    taken: Vec<Taken>,
    /// The number of states that the run has entered.
    entered: u64,
    /// The variables of the run's start, of the previous state, and of the current state.
    start: Vec<f64>,
    before: Vec<f64>,
    values: Vec<f64>,
    sounds: ArrayVec<u32, PICKUP_SOUNDS>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlacedSprite {
    pub image: usize,
    /// The sprite's centre and height, as shares of the picture.
    pub place: [f32; 3],
    pub depth: f32,
}

impl Tallies {
    pub(crate) fn new(book: Arc<Rulebook>, graph: &Graph, start: State) -> Result<Self> {
        let mut row = book.blank_row();
        let rules = &book.rules;
        book.read(graph, start, &mut row)?;
        let mut tallies = Self {
            counts: vec![0; rules.tallies.len()],
            changes: vec![(0, 0); rules.tallies.len()],
            is_taken: vec![false; rules.pickups.len()],
            taken: vec![Taken::default(); rules.pickups.len()],
            entered: 0,
            before: row.clone(),
            values: row.clone(),
            start: row,
            sounds: ArrayVec::new(),
            book,
        };
        tallies.restart();
        Ok(tallies)
    }

    pub(crate) fn restart(&mut self) {
        let starts = self.book.rules.tallies.iter().map(|tally| tally.start);
        self.counts.iter_mut().zip(starts).for_each(|(count, start)| *count = start);
        self.changes.fill((0, 0));
        self.is_taken.fill(false);
        self.taken.fill(Taken::default());
        self.values.clone_from(&self.start);
        self.entered = 0;
    }

    /// Takes the pickups that the step into the state passes through. Returns the run's outcome.
    pub(crate) fn enter(&mut self, graph: &Graph, state: State) -> Result<Option<Outcome>> {
        std::mem::swap(&mut self.before, &mut self.values);
        self.book.read(graph, state, &mut self.values)?;
        Ok(self.take(graph.outcome(state)?))
    }

    /// Works like `enter`, for a step of a live game into a state with this outcome.
    pub(crate) fn step(
        &mut self,
        [from, to]: [&[f64]; 2],
        outcome: Option<Outcome>,
    ) -> Option<Outcome> {
        from.clone_into(&mut self.before);
        to.clone_into(&mut self.values);
        self.take(outcome)
    }

    /// Takes the step's pickups. Their amounts are summed first, so the order of pickups does not matter.
    fn take(&mut self, outcome: Option<Outcome>) -> Option<Outcome> {
        let (book, mut added) = (&*self.book, [0; limits::TALLIES]);
        self.entered += 1;
        self.sounds.clear();
        book.pickups.find([&self.before, &self.values], &mut self.taken, &mut |number| {
            let pickup = &book.rules.pickups[number];
            self.is_taken[number] = true;
            pickup.add.iter().for_each(|&(tally, amount)| added[tally] += amount);
            if let Some(sound) = pickup.sound.filter(|sound| !self.sounds.contains(sound)) {
                let _ = self.sounds.try_push(sound);
            }
        });
        for (at, tally) in book.rules.tallies.iter().enumerate().filter(|(at, _)| added[*at] != 0) {
            let change = tally.after(self.counts[at], added[at]) - self.counts[at];
            self.counts[at] += change;
            if change != 0 {
                self.changes[at] = (self.entered, change);
            }
        }
        book.outcome(&self.counts, outcome)
    }

    /// Returns cues for the sounds of the last step's pickups.
    pub(crate) fn cues(&self) -> impl Iterator<Item = Cue> {
        self.sounds.iter().map(|sound| Cue::Shot(self.book.first_sound + sound))
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = (&Tally, i64)> {
        self.book.rules.tallies.iter().zip(self.counts.iter().copied())
    }

    /// Returns each tally's latest change if that was within the last `ticks` ticks, and otherwise zero.
    pub(crate) fn recent_changes(&self, ticks: u64) -> impl Iterator<Item = i64> {
        let recent = move |&(at, added): &(u64, i64)| added * i64::from(self.entered - at < ticks);
        self.changes.iter().map(recent)
    }

    /// The sum of the tallies that count as score.
    pub(crate) fn score(&self) -> i64 {
        self.counts().filter(|(tally, _)| tally.score).map(|(_, count)| count).sum()
    }

    pub(crate) fn is_taken(&self, pickup: usize) -> bool {
        self.is_taken[pickup]
    }

    /// Returns the sprites of the current state, the furthest first.
    pub(crate) fn sprites(&self) -> Vec<PlacedSprite> {
        self.find_sprites(None, &mut Vec::new()).collect()
    }

    /// Lists the sprites of the current state, or of `values` if they are given. `in_view` lends its memory.
    pub(crate) fn find_sprites(
        &self,
        values: Option<&[f64]>,
        in_view: &mut Vec<SpriteInView>,
    ) -> impl Iterator<Item = PlacedSprite> {
        let rules = &self.book.rules;
        self.book.find_sprites(values.unwrap_or(&self.values), in_view);
        in_view.iter().filter_map(|&SpriteInView { pickup, place, depth, .. }| {
            let images = &rules.sprites[rules.pickups[pickup].sprite?];
            let image = images[(self.entered.saturating_sub(1) % images.len() as u64) as usize];
            (!self.is_taken[pickup]).then_some(PlacedSprite { image: image as usize, place, depth })
        })
    }
}
