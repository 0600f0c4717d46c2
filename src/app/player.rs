//! One turn of the presenter: take a buffer, run the ticks that are due, and show their state.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::hud::{Hud, Mark};
use super::journal::{Journal, Shown};
use super::live::{BakeStatus, Live};
use super::speaker::Speaker;
use super::{Options, Totals};
use crate::gpu::Screen;
use crate::job::Progress;
use crate::media::lookahead::Lookahead;
use crate::media::mixer::Mixer;
use crate::media::mixer::remote::{self, Remote};
use crate::media::picture::{self, Absent};
use crate::media::planes::Planes;
use crate::pack::{Pack, Sound};
use crate::play::cue::{self, Cue};
use crate::play::layout::Layout;
use crate::play::pacer::Pacer;
use crate::play::session::{Phase, Session, Step};

/// All in seconds.
const DECODE_POLL: f64 = 0.001;
const HIDDEN_POLL: f64 = 0.02;
/// Outside a run only Ctrl-C needs a look.
const IDLE_POLL: f64 = 0.25;
/// A change of the overlay waits for the next tick, unless that is further off than this.
const OVERLAY_DELAY: f64 = 0.05;
/// `--exit-at-end` lets the device play out its buffer, and one-shots ring for a while.
const LINGER: std::ops::Range<f64> = 0.1..5.0;

/// When the player wants its next turn.
pub(super) enum Next {
    Now,
    At(Instant),
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Picture,
    Placeholder,
    /// The picture before a corrupt one.
    Previous,
}

pub(super) struct Player<'a> {
    pub session: Session<'a>,
    pub layout: Layout,
    pub uses_pointer: bool,
    pack: &'a Pack,
    screen: Screen,
    scale: f32,
    exposed: bool,
    hud: Option<Hud>,
    lookahead: Lookahead,
    /// In place of the frames, until they are all baked.
    live: Option<Live>,
    bake: Option<BakeStatus>,
    baked_picture: Option<egui::TextureHandle>,
    sounds: Arc<[Sound]>,
    placeholder: Option<Planes>,
    /// The frame that the GPU was last given.
    uploaded: Option<(u32, Showing)>,
    origin: Instant,
    pacer: Pacer,
    /// States that the run has entered, but that are not on the screen yet.
    entered: Vec<Step>,
    first_shown: Option<f64>,
    /// When the last state of a finished run has had its tick.
    ends_at: Option<f64>,
    exit_at_end: bool,
    sound: Remote,
    _speaker: Option<Speaker>,
    journal: Journal,
    totals: Totals,
}

impl<'a> Player<'a> {
    pub(super) fn new(
        pack: &'a Arc<Pack>,
        screen: Screen,
        options: Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let sounds: Arc<[Sound]> = pack
            .sounds()
            .inspect_err(|error| progress.warning(&format!("playing without sound: {error}")))
            .unwrap_or_default()
            .into();
        let lookahead = Lookahead::start(Arc::clone(pack), Arc::clone(&sounds))?;
        let (sound, feed) = remote::connect(Mixer::new(Arc::clone(&sounds), pack.frame_rate()));
        let speaker = (!sounds.is_empty()).then(|| Speaker::start(feed)).transpose()?;
        if speaker.as_ref().is_some_and(Speaker::is_missing) {
            progress.notice("there is no sound device, so the game plays without sound");
        }
        Ok(Self {
            session: Session::new(pack, options.script),
            layout: Layout::Buttons(Vec::new()),
            uses_pointer: false,
            pack,
            pacer: Pacer::new(pack.frame_rate().tick_seconds(), !screen.is_software()),
            live: options
                .stand_in
                .map(|stand_in| Live::new(stand_in, &screen, pack.frame_rate().tick_seconds())),
            bake: None,
            baked_picture: None,
            sounds,
            screen,
            scale: 1.0,
            exposed: true,
            hud: None,
            lookahead,
            placeholder: None,
            uploaded: None,
            origin: Instant::now(),
            entered: Vec::with_capacity(64),
            first_shown: None,
            ends_at: None,
            exit_at_end: options.exit_at_end,
            sound,
            _speaker: speaker,
            journal: Journal::start(
                Arc::clone(pack),
                options.log.as_deref(),
                options.record.as_deref(),
            )?,
            totals: Totals::default(),
        })
    }

