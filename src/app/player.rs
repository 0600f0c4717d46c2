//! An open pack in play: its run, its pace, its pictures and its sound.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};

use super::driver::{Driver, Helm, Need};
use super::journal::{Journal, Shown};
use super::keys::Keys;
use super::live::{BakeStatus, Live};
use super::paint::{Hud, Mark, Picture};
use super::speaker::Speaker;
use super::view::View;
use super::{Opened, RunOptions, Totals};
use crate::gpu;
use crate::job::Progress;
use crate::media::lookahead::Lookahead;

use crate::media::mixer::remote::Remote;
use crate::media::picture::{self, Absent};
use crate::media::planes::Planes;
use crate::pack::{Pack, Sound};
use crate::play::cue::{self, Cue};
use crate::play::input::Source;
use crate::play::layout::Layout;
use crate::play::pacer::Pacer;
use crate::play::session::{Phase, Session, Step};
use crate::profile::Settings;
use crate::screens::{Screen, Screens};

/// All in seconds. A change of the overlay waits for the next tick, unless that is further off than this.
const OVERLAY_DELAY: f64 = 0.05;
/// `--exit-at-end` lets the device play out its buffer, and one-shots ring for a while.
const LINGER: std::ops::Range<f64> = 0.1..5.0;
const REWIND: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Picture,
    Placeholder,
    /// The picture before a corrupt one.
    Previous,
}

pub(super) struct Player {
    pub pack: Arc<Pack>,
    pub session: Session,
    layout: Layout,
    keys: Keys,
    pub exits_at_end: bool,
    /// The screen on top.
    screen: Screen,
    lookahead: Lookahead,
    tier: Option<String>,
    /// In place of the frames, until they are all baked.
    live: Option<Live>,
    bake: Option<BakeStatus>,
    placeholder: Option<Planes>,
    /// The frame that the GPU was last given.
    uploaded: Option<(u32, Showing)>,
    corrupt: u64,
    origin: Instant,
    /// None until the first picture is up. That one is slow, so it is drawn before the clock starts.
    pacer: Option<Pacer>,
    is_on_software: bool,
    /// States that the run has entered but that are not on the screen yet, and how many have been cued.
    entered: Vec<Step>,
    cued: usize,
    first_shown: Option<f64>,
    /// When the last state of a finished run has had its tick.
    ends_at: Option<f64>,
    sounds: Arc<[Sound]>,
    sound: Remote,
    journal: Journal,
}

impl Player {
    pub fn new(
        Opened { pack, stand_in }: Opened,
        run: RunOptions,
        settings: &Settings,
        speaker: &Speaker,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let pack = Arc::new(pack.preferring(settings.tier.as_deref()));
        let sounds = pack
            .sounds()
            .inspect_err(|error| progress.warning(&format!("playing without sound: {error}")));
        let sounds: Arc<[Sound]> = sounds.unwrap_or_default().into();
        let (keys, lookahead) = (
            Keys::new(&pack, &settings.keys)?,
            Lookahead::start(Arc::clone(&pack), Arc::clone(&pack), Arc::clone(&sounds))?,
        );
        let sound = speaker.mix(&sounds, pack.frame_rate(), settings.gain(), progress);
        Ok(Self {
            session: Session::new(&pack, run.script),
            layout: Layout::Buttons(Vec::new()),
            keys,
            exits_at_end: run.exit_at_end,
            screen: Screen::Loading,
            lookahead,
            tier: settings.tier.clone(),
            live: stand_in.map(|stand_in| Live::new(stand_in, pack.frame_rate().tick_seconds())),
            bake: None,
            placeholder: None,
            uploaded: None,
            corrupt: 0,
            origin: Instant::now(),
            pacer: None,
            is_on_software: false,
            entered: Vec::with_capacity(64),
            cued: 0,
            first_shown: None,
            ends_at: None,
            sounds,
            sound,
            journal: Journal::start(Arc::clone(&pack), run.log.as_deref(), run.record.as_deref())?,
            pack,
        })
    }

    pub fn finish(self) -> Result<()> {
        self.journal.finish()
    }

    pub fn has_begun(&self) -> bool {
        self.session.phase() != Phase::Waiting
    }

    pub fn apply(&mut self, settings: &Settings) -> Result<()> {
        self.sound.set_gain(settings.gain());
        self.keys = Keys::new(&self.pack, &settings.keys)?;
        if std::mem::replace(&mut self.tier, settings.tier.clone()) != settings.tier {
            self.reopen_frames()?;
        }
        Ok(())
    }

