//! Writes one of a pack's sounds as a WAV file, and computes its checksum.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::SoundListing;
use crate::pack::storage::{SOUNDS, sound_file};
use crate::pack::{Pack, SAMPLE_RATE, limits, sound};
use crate::support::atomic::link_or_copy;

pub(crate) struct SoundWriter {
    path: PathBuf,
    file: BufWriter<File>,
    checksum: crc32fast::Hasher,
}

impl SoundWriter {
    /// Starts a sound of one or two channels, with `length` samples in each.
    pub(crate) fn new(folder: &Path, sound: u32, channels: u16, length: u64) -> Result<Self> {
        let path = folder.join(sound_file(sound));
        if length > u64::from(limits::SOUND_SECONDS) * u64::from(SAMPLE_RATE) {
            return Err(Error::invalid(&path, "would be longer than the limit of 3 hours"));
        }
        std::fs::create_dir_all(folder.join(SOUNDS)).at(&path)?;
        let file = BufWriter::new(File::create_new(&path).at(&path)?);
        let mut writer = Self { path, file, checksum: crc32fast::Hasher::new() };
        writer.append(&sound::header(channels, length as u32 * 4 * u32::from(channels)))?;
        Ok(writer)
    }

    pub(crate) fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.append(bytemuck::cast_slice(samples))
    }

    pub(crate) fn finish(mut self, name: &str) -> Result<SoundListing> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_all()).at(&self.path)?;
        Ok(SoundListing {
            name: name.to_owned(),
            crc32: self.checksum.finalize(),
            source_crc32: None,
        })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.file.write_all(bytes).at(&self.path)
    }
}

/// Links the old pack's `sound` into a new pack's folder as its sound `number`, in place of any that is there.
pub(crate) fn carry_sound(old: &Pack, sound: u32, folder: &Path, number: u32) -> Result<()> {
    let path = folder.join(sound_file(number));
    std::fs::create_dir_all(folder.join(SOUNDS)).at(&path)?;
    path.exists().then(|| std::fs::remove_file(&path)).transpose().at(&path)?;
    link_or_copy(&old.path().join(sound_file(sound)), &path).at(&path)
}
