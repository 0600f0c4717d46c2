//! The screens' data: the events that they take, the model that they show, and the effects that they ask for.

use std::path::PathBuf;

use crate::pack::Outcome;
use crate::player::profile::Settings;

/// What a button, a key or a gamepad asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    /// A card of the library.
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
    pub best_seconds: Option<f64>,
    /// The share of its frames that have a picture. None if it cannot be opened.
    pub coverage: Option<f64>,
    /// For a card that is no pack, in place of the best time and the coverage.
    pub blurb: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RunResult {
    pub seconds: f64,
    pub best_seconds: Option<f64>,
    pub is_new_best: bool,
    pub was_rewound: bool,
}

#[derive(Default)]
pub(crate) struct Model {
    pub settings: Settings,
    pub is_fullscreen: bool,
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
    pub is_scripted: bool,
    pub has_begun: bool,
    pub score: RunResult,
    pub trouble: String,
    /// It is shown until the next press of a button.
    pub notice: String,
    pub effects: Vec<Effect>,
}

impl Model {
    /// Gives the key to the chosen control alone.
    pub(super) fn bind(&mut self, key: &str) {
        let Some((control, _)) = self.bindings.get(self.chosen_control) else { return };
        self.settings.keys.retain(|_, other| other != key);
        self.settings.keys.insert(control.clone(), key.to_owned());
        self.effects.push(Effect::ApplySettings);
    }
}
