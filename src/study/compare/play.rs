//! A comparison in the window. It does what its screens ask for, and draws the arms of each run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::abx::Side;
use super::blind_test::BlindTest;
use super::comparison::Comparison;
use super::compositor::{Composition, Compositor, Graphics};
use super::design::Presentation;
use super::overlay;
use super::results::{Conditions, Test};
use super::run::{Mode, Run};
use super::screens::{Choices, CompareEffect, CompareScreens};
use crate::playback::cue::{self, Cue};
use crate::playback::frames::{Lookahead, RealDisk};
use crate::playback::meter::Present;
use crate::playback::overlay::SpriteImages;
use crate::playback::simulation::Simulation;
use crate::playback::{Playback, Showing};
use crate::player::gpu::{PixelRect, SwapChain};
use crate::player::paint::{Mark, PicturePainter};
use crate::player::{Activity, Canvas, Host, Hud};

/// The seconds between tweened pictures, when presents do not follow a display.
const TWEEN_INTERVAL: f64 = 1.0 / 60.0;

pub(super) struct ComparePlay {
    comparison: Arc<Comparison>,
    /// The playback loop, which has no run while a menu is up.
    playback: Playback<Option<Run>>,
    compositor: Compositor,
    /// The painter of tallies and the images of sprites, if the comparison has rules.
    painter: Option<PicturePainter>,
    sprites: Option<Arc<SpriteImages>>,
    pictures: u64,
    /// A copy of the choices that the screens hold.
    choices: Choices,
    /// The share of the window's height that the plots take.
    plots_share: f32,
    last_present: f64,
    /// The late frames of the current run.
    late_frames: u64,
    tests: Tests,
}

/// The blind tests that are taken while the comparison is open.
#[derive(Default)]
struct Tests {
    results: PathBuf,
    /// Each test has the seed after the last one's.
    next_seed: u32,
    current: Option<BlindTest>,
    trial_began: f64,
    refresh_rate: Option<f64>,
}

impl ComparePlay {
    pub(super) fn new(
        comparison: Comparison,
        graphics: Graphics,
        sprites: Option<SpriteImages>,
        results: PathBuf,
        seed: u32,
    ) -> Self {
        Self {
            playback: Playback::new(None, comparison.description.fps, None),
            painter: comparison.rules.as_ref().map(|rules| PicturePainter::new(&rules.pack)),
            sprites: sprites.map(Arc::new),
            comparison: Arc::new(comparison),
            compositor: Compositor::new(graphics),
            pictures: 0,
            choices: Choices::default(),
            plots_share: 0.0,
            last_present: 0.0,
            late_frames: 0,
            tests: Tests { results, next_seed: seed, ..Tests::default() },
        }
    }

    fn carry_out(&mut self, effect: CompareEffect, host: &mut Host) -> Result<()> {
        let mut is_answered = false;
        match effect {
            CompareEffect::NewRun => self.new_run()?,
            CompareEffect::EndRun => self.end_run(),
            CompareEffect::Switch => {
                let arm = self.choices.pair[self.choices.side];
                self.playback.simulation.iter_mut().try_for_each(|run| run.switch_to(arm))?
            }
            CompareEffect::BeginTest => self.begin_test(host)?,
            CompareEffect::Answer(side) => {
                is_answered =
                    self.answer(side, host.now).inspect_err(|error| host.complain(error)).is_ok()
            }
        }
        if let Some(test) = &self.tests.current {
            host.screens.tell_hosted(|screens: &mut CompareScreens| {
                screens.show_test(test.progress(), test.score(), is_answered)
            });
        }
        host.window.repaint();
        Ok(())
    }

