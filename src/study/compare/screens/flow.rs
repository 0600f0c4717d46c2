//! A comparison's screens, and what leads from one to another.

use super::model::{Choices, CompareAction, CompareEffect, CompareModel, Field};
use crate::player::screens::machine::Change::{Leave, Pop, Push, Replace};
use crate::player::screens::machine::Reaction::{self, Done, Go, Pass};
use crate::player::screens::machine::State;
use crate::player::screens::machine::Transition::{self, Now};
use crate::player::screens::{Action, Event};
use crate::study::compare::design::{LONGEST_NAME, MOST_SECONDS, MOST_TRIALS};
use crate::study::compare::run::Mode;

/// A presentation's last picture stays for this many seconds, so that a late tap hits no button.
pub(super) const HOLD: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CompareScreen {
    /// The first menu.
    Modes,
    /// A run waits for a press, to start or to go on.
    Waiting,
    Running,
    Finished,
    /// A blind presentation has just ended.
    PresentationEnded,
    /// The researcher sets up a blind test.
    TestSetup,
    Naming,
    Briefing,
    /// Offers A, B and X, and then the answers.
    TrialMenu,
    /// Asks whether the test is to be abandoned.
    Leaving,
    Verdict,
    /// The parent of the screens of a run. It is never shown itself.
    InRun,
}

pub(crate) enum CompareEvent {
    Player(Event),
    Chosen(CompareAction),
    /// The answer to a trial is saved.
    Answered,
}

use CompareScreen::*;

impl State for CompareScreen {
    type Event = CompareEvent;
    type Context = CompareModel;

    fn parent(self) -> Option<Self> {
        matches!(self, Waiting | Running | Finished | PresentationEnded).then_some(InRun)
    }

    fn enter(self, model: &mut CompareModel) {
        model.effects.extend((self == InRun).then_some(CompareEffect::NewRun));
    }

    fn exit(self, model: &mut CompareModel) {
        match self {
            InRun => model.effects.push(CompareEffect::EndRun),
            // The next participant is someone else.
            Verdict => model.choices.participant.clear(),
            _ => {}
        }
    }

    fn update(self, age: f64) -> Option<Transition<Self>> {
        (self == PresentationEnded && age >= HOLD).then_some(Now(Pop))
    }

    fn handle(self, event: &CompareEvent, model: &mut CompareModel) -> Reaction<Self> {
        match event {
            CompareEvent::Player(event) => self.react(event, model),
            CompareEvent::Chosen(action) => self.act(*action, model),
            CompareEvent::Answered if self != TrialMenu => Pass,
            CompareEvent::Answered => {
                Go(Now(Replace(if model.choices.score.is_some() { Verdict } else { TrialMenu })))
            }
        }
    }
}

impl CompareScreen {
    fn react(self, event: &Event, model: &mut CompareModel) -> Reaction<Self> {
        let CompareModel { choices, effects, .. } = model;
        let is_blind = choices.mode == Mode::Blind;
        let mut change = None;
        match (self, event) {
            (Waiting, Event::Started) => change = Some(Replace(Running)),
            (Running, Event::Ended(_)) => {
                change = Some(Replace(if is_blind { PresentationEnded } else { Finished }))
            }
            // A presentation that was interrupted does not count as played.
            (Running, Event::Interrupted | Event::Act(Action::Pause)) => {
                change = Some(if is_blind { Pop } else { Replace(Waiting) })
            }
            (InRun, Event::Act(Action::Restart)) if !is_blind => {
                effects.push(CompareEffect::NewRun);
                change = Some(Replace(Waiting));
            }
            (TrialMenu, Event::Act(Action::Back)) => change = Some(Push(Leaving)),
            (InRun, Event::Act(Action::Pause))
            | (
                InRun | TestSetup | Naming | Briefing | Leaving | Verdict,
                Event::Act(Action::Back),
            ) => change = Some(Pop),
            // Neither a stray key nor a stray drop may cost a participant the test.
            (TrialMenu | Leaving | InRun, Event::Act(Action::Quit) | Event::Dropped(_))
                if is_blind =>
            {
                change = (self == TrialMenu).then_some(Push(Leaving))
            }
            (Waiting | Running | Finished, Event::Act(Action::Switch)) => match choices.mode {
                Mode::Switch if self != Finished => {
                    choices.side = 1 - choices.side;
                    effects.push(CompareEffect::Switch);
                }
                Mode::Split => choices.mode = Mode::Ghost,
                Mode::Ghost => choices.mode = Mode::Split,
                Mode::Baked => choices.wipe = ((2.0 * choices.wipe).floor() + 1.0) % 3.0 / 2.0,
                Mode::Switch | Mode::Blind => {}
            },
            (InRun, &Event::Dragged(share)) => choices.wipe = share,
            (Naming, &Event::Act(Action::Type(letter)))
                if choices.participant.chars().count() < LONGEST_NAME =>
            {
                choices.participant.push(letter)
            }
            (Naming, Event::Act(Action::Erase)) => _ = choices.participant.pop(),
            _ => return Pass,
        }
        change.map_or(Done, |change| Go(Now(change)))
    }

    fn act(self, action: CompareAction, model: &mut CompareModel) -> Reaction<Self> {
        let CompareModel { choices, effects, notice } = model;
        match (self, action) {
            (Modes, CompareAction::Cycle(side)) => {
                let arm = &mut choices.pair[side as usize];
                *arm = (*arm + 1) % choices.arms.len().max(1);
            }
            (Modes, CompareAction::Tween) => choices.wants_tweening ^= true,
            (Modes, CompareAction::Enter(Mode::Baked)) if choices.baked.is_empty() => {
                *notice = Some("No pack here has frames. Render one, or let the canyon bake.")
            }
            (Modes, CompareAction::Enter(mode)) => {
                choices.mode = mode;
                return Go(Now(Push(if mode == Mode::Blind { TestSetup } else { Waiting })));
            }
            (TestSetup, CompareAction::Count(field, steps)) => choices.count(field, steps),
            (TestSetup, CompareAction::Name) => return Go(Now(Push(Naming))),
            (TestSetup, CompareAction::Proceed) => {
                let has_name = !crate::support::text::trim(&choices.participant).is_empty();
                return Go(Now(Push(if has_name { Briefing } else { Naming })));
            }
            (Briefing, CompareAction::Proceed) => {
                effects.push(CompareEffect::BeginTest);
                return Go(Now(Replace(TrialMenu)));
            }
            (TrialMenu, CompareAction::Play(label)) => {
                choices.label = label;
                return Go(Now(Push(Waiting)));
            }
            (TrialMenu, CompareAction::Answer(side)) if choices.progress.can_answer() => {
                effects.push(CompareEffect::Answer(side))
            }
            (Leaving, CompareAction::Abandon) => return Go(Now(Leave(TestSetup, TestSetup))),
            _ => return Pass,
        }
        Done
    }
}

impl Choices {
    fn count(&mut self, field: Field, steps: i32) {
        let step = |count: &mut u32, least| {
            *count = count.saturating_add_signed(steps).clamp(least, MOST_TRIALS)
        };
        let design = &mut self.design;
        match field {
            Field::Trials => step(&mut design.trials, 1),
            Field::Practice => step(&mut design.practice, 0),
            Field::Identical => step(&mut design.identical, 0),
            Field::Coarse => step(&mut design.coarse, 0),
            Field::Seconds => {
                design.seconds =
                    (design.seconds + f64::from(steps)).round().clamp(1.0, MOST_SECONDS)
            }
        }
    }
}
