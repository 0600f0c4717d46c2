//! The activity of playing a pack: rewinding and watching, saving, the log, live drawing and F3.

mod overlay;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Activity, Canvas, Host};
use crate::pack::{Outcome, Overlay, Pack, StoredSound};
use crate::playback::Playback;
use crate::playback::cue::Cue;
use crate::playback::frames::{Lookahead, RealDisk};
use crate::playback::layout::{Area, Framing, Layout, Touch};
use crate::playback::meter::{Lookup, Present};
use crate::playback::overlay::SpriteImages;
use crate::playback::progress::{Attempt, RunResult};
use crate::playback::session::Session;
use crate::playback::simulation::{Phase, Simulation};
use crate::playback::view::Viewer;
use crate::player::gpu::SwapChain;
use crate::player::journal::{self, Journal, JournalFiles, Log, Shown};
use crate::player::live::{BakeStatus, Live, LiveDrawing};
use crate::player::options::{MakeMeter, RunOptions};
use crate::player::paint::{Hud, PicturePainter, Texture};
use crate::player::profile::{Profile, Settings};
use crate::player::screens::{Event, RunEffect, Screen, Screens};

/// Seconds between readings of F3's figures. Each reading lays the overlay out again.
const FIGURES_INTERVAL: f64 = 0.5;

pub(in crate::player) struct PackPlay {
    playback: Playback<Session>,
    /// The sounds, disk and tier are kept so that the look-ahead can be restarted.
    sounds: Arc<[StoredSound]>,
    disk: RealDisk,
    tier: Option<String>,
    loss_sound: Option<u32>,
    /// The live drawing that replaces the frames until they are all baked.
    live: Option<Live>,
    journal: Journal,
    /// True once the end of the current run has been saved.
    is_end_saved: bool,
    /// The result of that run, until the screens have been told.
    result: Option<RunResult>,
    painter: PicturePainter,
    sprites: Arc<SpriteImages>,
    viewer: Viewer,
    /// The window and its buttons, in points.
    window: Area,
    layout: Layout,
    /// Where the view lay when it was last drawn, in points.
    framing: Framing,
    make_meter: MakeMeter,
    /// F3's figures, or None while they are hidden.
    figures: Option<Figures>,
}

/// All that playing a pack needs besides the pack.
pub(in crate::player) struct Setup {
    pub sounds: Arc<[StoredSound]>,
    /// The index among `sounds` of the sound of a tally that runs out.
    pub loss_sound: Option<u32>,
    /// The tier that the pack already prefers.
    pub tier: Option<String>,
    pub live_drawing: Option<LiveDrawing>,
    pub run: RunOptions,
    pub files: JournalFiles,
    pub attempt: Attempt,
    pub is_film: bool,
    pub make_meter: MakeMeter,
}

#[derive(Default)]
struct Figures {
    rows: Vec<(&'static str, String)>,
    /// The number of the `FIGURES_INTERVAL` in which the rows were read, counted from 1.
    stamp: u64,
}

impl PackPlay {
    /// Takes up the attempt's saved run, if it has one that is not over.
    pub fn new(pack: &Arc<Pack>, setup: Setup) -> Result<Self> {
        let Setup { sounds, live_drawing, run, attempt, make_meter, .. } = setup;
        let mut disk = RealDisk::at_full_speed();
        let mut session = match run.benchmark {
            Some(benchmark) => {
                disk = benchmark.disk;
                Session::at_random(Arc::clone(pack), benchmark.ticks)?
            }
            None => Session::new(Arc::clone(pack), run.controls)?,
        };
        if setup.is_film {
            session.restart(true);
        } else if let Some(saved) = journal::saved_run(&attempt, pack) {
            session.resume(&saved)?;
        }
        let journal = Journal::start(Arc::clone(pack), setup.files, attempt, session.history())?;
        let tick = pack.frame_rate().tick_seconds();
        let start = || Lookahead::start(pack, Arc::clone(pack), Arc::clone(&sounds), disk.clone());
        let frames = live_drawing.is_none().then(start).transpose()?;
        let mut playback = Playback::new(session, pack.frame_rate(), frames);
        playback.meter =
            playback.simulation.ticks_left().and(make_meter.as_ref()).map(|make| make(tick));
        Ok(Self {
            playback,
            sounds,
            disk,
            tier: setup.tier,
            loss_sound: setup.loss_sound,
            live: live_drawing.map(|live_drawing| Live::new(live_drawing, tick)),
            journal,
            is_end_saved: false,
            result: None,
            painter: PicturePainter::new(pack),
            sprites: Arc::new(SpriteImages::of(pack)?),
            viewer: Viewer::of(pack)?,
            window: Area::whole([1.0; 2]),
            layout: Layout::Buttons(Vec::new()),
            framing: Framing::whole(Area::whole([1.0; 2])),
            make_meter,
            figures: None,
        })
    }

