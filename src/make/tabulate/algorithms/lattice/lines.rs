//! Numbers the states of a lattice in *lines*. A line's states are alike but for one variable of the position, and
//! follow each other along it. Neighbours then lead to neighbours, which lets a site store their edges in few bits.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cloud;
use super::growth::Record;
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;

/// The most states in a line, over the square root of its group's. An edge is cheapest when most of a line leads
/// to one other line, so lines are several cells thick.
const MOST_LENGTH: f64 = 9.0;
/// Weighted values that differ by less than this are not told apart.
const SAME: f64 = 1e-6;

/// Changes the states' numbers within each of the record's groups, and nothing else of the graph.
pub(super) fn renumber(context: &Context, draft: &mut Draft, record: &mut Record) {
    let game = &context.simulator.description;
    let weighted = |state: u32, at: usize| draft.state(state)[at] * game.variables[at].weight;
    let spread = |&at: &usize| {
        let gaps = |group: &Range<u32>| {
            let gap = |state| (weighted(state, at) - weighted(group.start, at)).abs();
            group.clone().map(gap).sum::<f64>()
        };
        record.groups.iter().map(gaps).sum::<f64>().to_bits()
    };
    let Some(along) = game.places(&game.position).into_iter().max_by_key(spread) else { return };
    let others = Vec::from_iter(context.space.counted().filter(|&at| at != along));
    let order = |group: &Range<u32>| {
        let point = |state| others.iter().map(move |&at| weighted(state, at));
        let points = Vec::from_iter(group.clone().flat_map(point));
        let cloud = Cloud::new(&points, vec![1.0; group.len()], SAME);
        let longest = MOST_LENGTH * (group.len() as f64).sqrt();
        let mut members = Vec::from_iter(0..group.len() as u32);
        let mut first = 0;
        let place = |member: u32| draft.state(group.start + member)[along];
        for length in cloud.cut_until(&mut members, &|line, _| line.len() as f64 <= longest) {
            members[first..first + length].sort_by(|&a, &b| place(a).total_cmp(&place(b)));
            first += length;
        }
        members
    };
    let orders: Vec<Vec<u32>> = record.groups.par_iter().map(order).collect();

    let mut numbers = Vec::from_iter(draft.states());
    for (group, order) in record.groups.iter().zip(&orders) {
        let first = group.start as usize;
        for (number, &member) in group.clone().zip(order) {
            numbers[first + member as usize] = number;
        }
        rearrange(&mut draft.values, draft.width, first, order);
        rearrange(&mut draft.edges, draft.controls, first, order);
        rearrange(&mut draft.tags, 1, first, order);
        rearrange(&mut record.exact, draft.controls, first, order);
    }
    draft.edges.iter_mut().for_each(|target| *target = numbers[*target as usize]);
}

/// Puts a table's rows from `first` on into `order`, which counts them from there.
fn rearrange<T: Copy>(table: &mut [T], width: usize, first: usize, order: &[u32]) {
    let rows = &mut table[first * width..][..order.len() * width];
    let old = rows.to_vec();
    for (row, &from) in rows.chunks_mut(width).zip(order) {
        row.copy_from_slice(&old[from as usize * width..][..width]);
    }
}
