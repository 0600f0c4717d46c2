//! Packs a graph for the browser, in chunks of consecutive states. A state's variables stay behind:
//! what the rules and the nudge make of them is worked out here, by the native player's own code.

use std::borrow::Cow;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::places::{Place, shift_in_steps};
use crate::pack::{Outcome, Overlay, Pack, SAMPLE_RATE, State};
use crate::playback::rules::Rulebook;

/// A gain's square root is stored in these steps, which are about 0.7 dB at full level.
const GAIN_STEPS: f32 = 24.0;
/// A sprite's place is stored in these steps of the picture.
const SPRITE_STEPS: f32 = 8192.0;
const FIXED_COLUMNS: usize = 13;

#[derive(Default, Serialize)]
struct Header<'a> {
    states: usize,
    /// Empty if each state goes by its number.
    names: Vec<Cow<'a, str>>,
    lists: Vec<Vec<i32>>,
    overlays: Vec<&'a Overlay>,
}

pub(super) fn column_count(pack: &Pack) -> usize {
    FIXED_COLUMNS + 2 * pack.controls().len() + pack.graph().about().loops.len()
}

/// The header and the table. docs/site.md lists the columns.
pub(super) fn chunk(
    pack: &Pack,
    book: &Rulebook,
    places: &[Place],
    states: &[State],
) -> Result<Vec<Vec<u8>>> {
    let (graph, mut header) = (pack.graph(), Header { states: states.len(), ..Header::default() });
    let (mut lists, mut overlays) = (IndexSet::from([Vec::new()]), IndexSet::new());
    let (mut here, mut there, mut table) = (book.blank_row(), book.blank_row(), Vec::new());
    let mut listed = |list: Vec<i32>| lists.insert_full(list).0 as i32;
    let narrowed = |pickups: Vec<usize>| pickups.into_iter().map(|at| at as i32).collect();
    for &state in states {
        let (frame, cues) = (graph.frame(state)?, graph.cues(state)?);
        let (place, (overlay_number, overlay)) = (places[frame as usize], graph.overlay(state)?);
        let nudge = pack.best_tier(frame).and_then(|tier| tier.nudge_of(frame));
        let shift = nudge.unwrap_or_default().shift(graph.offset(state)?);
        let [right, down] = shift_in_steps(pack, shift);
        let (overlay_place, is_new) = overlays.insert_full(overlay_number);
        header.overlays.extend(is_new.then_some(overlay));
        header.names.push(graph.name(state)?);
        book.read(graph, state, &mut here)?;
        let sprites = book.sprites_at(&here).into_iter().flat_map(|(pickup, place)| {
            let [x, y, height] = place.map(|share| (share * SPRITE_STEPS).round() as i32);
            [pickup as i32, x, y, height]
        });
        let [best_plate, small_plate] = place.plates.map(|plate| plate.map_or(-1, |at| at as i32));
        let fixed: [i32; FIXED_COLUMNS] = [
            Outcome::code(graph.outcome(state)?).into(),
            place.frame as i32,
            best_plate,
            small_plate,
            right,
            down,
            shift.paints_out.into(),
            overlay_place as i32,
            listed(cues.shots.iter().map(|&sound| sound as i32).collect()),
            cues.track.map_or(-1, |track| track.sound as i32),
            cues.track.map_or(0, |track| (track.seconds * f64::from(SAMPLE_RATE)).round() as i32),
            listed(sprites.collect()),
            listed(narrowed(book.around(&here))),
        ];
        table.extend(fixed);
        for control in 0..graph.control_count() {
            let next = graph.next(state, control)?;
            book.read(graph, next, &mut there)?;
            table.extend([next.0 as i32, listed(narrowed(book.entered([&here, &there])))]);
        }
        table.extend(graph.about().loops.iter().map(|&sound| {
            let playing = cues.gains.iter().rfind(|playing| playing.sound == sound);
            playing.map_or(0, |playing| (playing.gain.sqrt() * GAIN_STEPS).round() as i32)
        }));
    }
    if header.names.iter().zip(states).all(|(name, state)| *name == state.0.to_string()) {
        header.names.clear();
    }
    header.lists.extend(lists);
    Ok(vec![serde_json::to_vec(&header)?, by_columns(&table, column_count(pack))])
}

/// Each column is a byte that says whether it varies, and then its differences as zigzag varints.
fn by_columns(table: &[i32], width: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for first in 0..width {
        let column = table[first..].iter().step_by(width);
        let (varies, mut last) = (column.clone().any(|&value| value != table[first]), 0_i32);
        bytes.push(varies.into());
        for &value in column.take(if varies { usize::MAX } else { 1 }) {
            let difference = value.wrapping_sub(std::mem::replace(&mut last, value));
            let mut zigzag = (difference << 1 ^ difference >> 31) as u32;
            while zigzag > 0x7f {
                bytes.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            bytes.push(zigzag as u8);
        }
    }
    bytes
}
