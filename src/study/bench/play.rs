//! `bench play`: drives the playback loop in real time, steered at random, and meters it.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use crossbeam::channel;
use serde::Serialize;

use super::clock::Clock;
use super::meter::{LatencyMeter, Reading};
use crate::codec::decoded::DecodedFrame;
use crate::pack::{Offset, Pack, SAMPLE_RATE, StoredSound};
use crate::playback::frames::{DECODE_POLL, Lookahead, ReadCounts, RealDisk, Stalls};
use crate::playback::mixer::Mixer;
use crate::playback::mixer::remote::{self, DEVICE_BUFFER, Feed, Remote};
use crate::playback::session::Session;
use crate::playback::{Need, Pace, PictureSink, Playback};
use crate::support::progress::Progress;
use crate::support::text::bytes_text;

pub(crate) struct Options {
    pub seconds: f64,
    /// The seconds during which reads are slowed to a memory card's.
    pub slow_reads: Range<f64>,
    pub stalls: Option<Stalls>,
    pub output: Output,
    /// The time at which the program started.
    pub started: Instant,
}

pub(crate) enum Output {
    /// There is no window. Unless `is_paced`, each tick follows as soon as the last one's picture is ready.
    Nowhere {
        is_paced: bool,
    },
    Window {
        size: Option<[u32; 2]>,
        fullscreen: bool,
    },
}

#[derive(Serialize)]
pub(crate) struct Report {
    window: bool,
    fps: f64,
    first_frame_ms: f64,
    reads: ReadCounts,
    #[serde(flatten)]
    reading: Reading,
}

pub(crate) fn measure(pack: Pack, options: Options, progress: &dyn Progress) -> Result<Report> {
    let fps = pack.frame_rate().per_second();
    let path = pack.path().to_owned();
    let starts_with_picture = pack.has_picture(pack.start())?;
    let ticks = (options.seconds * fps).ceil() as u64;
    let disk = RealDisk::for_benchmark(options.slow_reads, options.stalls);
    let clock = Rc::new(options.started);
    let reading = match options.output {
        Output::Nowhere { is_paced } => {
            let pace = if is_paced { Pace::Timer } else { Pace::Unpaced };
            without_window(Arc::new(pack), ticks, disk.clone(), pace, clock, progress)?
        }
        #[cfg(feature = "player")]
        Output::Window { size, fullscreen } => {
            let benchmark = crate::player::Benchmark { ticks, disk: disk.clone() };
            in_window(pack, benchmark, size, fullscreen, clock, progress)?
        }
        #[cfg(not(feature = "player"))]
        Output::Window { .. } => bail!(
            "this build has no window; leave out --window, or build with the default features"
        ),
    };
    if reading.without_picture == reading.states && (reading.states > 0 || !starts_with_picture) {
        bail!("{}: play met no picture, so there is nothing to measure", path.display());
    }
    let window = matches!(options.output, Output::Window { .. });
    let first_frame_ms = 1000.0 * reading.first_frame.unwrap_or_default();
    Ok(Report { window, fps, first_frame_ms, reads: disk.counts(), reading })
}

impl Report {
    pub(crate) fn text(&self) -> String {
        let Reading { game_seconds: game, real_seconds: real, .. } = self.reading;
        let place = if self.window { "in a window" } else { "with no window" };
        let first = ("First frame", format!("{:.1} ms", self.first_frame_ms));
        let ReadCounts { count, bytes, stalled } = self.reads;
        let reads = ("Reads", format!("{count} ({}), {stalled} made to stall", bytes_text(bytes)));
        let rows = [first].into_iter().chain(self.reading.rows()).chain([reads]);
        let rows: String = rows.map(|(name, value)| format!("\n{name:21}{value}")).collect();
        format!("Played {game:.1} s of game time in {real:.1} s, {place}{rows}")
    }
}

#[cfg(feature = "player")]
fn in_window(
    pack: Pack,
    benchmark: crate::player::Benchmark,
    size: Option<[u32; 2]>,
    fullscreen: bool,
    clock: Rc<dyn Clock>,
    progress: &dyn Progress,
) -> Result<Reading> {
    use crate::player::{self, NoDisplay, Opened, Opening, RunOptions};

    let (report_to, readings) = channel::unbounded();
    let run = RunOptions { benchmark: Some(benchmark), exit_at_end: true, ..RunOptions::default() };
    let options = player::Options {
        size,
        fullscreen,
        opening: Some(Opening::Pack(Box::new(Opened { pack, live_drawing: None }))),
        run,
        make_meter: Some(Rc::new(move |tick| {
            Box::new(LatencyMeter::new(tick, Rc::clone(&clock), Some(report_to.clone())))
        })),
        ..player::Options::default()
    };
    match player::run(options, progress) {
        Err(error) if error.is::<NoDisplay>() => {
            bail!("there is no display to open a window on; leave out --window")
        }
        totals => totals?.first_damage.map_or(Ok(()), |cause| bail!(cause))?,
    }
    let timed = readings.try_recv().ok().filter(|reading| reading.first_frame.is_some());
    timed.context("the window was closed before its first frame")
}

