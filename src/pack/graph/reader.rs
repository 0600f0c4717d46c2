//! Opens `graph.bin`, and reads the sections that all of its layouts share.

use std::borrow::Cow;
use std::fmt;

use bytemuck::Pod;

use crate::pack::columns::Columns;
use crate::pack::container::{Array, Container, List};
use crate::pack::overlay::{Overlay, Overlays};
use crate::pack::parts::PartSections;
use crate::pack::storage::{Folder, GRAPH};
use crate::pack::{
    Description, Error, LoopGain, Offset, Result, State, TrackPosition, limits, tag,
};
use crate::support::typeset::Fonts;

pub(in crate::pack) const MAGIC: &[u8; 8] = b"MUTOGRPH";

pub(crate) struct Graph {
    pub(super) file: Container,
    pub(super) about: Description,
    pub(super) rows: Rows,
    pub(super) tracks: Option<Array<TrackPosition>>,
    hubs: Option<Array<u8>>,
    exact: Option<Array<u8>>,
    names: Option<List<u8>>,
    sources: Option<List<u8>>,
    notes: Option<List<u8>>,
    pub(super) shots: Option<List<u32>>,
    pub(super) gains: Option<List<LoopGain>>,
    overlays: Option<Overlays>,
    scene_ticks: Option<Array<u32>>,
    font: Option<Array<u8>>,
}

/// Where the file keeps the values that every state has.
pub(super) enum Rows {
    Plain {
        edges: Array<u32>,
        outcomes: Array<u8>,
        frames: Array<u32>,
        values: Option<Array<f64>>,
    },
    /// `drawn` gives, for each frame, the state that it is a picture of.
    Packed {
        columns: Columns,
        drawn: Array<u32>,
    },
    Parts {
        sections: Box<PartSections>,
        drawn: Array<u32>,
    },
}

impl Rows {
    fn open(file: &Container, about: &Description) -> Result<Self> {
        let times_states = |count: usize| Some((about.states as usize).saturating_mul(count));
        if file.version() >= limits::PACKED_VERSION {
            let drawn = file.require(tag::DRAWN, Some(about.frames as usize))?;
            return Ok(match about.parts.is_empty() {
                true => Self::Packed { columns: Columns::open(file, about)?, drawn },
                false => Self::Parts { sections: PartSections::open(file, about)?.into(), drawn },
            });
        }
        let values = || file.require(tag::VALUES, times_states(about.variables.len()));
        Ok(Self::Plain {
            edges: file.require(tag::EDGES, times_states(about.controls as usize))?,
            outcomes: file.require(tag::OUTCOMES, times_states(1))?,
            frames: file.require(tag::FRAMES, times_states(1))?,
            values: (!about.variables.is_empty()).then(values).transpose()?,
        })
    }
}

impl Graph {
    pub(in crate::pack) fn open(folder: &Folder) -> Result<Self> {
        let file = Container::open(folder.map(GRAPH)?, MAGIC)?;
        let about = Description::read(&file)?;
        let states = about.states as usize;
        let edges = states.saturating_mul(about.controls as usize);
        Ok(Self {
            rows: Rows::open(&file, &about)?,
            tracks: file.find(tag::TRACKS, Some(states))?,
            hubs: file.find(tag::HUBS, Some(states.div_ceil(8)))?,
            exact: file.find(tag::EXACT, Some(edges.div_ceil(8)))?,
            names: file.find_list(tag::NAMES, Some(states))?,
            sources: file.find_list(tag::SOURCES, Some(states))?,
            notes: file.find_list(tag::NOTES, Some(states.saturating_mul(about.notes.len())))?,
            shots: file.find_list(tag::SHOTS, Some(states))?,
            gains: file.find_list(tag::GAINS, Some(states))?,
            overlays: Overlays::find(&file, states)?,
            scene_ticks: file.find(tag::SCENE_TICKS, Some(states))?,
            font: file.find(tag::FONT, None)?,
            file,
            about,
        })
    }

    pub(crate) fn about(&self) -> &Description {
        &self.about
    }

    pub(crate) fn states(&self) -> impl ExactSizeIterator<Item = State> + use<> {
        (0..self.about.states).map(State)
    }

    pub(crate) fn control_count(&self) -> usize {
        self.about.controls as usize
    }

    /// Returns the state that a control leads to. A state with an outcome leads to itself.
    pub(crate) fn next(&self, state: State, control: usize) -> Result<State> {
        let target = self.edge(state, control)?;
        Ok(if self.outcome(state)?.is_some() { state } else { target })
    }

    /// Returns, for each state, whether any controls lead to it from the start. A damaged edge leads nowhere.
    /// A graph by parts has `sweep` for this.
    pub(crate) fn reachable(&self) -> Vec<bool> {
        let mut seen = vec![false; self.states().len()];
        let mut stack = vec![State::START];
        seen[State::START.index()] = true;
        while let Some(state) = stack.pop() {
            for next in (0..self.control_count()).flat_map(|control| self.next(state, control)) {
                if !std::mem::replace(&mut seen[next.index()], true) {
                    stack.push(next);
                }
            }
        }
        seen
    }

    /// Returns how far the state is from the state that its frame was drawn for.
    pub(crate) fn offset(&self, state: State) -> Result<Offset> {
        self.offset_from(self.drawn_for(state)?, state)
    }

