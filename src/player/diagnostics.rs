//! The player's log in the data folder: what it tried, what it ran on and what went wrong.
//!
//! Each line is handed to the system at once, so it outlives a crash inside a driver. Writing takes a lock
//! and opens a file, so neither the steady play loop nor the audio callback may write a line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Instant, SystemTime};

use crate::support::text::one_line;

const FILE: &str = "player.log";
/// The name that the log gets when it is full.
const OLDER_FILE: &str = "player.old.log";
const MOST_BYTES: u64 = 64 * 1024;
const LONGEST_LINE: usize = 2000;

static LOG: OnceLock<Mutex<Log>> = OnceLock::new();

/// Starts the log, and notes every panic in it from then on. `note` does nothing before this call.
pub(super) fn start(folder: &Path) {
    if LOG.set(Mutex::new(Log::new(folder))).is_err() {
        return;
    }
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        note(&format!("Thread {} {panic}", std::thread::current().name().unwrap_or("unnamed")));
        report(panic);
    }));
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    note(&format!(
        "Mutoscope {} on {} {}, at Unix time {}, with the arguments {arguments:?}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH,
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
    ));
}

/// Adds a line to the log. A failure to write is ignored.
pub(crate) fn note(text: &str) {
    if let Some(log) = LOG.get() {
        let _ = log.lock().unwrap_or_else(PoisonError::into_inner).write(text);
    }
}

struct Log {
    folder: PathBuf,
    started: Instant,
    /// The last line. A repeat of it is dropped, or retries would push everything else out of the log.
    last: String,
}

impl Log {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), started: Instant::now(), last: String::new() }
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        let text: String = one_line(&words).chars().take(LONGEST_LINE).collect();
        if text == self.last {
            return Ok(());
        }
        let line = format!("{:8.3} {text}\n", self.started.elapsed().as_secs_f64());
        self.last = text;
        let path = self.folder.join(FILE);
        match path.metadata() {
            Ok(file) if file.len() + line.len() as u64 <= MOST_BYTES => {}
            Ok(_) => fs::rename(&path, self.folder.join(OLDER_FILE))?,
            Err(_) => fs::create_dir_all(&self.folder)?,
        }
        File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_lines_in_two_files_of_bounded_size() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("new");
        for start in 0..10 {
            let mut log = Log::new(&folder);
            log.write(&"é".repeat(100_000)).unwrap();
            for line in 0..1000 {
                log.write(&format!("start {start},\n  line {line}\x1b")).unwrap();
            }
        }
        let [older, newer] =
            [OLDER_FILE, FILE].map(|name| fs::read_to_string(folder.join(name)).unwrap());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        assert!(older.len().max(newer.len()) as u64 <= MOST_BYTES);
        assert!(newer.ends_with(" start 9, line 999\\u{1b}\n"));
        assert_eq!((older + &newer).matches("start 9, line").count(), 1000);
    }

    /// This test runs itself in a child process, since the log and the panic hook belong to a whole process.
    #[test]
    fn a_panic_on_any_thread_is_noted() {
        const FOLDER: &str = "MUTOSCOPE_TEST_LOG_FOLDER";
        if let Some(folder) = std::env::var_os(FOLDER) {
            start(Path::new(&folder));
            let worker = std::thread::Builder::new().name("worker".into());
            return drop(worker.spawn(|| panic!("on purpose")).unwrap().join());
        }
        let folder = tempfile::tempdir().unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg("a_panic_on_any_thread_is_noted").env(FOLDER, folder.path()).output().unwrap();
        let text = fs::read_to_string(folder.path().join(FILE)).unwrap();
        assert!(text.contains("Thread worker panicked at src") && text.ends_with("on purpose\n"));
    }

    #[test]
    fn a_line_that_repeats_is_written_once() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log::new(folder.path());
        ["a", "b", "b", "b", "a"].into_iter().for_each(|text| log.write(text).unwrap());
        let text = fs::read_to_string(folder.path().join(FILE)).unwrap();
        assert_eq!(text.matches(char::is_alphabetic).collect::<String>(), "aba");
    }
}
