//! A comparison in the window: its runs, their pace, their pictures and their sound.

mod orders;
mod stage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};
pub(crate) use stage::{Looks, Paint};
use stage::{Shot, Stage};

use super::Totals;
use super::driver::{Driver, Helm, Need};
use super::keys::Keys;
use super::paint::{Hud, plots_height};
use super::speaker::Speaker;
use super::view::View;
use crate::pack::Pack;
use crate::playback::cue::{self, Cue};
use crate::playback::input::{Input, Source};
use crate::playback::layout::Layout;
use crate::playback::lookahead::Lookahead;
use crate::playback::mixer::remote::Remote;
use crate::playback::pacer::Pacer;
use crate::playback::picture::{self, Absent};
use crate::player::gpu::{self, Patch};
use crate::player::profile::Settings;
use crate::player::screens::compare::Choices;
use crate::player::screens::{Screen, Screens};
use crate::study::compare::Contest;
use crate::study::compare::bout::{Bout, Mode};
use crate::study::compare::results::Conditions;
use crate::study::compare::sitting::Sitting;
use crate::support::progress::Progress;

/// Between tweened pictures, where presents do not follow a display. In seconds.
const TWEEN_INTERVAL: f64 = 1.0 / 60.0;

/// All that is ready before the window shows it.
pub(crate) struct Comparison {
    pub contest: Contest,
    pub looks: Looks,
    pub choices: Choices,
    /// Whether the menu comes first, and not the mode of the choices.
    pub opens_menu: bool,
    pub results: PathBuf,
    /// Of the first test. Each later one has the next.
    pub seed: u32,
}

/// The frames of the arm in `Mode::Baked`.
struct Frames {
    pack: Arc<Pack>,
    lookahead: Lookahead,
    uploaded: Option<u32>,
}

pub(super) struct Comparer {
    pub contest: Arc<Contest>,
    reference: Arc<Pack>,
    keys: Keys,
    layout: Layout,
    stage: Stage,
    sound: Remote,
    /// The screens' own, as of this turn.
    choices: Choices,
    screen: Screen,
    /// The share of the window's height that the plots take.
    plots_share: f32,
    pub bout: Option<Bout>,
    frames: Option<Frames>,
    origin: Instant,
    /// None until the first picture is up.
    pacer: Option<Pacer>,
    is_on_software: bool,
    /// Ticks that have run but are not on the screen yet, and what they sound like.
    unshown: u64,
    cues: Vec<Cue>,
    last_present: f64,
    late_frames: u64,
    results: PathBuf,
    seed: u32,
    sitting: Option<Sitting>,
    trial_began: f64,
    conditions: Conditions,
}

impl Comparer {
    pub fn new(
        comparison: Comparison,
        settings: &Settings,
        speaker: &Speaker,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let Comparison { contest, looks, choices, results, seed, .. } = comparison;
        let reference = Arc::clone(contest.reference()?);
        Ok(Self {
            keys: Keys::new(&reference, &settings.keys)?,
            layout: Layout::Buttons(Vec::new()),
            stage: Stage::new(looks),
            sound: speaker.mix(&contest.sounds, contest.description.fps, settings.gain(), progress),
            contest: Arc::new(contest),
            reference,
            choices,
            screen: Screen::Loading,
            plots_share: 0.0,
            bout: None,
            frames: None,
            origin: Instant::now(),
            pacer: None,
            is_on_software: false,
            unshown: 0,
            cues: Vec::new(),
            last_present: 0.0,
            late_frames: 0,
            results,
            seed,
            sitting: None,
            trial_began: 0.0,
            conditions: Conditions::default(),
        })
    }

    fn has_plots(&self) -> bool {
        self.bout.as_ref().is_some_and(|bout| bout.runners.len() == 2)
    }

    fn with_input(&mut self, change: impl Fn(&mut Input)) {
        self.bout.iter_mut().for_each(|bout| bout.with_input(&change));
    }

    fn shot(&self) -> Shot {
        let Some(bout) = &self.bout else {
            return Shot::Still(self.contest.description.start.clone());
        };
        let is_between =
            self.choices.is_tweened() && self.screen == Screen::Running && !bout.is_over();
        let share = self
            .pacer
            .as_ref()
            .filter(|_| is_between)
            .map_or(1.0, |pacer| pacer.share_of_tick(self.now()));
        let values = |at: usize| bout.runners[at].tweened(&self.contest, share);
        let frame_size =
            self.frames.as_ref().and_then(|frames| Some(frames.pack.tiers().first()?.size()));
        match (self.choices.mode, frame_size) {
            (_, Some(size)) => Shot::Wiped(values(0), size, self.choices.wipe),
            (Mode::Split, _) if self.has_plots() => Shot::Split([values(0), values(1)]),
            (Mode::Ghost, _) if self.has_plots() => {
                // Seen from one camera, the two pictures differ by the ghost alone.
                let (game, mut ghost, other) =
                    (&self.contest.description, values(bout.host()), values(1 - bout.host()));
                game.places(&game.position).into_iter().for_each(|axis| ghost[axis] = other[axis]);
                Shot::Ghost([values(bout.host()), ghost])
            }
            _ => Shot::One(values(0)),
        }
    }

