//! Packs a graph for the browser, in chunks of consecutive states. The states' variables are left out.
//! The native player's own code works out here what the rules, the nudge and the anchors make of them.

use std::borrow::Cow;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::billboards::Billboards;
use super::columns::{Guide, by_columns, records};
use super::places::{Place, TierPlace, VideoPlace, shift_in_steps};
use crate::pack::{LayerKind, Outcome, Overlay, Pack, SAMPLE_RATE, State};
use crate::playback::rules::Rulebook;
use crate::playback::view::Viewer;

/// The number of steps in which the square root of a gain of 1 is stored. The last step is about 0.7 dB.
const GAIN_STEPS: f32 = 24.0;
/// A gain keeps the last state's step while it is within this share of a step. Neighbouring states would otherwise
/// flip between two steps, which takes a bit each time.
const GAIN_SLACK: f32 = 0.85;
/// The number of steps across the picture in which a sprite's place is stored.
const SPRITE_STEPS: f32 = 8192.0;
/// The cell that stands for no item, no track or no place.
const NONE: i32 = -1;
const FIXED_COLUMNS: usize = size_of::<FixedColumns>() / size_of::<i32>();

/// The columns that every table of states begins with, in their stored order. assets/web/graph.js has the same
/// names. A column of lists holds places in `Header::lists`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct FixedColumns {
    outcome: i32,
    /// A row of the chunk's table of frames.
    frame: i32,
    shift: [i32; 2],
    light_shift: [i32; 2],
    growth: i32,
    hiding_levels: i32,
    sprites_behind: i32,
    named_place: [i32; 2],
    overlay: i32,
    shots: i32,
    track: i32,
    track_position: i32,
    sprites: i32,
    pickups: i32,
    scene_tick: i32,
}

/// The columns of a chunk's table of frames. assets/web/frame-row.js has the same names.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct FrameColumns {
    /// For each tier, the item of the whole frame or the patch, and then those of the layers.
    items: [[i32; 1 + LayerKind::ALL.len()]; 2],
    /// The fields of a `VideoPlace`, but for its shift.
    video: [i32; 5],
    paints_out: i32,
    anchors: [f32; 5],
    slip: [f32; 2],
    light_hiding_levels: i32,
    slot_shift: [i32; 2],
}

#[derive(Default, Serialize)]
struct Header<'a> {
    states: usize,
    frames: usize,
    /// The states' names. The list is empty if each state goes by its number.
    names: Vec<Cow<'a, str>>,
    lists: Vec<Vec<i32>>,
    overlays: Vec<&'a Overlay>,
}

/// Everything from which a level's chunks are made.
pub(super) struct Chunks<'a> {
    pub pack: &'a Pack,
    book: &'a Rulebook,
    pub places: &'a [Place],
    pub billboards: Billboards<'a>,
    viewer: Viewer,
}

pub(super) fn column_count(pack: &Pack) -> usize {
    FIXED_COLUMNS + 2 * pack.controls().len() + pack.graph().about().loops.len()
}

/// Says what a column of the table of states goes with. Neighbouring states of a lattice differ most in how far
/// across the hero is, and each control's next state moves along with the last control's.
fn guide_of(column: usize, controls: usize) -> Option<Guide> {
    const ACROSS: usize = std::mem::offset_of!(FixedColumns, shift) / size_of::<i32>();
    let control = column.checked_sub(FIXED_COLUMNS).filter(|at| at % 2 == 0).map(|at| at / 2);
    Some(match control.filter(|&control| control < controls) {
        Some(0) => Guide { column: ACROSS, has_trails: true },
        Some(_) => Guide { column: column - 2, has_trails: true },
        None => Guide { column: ACROSS.min(column.checked_sub(1)?), has_trails: false },
    })
}

impl<'a> Chunks<'a> {
    pub(super) fn of(pack: &'a Pack, book: &'a Rulebook, places: &'a [Place]) -> Result<Self> {
        Ok(Self {
            pack,
            book,
            places,
            billboards: Billboards::of(pack)?,
            viewer: Viewer::of(pack)?,
        })
    }

