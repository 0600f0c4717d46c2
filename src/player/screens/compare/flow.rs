//! What leads from one screen of a comparison to another.

use super::{Choices, Field, Move, Order};
use crate::player::screens::Screen::{self, *};
use crate::player::screens::machine::Change::{Leave, Pop, Push, Replace};
use crate::player::screens::machine::Reaction::{self, Done, Go, Pass};
use crate::player::screens::machine::Transition::{Faded, Now};
use crate::player::screens::{Action, Effect, Event, Model};
use crate::study::compare::bout::Mode;
use crate::study::compare::study::{LONGEST_NAME, MOST_SECONDS, MOST_TRIALS};

/// A blind segment's last picture stays for this many seconds, while the thumbs come to rest.
pub(in crate::player::screens) const HOLD: f64 = 0.4;

impl Screen {
    pub(in crate::player::screens) fn compare(
        self,
        event: &Event,
        model: &mut Model,
    ) -> Reaction<Self> {
        let is_blind = model.choices.mode == Mode::Blind;
        Go(match (self, event) {
            (_, Event::Act(Action::Compare(chosen))) => return self.make(*chosen, model),
            (Loading, Event::ComparisonOpened) => Faded(Replace(Modes)),
            (Modes, Event::Act(Action::Back)) => Faded(Leave(BeyondTitle, Library)),
            (Poised, Event::Started) => Now(Replace(Running)),
            (Running, Event::Ended(_)) => Now(Replace(if is_blind { Held } else { Finished })),
            // A segment that was broken into does not count as played.
            (Running, Event::Interrupted | Event::Act(Action::Pause)) => {
                Now(if is_blind { Pop } else { Replace(Poised) })
            }
            (InBout, Event::Act(Action::Restart)) if !is_blind => {
                model.effects.push(Effect::Compare(Order::NewBout));
                Now(Replace(Poised))
            }
            (Trial, Event::Answered) if model.choices.score.is_some() => Now(Replace(Verdict)),
            (Trial, Event::Answered) => Now(Replace(Trial)),
            (Trial, Event::Act(Action::Back)) => Now(Push(Leaving)),
            (InBout, Event::Act(Action::Pause))
            | (InBout | Study | Naming | Briefing | Leaving | Verdict, Event::Act(Action::Back)) => {
                Now(Pop)
            }
            // Neither a stray key nor a stray drop may cost a participant the test.
            (Trial | Leaving | InBout, Event::Act(Action::Quit) | Event::Dropped(_))
                if is_blind =>
            {
                match self {
                    Trial => Now(Push(Leaving)),
                    _ => return Done,
                }
            }
            _ => return Pass,
        })
    }

    fn make(self, chosen: Move, model: &mut Model) -> Reaction<Self> {
        let Model { choices, effects, notice, .. } = model;
        let mut order = |order| effects.push(Effect::Compare(order));
        match (self, chosen) {
            (Modes, Move::Cycle(side)) => {
                let arm = &mut choices.pair[side as usize];
                *arm = (*arm + 1) % choices.arms.len().max(1);
            }
            (Modes, Move::Tween) => choices.wants_tweening ^= true,
            (Modes, Move::Enter(Mode::Baked)) if choices.baked.is_empty() => {
                *notice = "No pack here has frames. Render one, or let the canyon bake.".to_owned()
            }
            (Modes, Move::Enter(mode)) => {
                choices.mode = mode;
                return Go(Now(Push(if mode == Mode::Blind { Study } else { Poised })));
            }
            (Poised | Running | Finished, Move::Switch) => match choices.mode {
                Mode::Switch if self != Finished => {
                    choices.side = 1 - choices.side;
                    order(Order::Switch);
                }
                Mode::Split => choices.mode = Mode::Ghost,
                Mode::Ghost => choices.mode = Mode::Split,
                Mode::Baked => choices.wipe = ((2.0 * choices.wipe).floor() + 1.0) % 3.0 / 2.0,
                Mode::Switch | Mode::Blind => {}
            },
            (Study, Move::Count(field, steps)) => choices.count(field, steps),
            (Study, Move::Name) => return Go(Now(Push(Naming))),
            (Study, Move::Proceed) => {
                let has_name = !crate::support::text::trim(&choices.participant).is_empty();
                return Go(Now(Push(if has_name { Briefing } else { Naming })));
            }
            (Naming, Move::Type(letter)) if choices.participant.chars().count() < LONGEST_NAME => {
                choices.participant.push(letter)
            }
            (Naming, Move::Erase) => _ = choices.participant.pop(),
            (Briefing, Move::Proceed) => {
                order(Order::BeginTest);
                return Go(Now(Replace(Trial)));
            }
            (Trial, Move::Play(label)) => {
                choices.label = label;
                return Go(Now(Push(Poised)));
            }
            (Trial, Move::Answer(side)) if choices.standing.can_answer() => {
                order(Order::Answer(side))
            }
            (Leaving, Move::Abandon) => return Go(Now(Leave(Study, Study))),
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
