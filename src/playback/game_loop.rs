//! The one playback loop. The window, `compare`, `replay` and `bench play` all drive it.
//!
//! The loop has no clock and no device: it takes time, in seconds, and input as arguments, and gives a
//! picture and cues. A driver calls [`need`](Playback::need), [`advance`](Playback::advance),
//! [`play_cues`](Playback::play_cues) and [`presented`](Playback::presented), in that order.

use anyhow::{Result, bail};

use super::cue::{self, Cue};
use super::frames::{Absent, Lookahead, placeholder};
use super::meter::{Lookup, Meter, Present};
use super::pacer::Pacer;
use super::simulation::{Phase, Simulation, Step};
use super::view::Subject;
use crate::codec::decoded::DecodedFrame;
use crate::pack::{FrameRate, Offset, Outcome};

/// The capacity reserved for the ticks of one present, so that steady play never allocates.
const USUAL_TICKS: usize = 64;

pub(crate) struct Playback<S: ?Sized> {
    tick_seconds: f64,
    /// None until the clock is started.
    pacer: Option<(Pacer, Pace)>,
    is_paused: bool,
    /// The time at which the last state of a finished run will have been shown for a whole tick.
    ends_at: Option<f64>,
    /// None if the driver draws the states itself.
    frames: Option<Lookahead>,
    /// The frame that the sink was last given a picture for.
    showing: Option<(u32, Showing)>,
    /// The offset from that frame of the state that the picture was shown for.
    offset: Offset,
    /// The size and the anchors of the last frame that the sink was given. None after a placeholder.
    subject: Option<Subject>,
    /// The picture for a frame that is not rendered. It is made when it is first needed.
    placeholder: Option<DecodedFrame>,
    is_waiting_for_picture: bool,
    /// The states that are entered but not presented yet, and those of the last present.
    entered: Vec<Step>,
    presented: Vec<Step>,
    cues: Vec<Cue>,
    damaged_states: u64,
    first_damage: Option<String>,
    pub meter: Option<Box<dyn Meter>>,
    pub simulation: S,
}

/// A receiver of pictures, which keeps each one until it is given the next.
pub(crate) trait PictureSink {
    /// Shows the picture for the state at this offset, which moves its patch or its hero.
    fn show(&mut self, picture: &DecodedFrame, offset: Offset);
}

/// What decides when a tick is due.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// The display's refresh sets the pace if presents turn out to wait for it. Otherwise a timer does.
    Refresh,
    Timer,
    /// Each call of `advance` is a tick.
    Unpaced,
}

/// What the loop waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Need {
    /// The loop needs `advance` now, since there is something new to show.
    Picture,
    /// The loop needs `advance` at this time, or at once if the time has passed.
    TickAt(f64),
    /// The run is over at this time, when its last state has had its tick.
    EndAt(f64, Option<Outcome>),
    Nothing,
}

/// What the sink has for the current state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Showing {
    /// The state's own frame, from the tier of this rank. Rank 0 is the best.
    Frame(usize),
    /// The frame is not rendered yet.
    Placeholder,
    /// The frame is damaged, so the picture before it stays. The driver marks it.
    Previous,
}

impl<S: Simulation> Playback<S> {
    pub(crate) fn new(simulation: S, rate: FrameRate, frames: Option<Lookahead>) -> Self {
        Self {
            tick_seconds: rate.tick_seconds(),
            pacer: None,
            is_paused: false,
            ends_at: None,
            frames,
            showing: None,
            offset: Offset::default(),
            subject: None,
            placeholder: None,
            is_waiting_for_picture: false,
            entered: Vec::with_capacity(USUAL_TICKS),
            presented: Vec::with_capacity(USUAL_TICKS),
            cues: Vec::with_capacity(4 * cue::MOST_PER_STATE),
            damaged_states: 0,
            first_damage: None,
            meter: None,
            simulation,
        }
    }
}

