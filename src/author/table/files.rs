//! The frames and sounds that a table names, and where they are on disk.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::names::Names;
use crate::pack::limits;
use crate::text::quoted;

const LOOP_EXTENSIONS: [&str; 4] = ["wav", "ogg", "flac", "mp3"];

pub(in crate::author) struct MediaFile<'a> {
    /// As the table gives it.
    pub name: &'a str,
    pub path: PathBuf,
    /// Where the table names it first.
    pub line: u64,
    pub column: usize,
}

pub(in crate::author) struct SoundFile {
    pub name: String,
    pub path: PathBuf,
    pub line: u64,
    pub column: usize,
    pub looped: bool,
    /// The furthest that a track cell reaches into it.
    pub latest_seconds: f64,
}

pub(in crate::author) struct Files {
    finder: Finder,
    frames: Names,
    frame_lines: Vec<u64>,
    frame_column: usize,
    /// Only for frames whose name on disk differs from the table's.
    respelled: HashMap<u32, PathBuf>,
    pub sounds: Vec<SoundFile>,
    sound_numbers: HashMap<String, u32>,
}

impl Files {
    pub(super) fn new(table: &Path, frame_column: usize) -> Self {
        let folder = table.parent().unwrap_or(Path::new("")).to_owned();
        Self {
            finder: Finder { folder, listings: HashMap::new() },
            frames: Names::default(),
            frame_lines: Vec::new(),
            frame_column,
            respelled: HashMap::new(),
            sounds: Vec::new(),
            sound_numbers: HashMap::new(),
        }
    }

    pub(in crate::author) fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub(in crate::author) fn frame(&self, number: u32) -> MediaFile<'_> {
        let name = self.frames.get(number);
        let path =
            self.respelled.get(&number).cloned().unwrap_or_else(|| self.finder.folder.join(name));
        MediaFile { name, path, line: self.frame_lines[number as usize], column: self.frame_column }
    }

    pub(super) fn add_frame(&mut self, name: &str, line: u64) -> Result<u32, String> {
        if let Some(number) = self.frames.find(name) {
            return Ok(number);
        }
        let path = self.finder.find(name).ok_or_else(|| self.finder.missing(name))?;
        let number = self.frames.add(name);
        self.frame_lines.push(line);
        if path != self.finder.folder.join(name) {
            self.respelled.insert(number, path);
        }
        Ok(number)
    }

    pub(super) fn add_sound(
        &mut self,
        name: &str,
        line: u64,
        column: usize,
    ) -> Result<u32, String> {
        if let Some(&number) = self.sound_numbers.get(name) {
            return Ok(number);
        }
        let path = self.finder.find(name).ok_or_else(|| self.finder.missing(name))?;
        let number = self.push_sound(SoundFile {
            name: name.to_owned(),
            path,
            line,
            column,
            looped: false,
            latest_seconds: 0.0,
        })?;
        self.sound_numbers.insert(name.to_owned(), number);
        Ok(number)
    }

    pub(super) fn add_loop(&mut self, name: &str, line: u64, column: usize) -> Result<u32, String> {
        let path = LOOP_EXTENSIONS
            .iter()
            .find_map(|extension| self.finder.find(&format!("{name}.{extension}")));
        let missing = || {
            format!(
                "{}, nor the same with .ogg, .flac or .mp3",
                self.finder.missing(&format!("{name}.wav"))
            )
        };
        let path = path.ok_or_else(missing)?;
        self.push_sound(SoundFile {
            name: name.to_owned(),
            path,
            line,
            column,
            looped: true,
            latest_seconds: 0.0,
        })
    }

    fn push_sound(&mut self, sound: SoundFile) -> Result<u32, String> {
        if self.sounds.len() == limits::SOUNDS {
            return Err(format!("this passes the limit of {} sounds", limits::SOUNDS));
        }
        self.sounds.push(sound);
        Ok(self.sounds.len() as u32 - 1)
    }
}

struct Finder {
    folder: PathBuf,
    /// Each folder's entries by their lower-case name. None where two of them share one.
    listings: HashMap<PathBuf, HashMap<String, Option<OsString>>>,
}

impl Finder {
    /// A table from Windows may give a name in another letter case than the disk's.
    fn find(&mut self, name: &str) -> Option<PathBuf> {
        let exact = self.folder.join(name);
        if exact.is_file() {
            return Some(exact);
        }
        let mut path = self.folder.clone();
        for component in Path::new(name).components() {
            match component {
                Component::Normal(part) if !path.join(part).exists() => {
                    let listing =
                        self.listings.entry(path.clone()).or_insert_with_key(|folder| list(folder));
                    path.push(listing.get(&part.to_string_lossy().to_lowercase())?.as_ref()?);
                }
                _ => path.push(component),
            }
        }
        path.is_file().then_some(path)
    }

    fn missing(&self, name: &str) -> String {
        match self.folder.as_os_str().is_empty() || Path::new(name).is_absolute() {
            true => format!("there is no file {}", quoted(name)),
            false => format!("there is no file {} in {}", quoted(name), self.folder.display()),
        }
    }
}

fn list(folder: &Path) -> HashMap<String, Option<OsString>> {
    let mut listing = HashMap::new();
    for name in Path::new(".")
        .join(folder)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
    {
        listing
            .entry(name.to_string_lossy().to_lowercase())
            .and_modify(|twin| *twin = None)
            .or_insert(Some(name));
    }
    listing
}
