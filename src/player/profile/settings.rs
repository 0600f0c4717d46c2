//! The user's settings, as settings.toml holds them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    /// The volume, from 0 to 100.
    pub volume: u8,
    /// None until the user has chosen.
    pub fullscreen: Option<bool>,
    pub subtitles: bool,
    /// The tier to prefer, in any pack that has one of this name.
    pub tier: Option<String>,
    /// Packs that were dropped on the window.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packs: Vec<PathBuf>,
    /// The user's key for each control, by the control's name. It replaces the pack's own keys.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, String>,
    /// Keys that only a later release knows, which are written back unchanged.
    #[serde(flatten)]
    unknown: toml::Table,
}

impl Default for Settings {
    fn default() -> Self {
        let (packs, keys, unknown) = Default::default();
        Self { volume: 100, fullscreen: None, subtitles: true, tier: None, packs, keys, unknown }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        if self.volume > 100 {
            bail!("the volume is from 0 to 100, not {}", self.volume);
        }
        Ok(())
    }

    /// Returns the square of the volume, so that its steps sound more even than steps of gain would.
    pub(crate) fn gain(&self) -> f32 {
        (f32::from(self.volume) / 100.0).powi(2)
    }
}
