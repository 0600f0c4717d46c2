//! Reads `graph.bin`. Opening touches only headers, so each value is checked where it is used.

use std::borrow::Cow;
use std::fmt;

use arrayvec::ArrayVec;
use bytemuck::Pod;

use super::columns::Columns;
use super::container::{Array, Container, List};
use super::cues::{Cues, LoopGain, TrackPosition};
use super::description::Description;
use super::error::{Error, Result};
use super::limits;
use super::nudge::Offset;
use super::overlay::{Overlay, Overlays};
use super::state::{Outcome, State};
use super::storage::{Folder, GRAPH};
use super::tag;

pub(super) const MAGIC: &[u8; 8] = b"MUTOGRPH";

/// A tick reads them, so they are not on the heap.
type Gains = ArrayVec<LoopGain, { limits::LOOPS }>;

/// What every state has.
enum Rows {
    Plain {
        edges: Array<u32>,
        outcomes: Array<u8>,
        frames: Array<u32>,
        values: Option<Array<f64>>,
    },
    /// With the state that each frame is a picture of.
    Packed {
        columns: Columns,
        drawn: Array<u32>,
    },
}

pub(crate) struct Graph {
    file: Container,
    about: Description,
    rows: Rows,
    tracks: Option<Array<TrackPosition>>,
    hubs: Option<Array<u8>>,
    exact: Option<Array<u8>>,
    names: Option<List<u8>>,
    sources: Option<List<u8>>,
    notes: Option<List<u8>>,
    shots: Option<List<u32>>,
    gains: Option<List<LoopGain>>,
    overlays: Option<Overlays>,
}

impl Graph {
    pub(super) fn open(folder: &Folder) -> Result<Self> {
        let file = Container::open(folder.map(GRAPH)?, MAGIC)?;
        let about = read_description(&file)?;
        let states = about.states as usize;
        Ok(Self {
            rows: Rows::open(&file, &about)?,
            tracks: file.find(tag::TRACKS, Some(states))?,
            hubs: file.find(tag::HUBS, Some(states.div_ceil(8)))?,
            exact: file.find(
                tag::EXACT,
                Some(states.saturating_mul(about.controls as usize).div_ceil(8)),
            )?,
            names: file.find_list(tag::NAMES, Some(states))?,
            sources: file.find_list(tag::SOURCES, Some(states))?,
            notes: file.find_list(tag::NOTES, Some(states.saturating_mul(about.notes.len())))?,
            shots: file.find_list(tag::SHOTS, Some(states))?,
            gains: file.find_list(tag::GAINS, Some(states))?,
            overlays: Overlays::find(&file, states)?,
            file,
            about,
        })
    }

    pub(crate) fn about(&self) -> &Description {
        &self.about
    }

    /// Only a lattice is.
    pub(crate) fn is_packed(&self) -> bool {
        matches!(self.rows, Rows::Packed { .. })
    }

    /// In a packed graph, the step of each loop's gain and then of each variable. Otherwise it is empty.
    pub(crate) fn steps(&self) -> &[f64] {
        match &self.rows {
            Rows::Plain { .. } => &[],
            Rows::Packed { columns, .. } => {
                &self.file.items(&columns.steps)[columns.layout.first_gain..]
            }
        }
    }

    pub(crate) fn states(&self) -> impl ExactSizeIterator<Item = State> + use<> {
        (0..self.about.states).map(State)
    }

    pub(crate) fn control_count(&self) -> usize {
        self.about.controls as usize
    }

    /// The stored edge, whether or not the state has an outcome.
    pub(crate) fn edge(&self, state: State, control: usize) -> Result<State> {
        let target = match &self.rows {
            Rows::Plain { edges, .. } => {
                self.row(edges, state, self.control_count())?.get(control).copied()
            }
            Rows::Packed { .. } if control >= self.control_count() => None,
            Rows::Packed { columns, .. } => Some(self.whole_cell(columns, state, control)?),
        };
        match target {
            Some(target) if target < self.about.states => self.present(State(target)),
            Some(target) => {
                Err(self
                    .fault(state, format!("an edge leads to state {target}, which does not exist")))
            }
            None => Err(self.fault(state, format!("there is no control {control}"))),
        }
    }