    /// False while it is being decoded.
    fn upload_baked_frame(&mut self, screen: &mut gpu::Screen) -> Result<bool> {
        let (Some(frames), Some(bout)) = (&mut self.frames, &self.bout) else { return Ok(true) };
        let runner = &bout.runners[0];
        let frame = frames.pack.graph().frame(runner.state)?;
        frames.lookahead.check()?;
        frames.lookahead.follow(runner.state, runner.likely_control());
        if frames.uploaded != Some(frame) {
            match frames
                .lookahead
                .picture(frame)
                .map(|picture| picture.content.as_ref().map_err(|absent| &**absent))
            {
                None => return Ok(false),
                Some(Ok(planes)) => screen.upload(planes),
                Some(Err(Absent::Lost(cause))) => bail!(cause.clone()),
                Some(Err(_)) => screen.upload(&picture::placeholder(&frames.pack)),
            }
            frames.uploaded = Some(frame);
        }
        Ok(true)
    }

    fn tick_seconds(&self) -> f64 {
        self.contest.description.fps.tick_seconds()
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }
}

impl Driver for Comparer {
    fn helm(&self) -> Helm<'_> {
        Helm { pack: &self.reference, keys: &self.keys, layout: &self.layout }
    }

    /// A lit button follows the finger, and not an arm's latch, which would give the arm away.
    fn hud(&self) -> Hud {
        let bout = self.bout.as_ref();
        Hud {
            held: bout
                .filter(|_| matches!(self.layout, Layout::Buttons(_)))
                .and_then(Bout::held_control),
            mark: None,
            bake: None,
            stamp: bout.filter(|_| self.has_plots()).map_or(0, |bout| bout.tick),
        }
    }

    fn press(&mut self, source: Source, control: Option<usize>) {
        self.with_input(|input| match control {
            Some(control) => input.press(source, control),
            None => input.release(source),
        });
    }

    fn release(&mut self, source: Source) {
        self.with_input(|input| input.release(source));
    }

    fn release_all(&mut self) {
        self.with_input(Input::release_all);
    }

    fn resize(&mut self, points: [f32; 2]) {
        self.layout = Layout::new(self.reference.controls(), points);
        self.plots_share = plots_height(points) / points[1];
        self.with_input(Input::release_pointers);
    }

    fn forget_device(&mut self) {
        self.stage.forget_device();
        self.frames.iter_mut().for_each(|frames| frames.uploaded = None);
        self.pacer = None;
    }

    fn prepare(&mut self, screens: &Screens, _: &mut View) -> Result<()> {
        self.screen = screens.top();
        if self.choices != screens.model().choices {
            self.choices = screens.model().choices.clone();
        }
        self.sound.set_paused(self.screen == Screen::Poised);
        Ok(())
    }

    fn need(&mut self, is_stale: bool) -> Result<Need> {
        let (now, is_running) = (self.now(), self.screen == Screen::Running);
        if self.unshown > 0 || self.pacer.is_none() {
            return Ok(Need::Picture);
        }
        match (&self.bout, &self.pacer) {
            (Some(bout), _) if is_running && bout.is_over() => {
                self.sound.send([cue::END]);
                Ok(Need::Ending(None))
            }
            (Some(_), Some(pacer)) if is_running => {
                let (due, between) =
                    (pacer.wake_at().unwrap_or(now), self.last_present + TWEEN_INTERVAL / 2.0);
                let has_time =
                    self.choices.is_tweened() && due - now.max(between) > TWEEN_INTERVAL / 2.0;
                let wait = if has_time { between } else { due } - now;
                Ok(if wait > 0.0 { Need::Rest(wait) } else { Need::Picture })
            }
            _ => {
                self.pacer.iter_mut().for_each(Pacer::stop);
                Ok(if is_stale { Need::Picture } else { Need::Rest(f64::MAX) })
            }
        }
    }

    fn advance(&mut self, screen: &mut gpu::Screen, _: &mut Totals) -> Result<bool> {
        let (now, is_due) = (self.now(), self.screen == Screen::Running && self.unshown == 0);
        if let (Some(bout), Some(pacer), true) = (&mut self.bout, &mut self.pacer, is_due) {
            for _ in 0..pacer.ticks(now) {
                self.unshown += u64::from(!bout.is_over());
                self.cues.extend(bout.advance()?);
            }
        }
        self.is_on_software = screen.is_software();
        if !self.upload_baked_frame(screen)? {
            return Ok(false);
        }
        let [width, height] = screen.size();
        let top = if self.has_plots() { (self.plots_share * height as f32) as u32 } else { 0 }
            .min(height - 1);
        self.stage.draw(
            screen,
            self.shot(),
            Patch { left: 0, top, width, height: height - top },
        )?;
        self.sound.send(self.cues.drain(..));
        Ok(true)
    }

    fn presented(&mut self, totals: &mut Totals) {
        let (now, tick, shown) =
            (self.now(), self.tick_seconds(), std::mem::take(&mut self.unshown));
        let pacer = self.pacer.get_or_insert_with(|| Pacer::new(tick, !self.is_on_software));
        let late = shown * u64::from(pacer.presented(now));
        self.conditions.refresh_rate = pacer.refresh_rate().or(self.conditions.refresh_rate);
        (self.last_present, self.late_frames) = (now, self.late_frames + late);
        totals.states += shown;
        totals.late += late;
    }
}
