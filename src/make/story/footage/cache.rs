//! Converts clips to frames and sound, and caches the results by content, so that a rebuild reuses them.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::RgbImage;
use rayon::prelude::*;

use super::probe::{Stream, Video};
use super::{Cut, Media};
use crate::make::encode::encode_compactly;
use crate::make::picture::{self, Changes};
use crate::pack::FrameRate;
use crate::pack::write::{DetachedTier, TierWriter};
use crate::support::atomic;
use crate::support::progress::Progress;

/// Raise it when a conversion changes, so that no old result is reused.
const CONVERSION_VERSION: u32 = 1;
const QUALITY: u8 = 92;
const SOUND: &str = "sound.flac";
const SOUND_DIGEST: &str = "sound.blake3";
/// A video's last picture may be held this long, where its pictures end before their stated length.
const LONGEST_HOLD: f64 = 0.5;

pub(crate) struct Cache<'a> {
    folder: PathBuf,
    fps: FrameRate,
    /// The most that a video's pictures may measure.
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

    /// Gives its place in `clips`. Scenes that show the same cut share one.
    pub(crate) fn convert(&mut self, cut: &Cut) -> Result<usize> {
        let key = self.key(cut)?;
        if let Some(&number) = self.numbers.get(&key) {
            return self.progress.advance(cut.frames.into()).map(|()| number).map_err(Into::into);
        }
        let folder = self.folder.join(&key);
        let converted = match open(&folder, cut) {
            Some(converted) => {
                self.reused += 1;
                self.progress.advance(cut.frames.into())?;
                converted
            }
            None => self.convert_anew(&folder, cut)?,
        };
        self.numbers.insert(key, self.clips.len());
        self.clips.push(converted);
        Ok(self.clips.len() - 1)
    }

    /// A conversion that is finished but cannot be renamed is kept, and the next build takes it.
    fn convert_anew(&self, folder: &Path, cut: &Cut) -> Result<Converted> {
        let partial = folder.with_extension("partial");
        if open(&partial, cut).is_none() {
            delete(&partial)?;
            self.fill(&partial, cut).inspect_err(|_| drop(delete(&partial)))?;
        }
        delete(folder)?;
        atomic::rename(&partial, folder).with_context(|| {
            let partial = partial.display();
            format!("it is converted, and kept in {partial}; close whatever has a file open there, and run this again")
        })?;
        open(folder, cut).with_context(|| format!("{} cannot be read back", folder.display()))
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

    fn key(&mut self, cut: &Cut) -> Result<String> {
        let (clip, mut key) = (&cut.clip, blake3::Hasher::new());
        key.update(format!("{CONVERSION_VERSION} {}", cut.frames).as_bytes());
        if let Media::Video(_) = *cut.media {
            key.update(
                format!(
                    " {} {:?} {} {} {:?}",
                    self.fps, self.size, clip.from, clip.is_mute, clip.matrix
                )
                .as_bytes(),
            );
        }
        for path in self.files(cut) {
            if !self.digests.contains_key(path) {
                self.digests.insert(path.to_owned(), digest(path)?);
                self.progress.advance(0)?;
            }
            key.update(self.digests[path].as_bytes());
        }
        Ok(key.finalize().to_hex()[..32].to_owned())
    }

    /// The video, or the image of each frame.
    fn files<'b>(&self, cut: &'b Cut) -> Vec<&'b Path> {
        match &*cut.media {
            Media::Video(video) => vec![&video.path],
            Media::Still(path) => vec![path],
            Media::Sequence(files) => {
                let rate = cut.clip.rate.unwrap_or(self.fps).per_second();
                let at = |tick: u32| {
                    ((cut.clip.from + f64::from(tick) * self.fps.tick_seconds()) * rate + 1e-6)
                        as usize
                };
                (0..cut.frames).map(|tick| files[at(tick).min(files.len() - 1)].as_path()).collect()
            }
        }
    }

    fn fill(&self, folder: &Path, cut: &Cut) -> Result<()> {
        let mut writer = TierWriter::detached(folder)?;
        match &*cut.media {
            Media::Video(video) => self.fill_from_video(&mut writer, folder, cut, video)?,
            _ => self.fill_from_images(&mut writer, cut)?,
        }
        Ok(writer.finish()?)
    }

    fn fill_from_images(&self, writer: &mut TierWriter, cut: &Cut) -> Result<()> {
        let (mut changes, mut frames) = (Changes::default(), 0..);
        for batch in self.files(cut).chunks(4 * rayon::current_num_threads()) {
            let prepare =
                |path: &&Path| picture::prepare(path).with_context(|| path.display().to_string());
            let pictures = batch.par_iter().map(prepare).collect::<Result<Vec<_>>>()?;
            for ((path, picture), frame) in batch.iter().zip(pictures).zip(&mut frames) {
                changes.note(&path.to_string_lossy(), &picture.changes);
                writer.append(frame, &picture.jpeg)?;
            }
            self.progress.advance(batch.len() as u64)?;
        }
        changes.report(self.progress);
        Ok(())
    }

    fn fill_from_video(
        &self,
        writer: &mut TierWriter,
        folder: &Path,
        cut: &Cut,
        video: &Video,
    ) -> Result<()> {
        let (mut batch, mut count, mut last) = (Vec::new(), 0, Vec::new());
        let mut flush = |batch: &mut Vec<RgbImage>| {
            let jpegs = batch.par_drain(..).map(|picture| encode_compactly(&picture, QUALITY));
            for jpeg in jpegs.collect::<Result<Vec<_>>>()? {
                writer.append(count, &jpeg)?;
                (count, last) = (count + 1, jpeg);
                self.progress.advance(1)?;
            }
            anyhow::Ok(())
        };
        let complaint = video.decode(cut, self.fps, self.size, |picture| {
            batch.push(picture);
            if batch.len() < 2 * rayon::current_num_threads() { Ok(()) } else { flush(&mut batch) }
        })?;
        flush(&mut batch)?;
        let lacking = f64::from(cut.frames.saturating_sub(count)) * self.fps.tick_seconds();
        if count == 0
            || lacking > LONGEST_HOLD.max(self.fps.tick_seconds())
            || (lacking > 0.0 && !complaint.is_empty())
        {
            bail!(
                "its pictures end {lacking:.2} s early, so it may be cut short or damaged. {complaint}"
            );
        } else if !complaint.is_empty() {
            self.progress.warning(&format!("{} may be damaged: {complaint}", video.path.display()));
        }
        for frame in count..cut.frames {
            writer.append(frame, &last)?;
            self.progress.advance(1)?;
        }
        if let Some(sound) = sound_of(cut) {
            let (path, record) = (folder.join(SOUND), folder.join(SOUND_DIGEST));
            video.write_sound(sound, cut, self.fps, &path)?;
            fs::write(&record, digest(&path)?.as_bytes())
                .with_context(|| record.display().to_string())?;
        }
        Ok(())
    }
}

fn delete(folder: &Path) -> Result<()> {
    Ok(DetachedTier::delete(folder, &[SOUND, SOUND_DIGEST])?)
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

/// None unless all of it is there and undamaged.
fn open(folder: &Path, cut: &Cut) -> Option<Converted> {
    let frames = DetachedTier::open(folder).ok()??;
    let sound = sound_of(cut).map(|_| folder.join(SOUND));
    let recorded = fs::read(folder.join(SOUND_DIGEST)).unwrap_or_default();
    let is_whole =
        sound.as_ref().is_none_or(|sound| digest(sound).is_ok_and(|digest| digest == recorded[..]))
            && (0..cut.frames).into_par_iter().all(|frame| frames.read(frame).is_some());
    is_whole.then_some(Converted { frames, sound })
}
