//! Does what a comparison's screens ask for.

use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{Comparer, Comparison, Frames, TWEEN_INTERVAL};
use crate::playback::cue::{self, Cue};
use crate::playback::lookahead::{Disk, Lookahead};
use crate::player::driver::Driver;
use crate::player::gpu;
use crate::player::screens::compare::{Choices, Move, Order};
use crate::player::screens::{Action, Event};
use crate::player::shell::Shell;
use crate::study::compare::abx::Side;
use crate::study::compare::bout::{Bout, Mode};
use crate::study::compare::results::{Conditions, Test};
use crate::study::compare::sitting::Sitting;
use crate::study::compare::study::Segment;

impl Shell<'_> {
    pub(in crate::player) fn begin_comparison(&mut self, comparison: Comparison) -> Result<()> {
        let (choices, opens_menu) = (comparison.choices.clone(), comparison.opens_menu);
        let mut comparer = Comparer::new(
            comparison,
            &self.screens.model().settings,
            &self.speaker,
            self.progress,
        )?;
        comparer.resize(self.view.points());
        self.seat.comparer = Some(comparer);
        self.view.window.set_title("Compare - Mutoscope");
        let (mode, has_name) = (choices.mode, !choices.participant.is_empty());
        self.screens.tell(|model| model.choices = choices);
        let moves = [(Move::Enter(mode), true), (Move::Proceed, has_name)];
        for (chosen, _) in moves.into_iter().filter(|&(_, is_made)| is_made && !opens_menu) {
            self.screens.handle(Event::Act(Action::Compare(chosen)));
        }
        Ok(())
    }

    pub(in crate::player) fn obey(&mut self, order: Order) -> Result<()> {
        let Some(comparer) = &mut self.seat.comparer else { return Ok(()) };
        let choices = &self.screens.model().choices;
        let mut answered = None;
        match order {
            Order::NewBout => comparer.new_bout(choices)?,
            Order::EndBout => comparer.end_bout(choices),
            Order::Switch => comparer
                .bout
                .iter_mut()
                .try_for_each(|bout| bout.switch_to(choices.pair[choices.side]))?,
            Order::BeginTest => {
                let monitor = self
                    .view
                    .window
                    .current_monitor()
                    .and_then(|one| one.refresh_rate_millihertz());
                comparer.conditions.refresh_rate =
                    monitor.filter(|rate| *rate > 0).map(|rate| f64::from(rate) / 1e3);
                comparer.begin_test(choices, self.view.screen()?)?
            }
            Order::Answer(side) => answered = Some(comparer.answer(side)),
        }
        if let Some((standing, score)) =
            comparer.sitting.as_ref().map(|sitting| (sitting.standing(), sitting.score()))
        {
            self.screens
                .tell(|model| (model.choices.standing, model.choices.score) = (standing, score));
        }
        match answered {
            Some(Ok(())) => self.screens.handle(Event::Answered),
            Some(Err(error)) => self.complain(&error),
            None => {}
        }
        self.view.repaint();
        Ok(())
    }
}

impl Comparer {
    fn new_bout(&mut self, choices: &Choices) -> Result<()> {
        let (mut last_tick, mut baked) = (None, None);
        let arms = match choices.mode {
            Mode::Switch => vec![choices.pair[choices.side]],
            Mode::Split | Mode::Ghost => choices.pair.to_vec(),
            Mode::Baked => vec![*baked.insert(choices.baked_arm().context("no pack has frames")?)],
            Mode::Blind => {
                last_tick =
                    Some((choices.design.seconds / self.tick_seconds()).round().max(1.0) as u64);
                vec![
                    self.sitting
                        .as_ref()
                        .and_then(|sitting| sitting.arm(choices.label))
                        .context("the test is over")?,
                ]
            }
        };
        if choices.mode != Mode::Blind {
            self.stage.pace(self.interval(choices));
        }
        self.frames = None;
        if let Some(pack) = baked.and_then(|arm| self.contest.arms[arm].graph.clone()) {
            let lookahead = Lookahead::start(
                Arc::clone(&pack),
                Arc::clone(&pack),
                Arc::new([]),
                Disk::as_it_is(),
            )?;
            self.frames = Some(Frames { pack, lookahead, uploaded: None });
        }
        self.bout = Some(Bout::new(&self.contest, &arms, last_tick)?);
        (self.unshown, self.late_frames, self.cues) = (0, 0, vec![Cue::Restart]);
        Ok(())
    }

    fn end_bout(&mut self, choices: &Choices) {
        (self.frames, self.unshown, self.cues) = (None, 0, vec![cue::END]);
        let played = self.bout.take().filter(|bout| choices.mode == Mode::Blind && bout.tick > 0);
        if let (Some(mut bout), Some(sitting)) = (played, &mut self.sitting) {
            let (is_whole, runner) = (bout.is_over(), bout.runners.swap_remove(0));
            let (label, late_frames) = (choices.label, self.late_frames);
            sitting.segments.push(Segment {
                label,
                controls: runner.history,
                outcome: runner.outcome,
                is_whole,
                late_frames,
            });
        }
    }

    fn begin_test(&mut self, choices: &Choices, screen: &mut gpu::Screen) -> Result<()> {
        self.stage.pace(self.interval(choices));
        self.stage.fix_size(screen, &self.contest.description.start)?;
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let test = Test {
            participant: crate::support::text::trim(&choices.participant).to_owned(),
            id: format!("t{since_epoch}-{:06x}", fastrand::u32(..1 << 24)),
            seed: self.seed,
            design: choices.design,
            is_tweened: choices.is_tweened(),
        };
        self.sitting = Some(Sitting::new(&self.contest, test, choices.pair, self.results.clone()));
        (self.seed, self.trial_began) = (self.seed.wrapping_add(1), self.now());
        Ok(())
    }

    fn answer(&mut self, side: Side) -> Result<()> {
        let conditions = Conditions {
            seconds: self.now() - self.trial_began,
            picture: self.stage.size,
            ..self.conditions
        };
        self.sitting.as_mut().context("no test has begun")?.answer(
            &self.contest,
            side,
            conditions,
        )?;
        self.trial_began = self.now();
        Ok(())
    }

    /// The time that one picture has.
    fn interval(&self, choices: &Choices) -> f64 {
        if choices.is_tweened() {
            self.tick_seconds().min(TWEEN_INTERVAL)
        } else {
            self.tick_seconds()
        }
    }
}
