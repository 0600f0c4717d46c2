//! Names, opens, maps and reads a pack's files. All of a pack's bytes come through here.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use memmap2::Mmap;

use super::error::{At, Error, Result};

pub(super) const MANIFEST: &str = "manifest.toml";
pub(super) const GRAPH: &str = "graph.bin";
pub(super) const RULES: &str = "rules.bin";
pub(super) const BUILT: &str = "built.bin";
pub(super) const SCENE: &str = "scene.bin";
pub(super) const SOUNDS: &str = "sounds";
pub(crate) const TIERS: &str = "tiers";
pub(crate) const LOCK: &str = "lock";
/// The file that marks a tier's folder from the moment that the tier is dropped until its files are gone.
pub(super) const DROPPED: &str = "index.dropped";

pub(super) fn tier_folder(tier: &str) -> PathBuf {
    Path::new(TIERS).join(tier)
}

pub(super) fn scene_file(tier: &str) -> PathBuf {
    tier_folder(tier).join(SCENE)
}

pub(super) fn sound_file(sound: u32) -> PathBuf {
    Path::new(SOUNDS).join(format!("{sound:04}.wav"))
}

pub(super) fn segment_file(tier: &str, number: u32) -> PathBuf {
    tier_folder(tier).join(format!("{number:08}.index"))
}

pub(super) fn segment_number(file: &Path) -> Option<u32> {
    file.file_name()?.to_str()?.strip_suffix(".index")?.parse().ok()
}

pub(super) fn shard_file(tier: &str, number: u32) -> PathBuf {
    tier_folder(tier).join(format!("{number:08}.shard"))
}

pub(super) struct Folder {
    /// The path as the user gave it, for messages.
    path: PathBuf,
    resolved: PathBuf,
    may_map: bool,
    loss: LossFlag,
}

/// A flag that is set once any of a pack's files has gone away while it was open.
#[derive(Clone)]
struct LossFlag {
    pack: Arc<Path>,
    is_lost: Arc<AtomicBool>,
}