    pub(crate) fn offset_from(&self, origin: State, state: State) -> Result<Offset> {
        let mut offset = Offset::default();
        for (offset, &at) in offset.iter_mut().zip(&self.about.nudged).filter(|_| origin != state) {
            let gap = (self.value(state, at)? - self.value(origin, at)?) as f32;
            *offset = if gap.is_finite() { gap } else { 0.0 };
        }
        Ok(offset)
    }

    /// Returns the state's name, or its index if no name is stored.
    pub(crate) fn name(&self, state: State) -> Result<Cow<'_, str>> {
        self.present(match self.text(self.names.as_ref(), state, state.index())? {
            "" => Cow::Owned(state.0.to_string()),
            name => Cow::Borrowed(name),
        })
    }

    /// The path that the state table gave for the state's frame.
    pub(crate) fn source(&self, state: State) -> Result<&str> {
        self.text(self.sources.as_ref(), state, state.index())
    }

    pub(crate) fn note(&self, state: State, column: usize) -> Result<&str> {
        self.text(self.notes.as_ref(), state, state.index() * self.about.notes.len() + column)
    }

    /// Returns the state's overlay with its number, 0 for the empty one. Only the first call allocates.
    pub(crate) fn overlay(&self, state: State) -> Result<(u32, &Overlay)> {
        let Some(overlays) = &self.overlays else { return Ok((0, Overlay::EMPTY)) };
        let number = self.row(&overlays.numbers, state, 1)?[0];
        let overlay = overlays.all(&self.file, self.control_count())?.get(number as usize);
        let missing = || self.fault(state, format!("overlay {number} does not exist"));
        self.present((number, overlay.ok_or_else(missing)?))
    }

    /// Returns how many ticks a story's state lies from the start of its scene. It is 0 in any other graph.
    pub(crate) fn scene_tick(&self, state: State) -> Result<u32> {
        let Some(ticks) = &self.scene_ticks else { return Ok(0) };
        self.present(self.row(ticks, state, 1)?[0])
    }

    /// Returns the file of the font that the pack's text is drawn with, if the pack has its own.
    pub(crate) fn font(&self) -> Result<Option<&[u8]>> {
        let Some(font) = self.font.as_ref().map(|font| self.file.items(font)) else {
            return Ok(None);
        };
        if font.len() > limits::FONT_BYTES {
            return Err(self.file.invalid("section font is past the limit of its size"));
        }
        self.file.check_section(tag::FONT)?;
        self.present(Some(font))
    }

    /// Returns the fonts for the pack's text: its own, and then the built-in ones and the system's.
    pub(crate) fn fonts(&self) -> Result<Fonts> {
        Fonts::new(self.font()?)
            .map_err(|cause| self.file.invalid(format!("section font: {cause}")))
    }

    pub(crate) fn has_overlays(&self) -> bool {
        self.overlays.is_some()
    }

    pub(crate) fn has_names(&self) -> bool {
        self.names.is_some()
    }

    pub(crate) fn has_tracks(&self) -> bool {
        self.tracks.is_some()
    }

    /// True if the file has any of the optional sections that hold something for each state.
    pub(super) fn has_rows_by_state(&self) -> bool {
        let has_texts = [&self.names, &self.sources, &self.notes].iter().any(|list| list.is_some());
        let has_flags = self.hubs.is_some() || self.exact.is_some();
        let has_cues = self.shots.is_some() || self.gains.is_some() || self.has_tracks();
        has_texts || has_flags || has_cues || self.has_overlays() || self.scene_ticks.is_some()
    }

    /// Counts the hubs. Returns None unless the graph was tabulated.
    pub(crate) fn hub_count(&self) -> Option<u32> {
        Some(self.file.items(self.hubs.as_ref()?).iter().map(|byte| byte.count_ones()).sum())
    }

    /// Tells whether a tabulated graph's edge led exactly where the game does, before smoothing.
    pub(crate) fn was_exact(&self, state: State, control: usize) -> Option<bool> {
        let edge = state.index() * self.control_count() + control;
        Some(self.file.items(self.exact.as_ref()?).get(edge / 8)? >> (edge % 8) & 1 == 1)
    }

    pub(in crate::pack) fn container(&self) -> &Container {
        &self.file
    }

    /// Returns a value just read from the map, or fails if the file has gone and so reads as zeros.
    pub(in crate::pack) fn present<T>(&self, value: T) -> Result<T> {
        let value = std::hint::black_box(value);
        self.file.mapped().check_present().map(|()| value)
    }

    pub(super) fn row<T: Pod>(&self, array: &Array<T>, state: State, width: usize) -> Result<&[T]> {
        let start = state.index() * width;
        let row = self.file.items(array).get(start..start + width);
        row.ok_or_else(|| self.fault(state, "there is no such state"))
    }

    pub(super) fn list<T: Pod>(
        &self,
        list: Option<&List<T>>,
        state: State,
        row: usize,
    ) -> Result<&[T]> {
        let Some(list) = list else { return Ok(&[]) };
        self.file
            .rows(list)
            .row(row)
            .ok_or_else(|| self.fault(state, "a list runs outside its section"))
    }

    fn text(&self, list: Option<&List<u8>>, state: State, row: usize) -> Result<&str> {
        let bytes = self.list(list, state, row)?;
        let text = (bytes.len() <= limits::TEXT_BYTES).then(|| std::str::from_utf8(bytes).ok());
        text.flatten().ok_or_else(|| self.fault(state, "a text is not UTF-8, or is too long"))
    }

    pub(super) fn fault(&self, state: State, cause: impl fmt::Display) -> Error {
        self.file.invalid(format!("state {}: {cause}", state.0))
    }
}