    pub(super) fn resize(&mut self, size: [u32; 2], scale: f32) {
        self.screen.resize(size);
        self.scale = scale;
        self.layout = Layout::new(self.pack.controls(), size.map(|side| side as f32 / scale));
    }

    /// The system has asked for the window to be drawn again.
    pub(super) fn expose(&mut self) {
        self.exposed = true;
    }

    /// The phase whose buttons are on the screen.
    pub(super) fn shown_phase(&self) -> Phase {
        self.hud.map_or(Phase::Waiting, |hud| hud.phase)
    }

    pub(super) fn toggle_pause(&mut self) {
        self.session.toggle_pause();
        self.sound.set_paused(self.session.phase() == Phase::Paused);
    }

    pub(super) fn restart(&mut self) {
        self.session.restart();
        self.pacer.stop();
        self.entered.clear();
        self.ends_at = None;
        self.sound.send([Cue::Restart]);
        self.sound.set_paused(false);
    }

    pub(super) fn finish(self) -> Result<Totals> {
        self.journal.finish().map(|()| self.totals)
    }

    pub(super) fn turn(&mut self) -> Result<Next> {
        self.attend_to_bake()?;
        self.look_ahead();
        // The first draw is slow, so it is done before the clock starts.
        let running = self.session.phase() == Phase::Playing && self.hud.is_some();
        if self.entered.is_empty() {
            if !running {
                self.pacer.stop();
            }
            if let Some(next) = self.rest(running)? {
                return Ok(next);
            }
        }
        if !self.screen.has_buffer() {
            self.screen.acquire()?;
            // Input that came during the wait is handled first, so the tick samples it as late as it can.
            return Ok(if self.screen.has_buffer() { Next::Now } else { self.after(HIDDEN_POLL) });
        }
        if running && self.entered.is_empty() {
            for _ in 0..self.pacer.ticks(self.now()) {
                self.entered.extend(self.session.tick()?);
            }
            self.look_ahead();
        }
        if !self.upload()? {
            // The game holds still, so that nobody steers blind.
            return Ok(self.after(DECODE_POLL));
        }
        self.present()?;
        Ok(Next::Now)
    }

    fn look_ahead(&mut self) {
        if self.live.is_none() {
            self.lookahead.follow(self.session.state(), self.session.likely_control());
        }
    }

    /// Lets it work between runs, and turns to its frames once they are all there.
    fn attend_to_bake(&mut self) -> Result<()> {
        let Some(live) = &self.live else { return Ok(()) };
        // It also waits for the first picture, which would be slow to come beside it.
        let is_resting = self.session.phase() == Phase::Playing
            || self.hud.is_none_or(|hud| hud.phase == Phase::Playing);
        live.bake.set_resting(is_resting);
        self.bake = Some(live.bake.status()).filter(|_| !is_resting);
        if self.bake == Some(BakeStatus::Finished) {
            self.lookahead = Lookahead::start(
                Arc::new(Pack::open(self.pack.path())?),
                Arc::clone(&self.sounds),
            )?;
            (self.live, self.bake, self.baked_picture, self.uploaded) = (None, None, None, None);
        } else if let Some(picture) = self.bake.and_then(|_| live.bake.latest_picture()) {
            self.baked_picture = Some(self.screen.overlay_picture(&picture));
        }
        Ok(())
    }

    /// How long there is nothing to draw. None if there is something now.
    fn rest(&mut self, running: bool) -> Result<Option<Next>> {
        let now = self.now();
        let stale = self.exposed || self.hud != Some(self.current_hud());
        if running {
            let wait = self.pacer.wake_at().map_or(0.0, |time| time - now);
            return Ok((wait > 0.0 && !(stale && wait > OVERLAY_DELAY))
                .then(|| self.after(wait.min(IDLE_POLL))));
        }
        if stale || !self.is_up_to_date()? {
            return Ok(None);
        }
        let Some(since_end) = self.ends_at.map(|end| now - end) else {
            return Ok(Some(self.after(IDLE_POLL)));
        };
        if since_end < 0.0 {
            return Ok(Some(self.after((-since_end).min(IDLE_POLL))));
        }
        self.sound.send([cue::END]);
        if !self.exit_at_end {
            self.ends_at = None;
            return Ok(None);
        } else if since_end >= if self.sound.is_sounding() { LINGER.end } else { LINGER.start } {
            return Ok(Some(Next::Quit));
        }
        Ok(Some(self.after(LINGER.start)))
    }