fn without_window(
    pack: Arc<Pack>,
    ticks: u64,
    disk: RealDisk,
    pace: Pace,
    clock: Rc<dyn Clock>,
    progress: &dyn Progress,
) -> Result<Reading> {
    let sounds: Arc<[StoredSound]> = pack.sounds()?.into();
    let rate = pack.frame_rate();
    let frames = Lookahead::start(&pack, Arc::clone(&pack), Arc::clone(&sounds), disk)?;
    let playback = Playback::new(Session::at_random(pack, ticks)?, rate, Some(frames));
    let (sound, feed) = remote::connect(Mixer::new(sounds, rate));
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| pull_sound(feed, &is_over));
        let result = drive(playback, sound, pace, clock, progress);
        is_over.store(true, Relaxed);
        result
    })
}

fn drive(
    mut playback: Playback<Session>,
    mut sound: Remote,
    pace: Pace,
    clock: Rc<dyn Clock>,
    progress: &dyn Progress,
) -> Result<Reading> {
    present_next(&mut playback, &mut sound, &*clock)?;
    let first_frame = Some(clock.now());
    let (report_to, readings) = channel::bounded(1);
    progress.stage("Playing", playback.simulation.ticks_left());
    let tick = playback.simulation.pack().frame_rate().tick_seconds();
    playback.meter = Some(Box::new(LatencyMeter::new(tick, Rc::clone(&clock), Some(report_to))));
    playback.start_clock(pace);
    while playback.simulation.ticks_left() > Some(0) {
        progress.advance(present_next(&mut playback, &mut sound, &*clock)?)?;
    }
    playback.meter.take().into_iter().for_each(|meter| meter.finish());
    Ok(Reading { first_frame, ..readings.recv().context("the meter gave no reading")? })
}

/// Waits until a picture is ready to upload, which counts as presenting it. Returns the states advanced.
fn present_next(
    playback: &mut Playback<Session>,
    sound: &mut Remote,
    clock: &dyn Clock,
) -> Result<u64> {
    loop {
        if let Need::TickAt(time) = playback.need(clock.now())? {
            clock.sleep_until(time);
        }
        if playback.advance(clock.now(), Some(&mut Nowhere))? {
            break;
        }
        clock.sleep_until(clock.now() + DECODE_POLL);
    }
    if let Some(cause) = playback.first_damage() {
        bail!("{cause}");
    }
    playback.play_cues(|cues| sound.send(cues));
    let present = playback.presented(clock.now());
    if let (Some(delay), Some(meter)) = (sound.take_delay(), &mut playback.meter) {
        meter.heard(delay);
    }
    Ok(present.states)
}

struct Nowhere;

impl PictureSink for Nowhere {
    fn show(&mut self, _: &DecodedFrame, _: Offset) {}
}

/// Pulls sound from the mixer at the pace of a sound device.
fn pull_sound(mut feed: Feed, is_over: &AtomicBool) {
    let period = Duration::from_secs(DEVICE_BUFFER.into()) / SAMPLE_RATE;
    let mut buffer = [[0.0; 2]; DEVICE_BUFFER as usize];
    let mut due = Instant::now();
    while !is_over.load(Relaxed) {
        feed.render(&mut buffer);
        due += period;
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::pack::testing::TestPack;
    use crate::playback::frames::testing::{self, Workers, branching_pack};
    use crate::support::progress::Unwatched;

    /// The workers run while the benchmark sleeps.
    impl Clock for RefCell<Workers> {
        fn now(&self) -> f64 {
            self.borrow().card.now.get()
        }

        fn sleep_until(&self, time: f64) {
            self.borrow_mut().work_until(time);
        }
    }

    /// Plays two seconds of game time on a simulated clock.
    fn simulated(pack: &TestPack, pace: Pace, is_slow: bool) -> Reading {
        let (frames, workers) = testing::open(pack);
        workers.card.is_slow.set(is_slow);
        let session = Session::at_random(Arc::new(pack.reopen()), 60).unwrap();
        let rate = pack.frame_rate();
        let (sound, _feed) = remote::connect(Mixer::new(Arc::new([]), rate));
        let playback = Playback::new(session, rate, Some(frames));
        drive(playback, sound, pace, Rc::new(RefCell::new(workers)), &Unwatched).unwrap()
    }

    #[test]
    fn paced_play_keeps_to_the_clock_and_unpaced_play_waits_only_for_pictures() {
        let pack = branching_pack(3, &[4600]);
        let paced = simulated(&pack, Pace::Timer, false);
        assert_eq!((paced.states, paced.late, paced.hit_rate), (60, 0, Some(1.0)));
        assert!((paced.real_seconds - 59.0 / 30.0).abs() < 1e-3, "{}", paced.real_seconds);
        assert_eq!(paced.refreshes_per_state, [(2, 59)].into());
        let unpaced = simulated(&pack, Pace::Unpaced, false);
        assert_eq!(unpaced.states, 60);
        assert!(unpaced.real_seconds <= 60.0 * 2.0 * DECODE_POLL, "{}", unpaced.real_seconds);
    }

    #[test]
    fn slow_reads_bring_the_smaller_tier_or_else_hold_the_game() {
        let soft = simulated(&branching_pack(3, &[46_000, 400]), Pace::Timer, true);
        assert!(soft.smaller_tier.unwrap().states > 30);
        let held = simulated(&branching_pack(3, &[46_000]), Pace::Timer, true);
        assert_eq!((held.states, held.smaller_tier), (60, None));
        assert!(held.real_seconds > 1.5 * held.game_seconds && held.late > 0);
    }
}
