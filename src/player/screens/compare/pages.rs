//! What the screens of a comparison show, and where.

use super::{Choices, Field, Move};
use crate::playback::layout::Area;
use crate::player::screens::page::{BELOW_HEADER, Builder, Face, GAP, Icon, MARGIN, TARGET, area};
use crate::player::screens::{Action, Screen};
use crate::study::compare::abx::Side;
use crate::study::compare::bout::Mode;
use crate::study::compare::study::Label;
use crate::support::text::{counted, one_line};

const LETTERS: &str = "1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ- ";
const WORD_WIDTH: f32 = 88.0;

impl Builder {
    pub(in crate::player::screens) fn comparison(&mut self, screen: Screen, choices: &Choices) {
        let back = (Action::Back, Icon::Left, "Back");
        match screen {
            Screen::Modes => self.modes(choices),
            Screen::Poised | Screen::Running | Screen::Finished | Screen::Held => {
                self.bout(screen, choices)
            }
            Screen::Study => self.study(choices),
            Screen::Naming => self.naming(choices),
            Screen::Briefing => {
                self.say("Can you tell them apart?", &briefing(choices));
                self.buttons(&[(Action::Compare(Move::Proceed), Icon::Play, "Start"), back]);
            }
            Screen::Trial => self.trial(choices),
            Screen::Leaving => {
                self.say(
                    "Leave the test?",
                    "The answers so far are saved. The test cannot be taken up again.",
                );
                self.buttons(&[
                    (Action::Back, Icon::Play, "Stay"),
                    (Action::Compare(Move::Abandon), Icon::Quit, "Leave"),
                ]);
            }
            Screen::Verdict => {
                if let Some(score) = choices.score {
                    let note = format!("p = {}. {}", score.p(), score.verdict());
                    self.say(&format!("{} of {} correct", score.correct, score.trials), &note);
                }
                self.buttons(&[
                    (Action::Back, Icon::Tick, "Done"),
                    (Action::Quit, Icon::Quit, "Quit"),
                ]);
            }
            _ => {}
        }
    }

    fn offer(&mut self, chosen: Move, face: Face, area: Area) {
        self.add(Action::Compare(chosen), face, area);
    }