    /// Returns the seconds played so far, which is None before the run's first tick.
    pub fn seconds_played(&self) -> Option<f64> {
        let session = self.session();
        Some(session.step()?.tick as f64 * session.pack().frame_rate().tick_seconds())
    }

    fn session(&self) -> &Session {
        &self.playback.simulation
    }

    /// Saves what the run has achieved, if it has just ended. Watching a run again achieves nothing.
    fn save_end(&mut self) {
        let session = &self.playback.simulation;
        let is_over = matches!(session.phase(), Phase::Ended(_)) && !session.is_watching();
        if is_over && !std::mem::replace(&mut self.is_end_saved, true) {
            self.result = Some(self.journal.end_run(session));
        }
    }

    /// Shows or hides F3's figures. A benchmark's meter goes on measuring while they are hidden.
    fn toggle_figures(&mut self) {
        let Some(make_meter) = &self.make_meter else { return };
        self.figures = self.figures.is_none().then(Figures::default);
        if self.session().ticks_left().is_none() {
            let tick = self.session().pack().frame_rate().tick_seconds();
            self.playback.meter = self.figures.as_ref().map(|_| make_meter(tick));
        }
    }

    fn jump(&mut self) -> &mut Session {
        self.playback.jump(Cue::Restart);
        &mut self.playback.simulation
    }

    fn reopen_frames(&mut self) -> Result<()> {
        let played = self.session().pack();
        let pack = Pack::open(played.path())?;
        if pack.graph().about().hash != played.graph().about().hash {
            bail!("{}: another pack has taken its place", pack.path().display());
        }
        let pack = Arc::new(pack.preferring(self.tier.as_deref()));
        let frames = Lookahead::start(played, pack, Arc::clone(&self.sounds), self.disk.clone())?;
        self.playback.set_frames(Some(frames));
        Ok(())
    }
}

impl Activity for PackPlay {
    fn playback(&mut self) -> &mut Playback<dyn Simulation> {
        &mut self.playback
    }

    fn update(&mut self, Host { screens, window, now, .. }: Host) -> Result<()> {
        self.session().pack().check_present()?;
        if self.window != Area::whole(screens.size()) {
            self.window = Area::whole(screens.size());
            self.layout = Layout::of(self.session().pack(), screens.size());
        }
        if let Some(result) = self.result.take() {
            let has_named_ending = self.session().ending()?.is_some();
            screens.tell(|model| {
                model.result = result;
                model.has_named_ending = has_named_ending;
            });
        }
        if let (Some(figures), Some(meter)) = (&mut self.figures, &self.playback.meter) {
            let stamp = 1 + (now / FIGURES_INTERVAL) as u64;
            if figures.stamp != stamp {
                *figures = Figures { rows: meter.rows(), stamp };
            }
        }
        let Some(live) = &mut self.live else { return Ok(()) };
        // The bake also waits for the first picture, which it would otherwise slow down.
        let is_resting = screens.is_running()
            || screens.top() == Screen::Countdown
            || !self.playback.has_clock();
        if !is_resting {
            // The fetch thread usually checks for a lost pack, but live drawing has no such thread.
            self.playback.simulation.pack().look_for_loss();
        }
        live.bake.set_resting(is_resting);
        live.status = Some(live.bake.status()).filter(|_| !is_resting);
        if live.status == Some(BakeStatus::Finished) {
            self.live = None;
            self.reopen_frames()?;
        } else if let Some(picture) = live.status.and_then(|_| live.bake.latest_picture()) {
            window.unload(|texture| *texture == Texture::Baked);
            window.load(Texture::Baked, || Some(picture));
            window.repaint();
        }
        Ok(())
    }