    pub fn restart(&mut self, at_once: bool) {
        self.session.restart(at_once);
        self.jump();
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.jump();
        Ok(self
            .session
            .rewind(&self.pack, (REWIND * self.pack.frame_rate().per_second()).ceil() as u64)?)
    }

    pub fn watch(&mut self) {
        self.session.watch();
        self.jump();
    }

    pub fn stop_watching(&mut self) -> Result<()> {
        if !matches!(self.session.phase(), Phase::Ended(_)) {
            self.jump();
        }
        Ok(self.session.stop_watching(&self.pack)?)
    }

    fn jump(&mut self) {
        self.pacer.iter_mut().for_each(Pacer::stop);
        (self.cued, self.ends_at) = (0, None);
        self.entered.clear();
        self.sound.send([Cue::Restart]);
    }

    fn reopen_frames(&mut self) -> Result<()> {
        let pack = Pack::open(self.pack.path())?;
        if pack.graph().about().hash != self.pack.graph().about().hash {
            bail!("{}: another pack has taken its place", pack.path().display());
        }
        self.lookahead = Lookahead::start(
            Arc::clone(&self.pack),
            Arc::new(pack.preferring(self.tier.as_deref())),
            Arc::clone(&self.sounds),
        )?;
        self.uploaded = None;
        Ok(())
    }

    fn is_running(&self) -> bool {
        matches!(self.screen, Screen::Play | Screen::Replay)
            && self.session.phase() == Phase::Playing
            && self.pacer.is_some()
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

    fn upload(&mut self, screen: &mut gpu::Screen, totals: &mut Totals) -> Result<bool> {
        let frame = self.frame()?;
        match &mut self.live {
            Some(live) => {
                live.show(
                    screen,
                    &self.pack,
                    self.session.state(),
                    self.bake.is_some() || self.pacer.is_none(),
                )?;
                self.uploaded = Some((frame, Showing::Picture));
            }
            None => self.lookahead.follow(self.session.state(), self.session.likely_control()),
        }
        if self.is_up_to_date()? {
            return Ok(true);
        }
        let showing = match self.lookahead.picture(frame) {
            None => return Ok(false),
            Some(Ok(planes)) => {
                screen.upload(planes);
                Showing::Picture
            }
            Some(Err(absent)) => match &**absent {
                Absent::NotRendered => Showing::Placeholder,
                Absent::Lost(cause) => bail!(cause.clone()),
                Absent::Damaged(cause) => {
                    totals.first_damage.get_or_insert_with(|| cause.clone());
                    Showing::Previous
                }
            },
        };
        let before = self.uploaded.replace((frame, showing)).map(|(_, showing)| showing);
        if matches!((before, showing), (None, Showing::Previous))
            || (showing == Showing::Placeholder && before != Some(showing))
        {
            screen.upload(self.placeholder.get_or_insert_with(|| picture::placeholder(&self.pack)));
        }
        Ok(true)
    }

    /// Why the bake has stopped, if it has.
    pub fn bake_failure(&self) -> Option<String> {
        self.live.as_ref()?.bake.failure()
    }

    fn frame(&self) -> Result<u32> {
        Ok(self.pack.graph().frame(self.session.state())?)
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }
}

impl Driver for Player {
    fn helm(&self) -> Helm<'_> {
        Helm { pack: &self.pack, keys: &self.keys, layout: &self.layout }
    }

    fn press(&mut self, source: Source, control: Option<usize>) {
        self.session.press(source, control);
    }

    fn release(&mut self, source: Source) {
        self.session.release(source);
    }

    fn release_all(&mut self) {
        self.session.release_all();
    }

    fn hud(&self) -> Hud {
        Hud {
            held: matches!(self.layout, Layout::Buttons(_)).then(|| self.session.likely_control()),
            mark: match self.uploaded {
                Some((_, Showing::Placeholder)) => Some(Mark::NotRendered(self.session.state())),
                Some((_, Showing::Previous)) => Some(Mark::Corrupt(self.corrupt)),
                _ => self.live.as_ref().map(|_| Mark::Live),
            },
            bake: self.bake,
            stamp: 0,
        }
    }

    fn resize(&mut self, points: [f32; 2]) {
        self.layout = Layout::new(self.pack.controls(), points);
        self.session.release_pointers();
    }

    fn forget_device(&mut self) {
        (self.uploaded, self.pacer) = (None, None);
        self.live.iter_mut().for_each(Live::forget_device);
    }