    fn modes(&mut self, choices: &Choices) {
        self.say("Compare", "");
        let modes = [
            (Mode::Switch, Icon::Swap, "Switch"),
            (Mode::Split, Icon::Pause, "Split"),
            (Mode::Ghost, Icon::Ghost, "Ghost"),
            (Mode::Baked, Icon::Watch, "Baked"),
            (Mode::Blind, Icon::Unknown, "Blind"),
        ];
        self.buttons(
            &modes.map(|(mode, icon, word)| (Action::Compare(Move::Enter(mode)), icon, word)),
        );
        let arm = |side: usize| {
            choices.arms.get(choices.pair[side]).map_or(String::new(), |name| one_line(name))
        };
        let rows = [
            (Move::Cycle(Side::A), "A", arm(0)),
            (Move::Cycle(Side::B), "B", arm(1)),
            (Move::Tween, "Tweening", if choices.wants_tweening { "On" } else { "Off" }.to_owned()),
        ];
        for (at, (chosen, name, value)) in (0..).zip(rows) {
            self.offer(chosen, Face::Row(name.to_owned(), value), self.row(at));
        }
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    /// A blind segment's page depends on its label alone.
    fn bout(&mut self, screen: Screen, choices: &Choices) {
        let [width, height] = self.size;
        let word = match (screen, choices.mode) {
            (_, Mode::Blind) => None,
            (Screen::Finished, _) => Some((Action::Restart, "Again")),
            (_, Mode::Switch) => Some((Action::Compare(Move::Switch), "Switch")),
            (_, Mode::Split) => Some((Action::Compare(Move::Switch), "Ghost")),
            (_, Mode::Ghost) => Some((Action::Compare(Move::Switch), "Split")),
            (_, Mode::Baked) => None,
        };
        if let Some((action, word)) = word {
            self.add(
                action,
                Face::Word(word),
                area(width - MARGIN - WORD_WIDTH, MARGIN, WORD_WIDTH, TARGET),
            );
        }
        self.corner(MARGIN, Action::Back, Icon::Left);
        match choices.mode {
            Mode::Blind => self.say(&format!("{:?}", choices.label), ""),
            Mode::Switch => self.say(&choices.name_of(choices.side), ""),
            Mode::Baked => {
                let left = (choices.wipe * width - TARGET / 2.0).min(width - TARGET).max(0.0);
                let top = (0.25 * height).max(BELOW_HEADER);
                self.offer(Move::Wipe, Face::Icon(Icon::Swap), area(left, top, TARGET, TARGET));
            }
            Mode::Split | Mode::Ghost => {}
        }
    }

    fn study(&mut self, choices: &Choices) {
        let ([width, _], design) = (self.size, choices.design);
        self.say("Blind test", &format!("Answers go to {}", choices.results));
        let begin = area(width - MARGIN - WORD_WIDTH, MARGIN, WORD_WIDTH, TARGET);
        self.offer(Move::Proceed, Face::Word("Begin"), begin);
        let columns = if width >= 640.0 { 2 } else { 1 };
        let step = ((width - 2.0 * MARGIN + GAP) / f32::from(columns)).min(420.0);
        let cells = [0, 1, 2, 3, 4, 5].map(|at: u8| {
            let left =
                (width - step * f32::from(columns) + GAP) / 2.0 + step * f32::from(at % columns);
            Area { left, width: step - GAP, ..self.row(at / columns) }
        });
        self.offer(
            Move::Name,
            Face::Row("Participant".to_owned(), one_line(&choices.participant)),
            cells[0],
        );
        let fields = [
            (Field::Trials, "Trials", design.trials.to_string()),
            (Field::Practice, "Practice", design.practice.to_string()),
            (Field::Seconds, "Seconds", design.seconds.to_string()),
            (Field::Identical, "Identical", design.identical.to_string()),
            (Field::Coarse, "Coarse", design.coarse.to_string()),
        ];
        let offered =
            fields.into_iter().filter(|(field, ..)| *field != Field::Coarse || choices.has_coarse);
        for ((field, name, value), cell) in offered.zip(&cells[1..]) {
            let rest = self.stepper(*cell, |steps| Action::Compare(Move::Count(field, steps)));
            self.page.readings.push((rest, name, value));
        }
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    /// A tablet may have no keyboard, and its own would cover the window.
    fn naming(&mut self, choices: &Choices) {
        let name = &choices.participant;
        self.say(if name.is_empty() { "Name" } else { name }, "");
        self.corner(self.size[0] - MARGIN - TARGET, Action::Back, Icon::Tick);
        let columns = if self.size[0] >= 640.0 { 10 } else { 5 };
        let step = ((self.size[0] - 2.0 * MARGIN) / f32::from(columns)).min(80.0);
        let letters = LETTERS.chars().map(|letter| (Move::Type(letter), Face::Letter(letter)));
        for (at, (chosen, face)) in
            (0..).zip(letters.chain([(Move::Erase, Face::Icon(Icon::Left))]))
        {
            let left =
                (self.size[0] - step * f32::from(columns)) / 2.0 + step * f32::from(at % columns);
            self.offer(
                chosen,
                face,
                Area { left: left + 2.0, width: step - 4.0, ..self.row(at / columns) },
            );
        }
    }

    fn trial(&mut self, choices: &Choices) {
        let standing = choices.standing;
        let heading = match standing.is_practice {
            true => format!("Practice {} of {}", standing.number, standing.count),
            false => format!("Trial {} of {}", standing.number, standing.count),
        };
        let note = match standing.can_answer() {
            true => "Was X the same as A, or as B? You may play them again.",
            false => "Play A, B and X",
        };
        self.say(&heading, note);
        let row = Area { height: 2.0 * TARGET - 20.0, ..self.row(0) };
        let part = |at: usize, of: f32| {
            let step = (row.width + GAP) / of;
            Area { left: row.left + step * at as f32, width: step - GAP, ..row }
        };
        for (label, word) in [(Label::A, "Play A"), (Label::B, "Play B"), (Label::X, "Play X")] {
            let icon = if standing.played[label as usize] { Icon::Tick } else { Icon::Play };
            self.offer(Move::Play(label), Face::Button(icon, word), part(label as usize, 3.0));
        }
        // It never rests on an answer, which would favour that one.
        self.page.focus =
            standing.played.iter().position(|played| !played).unwrap_or(Label::X as usize);
        for (side, word) in
            [(Side::A, "X is A"), (Side::B, "X is B")].into_iter().filter(|_| standing.can_answer())
        {
            let place = Area {
                top: row.top + row.height + 3.0 * GAP,
                height: 72.0,
                ..part(side as usize, 2.0)
            };
            self.offer(Move::Answer(side), Face::Word(word), place);
        }
        self.corner(MARGIN, Action::Back, Icon::Left);
    }
}

fn briefing(Choices { design, .. }: &Choices) -> String {
    let practice = match design.practice {
        0 => String::new(),
        count => format!(", after {count} for practice"),
    };
    format!(
        "In each trial you play three short runs: A, B and X.\n\
        X is the same as either A or B, by the toss of a coin. Say which, and guess if you must.\n\
        This test has {}{practice}. Your score comes at the end.",
        counted(design.after_practice(), "trial")
    )
}