    /// Returns the items of a chunk: its header, its states and their frames. docs/site.md describes the columns.
    pub(super) fn items(&self, states: &[State]) -> Result<Vec<Vec<u8>>> {
        let Self { pack, book, billboards, .. } = self;
        let graph = pack.graph();
        let mut frames =
            states.iter().map(|&state| graph.frame(state)).collect::<Result<Vec<_>, _>>()?;
        frames.sort_unstable();
        frames.dedup();
        let mut header = Header { states: states.len(), frames: frames.len(), ..Header::default() };
        let mut lists = IndexSet::from([Vec::new()]);
        let mut overlays = IndexSet::new();
        let mut here = book.blank_row();
        let mut there = book.blank_row();
        let mut gains = vec![0; graph.about().loops.len()];
        let mut table = Vec::new();
        let mut listed = |list: Vec<i32>| lists.insert_full(list).0 as i32;
        let narrowed = |pickups: Vec<usize>| pickups.into_iter().map(|at| at as i32).collect();
        for &state in states {
            let frame = graph.frame(state)?;
            let cues = graph.cues(state)?;
            let (overlay_number, overlay) = graph.overlay(state)?;
            let (overlay_place, is_new) = overlays.insert_full(overlay_number);
            header.overlays.extend(is_new.then_some(overlay));
            header.names.push(graph.name(state)?);
            book.read(graph, state, &mut here)?;
            let hero = billboards.hero_move(frame, graph.offset(state)?);
            let hiding_levels = billboards.hiding_levels(frame);
            let sprites = book.sprites_at(&here);
            let behind = |depth: f32| sprites.partition_point(|sprite| sprite.depth > depth);
            let sprite_cells = sprites.iter().flat_map(|sprite| {
                let [x, y, height] =
                    sprite.place.map(|share| (share * SPRITE_STEPS).round() as i32);
                [sprite.pickup as i32, x, y, height, hiding_levels(sprite.depth)]
            });
            table.extend_from_slice(bytemuck::cast_slice(&[FixedColumns {
                outcome: Outcome::code(graph.outcome(state)?).into(),
                frame: frames.partition_point(|&other| other < frame) as i32,
                shift: hero.shift,
                light_shift: hero.light_shift,
                growth: hero.growth,
                hiding_levels: hero.depth.map_or(0, &hiding_levels),
                sprites_behind: hero.depth.map_or(0, behind) as i32,
                named_place: self.named_place(state, frame)?,
                overlay: overlay_place as i32,
                shots: listed(cues.shots.iter().map(|&sound| sound as i32).collect()),
                track: cues.track.map_or(NONE, |track| track.sound as i32),
                track_position: cues
                    .track
                    .map_or(0, |track| (track.seconds * f64::from(SAMPLE_RATE)).round() as i32),
                sprites: listed(sprite_cells.collect()),
                pickups: listed(narrowed(book.around(&here))),
                scene_tick: graph.scene_tick(state)? as i32,
            }]));
            for control in 0..graph.control_count() {
                let next = graph.next(state, control)?;
                book.read(graph, next, &mut there)?;
                table.extend([next.0 as i32, listed(narrowed(book.entered([&here, &there])))]);
            }
            for (stored, &sound) in gains.iter_mut().zip(&graph.about().loops) {
                let playing = cues.gains.iter().rfind(|playing| playing.sound == sound);
                let steps = playing.map_or(0.0, |playing| playing.gain.sqrt() * GAIN_STEPS);
                if (steps - *stored as f32).abs() > GAIN_SLACK {
                    *stored = steps.round() as i32;
                }
            }
            table.extend(&gains);
        }
        if header.names.iter().zip(states).all(|(name, state)| *name == state.0.to_string()) {
            header.names.clear();
        }
        header.lists.extend(lists);
        Ok(vec![
            serde_json::to_vec(&header)?,
            by_columns(&table, column_count(pack), |column| {
                guide_of(column, graph.control_count())
            }),
            self.frame_table(&frames),
        ])
    }

    pub(super) fn frame_table(&self, frames: &[u32]) -> Vec<u8> {
        records(&Vec::from_iter(frames.iter().map(|&frame| self.frame_columns(frame))))
    }

    /// Returns the place that the view's variables give the hero, in steps. A placeholder is shown whole.
    fn named_place(&self, state: State, frame: u32) -> Result<[i32; 2]> {
        let named = self.viewer.named_place(self.pack.graph(), state)?;
        if named == [None; 2] || self.pack.best_tier(frame).is_none() {
            return Ok([NONE; 2]);
        }
        // The view stops at the picture's edges.
        let steps =
            shift_in_steps(self.pack, named.map(|share| share.unwrap_or(0.0).clamp(0.0, 1.0)));
        Ok([0, 1].map(|axis| named[axis].map_or(NONE, |_| steps[axis])))
    }

    fn frame_columns(&self, frame: u32) -> FrameColumns {
        let place = self.places[frame as usize];
        let cell = |item: Option<u32>| item.map_or(NONE, |item| item as i32);
        let nudge = self.pack.best_tier(frame).and_then(|tier| tier.nudge_of(frame));
        let map = self.billboards.anchors(frame);
        FrameColumns {
            items: place.tiers.map(|TierPlace { frame, layers: [plate, depth, figure, light] }| {
                [frame, plate, depth, figure, light].map(cell)
            }),
            video: place.video.map_or(
                [NONE; 5],
                |VideoPlace { gop, picture, slot, depth, light, .. }| {
                    [Some(gop), Some(picture), slot, depth, light].map(cell)
                },
            ),
            paints_out: nudge.is_some_and(|nudge| nudge.paints_out != 0).into(),
            anchors: map.map(|map| map.drawn.numbers()).unwrap_or_default(),
            slip: map.map(|map| map.slip).unwrap_or_default(),
            light_hiding_levels: map
                .map(|map| map.light_depth())
                .map_or(0, self.billboards.hiding_levels(frame)),
            slot_shift: place.video.map_or([0; 2], |place| place.shift),
        }
    }
}