    /// Whether the GPU has the current state's picture. A missing one may have been rendered since.
    fn is_up_to_date(&mut self) -> Result<bool> {
        let frame = self.frame()?;
        Ok(match self.uploaded.filter(|(uploaded, _)| *uploaded == frame) {
            Some((_, Showing::Picture)) => true,
            Some(_) => !matches!(self.lookahead.picture(frame), Some(Ok(_))),
            None => false,
        })
    }

    /// Gives the GPU the current state's picture. False if it is not decoded yet.
    fn upload(&mut self) -> Result<bool> {
        let frame = self.frame()?;
        if let Some(live) = &mut self.live {
            live.show(
                &mut self.screen,
                self.pack,
                self.session.state(),
                self.bake.is_some() || self.hud.is_none(),
            )?;
            self.uploaded = Some((frame, Showing::Picture));
        }
        if self.is_up_to_date()? {
            return Ok(true);
        }
        if self.lookahead.has_failed() {
            bail!("the decode thread has stopped");
        }
        let showing = match self.lookahead.picture(frame) {
            None => return Ok(false),
            Some(Ok(planes)) => {
                self.screen.upload(planes);
                Showing::Picture
            }
            Some(Err(absent)) => match &**absent {
                Absent::NotRendered => Showing::Placeholder,
                Absent::Damaged(cause) => {
                    self.totals.first_damage.get_or_insert_with(|| cause.clone());
                    Showing::Previous
                }
            },
        };
        let before = self.uploaded.replace((frame, showing)).map(|(_, showing)| showing);
        if matches!((before, showing), (None, Showing::Previous))
            || (showing == Showing::Placeholder && before != Some(showing))
        {
            self.screen
                .upload(self.placeholder.get_or_insert_with(|| picture::placeholder(self.pack)));
        }
        Ok(true)
    }

    fn present(&mut self) -> Result<()> {
        let corrupt = matches!(self.uploaded, Some((_, Showing::Previous)));
        for step in &self.entered {
            let restart = (step.tick == 0).then_some(Cue::Restart);
            self.sound.send(
                restart.into_iter().chain(cue::on_entering(self.pack.graph().cues(step.state)?)),
            );
            self.totals.corrupt += u64::from(corrupt);
        }
        let hud = self.current_hud();
        if self.hud.replace(hud) != Some(hud) {
            self.screen
                .repaint_overlay(self.scale, |painter| hud.paint(painter, self.pack, &self.layout));
        }
        self.screen.present()?;
        self.exposed = false;

        let now = self.now();
        let late = self.pacer.presented(now);
        if !self.entered.is_empty() && matches!(self.session.phase(), Phase::Ended(_)) {
            self.ends_at = Some(now + self.pack.frame_rate().tick_seconds());
        }
        for step in self.entered.drain(..) {
            self.totals.states += 1;
            self.totals.late += u64::from(late);
            self.journal.add(Shown {
                step,
                time: now - *self.first_shown.get_or_insert(now),
                late,
                corrupt,
            });
        }
        Ok(())
    }

    fn current_hud(&self) -> Hud {
        Hud {
            size: self.screen.size(),
            scale: self.scale,
            phase: match self.session.phase() {
                // The last state has its tick to itself before the menu comes.
                Phase::Ended(_) if !self.entered.is_empty() || self.ends_at.is_some() => {
                    Phase::Playing
                }
                phase => phase,
            },
            held: matches!(self.layout, Layout::Buttons(_)).then(|| self.session.likely_control()),
            uses_pointer: self.uses_pointer,
            mark: match self.uploaded {
                Some((_, Showing::Placeholder)) => Some(Mark::NotRendered(self.session.state())),
                Some((_, Showing::Previous)) => Some(Mark::Corrupt(self.totals.corrupt)),
                _ => self.live.as_ref().map(|_| Mark::Live),
            },
            bake: self
                .bake
                .map(|status| (status, self.baked_picture.as_ref().map(egui::TextureHandle::id))),
        }
    }

    fn frame(&self) -> Result<u32> {
        Ok(self.pack.graph().frame(self.session.state())?)
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    fn after(&self, seconds: f64) -> Next {
        Next::At(Instant::now() + Duration::from_secs_f64(seconds))
    }
}
