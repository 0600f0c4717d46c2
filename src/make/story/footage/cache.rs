//! Converts clips to frames and sound, and caches the results by content, so that a rebuild reuses them.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::conversion::{self, Notices};
use super::cut::{Cut, Media};
use super::probe::Stream;
use crate::make::media::picture::{Change, Changes};
use crate::make::story::script::Clip;
use crate::make::tier::fill::Filler;
use crate::pack::FrameRate;
use crate::pack::write::DetachedTier;
use crate::support::atomic;
use crate::support::progress::Progress;

/// Raise this number when a conversion changes, so that no old result is reused.
const CONVERSION_VERSION: u32 = 3;
const SOUND: &str = "sound.flac";
const NOTICES: &str = "notices.json";
/// The file that holds the digest of a conversion's key and of all its results. It is written last.
const SEAL: &str = "seal.blake3";
/// Only release 0.1.0 wrote this file, and a folder cannot be deleted until it has gone.
const OLD_SEAL: &str = "sound.blake3";

pub(crate) struct Cache<'a> {
    folder: PathBuf,
    fps: FrameRate,
    /// The largest size that a video's pictures may have.
    size: Option<[u32; 2]>,
    progress: &'a dyn Progress,
    digests: HashMap<PathBuf, blake3::Hash>,
    numbers: HashMap<String, usize>,
    pub clips: Vec<Converted>,
    pub reused: usize,
}

pub(crate) struct Converted {
    pub frames: DetachedTier,
    pub sound: Option<PathBuf>,
    notices: Notices,
}

