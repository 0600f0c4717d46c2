//! Grows a lattice along the course, a wave at a time. A *wave* is the arrivals that have got equally far. They
//! are cut into cells, and one arrival of each cell becomes a state.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::arrival::{Arrival, Inflow};
use super::cells::Cloud;
use super::known::KnownStates;
use super::model::Model;
use super::pace;
use super::schedule::Schedule;
use crate::make::tabulate::context::Successor;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::limits::work::Closing;

/// A wave's depth, as a share of a tick's gain. It is no simple fraction, so that a wave ends between the
/// places that a game with a few exact speeds can reach.
const DEPTH: f64 = 0.618;
/// The least traffic that an arrival is counted as having, as a share of the usual traffic.
const LEAST_TRAFFIC: f64 = 0.01;
/// Carried rounding error is corrected once it reaches this multiple of the error that a cell may have.
const SLACK: f64 = 2.0;
/// Rounding error that has cancelled a held control for `MOST_CANCELLED` ticks is corrected at once. It then
/// counts for more the longer it has lasted, by a factor of up to `MOST_URGENCY`.
const MOST_CANCELLED: f64 = 4.0;
const MOST_URGENCY: f64 = 16.0;

pub(super) struct Recorded {
    pub draft: Draft,
    pub record: Record,
}

/// What growing a lattice has shown about it.
pub(super) struct Record {
    /// For each edge, true if it leads where the game does.
    pub exact: Vec<bool>,
    /// Each run of states that have one wave and one class.
    pub groups: Vec<Range<u32>>,
    /// How many edges lead to a state whose clock is not the game's.
    pub mistimed: usize,
    /// True if no two states that differ were merged.
    pub is_exact: bool,
    pub shares_pace: bool,
    /// How far each variable moves in a fast tick, or zero if it was not seen to move.
    pub steps: Vec<f64>,
}

struct Growth<'a> {
    model: &'a Model<'a>,
    /// The most weighted squared error in a cell.
    most_error: f64,
    draft: Draft,
    record: Record,
    known: HashMap<u64, KnownStates>,
    /// The arrivals beyond the present wave. `span` is the progress at which that wave starts and ends.
    pending: Vec<Arrival>,
    span: [f64; 2],
    largest_wave: usize,
}

/// Arrivals that become one state.
struct Cell {
    medoid: u32,
    members: Range<usize>,
}

/// Returns None if the lattice passes `cap` states, or the game seems never to end.
pub(super) fn grow(
    model: &Model,
    most_error: f64,
    schedule: &Schedule,
    cap: usize,
) -> Result<Option<Recorded>> {
    let context = model.context;
    let draft = model.context.start();
    let mut start = KnownStates::default();
    start.add(0, context.space.along(draft.state(0)));
    let mut growth = Growth {
        model,
        most_error,
        known: [(model.metric.class(draft.state(0), draft.tag(0)), start)].into(),
        record: Record {
            exact: vec![true; draft.controls],
            groups: Vec::new(),
            mistimed: 0,
            is_exact: most_error == 0.0,
            shares_pace: model.shares_pace,
            steps: (0..draft.width).map(|at| model.survey.tolerance.step(at)).collect(),
        },
        draft,
        pending: Vec::new(),
        span: [f64::NEG_INFINITY; 2],
        largest_wave: 1,
    };
    let share = 1.0 / context.space.controls as f64;
    let inflow = Inflow { traffic: share, ..Inflow::default() };
    let mut first = 0;
    let mut inflows = vec![inflow; context.space.controls];
    loop {
        let draft = &growth.draft;
        if draft.len() > cap || !context.advance(draft, first as usize, Closing::ByChance)? {
            return Ok(None);
        }
        let arrivals = Arrival::all_from(model, draft, first, inflows)?;
        first = draft.len() as u32;
        let wave = growth.next_wave(arrivals);
        if wave.is_empty() {
            return Ok(Some(Recorded { draft: growth.draft, record: growth.record }));
        }
        growth.most_error = most_error * schedule.correction(growth.span[0], first as usize);
        inflows = growth.settle(wave)?;
    }
}

