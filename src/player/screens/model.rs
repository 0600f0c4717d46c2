//! The screens' data: the events that they take, the model that they show, and the effects that they ask for.

use std::path::PathBuf;

use crate::pack::Outcome;
use crate::player::profile::{Best, NewBest, Settings};

/// What a button, a key or a gamepad asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    /// A card of the library, or a level.
    Open(usize),
    Library,
    Settings,
    Back,
    Quit,
    /// Resumes too, at once.
    Pause,
    /// After a countdown.
    Resume,
    /// Back to the start, to wait for a press.
    Restart,
    /// Back to the start, and off at once.
    Retry,
    Watch,
    Rewind,
    /// By steps up or down.
    Volume(i32),
    Fullscreen,
    Quality,
    Subtitles,
    Keys,
    /// One of the model's `bindings`.
    Bind(usize),
    ResetKeys,
    /// To this sheet of a long list.
    Turn(usize),
    // Only hosted screens offer the rest.
    /// F2, Tab or a gamepad's spare button, during a run.
    Switch,
    Type(char),
    Erase,
    /// An item that is dragged sideways, and not pressed.
    Drag,
    /// One of their own, by a number that they give it.
    Hosted(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Act(Action),
    Opened,
    Started,
    Ended(Option<Outcome>),
    /// The player cannot have been steering: the focus, the window, the GPU or some time was lost.
    Interrupted,
    /// To this share of the width.
    Dragged(f32),
    KeyChosen(String),
    Dropped(PathBuf),
    Trouble(String),
}

/// Work for whoever owns the window, the files and the game.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Effect {
    Scan,
    Open(usize),
    OpenDropped(PathBuf),
    GiveUpOpening,
    Close,
    Restart { at_once: bool },
    Rewind,
    Watch,
    StopWatching,
    ApplySettings,
    SaveSettings,
    Fullscreen,
    Quit,
}

/// A pack in the library.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Card {
    pub title: String,
    pub best: Option<Best>,
    pub is_unfinished: bool,
    /// Only for a game's level.
    pub level: Option<LevelState>,
    /// The share of its frames that have a picture. None if it cannot be opened.
    pub coverage: Option<f64>,
    /// For a card that is no pack, in place of the best time and the coverage.
    pub blurb: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LevelState {
    Locked,
    Open,
    Won,
}

/// A game with levels. The cards are its levels, and nothing names the program or its library.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GameModel {
    pub title: String,
    /// The one that is open, or else the one that was opened last.
    pub level: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RunResult {
    pub seconds: f64,
    /// The label and the count of each tally that is score.
    pub scores: Vec<String>,
    /// The label of a tally that lost the run.
    pub emptied: Option<String>,
    /// From before this run.
    pub best: Option<Best>,
    pub new_best: NewBest,
    pub was_rewound: bool,
    pub ending: Option<String>,
    /// How many have been found, and how many there are.
    pub endings: [usize; 2],
    /// Of a game's levels.
    pub has_won_all: bool,
}

#[derive(Default)]
pub(crate) struct Model {
    pub settings: Settings,
    pub is_fullscreen: bool,
    pub game: Option<GameModel>,
    pub cards: Vec<Card>,
    /// The tiers to choose from, and each control with its keys: the open pack's, or the library's.
    pub tiers: Vec<String>,
    pub bindings: Vec<(String, Vec<String>)>,
    pub chosen_control: usize,
    /// Of the pack that is open, or is being opened.
    pub title: String,
    /// What is being done to open it, if that takes a while.
    pub loading_stage: Option<String>,
    /// Whether the open game brings screens of its own.
    pub is_hosted: bool,
    pub steers_itself: bool,
    pub has_begun: bool,
    /// The seconds played of a run from an earlier visit, while that waits to be continued.
    pub unfinished: Option<f64>,
    /// Whether the user has asked for that already, on the title screen.
    pub continues_at_once: bool,
    pub result: RunResult,
    pub trouble: String,
    /// It is shown until the next press of a button.
    pub notice: String,
    pub effects: Vec<Effect>,
}

impl Model {
    pub(super) fn library_name(&self) -> &'static str {
        if self.game.is_some() { "Levels" } else { "Library" }
    }

    /// The card that the title screen offers, and whether that goes on from an earlier visit.
    pub(super) fn first_choice(&self) -> Option<(usize, bool)> {
        let Some(game) = &self.game else {
            let first = self.cards.iter().position(|card| card.coverage.is_some())?;
            return Some((first, self.cards[first].is_unfinished));
        };
        if self.cards.get(game.level)?.is_unfinished {
            return Some((game.level, true));
        }
        let open = self.cards.iter().position(|card| card.level == Some(LevelState::Open));
        Some(open.map_or((0, false), |level| (level, level > 0 || self.cards[level].is_unfinished)))
    }

    /// Gives the key to the chosen control alone.
    pub(super) fn bind(&mut self, key: &str) {
        let Some((control, _)) = self.bindings.get(self.chosen_control) else { return };
        self.settings.keys.retain(|_, other| other != key);
        self.settings.keys.insert(control.clone(), key.to_owned());
        self.effects.push(Effect::ApplySettings);
    }
}
