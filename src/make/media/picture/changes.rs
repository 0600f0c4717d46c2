//! Tells the user what was done to their images.

use std::collections::BTreeMap;
use std::fmt;

use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};

/// What the user should be told about a frame.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    /// The image was encoded as JPEG, for the reason given.
    Converted(&'static str),
    /// Any other change, in words.
    Noted(String),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Converted(reason) => write!(f, "{reason}, converted to high-quality JPEG"),
            Self::Noted(text) => f.write_str(text),
        }
    }
}

/// One message for each kind of change, however many files it touched.
#[derive(Default)]
pub(crate) struct Changes(BTreeMap<Change, (String, usize)>);

impl Changes {
    pub(crate) fn note(&mut self, file: &str, changes: &[Change]) {
        self.note_of(|| quoted(file), changes);
    }

    /// Notes the changes to one of a file's many pictures, without counting the file again.
    pub(crate) fn note_once(&mut self, file: &str, changes: &[Change]) {
        for change in changes {
            self.0.entry(change.clone()).or_insert_with(|| (quoted(file), 1));
        }
    }

    /// Notes the changes to a picture that `name` describes, for one that has no file name.
    pub(crate) fn note_of(&mut self, name: impl Fn() -> String, changes: &[Change]) {
        for change in changes {
            self.0.entry(change.clone()).or_insert_with(|| (name(), 0)).1 += 1;
        }
    }

    pub(crate) fn report(&self, progress: &dyn Progress) {
        for (change, (first, count)) in &self.0 {
            let files = match count - 1 {
                0 => first.clone(),
                others => format!("{first} and {}", counted(others, "other frame")),
            };
            progress.notice(&format!("{files}: {change}"));
        }
    }
}