impl<S: Simulation + ?Sized> Playback<S> {
    pub(crate) fn need(&mut self, now: f64) -> Result<Need> {
        self.frames.as_ref().map(Lookahead::check).transpose()?;
        self.look_ahead();
        if !self.entered.is_empty() {
            return Ok(Need::Picture);
        } else if let Some((pacer, _)) = self.pacer.as_ref().filter(|_| self.is_running()) {
            return Ok(Need::TickAt(pacer.wake_at().unwrap_or(now)));
        }
        self.stop_schedule();
        if self.pacer.is_none() || !self.is_up_to_date()? {
            return Ok(Need::Picture);
        }
        let (Some(end), Phase::Ended(outcome), false) =
            (self.ends_at, self.simulation.phase(), self.is_paused)
        else {
            return Ok(Need::Nothing);
        };
        self.cues.extend((now >= end).then_some(cue::END));
        Ok(Need::EndAt(end, outcome))
    }

    /// Runs the ticks that are due, and gives the sink the picture of the state that they reach. Returns
    /// false while that picture is still being read or decoded. The run then holds still, so that nobody
    /// steers blind. With no sink, no picture is looked for.
    pub(crate) fn advance(&mut self, now: f64, sink: Option<&mut dyn PictureSink>) -> Result<bool> {
        let is_due = self.is_running() && self.entered.is_empty();
        let ticks = match self.pacer.as_mut().filter(|_| is_due) {
            None => 0,
            Some((_, Pace::Unpaced)) => 1,
            Some((pacer, _)) => pacer.ticks(now),
        };
        for _ in 0..ticks {
            self.meter.iter_mut().for_each(|meter| meter.sampled());
            self.entered.extend(self.simulation.tick(&mut self.cues)?);
        }
        let is_ready = sink.map_or(Ok(true), |sink| self.show(sink))?;
        self.is_waiting_for_picture = !is_ready;
        Ok(is_ready)
    }

    /// Hands over the cues that are due, if there are any. A state is not heard before it can be seen.
    pub(crate) fn play_cues(&mut self, play: impl FnOnce(&[Cue])) {
        if !self.is_waiting_for_picture && !self.cues.is_empty() {
            play(&self.cues);
            self.cues.clear();
        }
    }

    /// Call once the picture from `advance` has been handed to the screen.
    pub(crate) fn presented(&mut self, now: f64) -> Present {
        std::mem::swap(&mut self.entered, &mut self.presented);
        self.entered.clear();
        let mut pacer = self.pacer.as_mut().map(|(pacer, _)| pacer);
        let present = Present {
            states: self.presented.len() as u64,
            is_late: pacer.as_mut().is_some_and(|pacer| pacer.presented(now)),
            hertz: pacer.and_then(|pacer| pacer.refresh_rate()),
            is_damaged: self.showing() == Some(Showing::Previous),
        };
        if present.states > 0 {
            self.damaged_states += present.states * u64::from(present.is_damaged);
            self.meter.iter_mut().for_each(|meter| meter.presented(present));
            self.simulation.presented();
            let is_over = matches!(self.simulation.phase(), Phase::Ended(_));
            self.ends_at = is_over.then_some(now + self.tick_seconds);
        }
        // The look-ahead starts only now, since its threads would take the processor from the present.
        self.look_ahead();
        present
    }

    /// Starts the clock, before which no tick runs. A window calls this once its first picture is up, since
    /// that picture is slow. A second call changes nothing.
    pub(crate) fn start_clock(&mut self, pace: Pace) {
        let tick = self.tick_seconds;
        self.pacer.get_or_insert_with(|| (Pacer::new(tick, pace == Pace::Refresh), pace));
    }

