//! Plays a pack in real time with no window and no sound device, and meters it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::meter::{Look, Meter, Present, Reading};
use crate::pack::{Pack, SAMPLE_RATE, StoredSound};
use crate::playback::cue;
use crate::playback::lookahead::{DECODE_POLL, Disk, Lookahead};
use crate::playback::mixer::Mixer;
use crate::playback::mixer::remote::{self, DEVICE_BUFFER, Feed, Remote};
use crate::playback::pacer::Pacer;
use crate::playback::picture::Absent;
use crate::playback::pilot::Pilot;
use crate::playback::session::Session;
use crate::support::progress::Progress;

/// What a benchmark does to the player, with a window or without.
pub(crate) struct Trial {
    pub pilot: Pilot,
    pub disk: Disk,
}

pub(crate) struct Findings {
    /// When the start state's picture was ready to upload.
    pub first_frame: Instant,
    pub reading: Reading,
}

/// With `is_paced` false, each tick follows as soon as the last one's picture is ready.
pub(crate) fn without_window(
    pack: Pack,
    trial: Trial,
    is_paced: bool,
    progress: &dyn Progress,
) -> Result<Findings> {
    let pack = Arc::new(pack);
    let sounds: Arc<[StoredSound]> = pack.sounds()?.into();
    let lookahead =
        Lookahead::start(Arc::clone(&pack), Arc::clone(&pack), Arc::clone(&sounds), trial.disk)?;
    let (sound, feed) = remote::connect(Mixer::new(sounds, pack.frame_rate()));
    let mut session = Session::new(&pack, None);
    session.restart(true);
    let player = Headless { pack, session, lookahead, sound, origin: Instant::now() };
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| pull_sound(feed, &is_over));
        let findings = player.play(trial.pilot, is_paced, progress);
        is_over.store(true, Relaxed);
        findings
    })
}

/// As a sound device would.
fn pull_sound(mut feed: Feed, is_over: &AtomicBool) {
    let period = Duration::from_secs(DEVICE_BUFFER.into()) / SAMPLE_RATE;
    let (mut buffer, mut due) = ([[0.0; 2]; DEVICE_BUFFER as usize], Instant::now());
    while !is_over.load(Relaxed) {
        feed.render(&mut buffer);
        due += period;
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}

struct Headless {
    pack: Arc<Pack>,
    session: Session,
    lookahead: Lookahead,
    sound: Remote,
    origin: Instant,
}

impl Headless {
    fn play(
        mut self,
        mut pilot: Pilot,
        is_paced: bool,
        progress: &dyn Progress,
    ) -> Result<Findings> {
        let tick = self.pack.frame_rate().tick_seconds();
        self.wait_for_picture(&mut Meter::new(tick, 0.0))?;
        let first_frame = Instant::now();
        progress.stage("Playing", Some(pilot.ticks_left()));
        let (mut pacer, mut meter) = (Pacer::new(tick, false), Meter::new(tick, self.now()));
        while pilot.ticks_left() > 0 {
            if !is_paced {
                pacer.stop();
            }
            let wait = pacer.wake_at().map_or(0.0, |time| time - self.now());
            thread::sleep(Duration::from_secs_f64(wait.max(0.0)));
            let now = self.now();
            if pacer.ticks(now) == 0 {
                continue;
            }
            meter.sampled(now);
            pilot.steer(&mut self.session, &self.pack);
            let step = self.session.tick(&self.pack)?;
            self.wait_for_picture(&mut meter)?;
            if let Some(step) = step {
                self.sound.send(cue::on_step(step, self.pack.graph().cues(step.state)?));
            }
            let time = self.now();
            meter.presented(Present {
                time,
                states: 1,
                is_late: pacer.presented(time),
                hertz: None,
                sound_delay: self.sound.take_delay(),
            });
            pilot.go_on(&mut self.session);
            self.follow();
            progress.advance(1)?;
        }
        Ok(Findings { first_frame, reading: meter.reading(self.now()) })
    }

    fn wait_for_picture(&mut self, meter: &mut Meter) -> Result<()> {
        let frame = self.pack.graph().frame(self.session.state())?;
        loop {
            let picture = self.lookahead.picture(frame);
            let absent = picture.and_then(|picture| picture.content.as_ref().err());
            if let Some(Absent::Damaged(cause) | Absent::Lost(cause)) =
                absent.map(|absent| &**absent)
            {
                bail!(cause.clone());
            }
            let found = Look::at(picture);
            meter.looked(self.now(), found);
            if found != Look::NotYet {
                return Ok(());
            }
            self.follow();
            self.lookahead.check()?;
            thread::sleep(Duration::from_secs_f64(DECODE_POLL));
        }
    }

    fn follow(&mut self) {
        self.lookahead.follow(self.session.state(), self.session.likely_control());
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }
}