impl LossFlag {
    fn check(&self) -> Result<()> {
        if self.is_lost.load(SeqCst) {
            Err(Error::Lost { path: self.pack.to_path_buf() })
        } else {
            Ok(())
        }
    }
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let resolved = path.canonicalize().at(path)?;
        let may_map = std::env::var_os("MUTOSCOPE_NO_MAP").is_none() && can_map_safely(&resolved);
        let loss = LossFlag { pack: path.into(), is_lost: Arc::default() };
        Ok(Self { path: path.to_owned(), resolved, may_map, loss })
    }

    /// Makes the folder read its files and not map them. Windows cannot replace a file that is mapped.
    pub(super) fn without_maps(self) -> Self {
        Self { may_map: false, ..self }
    }

    pub(super) fn check_present(&self) -> Result<()> {
        self.loss.check()
    }

    /// Turns an error into `Error::Lost` if the whole pack has gone, and not only one file.
    fn or_lost<T>(&self, result: Result<T>) -> Result<T> {
        self.loss.is_lost.fetch_or(result.is_err() && !self.has(MANIFEST), SeqCst);
        self.check_present().and(result)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn name(&self) -> String {
        self.resolved.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn has(&self, file: impl AsRef<Path>) -> bool {
        self.resolved.join(file).symlink_metadata().is_ok()
    }

    /// Lists a folder of the pack, for writers and checks. Playing never lists a folder.
    pub(super) fn list(&self, folder: impl AsRef<Path>) -> Vec<PathBuf> {
        let entries =
            std::fs::read_dir(self.resolved.join(&folder)).into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.map(|entry| folder.as_ref().join(entry.file_name())).collect();
        files.sort();
        files
    }

    /// Opens a file of the pack, but no link that leaves it, and no pipe or device, which could block.
    pub(super) fn file(&self, file: impl AsRef<Path>) -> Result<File> {
        let path = self.path.join(&file);
        let resolved = self.resolved.join(&file).canonicalize().at(&path)?;
        if !resolved.starts_with(&self.resolved) {
            return Err(Error::invalid(&path, "links to a place outside the pack"));
        }
        if !resolved.is_file() {
            return Err(Error::invalid(&path, "is not a plain file"));
        }
        File::open(resolved).at(&path)
    }

    /// Reads a container's header. Its checksum covers those of all sections, so it identifies the contents.
    pub(super) fn header(&self, file: impl AsRef<Path>) -> Option<[u8; 32]> {
        let mut header = [0; 32];
        self.file(file).ok()?.read_exact(&mut header).ok().map(|()| header)
    }

    pub(super) fn is_dropped(&self, tier: &str) -> bool {
        self.has(tier_folder(tier).join(DROPPED))
    }

    pub(super) fn map(&self, file: impl AsRef<Path>) -> Result<Mapped> {
        let path = self.path.join(&file);
        let file = self.file(file)?;
        let bytes = if self.may_map { Bytes::map(&file, &self.loss) } else { Bytes::read(&file) }
            .at(&path)?;
        Ok(Mapped { path, bytes, loss: self.loss.clone() })
    }

    pub(super) fn shard(&self, file: PathBuf) -> Result<Shard> {
        self.or_lost(match self.may_map {
            true => self.map(file).map(Shard::Mapped),
            false => self.file(&file).map(|open| Shard::Read {
                path: self.path.join(file),
                file: open,
                buffer: Vec::new(),
            }),
        })
    }

    /// Returns the shard's path, and the part of the range that lies within the shard.
    pub(super) fn read<'a>(
        &self,
        shard: &'a mut Shard,
        range: Range<usize>,
    ) -> Result<(&'a Path, &'a [u8])> {
        match shard {
            Shard::Mapped(mapped) => Ok((&mapped.path, mapped.part(range))),
            Shard::Read { path, file, buffer } => {
                buffer.clear();
                let read = file
                    .seek(SeekFrom::Start(range.start as u64))
                    .and_then(|_| file.take(range.len() as u64).read_to_end(buffer));
                let is_short = read.as_ref().is_ok_and(|&length| length < range.len());
                self.loss.is_lost.fetch_or(is_short && !self.has(MANIFEST), SeqCst);
                self.or_lost(read.at(path)).map(|_| (&**path, &buffer[..]))
            }
        }
    }

    /// Asks the system to drop from its cache those of a file's pages that nothing has mapped.
    pub(super) fn evict(&self, file: impl AsRef<Path>) {
        let _ = self.file(&file).map(|open| evict(&open, &self.resolved.join(file)));
    }

    /// Marks the pack as lost if the file is now shorter than its map. Cutting a file within its last page
    /// raises no signal, so only its length shows that.
    pub(super) fn note_truncation(&self, file: &File, mapped: &Mapped) {
        let is_short = self.may_map
            && file.metadata().map_or(true, |file| file.len() < mapped.bytes().len() as u64);
        self.loss.is_lost.fetch_or(is_short, SeqCst);
    }
}

#[cfg(target_os = "linux")]
fn evict(file: &File, _: &Path) {
    // The file is synced first, since pages that are waiting to be written would stay in the cache.
    let _ = file.sync_data();
    // SAFETY: the descriptor is open, and the call touches none of our memory.
    #[expect(unsafe_code)]
    unsafe {
        libc::posix_fadvise(std::os::fd::AsRawFd::as_raw_fd(file), 0, 0, libc::POSIX_FADV_DONTNEED);
    }
}

/// Windows empties a file's cache when it is opened without buffering.
#[cfg(windows)]
fn evict(_: &File, path: &Path) {
    use std::os::windows::fs::OpenOptionsExt;

    let unbuffered = windows::Win32::Storage::FileSystem::FILE_FLAG_NO_BUFFERING;
    let _ = File::options().read(true).custom_flags(unbuffered.0).open(path);
}

#[cfg(not(any(target_os = "linux", windows)))]
fn evict(_: &File, _: &Path) {}

/// On Windows, a map whose volume goes away kills the process at the next read.
#[cfg(windows)]
fn can_map_safely(resolved: &Path) -> bool {
    const DRIVE_FIXED: u32 = 3;
    let root = resolved.ancestors().last().unwrap_or(resolved);
    // SAFETY: the string outlives the call.
    #[expect(unsafe_code)]
    let kind = unsafe {
        windows::Win32::Storage::FileSystem::GetDriveTypeW(&windows::core::HSTRING::from(root))
    };
    kind == DRIVE_FIXED
}