impl Growth<'_> {
    /// Returns the arrivals that are still within the present wave or, if there are none, the next wave.
    fn next_wave(&mut self, mut arrivals: Vec<Arrival>) -> Vec<Arrival> {
        let end = self.span[1];
        let behind = Vec::from_iter(arrivals.extract_if(.., |arrival| arrival.along <= end));
        match self.pending.is_empty() {
            true => self.pending = arrivals,
            false => self.pending.append(&mut arrivals),
        }
        if !behind.is_empty() {
            return behind;
        }
        let mut start = f64::INFINITY;
        let mut traffic = 0.0;
        let mut gains = 0.0;
        for arrival in &self.pending {
            start = start.min(arrival.along);
            traffic += arrival.traffic;
            gains += arrival.traffic * arrival.gain.unwrap_or(0.0);
        }
        // The total traffic is kept at one, or it would dwindle to nothing as runs are lost.
        let rescale =
            |arrival: &mut Arrival| arrival.traffic = (arrival.traffic / traffic).max(1e-30);
        self.pending.iter_mut().for_each(rescale);
        let end = start + DEPTH * gains / traffic;
        self.span = [start, end];
        let later = Vec::from_iter(self.pending.extract_if(.., |arrival| arrival.along > end));
        std::mem::replace(&mut self.pending, later)
    }

    /// Gives every arrival a state. Returns the inflows of the new ones.
    fn settle(&mut self, wave: Vec<Arrival>) -> Result<Vec<Inflow>> {
        self.largest_wave = self.largest_wave.max(wave.len());
        // A run that has seen an event come and go here must not merge with one that has yet to meet it.
        let mut groups = IndexMap::<_, Vec<u32>, hashbrown::DefaultHashBuilder>::default();
        for (at, arrival) in (0..).zip(&wave) {
            let has_passed_event = arrival.edge.tag.floor >= self.span[0];
            groups.entry((arrival.class, has_passed_event)).or_default().push(at);
        }
        let mut members = Vec::new();
        let mut cells = Vec::new();
        for group in groups.values() {
            let fresh = self.lead_to_known_states(&wave, group);
            self.cut(&wave, &fresh, &mut members, &mut cells);
        }

        let model = self.model;
        let medoids = Vec::from_iter(cells.iter().map(|cell| &wave[cell.medoid as usize]));
        let values = pace::states_of(model, &self.draft, &wave, &medoids)?;
        let first = self.draft.len() as u32;
        let width = self.draft.width;
        for same in medoids.chunk_by(|a, b| a.class == b.class) {
            let known = self.known.entry(same[0].class).or_default();
            let start = self.draft.len() as u32;
            self.record.groups.push(start..start + same.len() as u32);
            for medoid in same {
                let at = self.draft.len() - first as usize;
                let values = &values[at * width..][..width];
                let state = self.draft.push(values, medoid.edge.tag, true);
                known.add(state, model.context.space.along(values));
            }
        }
        self.record.exact.resize(self.draft.edges.len(), true);
        let members_of =
            |cell: &Cell| members[cell.members.clone()].iter().map(|&at| &wave[at as usize]);
        for (state, cell) in (first..).zip(&cells) {
            members_of(cell).for_each(|arrival| self.lead(&arrival.edge, state));
        }
        let states = cells.par_iter().zip(values.par_chunks(width)).with_min_len(256);
        Ok(states.flat_map_iter(|(cell, state)| self.inflows(state, members_of(cell))).collect())
    }

    /// Leads the group's arrivals to existing states. Returns the arrivals that have none near enough.
    fn lead_to_known_states(&mut self, wave: &[Arrival], group: &[u32]) -> Vec<u32> {
        let model = self.model;
        let draft = &self.draft;
        let least = group.iter().map(|&at| wave[at as usize].along).fold(f64::INFINITY, f64::min);
        let class = wave[group[0] as usize].class;
        if !self.known.get_mut(&class).is_some_and(|known| known.prepare(model, draft, least)) {
            return group.to_vec();
        }
        let nearest = |&at: &u32| {
            let arrival = &wave[at as usize];
            let within = arrival.tolerance.min(self.most_error / self.importance(arrival));
            self.known[&class].nearest(model, draft, arrival, within)
        };
        let found: Vec<Option<u32>> = group.par_iter().with_min_len(64).map(nearest).collect();
        let mut fresh = Vec::new();
        for (&at, state) in group.iter().zip(found) {
            match state {
                Some(state) => self.lead(&wave[at as usize].edge, state),
                None => fresh.push(at),
            }
        }
        fresh
    }

    /// Adds the group's cells to `cells`, and its arrivals to `members`, cell by cell.
    fn cut(&self, wave: &[Arrival], group: &[u32], members: &mut Vec<u32>, cells: &mut Vec<Cell>) {
        if group.is_empty() {
            return;
        }
        let metric = &self.model.metric;
        let arrival = |at: u32| &wave[group[at as usize] as usize];
        let mut points = vec![0.0; group.len() * metric.axes()];
        let place = |(at, point): (usize, &mut [f64])| {
            let own = arrival(at as u32);
            point.iter_mut().zip(metric.point(&own.edge.values)).for_each(|(to, from)| *to = from);
            let importance = self.importance(own);
            let carried = own.carried.iter().map(|&carried| f64::from(carried));
            let size = carried.clone().map(|carried| carried * carried).sum::<f64>();
            // Small errors that come and go are left alone, since correcting them would add jerk.
            let slack = if own.cancelled > MOST_CANCELLED { 0.0 } else { SLACK };
            let share = 1.0 - slack * (self.most_error / (importance * size)).sqrt();
            if size > 0.0 && share > 0.0 {
                point.iter_mut().zip(carried).for_each(|(to, carried)| *to += share * carried);
            }
            importance as f32
        };
        let rows = points.par_chunks_mut(metric.axes()).enumerate().with_min_len(512);
        let weights: Vec<f32> = rows.map(place).collect();
        let cloud = Cloud::new(&points, weights, metric.rounding);
        let medoid = |cell: &[u32]| {
            let beyond =
                cell.iter().map(|&at| arrival(at).beyond()).fold(f64::NEG_INFINITY, f64::max);
            cloud.medoid(cell, |at| arrival(at).along > beyond)
        };
        let is_tolerated = |cell: &[u32]| {
            let state = &arrival(medoid(cell)).edge.values;
            cell.iter()
                .all(|&at| metric.error(&arrival(at).edge.values, state) <= arrival(at).tolerance)
        };
        let is_limited = (0..group.len() as u32).any(|at| arrival(at).tolerance.is_finite());
        let is_small = |cell: &[u32], error: f64| {
            error <= self.most_error && (!is_limited || is_tolerated(cell))
        };
        let mut order = Vec::from_iter(0..group.len() as u32);
        let mut end = 0;
        let spans = cloud.cut_until(&mut order, &is_small).into_iter().map(|size| {
            end += size;
            end - size..end
        });
        let cell = |span: Range<usize>| Cell {
            medoid: group[medoid(&order[span.clone()]) as usize],
            members: members.len() + span.start..members.len() + span.end,
        };
        cells.par_extend(Vec::from_iter(spans).into_par_iter().with_min_len(256).map(cell));
        members.extend(order.iter().map(|&at| group[at as usize]));
    }

    /// Returns how much an arrival's error counts. Users go where bots rarely do, so light traffic counts by its
    /// square root, and has a floor.
    fn importance(&self, arrival: &Arrival) -> f64 {
        let arrivals = self.largest_wave as f64;
        let traffic = (arrival.traffic * arrivals).max(LEAST_TRAFFIC);
        let urgency = (arrival.cancelled / MOST_CANCELLED).clamp(1.0, MOST_URGENCY);
        urgency * (traffic + traffic.sqrt()) / arrivals.sqrt()
            * self.model.sensitivity.at(&arrival.edge.values)
    }

    fn lead(&mut self, edge: &Successor, state: u32) {
        let Self { draft, record: Record { exact, mistimed, .. }, model, .. } = self;
        draft.targets_mut(edge.from)[edge.control] = state;
        let stored = draft.state(state);
        let clocks = &model.context.space.clocks;
        let agrees = |at: usize| {
            edge.values[at] == stored[at]
                || model.survey.tolerance.agree(at, edge.values[at], stored[at])
        };
        *mistimed += usize::from(!clocks.iter().copied().all(agrees));
        exact[edge.from as usize * draft.controls + edge.control] =
            (0..draft.width).all(|at| agrees(at) || clocks.contains(&at));
    }

    /// Returns a new state's inflow for each control. Each carries on the rounding error of its held control,
    /// which counts toward the next cut, so that the error cannot add up to drift or cancel the control.
    fn inflows<'a>(
        &self,
        state: &[f64],
        members: impl Iterator<Item = &'a Arrival>,
    ) -> Vec<Inflow> {
        let metric = &self.model.metric;
        let mut inflows = vec![Inflow::default(); self.draft.controls];
        for Arrival { edge, traffic, carried, .. } in members {
            let inflow = &mut inflows[edge.control];
            inflow.traffic += traffic;
            inflow.carried.resize(metric.axes(), 0.0);
            let share = (traffic / inflow.traffic) as f32;
            let earlier = carried.iter().copied().chain(std::iter::repeat(0.0));
            for ((mean, gap), earlier) in
                inflow.carried.iter_mut().zip(metric.gap(&edge.values, state)).zip(earlier)
            {
                let gap = if gap.abs() > metric.rounding { gap as f32 } else { 0.0 };
                *mean += (gap + earlier - *mean) * share;
            }
        }
        inflows
    }
}
