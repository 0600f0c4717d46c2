//! The frames and sounds that a table names, and where they are on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::names::Names;
use crate::pack::limits;
use crate::support::finder::Finder;

const LOOP_EXTENSIONS: [&str; 9] =
    ["wav", "ogg", "flac", "mp3", "m4a", "aiff", "aif", "opus", "oga"];

pub(crate) struct MediaFile<'a> {
    /// The file's name as the table gives it.
    pub name: &'a str,
    pub path: PathBuf,
    /// The line of the first cell that names the file.
    pub line: u64,
    pub column: usize,
}

pub(crate) struct SoundFile {
    pub name: String,
    pub path: PathBuf,
    pub line: u64,
    pub column: usize,
    pub looped: bool,
    /// The latest time in the sound that any track cell names.
    pub latest_seconds: f64,
}

pub(crate) struct Files {
    finder: Finder,
    frames: Names,
    frame_lines: Vec<u64>,
    frame_column: usize,
    /// The paths of the frames whose spelling on disk differs from the table's.
    respelled: HashMap<u32, PathBuf>,
    pub sounds: Vec<SoundFile>,
    sound_numbers: HashMap<String, u32>,
}

impl Files {
    pub(super) fn new(table: &Path, frame_column: usize) -> Self {
        Self {
            finder: Finder::beside(table),
            frames: Names::default(),
            frame_lines: Vec::new(),
            frame_column,
            respelled: HashMap::new(),
            sounds: Vec::new(),
            sound_numbers: HashMap::new(),
        }
    }

    pub(crate) fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub(crate) fn frame(&self, number: u32) -> MediaFile<'_> {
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
        let number = self.push_sound(name, path, line, column, false)?;
        self.sound_numbers.insert(name.to_owned(), number);
        Ok(number)
    }

    pub(super) fn find_loop(&mut self, name: &str) -> Option<PathBuf> {
        LOOP_EXTENSIONS
            .iter()
            .find_map(|extension| self.finder.find(&format!("{name}.{extension}")))
    }

    pub(super) fn add_loop(&mut self, name: &str, line: u64, column: usize) -> Result<u32, String> {
        let Some(path) = self.find_loop(name) else {
            let missing = self.finder.missing(&format!("{name}.wav"));
            return Err(missing + ", nor the same with .ogg, .flac, .mp3, .m4a, .aiff or .opus");
        };
        self.push_sound(name, path, line, column, true)
    }

    fn push_sound(
        &mut self,
        name: &str,
        path: PathBuf,
        line: u64,
        column: usize,
        looped: bool,
    ) -> Result<u32, String> {
        if self.sounds.len() == limits::SOUNDS {
            return Err(format!("this passes the limit of {} sounds", limits::SOUNDS));
        }
        let name = name.to_owned();
        self.sounds.push(SoundFile { name, path, line, column, looped, latest_seconds: 0.0 });
        Ok(self.sounds.len() as u32 - 1)
    }
}
