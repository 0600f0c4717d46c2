//! What a player draws over a state's picture, and the parts of that picture that can be tapped.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::container::{Array, Container};
use super::error::Result;
use super::{limits, tag};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Overlay {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subtitle: String,
    /// Unlike a subtitle, it cannot be turned off.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// The name of the state's outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    /// Where two overlap, the first counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// The targets offer every choice, so the controls' buttons would only cover them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_buttons: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    /// Left, top, width and height, as shares of the picture.
    pub area: [f32; 4],
    /// What a tap presses. None for a choice that is shown but cannot be taken.
    pub control: Option<usize>,
    pub kind: TargetKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TargetKind {
    /// These two are drawn in the frame, and only a card's row names its control.
    Prompt,
    Row,
    /// A part of the scene. No other touch on the picture presses its control.
    Area,
}

impl Target {
    pub(crate) fn is_drawn(&self) -> bool {
        self.kind != TargetKind::Area
    }
}

impl Overlay {
    pub(crate) const EMPTY: &Self = &Self {
        subtitle: String::new(),
        caption: String::new(),
        ending: None,
        targets: Vec::new(),
        hides_buttons: false,
    };
}

/// A graph's sections for them. Many states share each overlay.
pub(super) struct Overlays {
    pub numbers: Array<u32>,
    /// With the cause, if they cannot be read. It is kept so that each state does not read them again.
    all: OnceLock<std::result::Result<Vec<Overlay>, String>>,
}

impl Overlays {
    pub(super) fn find(file: &Container, states: usize) -> Result<Option<Self>> {
        let numbers = file.find(tag::OVERLAY, Some(states))?;
        Ok(numbers.map(|numbers| Self { numbers, all: OnceLock::new() }))
    }

    pub(super) fn all(&self, file: &Container, controls: usize) -> Result<&[Overlay]> {
        let is_sound = |target: &Target| {
            target.control.is_none_or(|control| control < controls)
                && target.area.iter().all(|share| (-1.0..=2.0).contains(share))
        };
        let read = || {
            let all: Vec<Overlay> =
                file.json(tag::OVERLAYS, limits::JSON_BYTES).map_err(|error| error.cause())?;
            match all.iter().flat_map(|overlay| &overlay.targets).all(is_sound) {
                true => Ok(all),
                false => Err("section overlays has a target that is out of range".to_owned()),
            }
        };
        self.all.get_or_init(read).as_deref().map_err(|cause| file.invalid(cause))
    }
}
