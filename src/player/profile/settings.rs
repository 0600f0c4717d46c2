//! The user's settings, as settings.toml holds them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    /// From 0 to 100.
    pub volume: u8,
    /// None until it has been chosen.
    pub fullscreen: Option<bool>,
    pub subtitles: bool,
    /// The tier to prefer, in any pack that has one of this name.
    pub tier: Option<String>,
    /// Packs that were dropped on the window.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packs: Vec<PathBuf>,
    /// A key for each control, by name, in place of the pack's own.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, String>,
    /// A later release's keys are kept for it.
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

    /// Loudness follows the square more nearly than the gain itself.
    pub(crate) fn gain(&self) -> f32 {
        (f32::from(self.volume) / 100.0).powi(2)
    }
}
