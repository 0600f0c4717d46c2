//! The shard that a writer is appending to. It holds each layer once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::pack::entry::{Entry, EntryRecord, Extent};
use crate::pack::error::{At, Result};
use crate::pack::layer::ByKind;
use crate::pack::tier::ShardRecord;
use crate::pack::{Layer, LayerKind};

pub(super) struct OpenShard {
    pub number: u32,
    pub path: PathBuf,
    file: BufWriter<File>,
    length: u32,
    checksum: crc32fast::Hasher,
    pub synced: Option<ShardRecord>,
    /// Where each layer and each frame's anchors lie in this shard, by their digest.
    placed: HashMap<blake3::Hash, Extent>,
}

/// The parts of a frame that go into a shard.
pub(super) struct NewFrame<'a> {
    pub frame: u32,
    pub codec: u16,
    pub bytes: &'a [u8],
    pub layers: ByKind<&'a Layer>,
}

impl NewFrame<'_> {
    /// Identifies a layered frame's anchors, which a render stores again with each nearer figure or light. The
    /// frame's number is part of the digest, so that each frame has anchors of its own, near its layers.
    fn anchors_digest(&self) -> Option<blake3::Hash> {
        self.layers[LayerKind::Figure as usize]?;
        Some(blake3::Hasher::new().update(&self.frame.to_le_bytes()).update(self.bytes).finalize())
    }
}

impl OpenShard {
    pub(super) fn new(number: u32, path: PathBuf, file: File) -> Self {
        Self {
            number,
            path,
            file: BufWriter::with_capacity(1 << 18, file),
            length: 0,
            checksum: crc32fast::Hasher::new(),
            synced: None,
            placed: HashMap::new(),
        }
    }

    /// Returns the most bytes that the shard would have after `append`.
    pub(super) fn length_with(&self, new: &NewFrame) -> usize {
        let missing =
            new.layers.iter().flatten().filter(|layer| !self.placed.contains_key(&layer.digest()));
        self.length as usize
            + new.bytes.len()
            + missing.map(|layer| layer.bytes().len()).sum::<usize>()
    }

    pub(super) fn append(&mut self, new: &NewFrame) -> io::Result<Entry> {
        let mut layers = ByKind::default();
        for (extent, layer) in layers.iter_mut().zip(new.layers) {
            *extent = layer.map(|layer| self.place(layer.digest(), layer.bytes())).transpose()?;
        }
        let bytes = match new.anchors_digest() {
            Some(digest) => self.place(digest, new.bytes)?,
            None => self.write(new.bytes)?,
        };
        let record = EntryRecord {
            frame: new.frame,
            shard: self.number,
            bytes,
            codec: new.codec,
            picture: 0,
        };
        Ok(Entry { record, layers, is_stand_in: false, nudge: None, origin: None })
    }

    /// Writes the bytes, unless the shard has them already.
    fn place(&mut self, digest: blake3::Hash, bytes: &[u8]) -> io::Result<Extent> {
        if let Some(&extent) = self.placed.get(&digest) {
            return Ok(extent);
        }
        let extent = self.write(bytes)?;
        self.placed.insert(digest, extent);
        Ok(extent)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        self.file.write_all(bytes)?;
        self.checksum.update(bytes);
        let offset = self.length;
        let length = bytes.len() as u32;
        self.length += length;
        Ok(Extent { offset, length, checksum: crc32fast::hash(bytes) })
    }

    pub(super) fn sync(&mut self, sealed: bool) -> Result<ShardRecord> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_all()).at(&self.path)?;
        let checksum = self.checksum.clone().finalize();
        let sealed = sealed.into();
        let record = ShardRecord { shard: self.number, length: self.length, checksum, sealed };
        Ok(*self.synced.insert(record))
    }
}