    fn prepare(&mut self, screens: &Screens, view: &mut View) -> Result<()> {
        use Screen::{Lost, Over, Play, Ready, Replay, Won};

        let screen = screens.top();
        self.screen = screen;
        self.pack.check_present()?;
        self.lookahead.check()?;
        self.sound.set_paused(!matches!(screen, Ready | Play | Replay | Won | Lost | Over));
        if !matches!(screen, Ready | Play) {
            self.session.forget_taps();
        }
        let Some(live) = &self.live else {
            self.lookahead.follow(self.session.state(), self.session.likely_control());
            return Ok(());
        };
        // The bake also waits for the first picture, which would be slow to come beside it.
        let is_resting =
            matches!(screen, Play | Replay | Screen::Countdown) || self.pacer.is_none();
        live.bake.set_resting(is_resting);
        self.bake = Some(live.bake.status()).filter(|_| !is_resting);
        if self.bake == Some(BakeStatus::Finished) {
            (self.live, self.bake) = (None, None);
            self.reopen_frames()?;
        } else if let Some(picture) = self.bake.and_then(|_| live.bake.latest_picture()) {
            view.unload(|picture| *picture == Picture::Baked);
            view.load(Picture::Baked, || Some(picture));
            view.repaint();
        }
        Ok(())
    }

    fn need(&mut self, is_stale: bool) -> Result<Need> {
        let (now, is_running) = (self.now(), self.is_running());
        if !self.entered.is_empty() {
            return Ok(Need::Picture);
        } else if let Some(pacer) = self.pacer.as_ref().filter(|_| is_running) {
            let wait = pacer.wake_at().map_or(0.0, |time| time - now);
            return Ok(if wait > 0.0 && !(is_stale && wait > OVERLAY_DELAY) {
                Need::Rest(wait)
            } else {
                Need::Picture
            });
        }
        self.pacer.iter_mut().for_each(Pacer::stop);
        if is_stale || !self.is_up_to_date()? {
            return Ok(Need::Picture);
        }
        let (Some(since_end), Phase::Ended(outcome), Screen::Play | Screen::Replay) =
            (self.ends_at.map(|end| now - end), self.session.phase(), self.screen)
        else {
            return Ok(Need::Rest(f64::MAX));
        };
        if since_end < 0.0 {
            return Ok(Need::Rest(-since_end));
        }
        self.sound.send([cue::END]);
        if self.exits_at_end
            && since_end < if self.sound.is_sounding() { LINGER.end } else { LINGER.start }
        {
            return Ok(Need::Rest(LINGER.start));
        }
        self.ends_at = None;
        Ok(Need::Ending(outcome))
    }

    fn advance(&mut self, screen: &mut gpu::Screen, totals: &mut Totals) -> Result<bool> {
        let (now, is_due) = (self.now(), self.is_running() && self.entered.is_empty());
        for _ in 0..self.pacer.as_mut().filter(|_| is_due).map_or(0, |pacer| pacer.ticks(now)) {
            self.entered.extend(self.session.tick(&self.pack)?);
        }
        self.is_on_software = screen.is_software();
        if !self.upload(screen, totals)? {
            return Ok(false);
        }
        for step in &self.entered[std::mem::replace(&mut self.cued, self.entered.len())..] {
            let restart = (step.tick == 0).then_some(Cue::Restart);
            self.sound.send(
                restart.into_iter().chain(cue::on_entering(self.pack.graph().cues(step.state)?)),
            );
            self.corrupt += u64::from(matches!(self.uploaded, Some((_, Showing::Previous))));
        }
        Ok(true)
    }

    fn presented(&mut self, totals: &mut Totals) {
        let (now, tick) = (self.now(), self.pack.frame_rate().tick_seconds());
        let late =
            self.pacer.get_or_insert_with(|| Pacer::new(tick, !self.is_on_software)).presented(now);
        if !self.entered.is_empty() && matches!(self.session.phase(), Phase::Ended(_)) {
            self.ends_at = Some(now + tick);
        }
        let corrupt = matches!(self.uploaded, Some((_, Showing::Previous)));
        self.cued = 0;
        // A replay is not a run, so it is neither counted nor recorded.
        for step in self.entered.drain(..).filter(|_| !self.session.is_watching()) {
            totals.states += 1;
            totals.late += u64::from(late);
            totals.corrupt += u64::from(corrupt);
            self.journal.add(Shown {
                step,
                time: now - *self.first_shown.get_or_insert(now),
                late,
                corrupt,
            });
        }
    }
}