    pub(crate) fn has_clock(&self) -> bool {
        self.pacer.is_some()
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Call when the simulation has been moved other than by a tick, as by a restart or a rewind.
    pub(crate) fn jump(&mut self, heard: Cue) {
        self.stop_schedule();
        (self.ends_at, self.is_waiting_for_picture) = (None, false);
        self.entered.clear();
        self.cues.clear();
        self.cues.push(heard);
    }

    pub(crate) fn set_frames(&mut self, frames: Option<Lookahead>) {
        (self.frames, self.showing, self.placeholder) = (frames, None, None);
    }

    /// Forgets the picture and the pace, because the graphics device has been lost.
    pub(crate) fn forget_display(&mut self) {
        (self.showing, self.pacer) = (None, None);
    }

    pub(crate) fn showing(&self) -> Option<Showing> {
        self.showing.map(|(_, showing)| showing)
    }

    /// Returns what the view knows from the frame that is shown, if one is.
    pub(crate) fn subject(&self) -> Option<Subject> {
        self.subject
    }

    /// Returns the states that the last present showed.
    pub(crate) fn presented_steps(&self) -> &[Step] {
        &self.presented
    }

    /// Returns the number of states with a damaged frame, including those about to be presented.
    pub(crate) fn damaged_states(&self) -> u64 {
        let is_damaged = self.showing() == Some(Showing::Previous);
        self.damaged_states + self.entered.len() as u64 * u64::from(is_damaged)
    }

    /// Returns the file and the cause of the first damaged frame.
    pub(crate) fn first_damage(&self) -> Option<&str> {
        self.first_damage.as_deref()
    }

    /// Returns the share of the current tick that will have passed when a picture begun now is shown.
    pub(crate) fn share_of_tick(&self, now: f64) -> f64 {
        let pacer = self.pacer.as_ref().filter(|_| self.is_running());
        pacer.map_or(1.0, |(pacer, _)| pacer.share_of_tick(now))
    }

    fn is_running(&self) -> bool {
        !self.is_paused && self.simulation.phase() == Phase::Playing
    }

    fn stop_schedule(&mut self) {
        self.pacer.iter_mut().for_each(|(pacer, _)| pacer.stop());
        self.meter.iter_mut().for_each(|meter| meter.stopped());
    }

    fn look_ahead(&mut self) {
        self.frames.iter_mut().for_each(|frames| frames.follow(self.simulation.position()));
    }

    /// True if the sink has the best decoded picture of the current state. A missing frame may have been
    /// rendered since, and a small one may have been read again from a better tier.
    fn is_up_to_date(&mut self) -> Result<bool> {
        let Some(frames) = &mut self.frames else { return Ok(true) };
        let graph = frames.pack().graph();
        let state = self.simulation.position().state;
        let frame = graph.frame(state)?;
        let is_in_place = graph.offset(state)? == self.offset;
        let rank = match self.showing.filter(|(shown, _)| *shown == frame && is_in_place) {
            None => return Ok(false),
            Some((_, Showing::Frame(rank))) => rank,
            Some(_) => usize::MAX,
        };
        Ok(!frames.find(frame).is_some_and(|found| found.content.is_ok() && found.rank < rank))
    }

    /// Gives the sink the current state's picture. Only this function decides what replaces a missing or
    /// damaged frame. Returns false if the picture is not ready.
    fn show(&mut self, sink: &mut dyn PictureSink) -> Result<bool> {
        let is_up_to_date = self.is_up_to_date()?;
        let position = self.simulation.position();
        let Some(frames) = &mut self.frames else { return Ok(true) };
        let frame = frames.pack().graph().frame(position.state)?;
        let found = if is_up_to_date { None } else { frames.picture(frame, position) };
        let lookup = match (&found, self.showing) {
            (Some(found), _) if found.content.is_ok() => Lookup::Rank(found.rank),
            (None, _) if !is_up_to_date => Lookup::NotYet,
            (None, Some((_, Showing::Frame(rank)))) => Lookup::Rank(rank),
            _ => Lookup::Absent,
        };
        self.meter.iter_mut().for_each(|meter| meter.looked(lookup));
        let Some(found) = found else {
            frames.follow(position);
            return Ok(is_up_to_date);
        };
        self.offset = frames.pack().graph().offset(position.state)?;
        let showing = match found.content.as_ref().map_err(|absent| &**absent) {
            Ok(picture) => {
                sink.show(picture, self.offset);
                self.subject = Some(Subject::of(picture, self.offset));
                Showing::Frame(found.rank)
            }
            Err(Absent::NotRendered) => Showing::Placeholder,
            Err(Absent::Damaged(cause)) => {
                self.first_damage.get_or_insert_with(|| cause.clone());
                Showing::Previous
            }
            Err(Absent::Lost(cause)) => bail!(cause.clone()),
        };
        let before = self.showing.replace((frame, showing)).map(|(_, showing)| showing);
        if (before, showing) == (None, Showing::Previous)
            || (showing == Showing::Placeholder && before != Some(showing))
        {
            self.subject = None;
            let picture = self.placeholder.get_or_insert_with(|| placeholder(frames.pack()));
            sink.show(picture, Offset::default());
        }
        Ok(true)
    }
}