    /// All the stored edges, state after state, once they are known to lead to states.
    pub(crate) fn checked_edges(&self) -> Result<Cow<'_, [u32]>> {
        let of =
            |state| (0..self.control_count()).map(move |control| Ok(self.edge(state, control)?.0));
        let mut all = self.states().flat_map(of);
        match &self.rows {
            Rows::Plain { edges, .. } => {
                all.try_for_each(|edge| edge.map(drop)).map(|()| self.file.items(edges).into())
            }
            Rows::Packed { .. } => all.collect(),
        }
    }

    /// Where a control leads. An outcome ends the run, so nothing leads out of one.
    pub(crate) fn next(&self, state: State, control: usize) -> Result<State> {
        let target = self.edge(state, control)?;
        Ok(if self.outcome(state)?.is_some() { state } else { target })
    }

    /// For each state, whether some controls lead to it from the start. A damaged edge leads nowhere.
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

    pub(crate) fn outcome(&self, state: State) -> Result<Option<Outcome>> {
        let code = match &self.rows {
            Rows::Plain { outcomes, .. } => self.row(outcomes, state, 1)?[0].into(),
            Rows::Packed { columns, .. } => {
                self.whole_cell(columns, state, columns.layout.outcome)?
            }
        };
        match code {
            0 => self.present(None),
            1 => Ok(Some(Outcome::Win)),
            2 => Ok(Some(Outcome::Lose)),
            code => Err(self.fault(state, format!("{code} is not an outcome"))),
        }
    }

    pub(crate) fn frame(&self, state: State) -> Result<u32> {
        let frame = match &self.rows {
            Rows::Plain { frames, .. } => self.row(frames, state, 1)?[0],
            Rows::Packed { columns, .. } => {
                self.whole_cell(columns, state, columns.layout.frame)?
            }
        };
        match frame {
            frame if frame < self.about.frames => self.present(frame),
            frame => Err(self.fault(state, format!("frame {frame} does not exist"))),
        }
    }

    /// The state that the frame of `state` is a picture of. Outside a lattice, all that share one look the same.
    pub(crate) fn drawn_for(&self, state: State) -> Result<State> {
        match self.rows {
            Rows::Plain { .. } => Ok(state),
            Rows::Packed { .. } => self.drawn(self.frame(state)?),
        }
    }

    /// The state that a frame of a packed graph is a picture of.
    pub(crate) fn drawn(&self, frame: u32) -> Result<State> {
        let listed = match &self.rows {
            Rows::Plain { .. } => None,
            Rows::Packed { drawn, .. } => self.file.items(drawn).get(frame as usize),
        };
        match self.present(listed.copied())? {
            Some(state) if state < self.about.states && self.frame(State(state))? == frame => {
                Ok(State(state))
            }
            _ => Err(self
                .file
                .invalid(format!("frame {frame} is drawn from no state that shows it"))),
        }
    }

    /// How far the state is from where its frame was drawn.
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

    /// A state with no stored name goes by its index.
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

    pub(crate) fn values(&self, state: State) -> Result<Cow<'_, [f64]>> {
        let width = self.about.variables.len();
        match &self.rows {
            Rows::Plain { values: None, .. } => Ok(Cow::default()),
            Rows::Plain { values: Some(values), .. } => Ok(self.row(values, state, width)?.into()),
            Rows::Packed { .. } => (0..width).map(|at| self.value(state, at)).collect(),
        }
    }

    /// One of `values`, which must exist.
    pub(crate) fn value(&self, state: State, at: usize) -> Result<f64> {
        match &self.rows {
            Rows::Plain { .. } => Ok(self.values(state)?[at]),
            Rows::Packed { columns, .. } => {
                self.cell(columns, state, columns.layout.first_value + at)
            }
        }
    }

    pub(crate) fn cues(&self, state: State) -> Result<Cues<'_, Gains>> {
        let out_of_range = || self.fault(state, "a sound cue is out of range");
        let (shots, gains) = match &self.rows {
            Rows::Plain { .. } => {
                let gains = self.list(self.gains.as_ref(), state, state.index())?;
                let gains = Gains::try_from(gains).map_err(|_| out_of_range())?;
                (self.list(self.shots.as_ref(), state, state.index())?, gains)
            }
            Rows::Packed { columns, .. } => {
                let set = self.whole_cell(columns, state, columns.layout.shots)?;
                let mut gains = Gains::new();
                for (&sound, column) in self.about.loops.iter().zip(columns.layout.first_gain..) {
                    gains.push(LoopGain { sound, gain: self.cell(columns, state, column)? as f32 });
                }
                (&self.about.shots.get(set as usize).ok_or_else(out_of_range)?[..], gains)
            }
        };
        let track = match &self.tracks {
            Some(tracks) => Some(self.row(tracks, state, 1)?[0]),
            None => None,
        };
        let track = track.filter(|track| track.sound != TrackPosition::NONE.sound);
        let exists = |sound: u32| sound < self.about.sounds;
        let seconds = 0.0..=f64::from(limits::SOUND_SECONDS);
        let valid = shots.len() <= limits::SHOTS_PER_STATE
            && shots.iter().all(|&sound| exists(sound))
            && gains.iter().all(|g| exists(g.sound) && (0.0..=limits::GAIN).contains(&g.gain))
            && track.is_none_or(|track| exists(track.sound) && seconds.contains(&track.seconds));
        if !valid {
            return Err(out_of_range());
        }
        Ok(Cues { shots, gains, track })
    }

    /// With its number, which is 0 for the empty one. Only the first call allocates.
    pub(crate) fn overlay(&self, state: State) -> Result<(u32, &Overlay)> {
        let Some(overlays) = &self.overlays else { return Ok((0, Overlay::EMPTY)) };
        let number = self.row(&overlays.numbers, state, 1)?[0];
        let overlay = overlays.all(&self.file, self.control_count())?.get(number as usize);
        let missing = || self.fault(state, format!("overlay {number} does not exist"));
        self.present((number, overlay.ok_or_else(missing)?))
    }

    pub(crate) fn has_overlays(&self) -> bool {
        self.overlays.is_some()
    }

    /// None unless the graph was tabulated.
    pub(crate) fn hub_count(&self) -> Option<u32> {
        self.hubs
            .as_ref()
            .map(|bits| self.file.items(bits).iter().map(|byte| byte.count_ones()).sum())
    }

    /// Whether the edge led just where the game does, before smoothing. None unless the graph was tabulated.
    pub(crate) fn was_exact(&self, state: State, control: usize) -> Option<bool> {
        let edge = state.index() * self.control_count() + control;
        Some(self.file.items(self.exact.as_ref()?).get(edge / 8)? >> (edge % 8) & 1 == 1)
    }

    /// Unlike its hash, this changes with anything in the file, such as a variable.
    pub(crate) fn fingerprint(&self) -> String {
        self.container().digest().to_hex()[..16].to_owned()
    }

    pub(super) fn container(&self) -> &Container {
        &self.file
    }

    /// None if a packed row cannot be read.
    pub(super) fn compute_hash(&self) -> Option<String> {
        let of = |edges: &[u32], outcomes: &[u8]| {
            hash(blake3::hash(bytemuck::cast_slice(edges)), blake3::hash(outcomes))
        };
        if let Rows::Plain { edges, outcomes, .. } = &self.rows {
            return Some(of(self.file.items(edges), self.file.items(outcomes)));
        }
        let codes = self.states().map(|state| self.outcome(state).map(Outcome::code).ok());
        Some(of(&self.checked_edges().ok()?, &codes.collect::<Option<Vec<_>>>()?))
    }

    /// Passes on a value just read from the map, or fails if the file has gone, since it then reads as zeros.
    pub(super) fn present<T>(&self, value: T) -> Result<T> {
        let value = std::hint::black_box(value);
        self.file.mapped().check_present().map(|()| value)
    }

    fn row<T: Pod>(&self, array: &Array<T>, state: State, width: usize) -> Result<&[T]> {
        let start = state.index() * width;
        let row = self.file.items(array).get(start..start + width);
        row.ok_or_else(|| self.fault(state, "there is no such state"))
    }

    fn cell(&self, columns: &Columns, state: State, column: usize) -> Result<f64> {
        if state.0 >= self.about.states {
            return Err(self.fault(state, "there is no such state"));
        }
        let cell = self.present(columns.cell(&self.file, state.index(), column))?;
        cell.ok_or_else(|| self.fault(state, "a strip runs outside its section"))
    }

    fn whole_cell(&self, columns: &Columns, state: State, column: usize) -> Result<u32> {
        match self.cell(columns, state, column)? {
            number if f64::from(number as u32) == number => Ok(number as u32),
            number => Err(self.fault(state, format!("{number} stands for a whole number"))),
        }
    }

    fn list<T: Pod>(&self, list: Option<&List<T>>, state: State, row: usize) -> Result<&[T]> {
        let Some(list) = list else { return Ok(&[]) };
        self.file.row(list, row).ok_or_else(|| self.fault(state, "a list runs outside its section"))
    }

    fn text(&self, list: Option<&List<u8>>, state: State, row: usize) -> Result<&str> {
        let bytes = self.list(list, state, row)?;
        let text = (bytes.len() <= limits::TEXT_BYTES).then(|| std::str::from_utf8(bytes).ok());
        text.flatten().ok_or_else(|| self.fault(state, "a text is not UTF-8, or is too long"))
    }

    fn fault(&self, state: State, cause: impl fmt::Display) -> Error {
        self.file.invalid(format!("state {}: {cause}", state.0))
    }
}