    fn new_run(&mut self) -> Result<()> {
        let choices = &self.choices;
        let mut last_tick = None;
        let arms = match choices.mode {
            Mode::Switch => vec![choices.pair[choices.side]],
            Mode::Split | Mode::Ghost => choices.pair.to_vec(),
            Mode::Baked => vec![choices.baked_arm().context("no pack has frames")?],
            Mode::Blind => {
                last_tick =
                    Some((choices.design.seconds / self.tick_seconds()).round().max(1.0) as u64);
                let arm = self.tests.current.as_ref().and_then(|test| test.arm(choices.label));
                vec![arm.context("the test is over")?]
            }
        };
        if choices.mode != Mode::Blind {
            self.compositor.set_interval(self.picture_interval());
        }
        let baked =
            self.comparison.arms[arms[0]].graph.as_ref().filter(|_| choices.mode == Mode::Baked);
        let start = |pack| {
            Lookahead::start(pack, Arc::clone(pack), Arc::new([]), RealDisk::at_full_speed())
        };
        self.playback.set_frames(baked.map(start).transpose()?);
        self.playback.simulation = Some(Run::new(&self.comparison, &arms, last_tick));
        self.playback.jump(Cue::Restart);
        self.late_frames = 0;
        Ok(())
    }

    fn end_run(&mut self) {
        self.playback.set_frames(None);
        self.playback.jump(cue::END);
        let run = self.playback.simulation.take();
        let played = run.filter(|run| self.choices.mode == Mode::Blind && run.tick > 0);
        if let (Some(mut run), Some(test)) = (played, &mut self.tests.current) {
            let is_whole = run.is_over();
            let arm = run.arms.swap_remove(0);
            test.presentations.push(Presentation {
                label: self.choices.label,
                controls: arm.history,
                outcome: arm.outcome,
                is_whole,
                late_frames: self.late_frames,
            });
        }
    }

    fn begin_test(&mut self, host: &mut Host) -> Result<()> {
        let began = std::time::Instant::now();
        self.compositor.set_interval(self.picture_interval());
        self.compositor.fix_size(host.window.swap_chain()?, &self.comparison.description.start)?;
        let choices = &self.choices;
        let tests = &mut self.tests;
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let test = Test {
            participant: crate::support::text::trim(&choices.participant).to_owned(),
            id: format!("t{since_epoch}-{:06x}", fastrand::u32(..1 << 24)),
            seed: tests.next_seed,
            design: choices.design,
            is_tweened: choices.is_tweened(),
        };
        tests.current =
            Some(BlindTest::new(&self.comparison, test, choices.pair, tests.results.clone()));
        tests.next_seed = tests.next_seed.wrapping_add(1);
        tests.refresh_rate = host.window.refresh_rate();
        // Finding the size takes up to a second, which is not the participant's time.
        tests.trial_began = host.now + began.elapsed().as_secs_f64();
        Ok(())
    }

    fn answer(&mut self, side: Side, now: f64) -> Result<()> {
        let Tests { current, trial_began, refresh_rate, .. } = &mut self.tests;
        let conditions = Conditions {
            seconds: now - *trial_began,
            refresh_rate: *refresh_rate,
            picture: self.compositor.size,
        };
        let test = current.as_mut().context("no test has begun")?;
        test.answer(&self.comparison, side, conditions)?;
        *trial_began = now;
        Ok(())
    }

    fn run_with_plots(&self) -> Option<&Run> {
        self.playback.simulation.as_ref().filter(|run| run.arms.len() == 2)
    }

    fn composition(&self, now: f64) -> Composition {
        let game = &self.comparison.description;
        let Some(run) = &self.playback.simulation else {
            return Composition::Still(game.start.clone());
        };
        let share = if self.choices.is_tweened() { self.playback.share_of_tick(now) } else { 1.0 };
        let values = |at: usize| run.arms[at].tweened(&self.comparison, share);
        let pack = self.comparison.arms[run.arms[0].arm].graph.as_ref();
        match (self.choices.mode, pack.and_then(|pack| pack.tiers().first()), run.arms.len()) {
            (Mode::Baked, Some(tier), _) => Composition::Wiped {
                state: values(0),
                frame_size: tier.size(),
                wipe: self.choices.wipe,
            },
            (Mode::Split, _, 2) => Composition::Split([values(0), values(1)]),
            (Mode::Ghost, _, 2) => {
                // Seen from one camera, the two pictures differ by the ghost alone.
                let mut ghost = values(run.leader());
                let other = values(1 - run.leader());
                game.places(&game.position).into_iter().for_each(|axis| ghost[axis] = other[axis]);
                Composition::Ghost([values(run.leader()), ghost])
            }
            _ => Composition::One(values(0)),
        }
    }

