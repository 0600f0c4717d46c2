//! The player's own screens, and what leads from one to another.

use super::machine::Change::{Leave, Pop, Push, Replace, ReplaceWithTwo};
use super::machine::Reaction::{Done, Go, Pass};
use super::machine::Transition::{Faded, Now};
use super::machine::{Reaction, State, Transition};
use super::model::{Action, Card, Effect, Event, LevelState, Model};
use crate::pack::Outcome;

/// The seconds that the countdown's three beats take.
pub(crate) const COUNTDOWN: f64 = 1.5;
const VOLUME_STEP: i32 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Screen {
    Title,
    Library,
    Loading,
    Settings,
    Keys,
    /// Waits for the key that a control is to have.
    KeyChoice,
    Trouble,
    /// Shows the start state until the first press.
    Ready,
    Play,
    Countdown,
    Replay,
    Pause,
    Won,
    Lost,
    /// A controls file ran out before an outcome.
    Over,

    /// Stands for whichever of its own screens a hosted activity has on top.
    Hosted,

    // The states below are only ever parents.
    Anywhere,
    BeyondTitle,
    /// The parent of every screen that lies over the title and the library.
    Visit,
    /// A pack is open.
    InPack,
    /// The run is going on, or is about to.
    Steering,
    AfterRun,
}

use Screen::*;

impl State for Screen {
    type Event = Event;
    type Context = Model;

    fn parent(self) -> Option<Self> {
        match self {
            Anywhere => None,
            Title | BeyondTitle => Some(Anywhere),
            Library | Visit => Some(BeyondTitle),
            Loading | Settings | Keys | KeyChoice | Trouble | InPack | Hosted => Some(Visit),
            Ready | Replay | Pause | Steering | AfterRun => Some(InPack),
            Play | Countdown => Some(Steering),
            Won | Lost | Over => Some(AfterRun),
        }
    }

    fn enter(self, model: &mut Model) {
        match self {
            Title | Library => model.effects.push(Effect::Scan),
            Replay => model.effects.push(Effect::Watch),
            _ => {}
        }
    }

    fn exit(self, model: &mut Model) {
        match self {
            InPack | Hosted => model.effects.extend([Effect::Close, Effect::Scan]),
            Replay => model.effects.push(Effect::StopWatching),
            Settings => model.effects.push(Effect::SaveSettings),
            Pause | Countdown => model.unfinished = None,
            _ => {}
        }
    }

    fn update(self, age: f64) -> Option<Transition<Self>> {
        (self == Countdown && age >= COUNTDOWN).then_some(Now(Pop))
    }

    fn handle(self, event: &Event, model: &mut Model) -> Reaction<Self> {
        match event {
            Event::Act(action) => self.act(*action, model),
            event => self.react(event, model),
        }
    }
}

impl Screen {
    fn react(self, event: &Event, model: &mut Model) -> Reaction<Self> {
        match (self, event) {
            (Loading, Event::Opened) => Go(Faded(match model.unfinished {
                _ if model.is_hosted => Replace(Hosted),
                Some(_) if model.continues_at_once => ReplaceWithTwo(Play, Countdown),
                Some(_) => ReplaceWithTwo(Play, Pause),
                None => Replace(Ready),
            })),
            (Ready, Event::Started) => {
                model.has_begun = true;
                Go(Now(Replace(Play)))
            }
            (Play, Event::Ended(outcome)) => Go(Now(Push(match outcome {
                Some(Outcome::Win) => Won,
                Some(Outcome::Lose) => Lost,
                None => Over,
            }))),
            (Replay, Event::Ended(_)) => Go(Now(Pop)),
            // A controls file plays on, even when another window has the focus.
            (Steering, Event::Interrupted) if !model.steers_itself => {
                Go(Now(Leave(Countdown, Pause)))
            }
            (KeyChoice, Event::KeyChosen(key)) => {
                model.bind(key);
                Go(Now(Pop))
            }
            (Loading, Event::Dropped(_)) => Done,
            (Anywhere, Event::Dropped(path)) => {
                model.continues_at_once = false;
                model.effects.push(Effect::OpenDropped(path.clone()));
                Go(Now(Leave(Visit, Loading)))
            }
            (Anywhere, Event::Trouble(text)) => {
                model.trouble.clone_from(text);
                Go(Now(Leave(Visit, Trouble)))
            }
            _ => Pass,
        }
    }

