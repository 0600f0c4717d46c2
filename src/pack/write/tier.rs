//! Appends frames to shards of its own, and commits them as a segment of the tier's index.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::container::write_container;
use super::sync_folder;
use crate::pack::error::{At, Error, Result};
use crate::pack::limits;
use crate::pack::manifest::TierListing;
use crate::pack::storage::{TIERS, segment_file, shard_file};
use crate::pack::tier::{CODEC_JPEG, ENTRIES, Entry, MAGIC, SHARDS, ShardRecord};

pub(crate) struct TierWriter {
    folder: PathBuf,
    listing: TierListing,
    pub(in crate::pack) shard_limit: u32,
    open: Option<OpenShard>,
    sealed: Vec<ShardRecord>,
    pub(in crate::pack) entries: Vec<Entry>,
}

struct OpenShard {
    number: u32,
    path: PathBuf,
    file: BufWriter<File>,
    length: u32,
    checksum: crc32fast::Hasher,
}

impl TierWriter {
    pub(crate) fn new(folder: &Path, name: &str, [width, height]: [u32; 2]) -> Result<Self> {
        let tier = folder.join(TIERS).join(name);
        fs::create_dir_all(&tier).at(&tier)?;
        Ok(Self {
            folder: folder.to_owned(),
            listing: TierListing { name: name.to_owned(), width, height, first_segment: 1 },
            shard_limit: limits::SHARD_BYTES,
            open: None,
            sealed: Vec::new(),
            entries: Vec::new(),
        })
    }

    /// Takes each frame number at most once, in the order in which they should lie on disk.
    pub(crate) fn append(&mut self, frame: u32, jpeg: &[u8]) -> Result<()> {
        if jpeg.len() > limits::FRAME_BYTES {
            return Err(Error::invalid(
                &self.folder,
                format!("frame {frame} is past the limit of 256 MiB"),
            ));
        }
        let length = jpeg.len() as u32;
        if self.open.as_ref().is_some_and(|shard| shard.length + length > self.shard_limit) {
            self.seal()?;
        }
        let shard = match self.open.take() {
            Some(shard) => shard,
            None => self.claim_shard()?,
        };
        let shard = self.open.insert(shard);
        shard.file.write_all(jpeg).at(&shard.path)?;
        shard.checksum.update(jpeg);
        self.entries.push(Entry {
            frame,
            shard: shard.number,
            offset: shard.length,
            length,
            checksum: crc32fast::hash(jpeg),
            codec: CODEC_JPEG,
            picture: 0,
        });
        shard.length += length;
        Ok(())
    }

    /// Syncs the shards, and only then lets a segment point at them.
    pub(crate) fn commit(mut self) -> Result<TierListing> {
        self.seal()?;
        self.entries.sort_by_key(|entry| entry.frame);
        let segment = |number| self.folder.join(segment_file(&self.listing.name, number));
        let taken = (self.listing.first_segment..).take_while(|&number| segment(number).exists());
        let path = segment(self.listing.first_segment + taken.count() as u32);
        let pending = path.with_extension("pending");
        let entries: &[u8] = bytemuck::cast_slice(&self.entries);
        let shards: &[u8] = bytemuck::cast_slice(&self.sealed);
        write_container(
            &pending,
            MAGIC,
            vec![(ENTRIES, Box::new(entries)), (SHARDS, Box::new(shards))],
        )
        .and_then(|()| fs::rename(&pending, &path))
        .at(&path)?;
        sync_folder(&self.folder.join(TIERS).join(&self.listing.name));
        Ok(self.listing)
    }

    /// Creating the file is the claim, so no two writers share a shard.
    fn claim_shard(&self) -> Result<OpenShard> {
        let mut number = self.sealed.last().map_or(0, |shard| shard.shard);
        loop {
            number += 1;
            let path = self.folder.join(shard_file(&self.listing.name, number));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    let file = BufWriter::with_capacity(1 << 18, file.at(&path)?);
                    return Ok(OpenShard {
                        number,
                        path,
                        file,
                        length: 0,
                        checksum: crc32fast::Hasher::new(),
                    });
                }
            }
        }
    }

    fn seal(&mut self) -> Result<()> {
        let Some(mut shard) = self.open.take() else { return Ok(()) };
        shard.file.flush().and_then(|()| shard.file.get_ref().sync_all()).at(&shard.path)?;
        let checksum = shard.checksum.finalize();
        self.sealed.push(ShardRecord {
            shard: shard.number,
            length: shard.length,
            checksum,
            sealed: 1,
        });
        Ok(())
    }
}
