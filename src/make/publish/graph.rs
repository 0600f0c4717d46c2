//! Packs a graph for the browser, in chunks of consecutive states. The states' variables are left out.
//! The native player's own code works out here what the rules and the nudge make of them.

use std::borrow::Cow;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::places::{Place, shift_in_steps};
use crate::pack::{Outcome, Overlay, Pack, SAMPLE_RATE, State};
use crate::playback::rules::Rulebook;

/// The number of steps in which the square root of a gain of 1 is stored. The last step is about 0.7 dB.
const GAIN_STEPS: f32 = 24.0;
/// The number of steps across the picture in which a sprite's place is stored.
const SPRITE_STEPS: f32 = 8192.0;

/// The columns that every table begins with, in their stored order. assets/web/graph.js has the same names.
/// A column of lists holds places in `Header::lists`, and -1 stands for no plate or no track.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct FixedColumns {
    outcome: i32,
    frame: i32,
    best_plate: i32,
    small_plate: i32,
    shift_right: i32,
    shift_down: i32,
    paints_out: i32,
    overlay: i32,
    shots: i32,
    track: i32,
    track_position: i32,
    sprites: i32,
    pickups: i32,
    scene_tick: i32,
}

#[derive(Default, Serialize)]
struct Header<'a> {
    states: usize,
    /// The states' names. The list is empty if each state goes by its number.
    names: Vec<Cow<'a, str>>,
    lists: Vec<Vec<i32>>,
    overlays: Vec<&'a Overlay>,
}

pub(super) fn column_count(pack: &Pack) -> usize {
    size_of::<FixedColumns>() / size_of::<i32>()
        + 2 * pack.controls().len()
        + pack.graph().about().loops.len()
}

/// Returns the two items of a chunk: its header and its table. docs/site.md describes the columns.
pub(super) fn chunk(
    pack: &Pack,
    book: &Rulebook,
    places: &[Place],
    states: &[State],
) -> Result<Vec<Vec<u8>>> {
    let graph = pack.graph();
    let mut header = Header { states: states.len(), ..Header::default() };
    let mut lists = IndexSet::from([Vec::new()]);
    let mut overlays = IndexSet::new();
    let mut here = book.blank_row();
    let mut there = book.blank_row();
    let mut table = Vec::new();
    let mut listed = |list: Vec<i32>| lists.insert_full(list).0 as i32;
    let narrowed = |pickups: Vec<usize>| pickups.into_iter().map(|at| at as i32).collect();
    for &state in states {
        let frame = graph.frame(state)?;
        let cues = graph.cues(state)?;
        let place = places[frame as usize];
        let (overlay_number, overlay) = graph.overlay(state)?;
        let nudge = pack.best_tier(frame).and_then(|tier| tier.nudge_of(frame));
        let shift = nudge.unwrap_or_default().shift(graph.offset(state)?);
        let [shift_right, shift_down] = shift_in_steps(pack, shift);
        let (overlay_place, is_new) = overlays.insert_full(overlay_number);
        header.overlays.extend(is_new.then_some(overlay));
        header.names.push(graph.name(state)?);
        book.read(graph, state, &mut here)?;
        let sprites = book.sprites_at(&here).into_iter().flat_map(|sprite| {
            let [x, y, height] = sprite.place.map(|share| (share * SPRITE_STEPS).round() as i32);
            [sprite.pickup as i32, x, y, height]
        });
        let [best_plate, small_plate] = place.plates.map(|plate| plate.map_or(-1, |at| at as i32));
        table.extend_from_slice(bytemuck::cast_slice(&[FixedColumns {
            outcome: Outcome::code(graph.outcome(state)?).into(),
            frame: place.frame as i32,
            best_plate,
            small_plate,
            shift_right,
            shift_down,
            paints_out: shift.paints_out.into(),
            overlay: overlay_place as i32,
            shots: listed(cues.shots.iter().map(|&sound| sound as i32).collect()),
            track: cues.track.map_or(-1, |track| track.sound as i32),
            track_position: cues
                .track
                .map_or(0, |track| (track.seconds * f64::from(SAMPLE_RATE)).round() as i32),
            sprites: listed(sprites.collect()),
            pickups: listed(narrowed(book.around(&here))),
            scene_tick: graph.scene_tick(state)? as i32,
        }]));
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

/// Stores each column as a byte that says whether it varies, and then its differences as zigzag varints.
fn by_columns(table: &[i32], width: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for first in 0..width {
        let column = table[first..].iter().step_by(width);
        let varies = column.clone().any(|&value| value != table[first]);
        let mut last = 0_i32;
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