#[cfg(not(windows))]
fn can_map_safely(_: &Path) -> bool {
    true
}

/// An open shard. One that cannot be mapped is read a frame at a time, since it is too large to hold in memory.
pub(super) enum Shard {
    Mapped(Mapped),
    Read { path: PathBuf, file: File, buffer: Vec<u8> },
}

impl Shard {
    pub(super) fn mapped(&self) -> Option<&Mapped> {
        match self {
            Self::Mapped(mapped) => Some(mapped),
            Self::Read { .. } => None,
        }
    }
}

enum Bytes {
    Map {
        #[cfg(unix)]
        _guard: super::bus_error::MapGuard,
        map: Mmap,
    },
    /// A copy of the file, held in words so that it is aligned as a map is, and its length in bytes.
    Copied(Vec<u64>, usize),
}

impl Bytes {
    #[cfg_attr(not(unix), expect(unused_variables))]
    fn map(file: &File, loss: &LossFlag) -> std::io::Result<Self> {
        // SAFETY: the format never changes a byte once it is written: files are immutable or
        // append-only. Every value read from a map is checked before it is used as an index.
        #[expect(unsafe_code)]
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self::Map {
            #[cfg(unix)]
            _guard: super::bus_error::MapGuard::new(&map, &loss.is_lost),
            map,
        })
    }

    fn read(mut file: &File) -> std::io::Result<Self> {
        let length = file.metadata()?.len() as usize;
        let mut words = Vec::new();
        words.try_reserve_exact(length.div_ceil(8))?;
        words.resize(length.div_ceil(8), 0);
        file.read_exact(&mut bytemuck::cast_slice_mut(&mut words)[..length])?;
        Ok(Self::Copied(words, length))
    }
}

/// A whole file, mapped if that is safe. It holds no file descriptor, so any number may be open.
pub(super) struct Mapped {
    path: PathBuf,
    bytes: Bytes,
    loss: LossFlag,
}

impl Mapped {
    pub(super) fn in_memory(bytes: &[u8]) -> Self {
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        let loss = LossFlag { pack: Path::new("").into(), is_lost: Arc::default() };
        Self { path: PathBuf::new(), bytes: Bytes::Copied(words, bytes.len()), loss }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the file's bytes, which are zeros once it has gone. Call `check_present` after reading.
    pub(super) fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Map { map, .. } => map,
            Bytes::Copied(words, length) => &bytemuck::cast_slice(words)[..*length],
        }
    }

    /// Returns the part of the range that lies within the file.
    pub(super) fn part(&self, range: Range<usize>) -> &[u8] {
        self.bytes().get(range.start..range.end.min(self.bytes().len())).unwrap_or_default()
    }

    pub(super) fn check_present(&self) -> Result<()> {
        self.loss.check()
    }

    pub(super) fn invalid(&self, cause: impl Into<String>) -> Error {
        self.check_present().err().unwrap_or_else(|| Error::invalid(&self.path, cause))
    }

    /// Takes the map's pages out of this process's memory use. They stay in the system's cache.
    pub(super) fn release(&self) {
        #[cfg(unix)]
        if let Bytes::Map { map, .. } = &self.bytes {
            // SAFETY: the map is of a file and is never written, so its bytes read the same afterwards.
            #[expect(unsafe_code)]
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// Asks the system to bring bytes into memory. Call it from a thread that may wait.
    pub(super) fn prefetch(&self, range: Range<usize>) {
        let Bytes::Map { map, .. } = &self.bytes else { return };
        let start = range.start;
        let length = self.part(range).len();
        #[cfg(unix)]
        let _ = (length > 0).then(|| map.advise_range(memmap2::Advice::WillNeed, start, length));
        #[cfg(not(unix))]
        for byte in map.iter().skip(start).take(length).step_by(4096) {
            std::hint::black_box(*byte);
        }
    }
}