    fn act(self, action: Action, model: &mut Model) -> Reaction<Self> {
        let is_locked = |card: &Card| card.level == Some(LevelState::Locked);
        let (effect, change) = match (self, action) {
            (Library, Action::Open(card)) if model.cards.get(card).is_some_and(is_locked) => {
                model.notice = "Win the level before it first".to_owned();
                (None, None)
            }
            (Title | Library | Won, Action::Open(card)) => {
                model.game.iter_mut().for_each(|game| game.level = card);
                model.continues_at_once = self == Title;
                (Some(Effect::Open(card)), Some(Now(Leave(Visit, Loading))))
            }
            (Title, Action::Library) => (None, Some(Faded(Push(Library)))),
            (Title | Library | Pause, Action::Settings) => (None, Some(Now(Push(Settings)))),
            (Library, Action::Back) => (None, Some(Faded(Pop))),
            (Loading, Action::Back) => (Some(Effect::GiveUpOpening), Some(Now(Pop))),
            (Settings | Keys | KeyChoice | Trouble | Replay, Action::Back)
            | (Replay, Action::Pause) => (None, Some(Now(Pop))),
            (Settings, Action::Keys) => (None, Some(Now(Push(Keys)))),
            (Settings, Action::Volume(steps)) => {
                model.settings.volume =
                    (i32::from(model.settings.volume) + VOLUME_STEP * steps).clamp(0, 100) as u8;
                (Some(Effect::ApplySettings), None)
            }
            (Settings, Action::Quality) => {
                let current =
                    model.tiers.iter().position(|tier| Some(tier) == model.settings.tier.as_ref());
                model.settings.tier = model.tiers.get(current.map_or(0, |at| at + 1)).cloned();
                (Some(Effect::ApplySettings), None)
            }
            (Settings, Action::Subtitles) => {
                model.settings.subtitles ^= true;
                (None, None)
            }
            (Settings, Action::Fullscreen) => {
                model.settings.fullscreen = Some(!model.is_fullscreen);
                (Some(Effect::Fullscreen), None)
            }
            (Keys, Action::Bind(control)) => {
                model.chosen_control = control;
                (None, Some(Now(Push(KeyChoice))))
            }
            (Keys, Action::ResetKeys) => {
                model.settings.keys.clear();
                (Some(Effect::ApplySettings), None)
            }
            (Ready, Action::Back | Action::Pause) => (None, Some(Now(Push(Pause)))),
            (Steering, Action::Back | Action::Pause) => (None, Some(Now(Leave(Countdown, Pause)))),
            (Pause, Action::Back | Action::Pause) => (None, Some(Now(Pop))),
            // A thumb needs time to get from the button back to its place.
            (Pause, Action::Resume) => {
                (None, Some(Now(if model.has_begun { Replace(Countdown) } else { Pop })))
            }
            (AfterRun, Action::Watch) => (None, Some(Faded(Push(Replay)))),
            (AfterRun, Action::Rewind) if !model.steers_itself => {
                (Some(Effect::Rewind), Some(Now(Replace(Countdown))))
            }
            (InPack, Action::Retry | Action::Restart) => {
                // A controls file needs no press to start it.
                let at_once = action == Action::Retry || model.steers_itself;
                model.has_begun = at_once;
                let next = if at_once { Play } else { Ready };
                (Some(Effect::Restart { at_once }), Some(Now(Leave(InPack, next))))
            }
            (InPack, Action::Library) | (Hosted, Action::Back) => {
                (None, Some(Faded(Leave(BeyondTitle, Library))))
            }
            (Anywhere, Action::Fullscreen) => (Some(Effect::Fullscreen), None),
            (Anywhere, Action::Quit) => (Some(Effect::Quit), None),
            _ => return Pass,
        };
        model.effects.extend(effect);
        change.map_or(Done, Go)
    }
}
