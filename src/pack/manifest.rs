//! `manifest.toml`: the part of a pack that a person may edit.

use std::collections::{BTreeMap, HashSet};
use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::{At, Error, Result};
use super::limits;
use super::storage::{Folder, MANIFEST};
use super::{FrameRate, ViewSettings};
use crate::support::text::{parse_toml, quoted, read_all};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    /// Tells the progress that users save in this pack from that of any other. See `Pack::id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub title: Option<String>,
    pub credits: Option<String>,
    /// What the user is to do, which is shown before the first move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    #[serde(with = "super::frame_rate::in_manifest")]
    pub fps: FrameRate,
    /// The names of the controls. The first is the idle one.
    pub controls: Vec<String>,
    /// How long an unanswered tap is held. Zero turns the latch off.
    #[serde(default = "default_latch_ms")]
    pub latch_ms: u16,
    /// True if an enlarged picture keeps the sharp edges of its pixels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pixelated: bool,
    /// True if the pack has a `rules.bin`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rules: bool,
    #[serde(default, skip_serializing_if = "ViewSettings::is_default")]
    pub view: ViewSettings,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The tiers, the best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<TierListing>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sounds: Vec<SoundListing>,
    /// Keys from a later release, or typing errors.
    #[serde(flatten)]
    pub unknown: toml::Table,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TierListing {
    pub name: String,
    /// The width of the tier's first frame. Other frames may have other sizes.
    pub width: u32,
    pub height: u32,
    pub first_segment: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SoundListing {
    pub name: String,
    pub crc32: u32,
    /// The checksum of the source's sound. It is set only if `sound replace` has replaced that sound.
    pub source_crc32: Option<u32>,
}

impl TierListing {
    /// Lists the tier before those with fewer pixels. `wins_ties` lists it before those with as many too.
    pub(crate) fn insert_into(self, tiers: &mut Vec<Self>, wins_ties: bool) {
        let pixels = |tier: &Self| tier.width * tier.height;
        let is_worse = |other: &Self| {
            pixels(other) < pixels(&self) || (wins_ties && pixels(other) == pixels(&self))
        };
        let place = tiers.iter().position(is_worse).unwrap_or(tiers.len());
        tiers.insert(place, self);
    }
}

impl SoundListing {
    /// Records the file's new checksum. The sound counts as replaced unless that is the source's checksum.
    pub(crate) fn replace(&mut self, crc32: u32) {
        self.source_crc32 =
            self.source_crc32.or(Some(self.crc32)).filter(|&source| source != crc32);
        self.crc32 = crc32;
    }
}

fn default_latch_ms() -> u16 {
    Manifest::USUAL_LATCH_MS
}

impl Manifest {
    pub(crate) const USUAL_LATCH_MS: u16 = 500;

    pub(crate) fn new(fps: FrameRate, controls: Vec<String>) -> Self {
        Self {
            format: limits::FORMAT_VERSION,
            id: None,
            title: None,
            credits: None,
            goal: None,
            fps,
            controls,
            latch_ms: default_latch_ms(),
            pixelated: false,
            rules: false,
            view: ViewSettings::default(),
            keys: BTreeMap::new(),
            labels: BTreeMap::new(),
            tiers: Vec::new(),
            sounds: Vec::new(),
            unknown: toml::Table::new(),
        }
    }

    pub(crate) fn latch_ticks(&self) -> u32 {
        self.fps.ticks_covering(Duration::from_millis(self.latch_ms.into()))
    }

    /// Reads only the manifest, so it succeeds even if the rest of the pack is damaged.
    pub(crate) fn of_pack(path: &Path) -> Result<Self> {
        Self::read(&Folder::open(path)?)
    }

    pub(super) fn read(folder: &Folder) -> Result<Self> {
        Self::parse(&Self::text(folder)?, &folder.path().join(MANIFEST))
    }

    pub(super) fn text(folder: &Folder) -> Result<String> {
        let path = folder.path().join(MANIFEST);
        let file = folder.file(MANIFEST)?;
        let length = file.metadata().at(&path)?.len();
        read_text(file, length, &path)
    }

    /// Checks a manifest's text as a reader would, so that no writer stores one that cannot be read.
    pub(super) fn check_text(text: &str, path: &Path) -> Result<()> {
        let text = read_text(Cursor::new(text.to_owned()), text.len() as u64, path)?;
        Self::parse(&text, path).map(drop)
    }

    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        let invalid = |cause| Error::invalid(path, cause);
        // A later format may change any other key, so the version is read alone first.
        Error::check_version(path, parse_toml::<Version>(text).map_err(invalid)?.format)?;
        let manifest: Self = parse_toml(text).map_err(invalid)?;
        manifest.check().map_err(invalid)?;
        Ok(manifest)
    }

    fn check(&self) -> Result<(), String> {
        for (what, count, limit) in [
            ("controls", self.controls.len(), limits::CONTROLS),
            ("tiers", self.tiers.len(), limits::TIERS),
            ("sounds", self.sounds.len(), limits::SOUNDS),
        ] {
            if count > limit {
                return Err(format!("{count} {what} are past the limit of {limit}"));
            }
        }
        let mut seen = HashSet::new();
        for name in &self.controls {
            check_control_name(name)?;
            if !seen.insert(name.to_lowercase()) {
                return Err(format!("control {} is listed twice", quoted(name)));
            }
        }
        let mut named = self.keys.keys().chain(self.labels.keys());
        if let Some(name) = named.find(|name| !self.controls.contains(name)) {
            let name = quoted(name);
            return Err(format!("[keys] or [labels] names {name}, which is not a control"));
        }
        let mut seen = HashSet::new();
        for tier in &self.tiers {
            check_tier_name(&tier.name)?;
            let name = quoted(&tier.name);
            if !seen.insert(&tier.name) {
                return Err(format!("tier {name} is listed twice"));
            }
            if [tier.width, tier.height].iter().any(|side| !(1..=limits::FRAME_SIDE).contains(side))
            {
                return Err(format!("tier {name}: each side is from 1 to {}", limits::FRAME_SIDE));
            }
        }
        Ok(())
    }
}

fn read_text(file: impl Read + 'static, length: u64, path: &Path) -> Result<String> {
    if length > limits::TEXT_BYTES as u64 {
        return Err(Error::invalid(path, "is larger than the limit of 4 MiB"));
    }
    read_all(file).at(path)
}

pub(crate) fn check_tier_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
    if !(1..=64).contains(&name.len()) || !name.chars().all(allowed) {
        return Err(format!("tier {}: a name is up to 64 of a-z, 0-9, - and _", quoted(name)));
    }
    Ok(())
}

/// A control's name must read back unchanged from a line of a controls file.
pub(crate) fn check_control_name(name: &str) -> Result<(), String> {
    if name.is_empty()
        || name != crate::support::text::trim(name)
        || name.contains(|c: char| c == '#' || c.is_control())
    {
        return Err(format!(
            "{} cannot name a control: a name is not empty, and has no #, line break or outer space",
            quoted(name)
        ));
    }
    Ok(())
}
