//! Finds where on the disk the frames lie that play may reach in each coming tick.
//!
//! The states that a second's presses can reach are too many to list. But they share few plates, so a sample of
//! them finds each plate, and the index then gives the plate's other frames.

use std::collections::HashSet;

use crate::pack::{Graph, LayerId, Pack, Span, State};

/// The most states of one tick whose edges are followed.
const SAMPLED_STATES: usize = 64;
/// A plate's frames are looked for among this many frame numbers on each side of the first that is met.
const FARTHEST_NUMBER: u32 = 256;
/// The search on one side ends after this many numbers in a row that have another plate. A number without a frame
/// does not count, since a graph by parts has many that no run shows.
const LONGEST_GAP: usize = 16;

pub(super) struct Forecast {
    /// A sample of the states of the next tick that `next` gives.
    states: Vec<State>,
    ticks_left: usize,
    sampled: HashSet<State>,
    frames: HashSet<u32>,
    plates: HashSet<LayerId>,
}

/// The parts of the frames that are new in one tick. A whole frame is left out, since play needs few of those
/// that it could reach, and each is large.
#[derive(Default)]
pub(super) struct TickSpans {
    /// The plates and their depths.
    pub backdrops: Vec<Span>,
    /// The patches, figures, lights and anchors.
    pub heroes: Vec<Span>,
}

impl Forecast {
    /// Begins with the tick of `state` itself.
    pub(super) fn new(state: State, ticks: usize) -> Self {
        Self {
            states: vec![state],
            ticks_left: ticks,
            sampled: HashSet::from([state]),
            frames: HashSet::new(),
            plates: HashSet::new(),
        }
    }

    /// Returns the spans of one more tick, for frames of the given rank.
    pub(super) fn next(&mut self, pack: &Pack, rank: usize) -> Option<TickSpans> {
        self.ticks_left = self.ticks_left.checked_sub(1).filter(|_| !self.states.is_empty())?;
        let mut spans = TickSpans::default();
        for frame in self.sample(pack.graph()) {
            if let Some(plate) = self.add(pack, frame, rank, &mut spans, None)
                && self.plates.insert(plate)
            {
                let later = (1..=FARTHEST_NUMBER).map_while(|gap| frame.checked_add(gap));
                self.add_neighbours(pack, later, rank, &mut spans, plate);
                let earlier = (1..=FARTHEST_NUMBER).map_while(|gap| frame.checked_sub(gap));
                self.add_neighbours(pack, earlier, rank, &mut spans, plate);
            }
        }
        self.advance(pack.graph());
        Some(spans)
    }

    /// Cuts the states down to a sample in which those with distinct frames come first. Returns the frames of all.
    fn sample(&mut self, graph: &Graph) -> Vec<u32> {
        let mut frames = Vec::new();
        let mut met = HashSet::new();
        let mut repeats = Vec::new();
        self.states.retain(|&state| {
            let new = graph.frame(state).ok().filter(|&frame| met.insert(frame));
            frames.extend(new);
            repeats.extend(new.is_none().then_some(state));
            new.is_some()
        });
        // The states lie in the order of their controls, so an even choice keeps some that follow each control.
        let count = self.states.len();
        if count > SAMPLED_STATES {
            let even = (0..SAMPLED_STATES).map(|at| self.states[at * count / SAMPLED_STATES]);
            self.states = even.collect();
        }
        self.states.extend(repeats);
        self.states.truncate(SAMPLED_STATES);
        frames
    }

    /// Moves on to the successors of the sample. A damaged edge is skipped, and the loop reports it on reaching it.
    fn advance(&mut self, graph: &Graph) {
        let states = std::mem::take(&mut self.states);
        for control in 0..graph.control_count() {
            let next = states.iter().flat_map(|&state| graph.next(state, control));
            self.states.extend(next.filter(|&state| self.sampled.insert(state)));
        }
    }

    fn add_neighbours(
        &mut self,
        pack: &Pack,
        frames: impl Iterator<Item = u32>,
        rank: usize,
        spans: &mut TickSpans,
        plate: LayerId,
    ) {
        let mut gap = 0;
        for frame in frames {
            gap = match self.add(pack, frame, rank, spans, Some(plate)) {
                Some(_) => 0,
                None => gap + usize::from(pack.best_tier(frame).is_some()),
            };
            if gap == LONGEST_GAP {
                return;
            }
        }
    }

    /// Adds a frame's spans and returns its plate, unless it was added before or lacks the `wanted` plate.
    fn add(
        &mut self,
        pack: &Pack,
        frame: u32,
        rank: usize,
        spans: &mut TickSpans,
        wanted: Option<LayerId>,
    ) -> Option<LayerId> {
        if self.frames.contains(&frame) {
            return None;
        }
        let found = pack
            .spans_of(frame, rank)
            .filter(|found| wanted.is_none_or(|plate| plate == found.plate))?;
        self.frames.insert(frame);
        spans.backdrops.extend(found.backdrop.into_iter().flatten());
        spans.heroes.extend(found.hero.into_iter().flatten());
        Some(found.plate)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::pack::parts::testing::random_pack;
    use crate::pack::{Layer, StoredFrame};

    #[test]
    fn a_plate_of_a_graph_by_parts_is_read_whole_although_its_unshown_frames_are_missing() {
        let mut read = 0;
        for pack in (0..12).map(random_pack) {
            let ticks = pack.graph().parts().unwrap().tick_count();
            let is_shown = pack.graph().reachable_frames().unwrap();
            let of_a_tick = is_shown.len() / ticks;
            let plates = Vec::from_iter((0..ticks).map(|tick| Layer::new(vec![tick as u8; 9])));
            let stored = |frame: usize| StoredFrame {
                plate: Some(Arc::clone(&plates[frame / of_a_tick])),
                ..StoredFrame::whole(vec![frame as u8; 9])
            };
            let frames = (0..is_shown.len()).map(|frame| is_shown[frame].then(|| stored(frame)));
            let pack = pack.with_stored_tier("main", frames);
            let mut forecast = Forecast::new(State::START, ticks);
            while forecast.next(&pack, 0).is_some() {}
            let shown =
                (0..).zip(is_shown).filter_map(|(frame, is_shown)| is_shown.then_some(frame));
            assert_eq!(forecast.frames, shown.collect());
            read += forecast.frames.len();
        }
        assert!(read > 200, "{read}");
    }
}