impl<'a> Cache<'a> {
    pub(crate) fn new(
        folder: PathBuf,
        fps: FrameRate,
        size: Option<[u32; 2]>,
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            folder,
            fps,
            size,
            progress,
            digests: HashMap::new(),
            numbers: HashMap::new(),
            clips: Vec::new(),
            reused: 0,
        }
    }

    /// Converts a cut, or reuses its conversion, and returns its position in `clips`. Scenes that show the same
    /// cut share one.
    pub(crate) fn convert(&mut self, cut: &Cut) -> Result<usize> {
        let key = self.key(cut)?;
        if let Some(&number) = self.numbers.get(&key) {
            self.progress.advance(cut.frames.into())?;
            return Ok(number);
        }
        let folder = self.folder.join(&key);
        let converted = match open(&folder, &key, cut) {
            Some(converted) => {
                self.reused += 1;
                self.progress.advance(cut.frames.into())?;
                converted
            }
            None => self.convert_anew(&folder, &key, cut)?,
        };
        report(&converted.notices, cut, self.progress);
        self.numbers.insert(key, self.clips.len());
        self.clips.push(converted);
        Ok(self.clips.len() - 1)
    }

    /// Converts a cut into a temporary folder, and renames that. If only the rename fails, the folder is kept
    /// for the next build.
    fn convert_anew(&self, folder: &Path, key: &str, cut: &Cut) -> Result<Converted> {
        let partial = folder.with_extension("partial");
        if open(&partial, key, cut).is_none() {
            delete(&partial)?;
            self.fill(&partial, key, cut).inspect_err(|_| drop(delete(&partial)))?;
        }
        delete(folder)?;
        atomic::rename(&partial, folder).with_context(|| {
            let partial = partial.display();
            format!("it is converted, and kept in {partial}; close whatever has a file open there, and run this again")
        })?;
        open(folder, key, cut).with_context(|| format!("{} cannot be read back", folder.display()))
    }

    /// Deletes the conversions that this build has not used.
    pub(crate) fn prune(self) {
        let used: HashSet<PathBuf> = self.numbers.keys().map(|key| self.folder.join(key)).collect();
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for path in entries.map(|entry| entry.path()).filter(|path| !used.contains(path)) {
            let key = path.file_stem().unwrap_or_default().as_encoded_bytes();
            if key.len() == 32 && key.iter().all(u8::is_ascii_hexdigit) {
                let _ = delete(&path);
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }

    /// Returns a hash of everything that the cut's conversion depends on.
    fn key(&mut self, cut: &Cut) -> Result<String> {
        let clip = &cut.clip;
        let mut key = blake3::Hasher::new();
        let Clip { from, is_mute, matrix, layer, is_premultiplied, .. } = clip;
        key.update(format!("{CONVERSION_VERSION} {} {layer:?}", cut.frames).as_bytes());
        key.update(env!("CARGO_PKG_VERSION").as_bytes());
        if let Media::Video(video) = &*cut.media {
            key.update(video.fingerprint.as_bytes());
        }
        if !matches!(*cut.media, Media::Images(_)) {
            let Self { fps, size, .. } = self;
            let settings =
                format!(" {fps} {size:?} {from} {is_mute} {matrix:?} {is_premultiplied:?}");
            key.update(settings.as_bytes());
        }
        for path in cut.files() {
            if !self.digests.contains_key(path) {
                self.digests.insert(path.to_owned(), digest(path)?);
                self.progress.advance(0)?;
            }
            key.update(self.digests[path].as_bytes());
        }
        Ok(key.finalize().to_hex()[..32].to_owned())
    }

    fn fill(&self, folder: &Path, key: &str, cut: &Cut) -> Result<()> {
        let mut filler = Filler::detached(folder)?;
        let notices = conversion::store_pictures(cut, self.size, &mut filler, self.progress)?;
        if let (Media::Video(video), Some(sound)) = (&*cut.media, sound_of(cut)) {
            video.write_sound(sound, cut, self.fps, &folder.join(SOUND))?;
        }
        filler.finish(Ok(()), self.progress)?;
        let write = |name: &str, bytes: &[u8]| {
            let path = folder.join(name);
            fs::write(&path, bytes).with_context(|| path.display().to_string())
        };
        write(NOTICES, &serde_json::to_vec(&notices)?)?;
        let seal = read(folder, cut).and_then(|converted| converted.seal(key, cut));
        let seal = seal.with_context(|| format!("{} cannot be read back", folder.display()))?;
        write(SEAL, seal.as_bytes())
    }
}

impl Converted {
    /// Returns the digest of the key and the results, or `None` if a frame or the sound is missing or damaged.
    fn seal(&self, key: &str, cut: &Cut) -> Option<blake3::Hash> {
        let of_frame = |frame| Some(blake3::hash(&self.frames.read(frame)?.bytes));
        let mut parts: Vec<_> =
            (0..cut.frames).into_par_iter().map(of_frame).collect::<Option<_>>()?;
        parts.extend(self.sound.as_deref().map(digest).transpose().ok()?);
        let mut seal = blake3::Hasher::new();
        seal.update(key.as_bytes()).update(&serde_json::to_vec(&self.notices).ok()?);
        for part in parts {
            seal.update(part.as_bytes());
        }
        Some(seal.finalize())
    }
}

/// Says what was done to the cut's pictures, whether in this build or in an earlier one.
fn report(notices: &Notices, cut: &Cut, progress: &dyn Progress) {
    let files = cut.files();
    let mut changes = Changes::default();
    for (text, places) in notices {
        for file in places.iter().filter_map(|&place| files.get(place)) {
            changes.note(&file.to_string_lossy(), &[Change::Noted(text.clone())]);
        }
    }
    changes.report(progress);
}

fn delete(folder: &Path) -> Result<()> {
    Ok(DetachedTier::delete(folder, &[SOUND, NOTICES, SEAL, OLD_SEAL])?)
}

fn digest(path: &Path) -> Result<blake3::Hash> {
    let digest =
        File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    digest.with_context(|| path.display().to_string())
}

fn sound_of(cut: &Cut) -> Option<&Stream> {
    match &*cut.media {
        Media::Video(video) if !cut.clip.is_mute => video.sound.as_ref(),
        _ => None,
    }
}

/// Reads a conversion, and checks nothing.
fn read(folder: &Path, cut: &Cut) -> Option<Converted> {
    Some(Converted {
        frames: DetachedTier::open(folder).ok()??,
        sound: sound_of(cut).map(|_| folder.join(SOUND)),
        notices: serde_json::from_slice(&fs::read(folder.join(NOTICES)).ok()?).ok()?,
    })
}

/// Returns `None` unless the folder holds the whole conversion for this key, undamaged.
fn open(folder: &Path, key: &str, cut: &Cut) -> Option<Converted> {
    let recorded = fs::read(folder.join(SEAL)).ok()?;
    read(folder, cut).filter(|it| it.seal(key, cut).is_some_and(|seal| seal == recorded[..]))
}