impl Rows {
    fn open(file: &Container, about: &Description) -> Result<Self> {
        let times_states = |count: usize| Some((about.states as usize).saturating_mul(count));
        if file.version() >= limits::PACKED_VERSION {
            let drawn = file.require(tag::DRAWN, Some(about.frames as usize))?;
            return Ok(Self::Packed { columns: Columns::open(file, about)?, drawn });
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

/// The graph's hash, from the digests of its edges and of its outcomes.
pub(super) fn hash(edges: blake3::Hash, outcomes: blake3::Hash) -> String {
    blake3::hash(&[*edges.as_bytes(), *outcomes.as_bytes()].concat()).to_hex()[..16].to_owned()
}

fn read_description(file: &Container) -> Result<Description> {
    let about: Description = file.json(tag::ABOUT, limits::TEXT_BYTES)?;
    for (what, count, allowed) in [
        ("states", about.states as usize, 1..=limits::STATES),
        ("frames", about.frames as usize, 1..=about.states as usize),
        ("controls", about.controls as usize, 1..=limits::CONTROLS),
        ("variables", about.variables.len(), 0..=limits::VARIABLES),
        ("notes", about.notes.len(), 0..=limits::VARIABLES),
        ("nudged variables", about.nudged.len(), 0..=limits::NUDGED),
        ("loops", about.loops.len(), 0..=limits::LOOPS),
    ] {
        if !allowed.contains(&count) {
            let (least, most) = allowed.into_inner();
            return Err(
                file.invalid(format!("has {count} {what}; the limits are {least} and {most}"))
            );
        }
    }
    if about.loops.iter().any(|&sound| sound >= about.sounds) {
        return Err(file.invalid("section about names a loop that is not a sound"));
    }
    if about.nudged.iter().any(|&at| at >= about.variables.len()) {
        return Err(file.invalid("section about nudges a variable that does not exist"));
    }
    if !about.hash.bytes().chain(about.id().bytes()).all(|digit| digit.is_ascii_hexdigit()) {
        return Err(file.invalid("section about has a hash that is not hexadecimal"));
    }
    Ok(about)
}
