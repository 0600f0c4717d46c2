//! The screens' data: the events that they take, the model that they show, and the effects that they ask for.

use std::path::PathBuf;

use crate::pack::Outcome;
use crate::player::profile::{Best, NewBest, Settings};

/// What a button, a key or a gamepad asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    /// Opens a card of the library, or a level.
    Open(usize),
    Library,
    Settings,
    Back,
    Quit,
    /// Pauses, or resumes with no countdown.
    Pause,
    /// Resumes after a countdown.
    Resume,
    /// Returns to the start, and waits for a press.
    Restart,
    /// Returns to the start, and plays at once.
    Retry,
    Watch,
    Rewind,
    /// Changes the volume by this number of steps.
    Volume(i32),
    Fullscreen,
    Quality,
    Subtitles,
    Keys,
    /// Asks for a new key for this entry of the model's `bindings`.
    Bind(usize),
    ResetKeys,
    /// Turns to this sheet of a long list.
    Turn(usize),
    // Only hosted screens offer the actions below.
    /// The action of F2, Tab or a gamepad's spare button during a run.
    Switch,
    Type(char),
    Erase,
    /// Marks an item that is dragged sideways, and not pressed.
    Drag,
    /// An action that the hosted screens define and number.
    Hosted(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Act(Action),
    Opened,
    Started,
    Ended(Option<Outcome>),
    /// The user cannot have been steering: the focus, the window, the GPU or some time was lost.
    Interrupted,
    /// An item has been dragged to this share of the window's width.
    Dragged(f32),
    KeyChosen(String),
    Dropped(PathBuf),
    Trouble(String),
}

/// Work that the screens ask of the shell, which owns the window, the files and the activity.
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
    /// None unless the card is a level of a game.
    pub level: Option<LevelState>,
    /// The share of the pack's frames that have a picture. None if the pack cannot be opened.
    pub coverage: Option<f64>,
    /// Text that replaces the best time and the coverage, on a card that is not a pack.
    pub blurb: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LevelState {
    Locked,
    Open,
    Won,
}

/// A game with levels. The cards are then its levels, and no screen names Mutoscope or its library.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GameModel {
    pub title: String,
    /// The level that is open, or else the level that was opened last.
    pub level: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RunResult {
    pub seconds: f64,
    /// The label and the count of each tally that counts as score.
    pub scores: Vec<String>,
    /// The label of a tally that lost the run.
    pub emptied: Option<String>,
    /// The pack's records before this run.
    pub best: Option<Best>,
    pub new_best: NewBest,
    pub was_rewound: bool,
    pub ending: Option<String>,
    /// The number of endings that have been found, and the number that the pack has.
    pub endings: [usize; 2],
    /// True if every level of the game has been won.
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
    /// The title of the activity that is open, or is being opened.
    pub title: String,
    /// The current stage of an opening that takes a while.
    pub loading_stage: Option<String>,
    /// True if the open activity brings screens of its own.
    pub is_hosted: bool,
    /// True if a controls file or a benchmark steers in place of the user.
    pub steers_itself: bool,
    pub has_begun: bool,
    /// The seconds played of a saved run, while that run waits to be continued.
    pub unfinished: Option<f64>,
    /// True if the user opened the pack from the title screen, so a saved run continues without asking.
    pub continues_at_once: bool,
    pub result: RunResult,
    pub trouble: String,
    /// A message that is shown until the next press of a button.
    pub notice: String,
    pub effects: Vec<Effect>,
}

impl Model {
    pub(super) fn library_name(&self) -> &'static str {
        if self.game.is_some() { "Levels" } else { "Library" }
    }

    /// Returns the card that the title screen offers, with true if it continues earlier play.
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

    /// Binds the key to the chosen control, and takes it from any other control.
    pub(super) fn bind(&mut self, key: &str) {
        let Some((control, _)) = self.bindings.get(self.chosen_control) else { return };
        self.settings.keys.retain(|_, other| other != key);
        self.settings.keys.insert(control.clone(), key.to_owned());
        self.effects.push(Effect::ApplySettings);
    }
}