    /// Gives each picture the sprites that its arm has not taken. Two pictures from one camera have the leader's.
    fn show_sprites(&self, swap_chain: &mut SwapChain) {
        let Some((run, images)) = self.playback.simulation.as_ref().zip(self.sprites.as_ref())
        else {
            return;
        };
        for (at, values) in self.compositor.cameras().into_iter().enumerate() {
            let arm = if self.choices.mode == Mode::Split { at } else { run.leader() };
            let tallies = run.arms.get(arm).and_then(|arm| arm.tallies.as_ref());
            let Some((values, tallies)) = values.zip(tallies) else { continue };
            let presenter = if at == 0 { &mut swap_chain.presenter } else { swap_chain.second() };
            presenter.billboards.show_sprites(images, tallies, Some(values));
        }
    }

    fn tick_seconds(&self) -> f64 {
        self.comparison.description.fps.tick_seconds()
    }

    fn picture_interval(&self) -> f64 {
        let tick = self.tick_seconds();
        if self.choices.is_tweened() { tick.min(TWEEN_INTERVAL) } else { tick }
    }
}

impl Activity for ComparePlay {
    fn playback(&mut self) -> &mut Playback<dyn Simulation> {
        &mut self.playback
    }

    fn update(&mut self, mut host: Host) -> Result<()> {
        let points = host.window.points();
        self.plots_share = overlay::plots_height(points) / points[1];
        let Some(screens) = host.screens.hosted::<CompareScreens>() else { return Ok(()) };
        if self.choices != *screens.choices() {
            self.choices = screens.choices().clone();
        }
        // `tell_hosted` counts as a change of the screens, so it is called only when there are effects.
        if screens.has_effects() {
            for effect in host.screens.tell_hosted(CompareScreens::take_effects).unwrap_or_default()
            {
                self.carry_out(effect, &mut host)?;
            }
        }
        Ok(())
    }

    /// With tweening, a picture is drawn between two ticks whenever there is time for one.
    fn next_picture(&self, now: f64, tick_at: f64) -> f64 {
        let between = self.last_present + TWEEN_INTERVAL / 2.0;
        let has_time = tick_at - now.max(between) > TWEEN_INTERVAL / 2.0;
        if self.choices.is_tweened() && has_time { between } else { tick_at }
    }

    fn draw(&mut self, swap_chain: &mut SwapChain, now: f64) -> Result<()> {
        let [width, height] = swap_chain.size();
        let plots = self.run_with_plots().map_or(0.0, |_| self.plots_share * height as f32);
        let top = (plots as u32).min(height - 1);
        let area = PixelRect { left: 0, top, width, height: height - top };
        self.pictures += 1;
        self.compositor.draw(swap_chain, self.composition(now), area)?;
        self.show_sprites(swap_chain);
        Ok(())
    }

    /// A lit button follows the finger, and not an arm's latch, which would give the arm away.
    fn hud(&self) -> Hud {
        let is_damaged = self.playback.showing() == Some(Showing::Previous);
        Hud {
            held: self.playback.simulation.as_ref().and_then(Run::held_control),
            mark: is_damaged.then(|| Mark::Corrupt(self.playback.damaged_states())),
            stamp: self.run_with_plots().map_or(0, |run| run.tick),
            tick: self.painter.as_ref().map(|_| self.pictures),
            ..Hud::default()
        }
    }

    fn paint(&self, &Canvas { painter, whole, screens, controls, .. }: &Canvas) {
        if let Some(run) = &self.playback.simulation {
            if let Some(rules) = &self.painter {
                overlay::paint_tallies(painter, whole, rules, run, self.choices.mode);
            }
            overlay::paint(painter, whole, screens, controls, run, &self.choices, self.hud());
        }
    }

    fn presented(&mut self, present: Present, now: f64) {
        self.tests.refresh_rate = present.hertz.or(self.tests.refresh_rate);
        self.late_frames += present.states * u64::from(present.is_late);
        self.last_present = now;
    }

    fn forget_device(&mut self) {
        self.compositor.forget_device();
        self.painter.iter_mut().for_each(PicturePainter::forget_device);
    }
}
