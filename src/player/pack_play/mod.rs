//! An open pack in play: its run, its pace, its pictures and its sound.

mod frames;
mod gauge;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use frames::Showing;
use gauge::Gauge;

use super::driver::{Driver, Helm, Need};
use super::journal::{Journal, Shown};
use super::keys::Keys;
use super::live::{BakeStatus, Live};
use super::paint::{Hud, Mark, Picture};
use super::speaker::Speaker;
use super::view::View;
use super::{Opened, RunOptions, Totals};
use crate::pack::{Pack, StoredSound};
use crate::playback::cue::{self, Cue};
use crate::playback::input::Source;
use crate::playback::layout::Layout;
use crate::playback::lookahead::{Disk, Lookahead};
use crate::playback::mixer::remote::Remote;
use crate::playback::pacer::Pacer;
use crate::playback::pilot::Pilot;
use crate::playback::planes::Planes;
use crate::playback::session::{Phase, Session, Step};
use crate::player::gpu;
use crate::player::profile::Settings;
use crate::player::screens::{Screen, Screens};
use crate::study::bench::meter::Present;
use crate::study::bench::play::Findings;
use crate::support::progress::Progress;

/// All in seconds. A change of the overlay waits for the next tick, unless that is further off than this.
const OVERLAY_DELAY: f64 = 0.05;
/// `--exit-at-end` lets the device play out its buffer, and one-shots ring for a while.
const LINGER: std::ops::Range<f64> = 0.1..5.0;
const REWIND: f64 = 3.0;

pub(super) struct Player {
    pub pack: Arc<Pack>,
    pub session: Session,
    layout: Layout,
    keys: Keys,
    pub exits_at_end: bool,
    /// The screen on top.
    screen: Screen,
    lookahead: Lookahead,
    disk: Disk,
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
    sounds: Arc<[StoredSound]>,
    sound: Remote,
    journal: Journal,
    pilot: Option<Pilot>,
    gauge: Option<Gauge>,
    first_frame: Option<Instant>,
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
        let sounds: Arc<[StoredSound]> = sounds.unwrap_or_default().into();
        let (pilot, disk) =
            run.trial.map_or((None, Disk::as_it_is()), |trial| (Some(trial.pilot), trial.disk));
        let keys = Keys::new(&pack, &settings.keys)?;
        let lookahead = Lookahead::start(
            Arc::clone(&pack),
            Arc::clone(&pack),
            Arc::clone(&sounds),
            disk.clone(),
        )?;
        let mut session = Session::new(&pack, run.script);
        session.restart(pilot.is_some());
        let sound = speaker.mix(&sounds, pack.frame_rate(), settings.gain(), progress);
        Ok(Self {
            session,
            layout: Layout::Buttons(Vec::new()),
            keys,
            exits_at_end: run.exit_at_end,
            screen: Screen::Loading,
            lookahead,
            disk,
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
            gauge: pilot
                .is_some()
                .then(|| Gauge::new(pack.frame_rate().tick_seconds(), 0.0, false)),
            pilot,
            first_frame: None,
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
        self.stop_clock();
        (self.cued, self.ends_at) = (0, None);
        self.entered.clear();
        self.sound.send([Cue::Restart]);
    }

    fn is_running(&self) -> bool {
        matches!(self.screen, Screen::Play | Screen::Replay)
            && self.session.phase() == Phase::Playing
            && self.pacer.is_some()
    }

    /// Why the bake has stopped, if it has.
    pub fn bake_failure(&self) -> Option<String> {
        self.live.as_ref()?.bake.failure()
    }

    pub fn toggle_meter(&mut self) {
        let (tick, now) = (self.pack.frame_rate().tick_seconds(), self.now());
        match &mut self.gauge {
            Some(gauge) if gauge.is_shown && self.pilot.is_none() => self.gauge = None,
            Some(gauge) => gauge.is_shown ^= true,
            None => {
                self.sound.take_delay();
                self.gauge = Some(Gauge::new(tick, now, true));
            }
        }
    }

    /// What F3 shows.
    pub fn figures(&self) -> &[(&'static str, String)] {
        self.gauge.as_ref().map_or(&[], Gauge::rows)
    }

    /// Of a trial that has shown anything.
    pub fn findings(&self) -> Option<Findings> {
        let gauge = self.gauge.as_ref().filter(|_| self.pilot.is_some())?;
        Some(Findings { first_frame: self.first_frame?, reading: gauge.meter.reading(self.now()) })
    }

    fn stop_clock(&mut self) {
        self.pacer.iter_mut().for_each(Pacer::stop);
        self.gauge.iter_mut().for_each(|gauge| gauge.meter.stop());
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
            stamp: self.gauge.as_ref().map_or(0, Gauge::stamp),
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
        let now = self.now();
        self.gauge.iter_mut().for_each(|gauge| gauge.update(now));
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
        } else if self.pacer.is_some()
            && self.pilot.as_ref().is_some_and(|pilot| pilot.ticks_left() == 0)
        {
            return Ok(Need::Ending(None));
        } else if let Some(pacer) = self.pacer.as_ref().filter(|_| is_running) {
            let wait = pacer.wake_at().map_or(0.0, |time| time - now);
            return Ok(if wait > 0.0 && !(is_stale && wait > OVERLAY_DELAY) {
                Need::Rest(wait)
            } else {
                Need::Picture
            });
        }
        self.stop_clock();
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
            self.gauge.iter_mut().for_each(|gauge| gauge.meter.sampled(now));
            self.pilot.iter_mut().for_each(|pilot| pilot.steer(&mut self.session, &self.pack));
            self.entered.extend(self.session.tick(&self.pack)?);
        }
        self.is_on_software = screen.is_software();
        if !self.upload(screen, totals)? {
            return Ok(false);
        }
        for step in &self.entered[std::mem::replace(&mut self.cued, self.entered.len())..] {
            self.sound.send(cue::on_step(*step, self.pack.graph().cues(step.state)?));
            self.corrupt += u64::from(matches!(self.uploaded, Some((_, Showing::Previous))));
        }
        Ok(true)
    }

    fn presented(&mut self, totals: &mut Totals) {
        let (now, tick) = (self.now(), self.pack.frame_rate().tick_seconds());
        let pacer = self.pacer.get_or_insert_with(|| Pacer::new(tick, !self.is_on_software));
        let late = pacer.presented(now);
        if let Some(gauge) = self.gauge.as_mut().filter(|_| !self.entered.is_empty()) {
            let (states, hertz) = (self.entered.len() as u64, pacer.refresh_rate());
            gauge.meter.presented(Present {
                time: now,
                states,
                is_late: late,
                hertz,
                sound_delay: self.sound.take_delay(),
            });
        }
        self.pilot.iter().for_each(|pilot| pilot.go_on(&mut self.session));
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