    fn carry_out(&mut self, effect: RunEffect, screens: &mut Screens) -> Result<()> {
        // The last state may not have been presented yet, if its picture is late.
        self.save_end();
        match effect {
            RunEffect::Restart { at_once } => {
                self.is_end_saved = false;
                self.journal.restart();
                self.jump().restart(at_once);
            }
            RunEffect::Resume if self.journal.is_stale() => screens.handle(Event::Outdated),
            RunEffect::Resume => {}
            RunEffect::Rewind => {
                self.is_end_saved = false;
                self.jump().rewind()?;
            }
            RunEffect::Watch => self.jump().watch(),
            RunEffect::StopWatching => {
                if !matches!(self.session().phase(), Phase::Ended(_)) {
                    self.jump();
                }
                self.playback.simulation.stop_watching()?;
            }
            RunEffect::Skip => _ = self.journal.skip(),
            RunEffect::ToggleNotes => self.toggle_figures(),
        }
        Ok(())
    }

    fn apply_settings(&mut self, Settings { tier, .. }: &Settings) -> Result<()> {
        let is_new = std::mem::replace(&mut self.tier, tier.clone()) != *tier;
        if is_new && self.live.is_none() { self.reopen_frames() } else { Ok(()) }
    }

    fn touch_at(&self, point: [f32; 2], _: Area, layout: &Layout) -> Touch {
        let overlay = self.session().overlay().map_or(Overlay::EMPTY, |(_, overlay)| overlay);
        layout.touch_at(point, overlay, self.framing, &self.painter.prompts())
    }

    fn draw(&mut self, swap_chain: &mut SwapChain, _: f64) -> Result<()> {
        self.frame_picture(swap_chain)?;
        let Some(live) = &mut self.live else { return Ok(()) };
        let session = &self.playback.simulation;
        let is_first = !self.playback.has_clock();
        live.show(swap_chain, session.pack(), session.state(), live.status.is_some() || is_first)?;
        self.playback.meter.iter_mut().for_each(|meter| meter.looked(Lookup::Rank(0)));
        Ok(())
    }

    fn hud(&self) -> Hud {
        self.current_hud()
    }

    fn paint(&self, canvas: &Canvas) {
        self.paint_picture(canvas);
    }

    fn paint_over_menu(&self, canvas: &Canvas) {
        self.paint_marks(canvas);
    }

    fn presented(&mut self, Present { is_late, is_damaged, .. }: Present, now: f64) {
        // Watching a run again is not a run, so it is not recorded.
        let session = &self.playback.simulation;
        for &step in self.playback.presented_steps().iter().filter(|_| !session.is_watching()) {
            self.journal.add(Shown {
                step,
                time: now,
                late: is_late,
                corrupt: is_damaged,
                was_rewound: session.was_rewound(),
            });
        }
        self.save_end();
    }

    fn closing_cue(&self) -> Option<Cue> {
        let mut counts = self.session().tallies().counts();
        let has_run_out =
            counts.any(|(tally, count)| count == 0 && tally.at_zero == Some(Outcome::Lose));
        let is_lost = has_run_out && self.session().outcome() == Some(Outcome::Lose);
        self.loss_sound.filter(|_| is_lost).map(Cue::Shot)
    }

    fn is_done(&self) -> bool {
        self.session().ticks_left() == Some(0)
    }

    fn forget_device(&mut self) {
        self.live.iter_mut().for_each(Live::forget_device);
        self.painter.forget_device();
    }

    fn rescue(&self, profile: &Profile) -> Option<Result<PathBuf>> {
        let session = self.session();
        (session.history().ticks() > 0).then(|| profile.rescue(session.pack(), session.history()))
    }

    fn close(mut self: Box<Self>) -> Result<Option<Log>> {
        self.save_end();
        self.playback.meter.into_iter().for_each(|meter| meter.finish());
        self.journal.finish()
    }
}
