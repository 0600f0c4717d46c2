//! Chooses a pack's probes: stored steps of the game, which show if the game has been changed since. A constant
//! may matter in one place only, so steps of every kind are chosen before two of any one kind.

use std::collections::HashMap;

use anyhow::Result;

use super::bounds::Bounds;
use super::context::Context;
use super::draft::{Draft, Edge};
use crate::pack::{Outcome, Probe};

/// The range of the number of probes. Every reader parses them, so a game with many variables gets fewer.
const COUNT: std::ops::RangeInclusive<usize> = 64..=512;
const MOST_VALUES: usize = 4096;
/// The edges of each `Place` that are tried for each probe.
const CANDIDATES: usize = 4;
/// The number of parts into which the course is cut. `BANDS` is the same for each variable's range.
const STRETCHES: f64 = 32.0;
const BANDS: f64 = 8.0;

/// Where an edge lies. An event is an outcome, or a change in a discrete variable or in which timers run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The steps at and just before an event pin its threshold from both sides.
    AtEvent,
    BeforeEvent,
    Elsewhere,
}

/// One way in which steps can be alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Control(usize),
    /// A part of the course, the edge's place, and the class of the state that the step leads to.
    Stretch(usize, Place, u64),
    Value {
        variable: usize,
        band: usize,
    },
    Change {
        variable: usize,
        band: usize,
    },
}

/// An edge that may become a probe.
struct Sampled {
    edge: Edge,
    place: Place,
}

struct Candidate {
    probe: Probe,
    features: Vec<Feature>,
}

/// Returns the number of probes for a game with this many variables.
pub(super) fn probe_count(variables: usize) -> usize {
    (MOST_VALUES / variables).clamp(*COUNT.start(), *COUNT.end())
}

/// Chooses probes only within `unsmoothed`, since the game may not know the states that smoothing put outside.
pub(super) fn choose(context: &Context, draft: &Draft, unsmoothed: &Bounds) -> Result<Vec<Probe>> {
    let count = probe_count(draft.width);
    let edges = sample_edges(draft, unsmoothed, CANDIDATES * count);
    let mut candidates = try_edges(context, draft, unsmoothed, &edges)?;
    let mut probes = Vec::new();
    let mut taken = HashMap::<Feature, usize>::new();
    // Each round takes one more of each feature.
    for round in 1..=count {
        let wanted = count - probes.len();
        let is_wanted = |candidate: &mut Candidate| {
            let is_rare = |feature| taken.get(feature).is_none_or(|&times| times < round);
            let is_wanted = candidate.features.iter().any(is_rare);
            for &feature in candidate.features.iter().filter(|_| is_wanted) {
                *taken.entry(feature).or_default() += 1;
            }
            is_wanted
        };
        probes.extend(candidates.extract_if(.., is_wanted).take(wanted).map(|chosen| chosen.probe));
    }
    probes.sort_by_key(|probe| (probe.state, probe.control));
    Ok(probes)
}

/// Returns up to `each` random edges of each place, in a random order.
fn sample_edges(draft: &Draft, bounds: &Bounds, each: usize) -> Vec<Sampled> {
    let is_event = |from: u32, to: u32| draft.tag(from).class != draft.tag(to).class;
    let meets_event = |state: u32| draft.targets(state).iter().any(|&to| is_event(state, to));
    let mut random = fastrand::Rng::with_seed(0);
    let mut edges = Vec::new();
    for wanted in [Place::AtEvent, Place::BeforeEvent, Place::Elsewhere] {
        let states = draft
            .states()
            .filter(|&state| draft.is_live(state) && bounds.contains(draft.state(state)));
        let all = states.flat_map(|state| {
            draft.targets(state).iter().enumerate().map(move |(control, &to)| Sampled {
                edge: Edge { from: state, control },
                place: match to {
                    _ if is_event(state, to) => Place::AtEvent,
                    _ if meets_event(to) => Place::BeforeEvent,
                    _ => Place::Elsewhere,
                },
            })
        });
        // This reservoir sampling draws 64-bit numbers, so that it is the same on any machine.
        let mut sample = Vec::new();
        for (seen, edge) in (0..).zip(all.filter(|sampled| sampled.place == wanted)) {
            if sample.len() < each {
                sample.push(edge);
            } else if let Some(slot) = sample.get_mut(random.u64(..=seen) as usize) {
                *slot = edge;
            }
        }
        edges.extend(sample);
    }
    random.shuffle(&mut edges);
    edges
}

fn try_edges(
    context: &Context,
    draft: &Draft,
    bounds: &Bounds,
    edges: &[Sampled],
) -> Result<Vec<Candidate>> {
    let space = &context.space;
    let width = draft.width;
    let before: Vec<f64> =
        edges.iter().flat_map(|each| draft.state(each.edge.from)).copied().collect();
    let mut after = before.clone();
    let outcomes = context
        .simulator
        .step(&mut after, &Vec::from_iter(edges.iter().map(|each| each.edge.control)))?;
    let changes: Vec<f64> = after.iter().zip(&before).map(|(to, from)| to - from).collect();
    let change_bounds = Bounds::of(&changes, width);
    let candidate = |(at, sampled): (usize, &Sampled)| {
        let Edge { from: state, control } = sampled.edge;
        let [before, after, change] =
            [&before, &after, &changes].map(|all| &all[at * width..][..width]);
        let along = space.progress.map_or(f64::from(state) / draft.len() as f64, |(axis, _)| {
            bounds.share(axis, before[axis])
        });
        let class = space.next_tag(draft.tag(state), before, after, outcomes[at]).class;
        let mut features = vec![
            Feature::Control(control),
            Feature::Stretch((along * STRETCHES) as usize, sampled.place, class),
        ];
        for variable in 0..width {
            let band = |bounds: &Bounds, values: &[f64]| {
                (bounds.share(variable, values[variable]) * BANDS) as usize
            };
            features.push(Feature::Value { variable, band: band(bounds, before) });
            features.push(Feature::Change { variable, band: band(&change_bounds, change) });
        }
        let outcome = Outcome::code(outcomes[at]);
        Candidate { probe: Probe { state, control, values: after.to_vec(), outcome }, features }
    };
    Ok(edges.iter().enumerate().map(candidate).collect())
}
